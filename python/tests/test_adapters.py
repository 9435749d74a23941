"""What every adapter must do, tried inside each real framework."""

import asyncio
import threading

import pytest

import ttse
from hosts import FRAMEWORKS, HOSTS, INSTRUCTIONS, JiuwenDeep, OpenAiAgentsStreamed
from stand_in import call

pytestmark = pytest.mark.anyio
each_host = pytest.mark.parametrize("Host", HOSTS)


def exploring(model, question="What do the orders add up to?", column="gross_cents"):
    look = call("sql", query="PRAGMA table_info(orders)")
    return model.script(question, look, call("sql", query=f"SELECT sum({column}) FROM orders"))


@each_host
async def test_a_first_task_learns_and_a_second_is_told_after_the_hosts_own_text(Host, rail, model, shop):
    host, first = Host(rail, model, shop), exploring(model)
    await host.ask(first)
    await rail.aflush()

    second = model.script("Which of the orders is largest?", call("sql", query="SELECT max(gross_cents) FROM orders"))
    assert await host.ask(second) == "Done."

    own, told = model.system(first), model.system(second)
    assert INSTRUCTIONS in own and "gross_cents" not in own
    assert told.startswith(own) and told.count("buyer_name") == 1


@each_host
async def test_a_warning_about_a_dead_end_reaches_the_model(Host, rail, model, shop):
    host = Host(rail, model, shop)
    await host.ask(model.script("Sum the orders", call("sql", query="SELECT sum(total_price) FROM orders")))
    await rail.aflush()
    again = {"query": "SELECT max(total_price) FROM orders"}
    warning = rail.start("Top order?", "shop").pre_tool("sql", again)

    await host.ask(model.script("Top order?", call("sql", **again)))

    assert warning.verdict == "warn"
    assert warning.message in model.results("Top order?")[0]


@each_host
async def test_a_note_about_a_stale_fact_reaches_the_model(Host, rail, model, shop):
    host = Host(rail, model, shop)
    await host.ask(exploring(model))
    await rail.aflush()
    shop.sql("ALTER TABLE orders RENAME gross_cents TO net_cents")

    question = model.script("Which of the orders is largest?", call("sql", query="SELECT max(gross_cents) FROM orders"))
    await host.ask(question)

    _error, _, note = model.results(question)[0].partition("\n\n")
    assert "PRAGMA table_info(orders)" in note


@each_host
async def test_a_denial_stops_the_call_until_the_agent_repairs_it(Host, guarded_rail, model, shop):
    turns = call("refund", order=1), call("look_up", order=2), call("refund", order=2)
    await Host(guarded_rail, model, shop).ask(model.script("Pay it back", *turns))

    assert "Refunds need a look-up first." in model.results("Pay it back")[0]
    assert shop.refunded == [2]
    assert guarded_rail.sent("post_tool", "tool") == ["look_up", "refund"]


@each_host
async def test_a_failure_is_reported_whether_raised_or_returned_as_text(Host, rail, model, shop):
    turns = [call("look_up", order=order) for order in (-1, 0, 1)]
    await Host(rail, model, shop).ask(model.script("Find them", *turns))

    assert rail.sent("post_tool", "error") == [True, True, False]
    assert "order -1 does not exist" in rail.sent("post_tool", "output")[0]
    assert rail.sent("post_tool", "args") == [{"order": -1}, {"order": 0}, {"order": 1}]


@each_host
async def test_a_thread_is_a_conversation_and_shares_its_prerequisites(Host, guarded_rail, model, shop):
    host = Host(guarded_rail, model, shop)
    await host.ask(model.script("Find it", call("look_up", order=1)), conversation="one")
    await host.ask(model.script("Pay it back", call("refund", order=1)), conversation="one")
    await host.ask(model.script("Mine too", call("refund", order=2)), conversation="two")

    assert guarded_rail.sent("pre_task", "conversation") == ["one", "one", "two"]
    assert shop.refunded == [1]


@pytest.mark.parametrize("Host", [Host for Host in HOSTS if Host is not JiuwenDeep])
async def test_concurrent_tasks_of_one_agent_do_not_mix(Host, guarded_rail, model, shop):
    host = Host(guarded_rail, model, shop)
    await host.ask(exploring(model), workspace="known")
    await guarded_rail.aflush()
    careful = model.script("Return orders with care", call("look_up", order=1), call("refund", order=1))
    hasty = model.script("Return orders in haste", call("sql", query="SELECT 1"), call("refund", order=2))
    model.in_step = threading.Barrier(2)

    await asyncio.gather(host.ask(careful, workspace="known"), host.ask(hasty, workspace="new"))

    assert shop.refunded == [1]
    assert "gross_cents" in model.system(careful) and "gross_cents" not in model.system(hasty)


@each_host
async def test_a_task_ends_with_its_answer_its_cost_and_the_hosts_score(Host, rail, model, shop):
    host = Host(rail, model, shop, score=lambda task, answer: answer == "It is there.")
    await host.ask(model.script("Find it", call("look_up", order=1), "It is there."))

    assert rail.sent("pre_task", "query") == ["Find it"]
    assert rail.sent("post_task", "task") == rail.sent("pre_task", "task")
    assert rail.sent("post_task", "answer") == ["It is there."]
    assert rail.sent("post_task", "score") == [1.0]
    assert rail.sent("post_task", "usage") == [{"input_tokens": 20, "output_tokens": 4}]


@pytest.mark.parametrize("Host", [Host for Host in HOSTS if Host is not OpenAiAgentsStreamed])
async def test_a_denied_answer_goes_back_to_the_model_for_revision(Host, guarded_rail, model, shop):
    question = model.script("Audit order 1", "Looks fine.", call("look_up", order=1), "Checked.")

    assert await Host(guarded_rail, model, shop).ask(question) == "Checked."
    assert "look_up" in [message for message in model.read[question][1] if message["role"] == "user"][-1]["content"]
    assert guarded_rail.sent("post_task", "answer") == ["Checked."]


@each_host
async def test_an_answer_that_stays_denied_is_withheld(Host, guarded_rail, model, shop):
    host = Host(guarded_rail, model, shop, score=lambda task, answer: 1)
    answer = await host.ask(model.script("Audit order 1", "Looks fine.", "Looks fine."))
    await asyncio.sleep(0)

    assert "look_up" in answer and "Looks fine." not in answer
    assert guarded_rail.sent("post_task", "score") == [None]


@each_host
async def test_a_rail_that_is_off_changes_nothing(Host, model, shop):
    with ttse.Rail({}) as rail:
        answer = await Host(rail, model, shop).ask(model.script("Pay it back", call("refund", order=1)))

    assert (answer, shop.refunded, model.results("Pay it back")) == ("Done.", [1], ["refunded"])


@pytest.mark.parametrize("Host", FRAMEWORKS)
async def test_the_lent_model_reviews_an_answer(Host, guarded_config, model, shop):
    with ttse.Rail(guarded_config, llm=Host.lend(Host.chat_model(model))) as rail:
        answer = await Host(rail, model, shop).ask(model.script("Advise me", "Keep the receipt."))

    assert answer == "Keep the receipt."
    assert "Keep the receipt." in str(model.read[None][0])
