"""Draws docs/benchmarks.svg from the tables of docs/benchmarks.md, so that each figure is written down once."""

import re
from pathlib import Path

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[2] / "docs"
OURS, THEIRS = "#1f6feb", "#aab2bc"
MILLISECONDS = {"µs": 1e-3, "ms": 1.0, "s": 1e3}

Bars = list[tuple[str, str, str]]
"""A label, our figure and the other's, as the page spells them."""


def table(heading: str) -> list[list[str]]:
    """The rows of the first table under a heading."""
    section = (DOCS / "benchmarks.md").read_text(encoding="utf-8").split(f"## {heading}\n")[1]
    lines = next(block for block in section.split("\n\n") if block.startswith("|")).splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


def value(figure: str) -> float:
    number, _, unit = figure.replace(",", "").partition(" ")
    return float(number) * MILLISECONDS.get(unit, 1.0)


def beside_baseline(column: int) -> Bars:
    pairs = ((row[0], re.fullmatch(r"(.+) \((.+)\)", row[column])) for row in table("Foresight"))
    return [(label, pair[1], pair[2]) for label, pair in pairs if pair]


def draw(axes: Axes, title: str, other: str, bars: Bars) -> None:
    for name, colour, column, shift in ("ttse", OURS, 1, -0.2), (other, THEIRS, 2, 0.2):
        figures = [bar[column] for bar in bars]
        drawn = axes.barh([at + shift for at in range(len(bars))], list(map(value, figures)), 0.4, color=colour)
        drawn.set_label(name)
        axes.bar_label(drawn, figures, padding=3)
    axes.set_yticks(range(len(bars)), [bar[0] for bar in bars])
    axes.set_title(title, loc="left", fontweight="bold", pad=20)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.97), ncols=2, frameon=False, borderpad=0)
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.xaxis.set_visible(False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


if __name__ == "__main__":
    rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "ttse"})
    figure = Figure((11, 8), layout="constrained")
    (ready, warned), (chars, speed), (right, failed) = figure.subplots(3, 2)
    memory = "similar past tasks"
    draw(ready, "Told every name needed", memory, beside_baseline(2))
    draw(warned, "Failed calls flagged beforehand", memory, beside_baseline(3))
    draw(chars, "Characters injected (less is better)", memory, beside_baseline(5))
    speed.set_xscale("log")
    timed = [(row[0], row[2], row[1]) for row in table("Beside openJiuwen's TTSE") if row[1].endswith("s")]
    draw(speed, "Time (log scale, less is better)", "openJiuwen", timed)
    *others, ours = table("Task success with a real model")
    for axes, title, column in (right, "Right answers of 40", 1), (failed, "Failed calls (less is better)", 3):
        draw(axes, f"{title}, live", "the other", [(row[0], ours[column], row[column]) for row in others])
    figure.savefig(DOCS / "benchmarks.svg", metadata={"Date": None, "Creator": None})
