"""Proposes a TIP to `ttse mcp` and is told it again, on a throw-away bank. Needs `pip install mcp`."""

import asyncio
import tempfile
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(folder: Path) -> None:
    config = folder / "ttse.yaml"
    config.write_text("ttse: {enabled: true, bank: bank}")
    server = StdioServerParameters(command="ttse", args=["mcp", "--config", str(config), "--workspace", "shop"])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.call_tool("ttse_propose", {"kind": "tip", "when": "a refund fails", "text": "look the order up"})
        consulted = await session.call_tool("ttse_consult", {"query": "Refund order 7"})
        print((consulted.structuredContent or {})["experience"])
        await session.call_tool("ttse_report", {"score": 1})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
