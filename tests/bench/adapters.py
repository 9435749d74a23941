"""What a tool hook costs through each framework's adapter, on a 1 KB and a 10 KB result: medians, in microseconds.

With the rail off, all that is left is Python's share: JSON and the foreign call. A row is half of one call's two hooks,
driven directly, so that the framework's own work is not counted.
"""

import asyncio
import inspect
import statistics
import tempfile
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import agents
from agents.tool_context import ToolContext
from langchain_core.messages import ToolMessage
from openjiuwen.core.common.logging.log_config import configure_log_config

import ttse

TASKS, CALLS_PER_TASK = 100, 20
QUERY = "What do the orders add up to?"

Step = Callable[[dict[str, str], str], Any]
"""Runs the hooks of one call, from its arguments and its result."""


async def langchain(rail: ttse.Rail) -> Step:
    from ttse.langchain import TtseMiddleware

    middleware, state = TtseMiddleware(rail, "shop"), {"ttse": {"task": rail.start(QUERY, "shop").id}}
    message = ToolMessage("", tool_call_id="1")

    def step(args: dict[str, str], output: str) -> None:
        request: Any = SimpleNamespace(state=state, tool_call={"name": "sql", "args": args, "id": "1"})
        vars(message)["content"] = output
        middleware.wrap_tool_call(request, lambda _: message)

    return step


async def openjiuwen(rail: ttse.Rail) -> Step:
    from ttse.openjiuwen import TtseRail

    adapter, agent = TtseRail(rail, "shop"), SimpleNamespace(card=SimpleNamespace(id="1"))
    agent.ability_manager = SimpleNamespace(list=list, get=str)
    inputs = SimpleNamespace(query=QUERY, conversation_id=None, run_kind=None, tool_name="sql", tool_result=None)
    inputs.tool_call = SimpleNamespace(id="1")
    context = SimpleNamespace(agent=agent, inputs=inputs, session=None, exception=None, extra={})
    await adapter.before_invoke(context)

    async def step(args: dict[str, str], output: str) -> None:
        inputs.tool_args = f'{{"query": "{args["query"]}"}}'
        inputs.tool_msg = SimpleNamespace(content=output)
        await adapter.before_tool_call(context)
        await adapter.after_tool_call(context)

    return step


async def openai_agents(rail: ttse.Rail) -> Step:
    from ttse.openai_agents import TtseRunner

    agent = agents.Agent[None](name="clerk", tools=[agents.function_tool(lambda: "", name_override="sql")])
    context = ToolContext(None, tool_name="sql", tool_call_id="1", tool_arguments="{}")
    with TtseRunner(rail, "shop")._running(agent, QUERY, {}) as run:
        tool: Any = (await agent.get_all_tools(context))[0]

    async def step(args: dict[str, str], output: str) -> None:
        context.tool_arguments = f'{{"query": "{args["query"]}"}}'
        data = SimpleNamespace(context=context, agent=agent, output=output)
        await tool.tool_input_guardrails[0].run(data)
        await run.on_tool_start(context, agent, tool)
        await tool.tool_output_guardrails[0].run(data)
        await run.on_tool_end(context, agent, tool, output)

    return step


async def median_microseconds(rail: ttse.Rail, begin: Callable[[ttse.Rail], Any], size: int) -> float:
    times = []
    for task in range(TASKS):
        step = await begin(rail)
        for call in range(CALLS_PER_TASK):
            args = {"query": f"SELECT order_no, gross_cents FROM orders WHERE order_no > {task * call}"}
            output = "".join(f"({task * call + row}, 'buyer {row}', {row * 37}), " for row in range(size // 16))[:size]
            began = time.perf_counter_ns()
            if inspect.iscoroutine(pending := step(args, output)):
                await pending
            times.append(time.perf_counter_ns() - began)
    return statistics.median(times) / 1000


async def main() -> None:
    configure_log_config({"level": "ERROR", "output": ["console"], "interface_output": [], "performance_output": []})
    print(f"{'µs per hook':<16}{'off, 1 KB':>12}{'on, 1 KB':>12}{'on, 10 KB':>12}")
    for begin in langchain, openjiuwen, openai_agents:
        row = f"{begin.__name__:<16}"
        for enabled, size in (False, 1024), (True, 1024), (True, 10240):
            with tempfile.TemporaryDirectory() as bank, ttse.Rail({"ttse": {"enabled": enabled, "bank": bank}}) as rail:
                if rail.status().active != enabled:
                    raise SystemExit(rail.status().reason)
                row += f"{await median_microseconds(rail, begin, size) / 2:>12.1f}"
        print(row)


if __name__ == "__main__":
    asyncio.run(main())
