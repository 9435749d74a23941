"""What is particular to openJiuwen."""

import asyncio

import pytest
from openjiuwen.core.foundation.tool.schema import ToolOutput
from openjiuwen.core.runner import Runner
from openjiuwen.core.session import InteractiveInput
from openjiuwen.harness.rails.interrupt.confirm_rail import ConfirmInterruptRail

from hosts import Jiuwen, JiuwenDeep
from stand_in import call
from test_adapters import exploring

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mark", [{"run_kind": "heartbeat"}, {"conversation_id": "cron_nightly"}])
async def test_background_runs_teach_nothing(mark, rail, model, shop):
    question = exploring(model)
    await Jiuwen(rail, model, shop).invoke(query=question, **mark)
    await rail.aflush()

    assert len(model.results(question)) == 2
    assert (await rail.aconsult(question, "shop")).prompt == ""


async def test_background_runs_are_still_guarded(guarded_rail, model, shop):
    question = model.script("Pay it back", call("refund", order=1), call("look_up", order=2), call("refund", order=2))
    await Jiuwen(guarded_rail, model, shop).invoke(query=question, run_kind="cron")

    assert shop.refunded == [2]


async def test_runs_that_name_no_session_are_no_conversation(rail, model, shop):
    await Jiuwen(rail, model, shop).invoke(query=model.script("Hello"))

    assert rail.sent("pre_task", "conversation") == [None]


async def test_a_tool_output_that_says_it_failed_is_a_failure(rail, model, shop):
    def look_up(order: int) -> ToolOutput:
        """Finds an order."""
        return ToolOutput(success=False, error="nothing there")

    shop.look_up = look_up
    await Jiuwen(rail, model, shop).ask(model.script("Find it", call("look_up", order=1)))

    assert rail.sent("post_tool", "error") == [True]


@pytest.mark.parametrize("approved", [True, False])
async def test_an_interrupted_run_is_one_task_and_a_refused_call_is_no_evidence(approved, rail, model, shop):
    host = Jiuwen(rail, model, shop)
    host.unregistered.append(ConfirmInterruptRail(["refund"]))
    paused = await host.invoke(query=model.script("Pay it back", call("refund", order=1)), conversation_id="chat")
    decision = InteractiveInput()
    decision.update(paused["interrupt_ids"][0], {"approved": approved})
    await Runner.run_agent(host.agent, {"query": decision, "conversation_id": "chat"})

    assert rail.sent("post_tool", "tool") == (["refund"] if approved else [])
    assert rail.sent("post_task", "task") == rail.sent("pre_task", "task")


async def test_a_steering_message_is_a_later_turn_of_the_task(rail, model, shop):
    steering = asyncio.Queue()
    steering.put_nowait("In euros, please")
    await Jiuwen(rail, model, shop).invoke(query=model.script("Sum the orders"), _steering_queue=steering)

    assert rail.sent("user_turn", "text") == ["In euros, please"]


async def test_a_deep_agents_task_loop_is_one_task(rail, model, shop):
    class Looping(JiuwenDeep):
        def build(self, ours, model):
            super().build(ours, model, enable_task_loop=True)

    agent = Looping(rail, model, shop).agent
    question = model.script("Find it", call("look_up", order=1))
    await Runner.run_agent(agent, {"query": question, "conversation_id": "loop"})

    assert rail.sent("post_tool", "task") == rail.sent("pre_task", "task") == rail.sent("post_task", "task")
    assert rail.sent("post_task", "answer") == ["Done."]
