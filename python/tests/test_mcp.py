"""`ttse mcp`, through the official MCP client."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from ttse import native

BINARY = str(native.library_path("ttse_plugin").with_name("ttse"))
pytestmark = pytest.mark.anyio


def command(config, *words):
    line = [BINARY, "--config", str(config), "--json", *words]
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


@asynccontextmanager
async def connected(config, *options):
    server = StdioServerParameters(command=BINARY, args=["mcp", "--config", str(config), *options], cwd=os.getcwd())
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        assert (await session.initialize()).serverInfo.name == "ttse"
        yield session


async def call(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    assert not result.isError, result.content
    return result.structuredContent


async def refusal(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    assert result.isError
    return result.content[0].text


async def test_a_proposal_is_told_as_unverified_in_its_own_workspace_only(config):
    async with connected(config) as session:
        assert {tool.name for tool in (await session.list_tools()).tools} == {
            "ttse_consult",
            "ttse_report",
            "ttse_propose",
        }
        await call(session, "ttse_propose", kind="fact", text="Refunds need password=hunter2hunter2")
        await call(session, "ttse_propose", kind="tip", when="a refund fails", text="look the order up")
        told = (await call(session, "ttse_consult", query="Issue a refund"))["experience"]
        assert "When a refund fails, look the order up (unverified)" in told
        assert "Refunds need" in told and "hunter2" not in told
        tips = (await call(session, "ttse_consult", query="Issue a refund", kind="tip"))["experience"]
        assert "look the order up" in tips and "Refunds need" not in tips
    async with connected(config, "--workspace", "other") as session:
        assert (await call(session, "ttse_consult", query="Issue a refund"))["experience"] == ""


async def test_an_agent_can_neither_approve_nor_undo_a_persons_decision(config):
    config.write_text(config.read_text() + "    approval: all\n")
    async with connected(config) as session:
        proposed = await call(session, "ttse_propose", kind="fact", text="Refunds are free")
        assert proposed["status"] == "proposed"
        assert (await call(session, "ttse_consult", query="Are refunds free?"))["experience"] == ""
        command(config, "disable", proposed["id"])
        assert (await call(session, "ttse_propose", kind="fact", text="Refunds  are free"))["status"] == "disabled"


async def test_a_reported_outcome_is_stored_with_its_task(config, tmp_path):
    async with connected(config) as session:
        task = (await call(session, "ttse_consult", query="Issue a refund"))["task"]
        assert "from 0 to 1" in await refusal(session, "ttse_report", task=task, score=5)
        assert "no such task" in await refusal(session, "ttse_report", task="someone-elses", score=0)
        await call(session, "ttse_report", task=task, score=0.25, summary="Half done")
    with closing(sqlite3.connect(tmp_path / "bank" / "ledger.sqlite")) as ledger:
        [(body,)] = ledger.execute("SELECT body FROM episodes WHERE task = ?", [task])
    assert (json.loads(body)["score"], json.loads(body)["answer"]) == (0.25, "Half done")


async def test_a_refused_proposal_says_why(config):
    async with connected(config) as session:
        assert "`when`" in await refusal(session, "ttse_propose", kind="tip", text="Be careful")
        assert "characters" in await refusal(session, "ttse_propose", kind="fact", text="long " * 500)
    config.write_text("ttse: {enabled: false}")
    async with connected(config) as session:
        assert (await call(session, "ttse_consult", query="Issue a refund"))["experience"] == ""
        assert "off" in await refusal(session, "ttse_propose", kind="fact", text="Refunds are free")


def test_the_example_runs_as_written():
    example = Path(__file__).parents[1] / "examples" / "with_mcp.py"
    path = os.pathsep.join([os.path.dirname(BINARY), os.environ["PATH"]])
    printed = subprocess.check_output([sys.executable, example], env={**os.environ, "PATH": path}, text=True)
    assert "look the order up (unverified)" in printed
