"""Serves one of the apps on loopback, and records what it is asked to export."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Server(ThreadingHTTPServer):
    """Set `version`, and the next page that is loaded has it."""

    def __init__(self, app: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.page = (Path(__file__).parent / "apps" / f"{app}.html").read_text(encoding="utf-8")
        self.version = 1
        self.done: list[str] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        settings = json.dumps({"version": self.server.version})
        self.reply(self.server.page.replace("{ /* settings */ }", settings))

    def do_POST(self) -> None:
        self.server.done.append(self.path.removeprefix("/done/"))
        self.reply("")

    def reply(self, html: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(html.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
