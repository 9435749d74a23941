"""The API for any loop, on the real plugin."""

import asyncio
import datetime
import logging
import os
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ttse
from stand_in import PASS
from ttse.adapter import reads_as_error

QUESTION = "What do the orders add up to?"
COLUMNS = "[(0, 'order_no', 'INTEGER'), (1, 'gross_cents', 'INTEGER')]"


def explore(task):
    for query, output in [("PRAGMA table_info(orders)", COLUMNS), ("SELECT sum(gross_cents) FROM orders", "[(57,)]")]:
        task.pre_tool("sql", {"query": query})
        task.post_tool("sql", {"query": query}, output)


def learn(rail, scope="shop", score=1):
    with rail.start(QUESTION, scope) as task:
        explore(task)
        task.finish(score=score, answer="57")


def in_new_process(config, program):
    head = f"import os, threading, ttse\nfrom test_rail import QUESTION, learn\nconfig = {str(config)!r}\n"
    here = Path(__file__).parent
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(here), str(here.parent)])}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", head + textwrap.dedent(program)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout.split()


def test_a_first_task_learns_and_a_second_is_told(rail):
    learn(rail)
    rail.flush()

    with rail.start(QUESTION, "shop") as task:
        assert "gross_cents" in task.prompt
        assert "fact" in {item.kind for item in task.recall.items}


@pytest.mark.anyio
async def test_async_code_learns_and_is_told(rail):
    async with await rail.astart(QUESTION, "shop") as task:
        explore(task)
        assert not (await task.apre_answer("57")).denied
    await rail.aflush()

    async with await rail.astart("Hello", "shop") as task:
        assert task.prompt == ""
        assert "gross_cents" in (await task.auser_turn(QUESTION)).prompt


def test_threads_share_a_rail_and_users_keep_their_own_experience(rail):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda user: learn(rail, ttse.Scope("shop", user=user)), range(4)))
    rail.flush()

    told = [bool(rail.consult(QUESTION, ttse.Scope("shop", user=str(user))).prompt) for user in range(5)]
    assert told == [True, True, True, True, False]


def test_a_structured_answer_still_finishes_its_task(rail):
    with rail.start(QUESTION, "shop") as task:
        explore(task)
        task.finish(score=1, answer={"total": 57})
    rail.flush()

    assert "gross_cents" in rail.consult(QUESTION, "shop").prompt


@pytest.mark.parametrize("score", [7, -1, float("nan"), float("inf")])
def test_a_score_out_of_range_is_no_success_and_the_task_is_still_learned(rail, score):
    learn(rail, score=score)
    learn(rail, "scored", score=1)
    rail.flush()

    kinds = [{item.kind for item in rail.consult(QUESTION, scope).items} for scope in ("shop", "scored")]
    assert kinds == [{"fact"}, {"fact", "tip"}]


def test_with_no_configuration_the_rail_is_off_and_writes_nothing(tmp_path):
    with ttse.Rail() as rail:
        learn(rail)
        assert not rail.status().active and "enabled" in rail.status().reason
    assert list(tmp_path.iterdir()) == []


def test_the_environment_names_the_configuration(config, monkeypatch):
    monkeypatch.setenv("TTSE_CONFIG", str(config))
    with ttse.Rail() as rail:
        assert rail.status().active


def test_a_missing_plugin_is_a_no_op_unless_a_guard_was_asked_for(guarded_config, tmp_path):
    with ttse.Rail({"ttse": {"enabled": True}}, library=tmp_path / "gone.so") as rail:
        assert "gone.so" in rail.status().reason
        assert rail.start(QUESTION, "shop").pre_tool("refund", {}) == ttse.Advice()
    with ttse.Rail(guarded_config, library=tmp_path / "gone.so") as rail:
        assert rail.start(QUESTION, "shop").pre_tool("look_up", {}).denied


def test_an_edit_of_the_configuration_reaches_a_running_rail(rail, config):
    config.write_text(config.read_text().replace("enabled: true", "enabled: false"))

    deadline = time.monotonic() + 30
    while rail.status().active:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_values_that_json_lacks_still_reach_the_guard(guarded_rail, caplog):
    cycle = []
    cycle += [cycle, cycle]
    odd = [float("nan"), b"\xff", "\ud800\0", {(1, 2): 3}, {1, "a"}, datetime.date(2020, 1, 1), cycle, object()]
    with guarded_rail.start("Pay it back", "shop") as task:
        for value in odd:
            assert "look-up first" in task.pre_tool("refund", {"order": value}).message
            task.post_tool("sql", {"query": value}, value)
    assert caplog.records == []


def test_arguments_too_deep_to_check_are_denied_where_there_is_a_guard(guarded_rail):
    deep = []
    for _ in range(100_000):
        deep = [deep]

    assert guarded_rail.start("Find it", "shop").pre_tool("look_up", deep).denied


def test_a_message_that_cannot_be_read_is_logged_and_the_next_is_served(rail, caplog):
    with caplog.at_level(logging.WARNING, "ttse"):
        assert "error" in rail.call({"hook": "pre_task", "task": "1"})

    assert "pre_task" in caplog.text and rail.status().active


def test_a_closed_rail_says_so(rail):
    rail.close()
    with pytest.raises(ValueError, match="closed"):
        rail.start(QUESTION, "shop")


@pytest.mark.parametrize(
    "output, failed",
    [
        ("Error: no such user", True),
        ("sqlite3.OperationalError: no such table: x", True),
        ("Error executing tool look_up: not found", True),
        ("Traceback (most recent call last):\n", True),
        ("Error handling guide: chapter 1", False),
        ("3 rows; last message was Error: none", False),
    ],
)
def test_only_a_result_that_begins_like_an_error_is_one(output, failed):
    assert reads_as_error("tool", output) is failed


def test_a_lent_model_answers_a_whole_committee_at_once_while_python_waits_in_the_rail(guarded_config):
    seats = threading.Barrier(3)

    def model(request):
        seats.wait(timeout=30)
        return PASS if "Wait." in request.messages[-1]["content"] and request.schema else "?"

    with ttse.Rail(guarded_config, llm=model) as rail:
        assert not rail.start("Advise me", "shop").pre_answer("Wait.").denied


@pytest.mark.parametrize("model", [sys.exit, lambda request: None, lambda request: ttse.LlmReply(1)])
def test_a_lent_model_that_fails_passes_no_answer_and_harms_nothing_else(model, guarded_config):
    with ttse.Rail(guarded_config, llm=model) as rail:
        assert rail.start("Advise me", "shop").pre_answer("Wait.").denied
        learn(rail)
        rail.flush()
        assert "gross_cents" in rail.consult(QUESTION, "shop").prompt


@pytest.mark.anyio
async def test_an_async_model_runs_on_the_hosts_loop_which_may_not_be_blocked(guarded_config):
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(1))  # A waiting hook must leave this to the model.

    async def model(request):
        return ttse.LlmReply(await loop.run_in_executor(None, str, PASS), ttse.Usage(10, 2))

    with ttse.Rail(guarded_config, llm=model) as rail:
        task = await rail.astart("Advise me", "shop")
        with pytest.raises(RuntimeError, match="await apre_answer"):
            task.pre_answer("Wait.")
        assert not (await task.apre_answer("Wait.")).denied


def test_python_exits_cleanly_while_the_rail_waits_for_a_lent_model(guarded_config):
    program = """
        asked = threading.Event()
        rail = ttse.Rail(config, llm=lambda request: asked.set() or threading.Event().wait())
        learn(rail, score=0)
        threading.Thread(target=rail.start("Advise me", "shop").pre_answer, args=["Wait."], daemon=True).start()
        print(asked.wait(30))
    """
    assert in_new_process(guarded_config, program) == ["True"]
    with ttse.Rail(guarded_config) as rail:
        rail.flush()
        assert "gross_cents" in rail.consult(QUESTION, "shop").prompt


def test_python_exits_cleanly_while_background_learning_waits_for_a_lent_model(config):
    program = """
        asked = threading.Event()
        rail = ttse.Rail(config, llm=lambda request: asked.set() or threading.Event().wait())
        rail.start("From now on, give all totals in euros.", "shop").finish(score=1)
        print(asked.wait(30))
    """
    assert in_new_process(config, program) == ["True"]


def test_a_forked_child_learns_with_the_same_rail_and_leaves_the_parents_working(config):
    program = """
        rail = ttse.Rail(config)
        learn(rail, "before")
        if os.fork() == 0:
            learn(rail, "child")
            rail.flush()
            raise SystemExit
        print(os.wait()[1])
        learn(rail, "after")
        rail.flush()
        print(*("gross_cents" in rail.consult(QUESTION, scope).prompt for scope in ("before", "child", "after")))
    """
    assert in_new_process(config, program) == ["0", "True", "True", "True"]
