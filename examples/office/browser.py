"""Headless Chromium behind Microsoft's Playwright MCP server, over standard input and output."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

SERVER = Path(__file__).parent / "node_modules" / "@playwright" / "mcp" / "cli.js"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Browser:
    def __init__(self, folder: Path, origin: str) -> None:
        """The server keeps its files in `folder`, and requests pages from `origin` only."""
        found = map(shutil.which, [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"])
        chromium = next(filter(None, found), None)
        if chromium is None:
            raise SystemExit("Chromium was not found. Install it, or set CHROMIUM to its path.")
        launch = {"executablePath": chromium, "headless": True, "args": QUIET}
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            launch["chromiumSandbox"] = False
        config = {
            "browser": {"browserName": "chromium", "isolated": True, "launchOptions": launch},
            "network": {"allowedOrigins": [origin]},
            "timeouts": {"action": 1500, "settle": 100},
        }
        (folder / "mcp.json").write_text(json.dumps(config), encoding="utf-8")
        self.folder = folder
        self.requests = 0
        self.process = subprocess.Popen(
            ["node", SERVER, "--config", "mcp.json"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        client = {"name": "ttse-office", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def tools(self) -> list[dict[str, Any]]:
        return list(self.request("tools/list", {})["tools"])

    def call(self, tool: str, args: dict[str, Any]) -> tuple[str, bool]:
        """A tool's text, and whether it is an error."""
        result = self.request("tools/call", {"name": tool, "arguments": args})
        return "\n".join(part.get("text", "") for part in result["content"]), bool(result.get("isError"))

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self.requests += 1
        self.send({"id": self.requests, "method": method, "params": params})
        for line in self.process.stdout or []:
            reply = json.loads(line)
            if reply.get("id") == self.requests and "method" not in reply:
                if "error" in reply:
                    raise RuntimeError(f"Playwright MCP refused {method}: {reply['error']}")
                return reply["result"]
        raise RuntimeError(f"Playwright MCP ended during {method}")

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def close(self) -> None:
        self.process.communicate()
