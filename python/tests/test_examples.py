"""Each example runs as written, against the stand-in model."""

import runpy
from pathlib import Path

import pytest

from test_adapters import exploring

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("example", ["plain_loop", "with_langchain", "with_openai_agents", "with_openjiuwen"])
def test_the_second_question_is_told_what_the_first_learned(example, model, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    first, second = runpy.run_path(str(EXAMPLES / "shop.py"))["QUESTIONS"]
    exploring(model, first)
    model.script(second)

    runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")

    before, _, after = capsys.readouterr().out.partition(second)
    assert ": nothing" in before and "buyer_name" in after
