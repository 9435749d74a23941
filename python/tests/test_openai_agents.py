"""What is particular to the OpenAI Agents SDK."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import agents
import pytest
from agents import Agent, RunConfig, function_tool
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel
from openai.types.responses import ResponseFunctionShellToolCall

import ttse
from hosts import OpenAiAgents
from stand_in import call
from ttse.openai_agents import Denied, TtseRunner, lend

pytestmark = pytest.mark.anyio


def clerk(model, *tools, name="clerk", **options):
    return Agent(name=name, model=OpenAiAgents.chat_model(model), tools=list(tools), **options)


async def test_the_agent_that_takes_over_is_guarded_too(guarded_rail, model, shop):
    desk = clerk(model, name="desk", handoffs=[clerk(model, function_tool(shop.refund))])
    question = model.script("Pay it back", call("transfer_to_clerk"), call("refund", order=1))
    await TtseRunner(guarded_rail, "shop").run(desk, question)

    assert shop.refunded == [] and "look-up first" in model.results(question)[-1]
    assert len(guarded_rail.sent("pre_task", "task")) == 1


async def test_an_agent_used_as_a_tool_is_guarded_too(guarded_rail, model, shop):
    desk = clerk(model, clerk(model, function_tool(shop.refund)).as_tool("helper", "Helps."), name="desk")
    question = model.script("Get help", call("helper", input=model.script("Pay it back", call("refund", order=1))))
    model.call_id = "call_0"
    await TtseRunner(guarded_rail, "shop").run(desk, question)

    assert shop.refunded == []
    assert guarded_rail.sent("pre_tool", "kind") == ["subagent", "tool"]


MCP_SERVER = """
from mcp.server.fastmcp import FastMCP
server = FastMCP(log_level="CRITICAL")
server.add_tool(lambda order: {}[order], "look_up")
server.add_tool(lambda order: "refunded", "refund")
server.run()
"""


async def test_mcp_tools_are_guarded_and_their_errors_are_failures(guarded_rail, model):
    question = model.script("Pay it back", call("look_up", order="1"), call("refund", order="1"))
    async with MCPServerStdio(
        {"command": sys.executable, "args": ["-c", MCP_SERVER]}, client_session_timeout_seconds=60
    ) as server:
        await TtseRunner(guarded_rail, "shop").run(clerk(model, mcp_servers=[server]), question)

    assert guarded_rail.sent("post_tool", "error") == [True]
    assert "look-up first" in model.results(question)[1]


async def test_the_agent_is_as_it_was_outside_our_runs(guarded_rail, model, shop):
    agent = clerk(model, function_tool(shop.refund))
    await TtseRunner(guarded_rail, "shop").run(agent, model.script("Pay one", call("refund", order=1)))
    await agents.Runner.run(agent, model.script("Pay two", call("refund", order=2)))

    assert shop.refunded == [2] and not agent.tools[0].tool_input_guardrails


async def test_the_callers_hooks_filter_and_formatter_still_work(rail, model, shop):
    ended = []

    class Hooks(agents.RunHooks):
        async def on_tool_end(self, context, agent, tool, result):
            ended.append(result)

    config = RunConfig(
        call_model_input_filter=lambda data: agents.run.ModelInputData(data.model_data.input, "Filtered."),
        tool_error_formatter=lambda failure: "It went wrong.",
    )
    agent, question = clerk(model, function_tool(shop.look_up)), model.script("Find it", call("look_up", order=-1))
    await TtseRunner(rail, "shop").run(agent, question, hooks=Hooks(), run_config=config)

    assert model.system(question) == "Filtered."
    assert ended == rail.sent("post_tool", "output") == ["It went wrong."]
    assert rail.sent("post_tool", "error") == [True]


async def test_a_time_out_and_an_error_in_the_hosts_own_words_are_failures(rail, model, shop):
    async def wait() -> str:
        """Never returns."""
        return await asyncio.Future()

    tools = function_tool(wait, timeout=0.01), function_tool(shop.look_up, failure_error_function=lambda *_: "Sorry.")
    question = model.script("Try both", call("wait"), call("look_up", order=-1))
    await TtseRunner(rail, "shop").run(clerk(model, *tools), question)

    assert rail.sent("post_tool", "error") == [True, True]


@pytest.mark.parametrize("saved", [False, True])
async def test_a_run_that_waits_for_approval_goes_on_as_the_same_task(saved, guarded_rail, model, shop):
    agent = clerk(model, function_tool(shop.look_up), function_tool(shop.refund, needs_approval=True))
    runner = TtseRunner(guarded_rail, "shop")
    paused = await runner.run(agent, model.script("Pay it back", call("look_up", order=1), call("refund", order=1)))
    state = await agents.RunState.from_json(agent, paused.to_state().to_json()) if saved else paused.to_state()
    state.approve(state.get_interruptions()[0])
    await runner.run(agent, state)

    assert shop.refunded == [1]
    assert guarded_rail.sent("post_tool", "tool") == ["look_up", "refund"]
    assert guarded_rail.sent("post_task", "task") == guarded_rail.sent("pre_task", "task")


async def test_a_streamed_run_outlasts_an_approval_too(rail, model, shop):
    agent, runner = clerk(model, function_tool(shop.refund, needs_approval=True)), TtseRunner(rail, "shop")
    paused = runner.run_streamed(agent, model.script("Pay it back", call("refund", order=1)))
    async for _ in paused.stream_events():
        pass
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    await runner.run(agent, state)

    assert rail.sent("post_tool", "task") == rail.sent("post_task", "task") == rail.sent("pre_task", "task")


async def test_a_denied_call_of_a_built_in_tool_stops_the_run(guarded_rail):
    ran = []
    action = {"commands": ["make clean"]}
    shell_call = ResponseFunctionShellToolCall(
        id="1", call_id="1", type="shell_call", status="completed", action=action
    )
    agent = Agent(name="clerk", model=ScriptedModel([[shell_call]]), tools=[agents.ShellTool(executor=ran.append)])

    with pytest.raises(Denied, match="may only list"):
        await TtseRunner(guarded_rail, "shop").run(agent, "Tidy up")
    assert ran == []


async def test_a_run_that_fails_ends_its_task_with_an_unknown_outcome(rail, model, shop):
    question = model.script("Find it", call("look_up", order=1), call("look_up", order=2))
    with pytest.raises(agents.MaxTurnsExceeded):
        await TtseRunner(rail, "shop").run(clerk(model, function_tool(shop.look_up)), question, max_turns=1)

    assert rail.sent("post_task", "score") == [None]


def test_sync_code_runs_an_agent_and_lends_its_model(guarded_config, model):
    agent = clerk(model)

    def host():
        with ttse.Rail(guarded_config, llm=lend(agent.model)) as rail:
            result = TtseRunner(rail, "shop").run_sync(agent, model.script("Advise me", "Keep the receipt."))
            return result.final_output, rail.start("Advise me too", "shop").pre_answer("Wait.").verdict

    with ThreadPoolExecutor() as own_thread:  # `run_sync` leaves an event loop in its thread.
        assert own_thread.submit(host).result() == ("Keep the receipt.", "allow")
