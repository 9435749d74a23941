"""Runs a series of export tasks in a real browser, without the rail and with it. The app is upgraded half-way."""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from browser import Browser
from office_agent import Script, Task, ask_model
from server import Server

# For each app: its request, its route, the control that moves, and the choices that follow it.
APPS = {
    "sheets": ("Export sheet {} as {}.", "sheets/{}", "Export", ("PDF", "CSV")),
    "ledger": ("Download statement {} for the last {}.", "#/statements/{}", "Download statement", ("Month", "Quarter")),
}


class Rail:
    """`ttse stdio`: one JSON line in, one out."""

    def __init__(self, ttse: str, folder: Path, enabled: bool) -> None:
        (folder / "ttse.yaml").write_text(json.dumps({"ttse": {"enabled": enabled}}), encoding="utf-8")
        self.command = [ttse, "--config", str(folder / "ttse.yaml"), "--bank", str(folder / "bank")]
        self.process = subprocess.Popen(
            [*self.command, "stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def hook(self, hook: str, **fields: Any) -> Any:
        print(json.dumps({"hook": hook, **fields}), file=self.process.stdin, flush=True)
        return json.loads(next(iter(self.process.stdout or [])))

    def assets(self) -> list[dict[str, Any]]:
        return list(json.loads(subprocess.check_output([*self.command, "list", "--status", "active", "--json"])))

    def close(self) -> None:
        self.process.communicate()


def perform(task: Task, rail: Rail, browser: Browser, options: argparse.Namespace) -> list[dict[str, Any]]:
    """Runs one task through the hooks, and returns its steps."""
    steps: list[dict[str, Any]] = []

    def call(tool: str, args: dict[str, Any]) -> tuple[str, bool]:
        warning = rail.hook("pre_tool", task=task.url, tool=tool, args=args)["message"]
        output, error = browser.call(tool, args)
        note = rail.hook("post_tool", task=task.url, tool=tool, args=args, output=output, error=error)["note"]
        steps.append({"tool": tool, "args": args, "output": output, "error": error, "note": note})
        return "\n".join(filter(None, [output, warning, note])), error

    # The rail is not told of the upgrade: it has to notice.
    prompt = rail.hook("pre_task", task=task.url, query=task.request, scope={"workspace": "office"})["prompt"]
    if options.model:
        ask_model(task, prompt, call, browser.tools(), options.base_url, options.model)
    else:
        Script(task, prompt, call).run()
    return steps


def series(app: str, enabled: bool, options: argparse.Namespace) -> list[dict[str, Any]]:
    """For each task: its steps, whether the app saw it done, and the active assets after it."""
    request, route, control, choices = APPS[app]
    runs = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(app) as server,
        closing(Browser(Path(folder), server.url)) as browser,
        closing(Rail(options.ttse, Path(folder), enabled)) as rail,
    ):
        for index in range(options.tasks):
            server.version = 1 if index < options.tasks // 2 else 2
            number, choice = 1041 + index, choices[index % 2]
            task = Task(request.format(number, choice), f"{server.url}/{route.format(number)}", (control, choice))
            steps = perform(task, rail, browser, options)
            solved = f"{number}/{choice}" in server.done
            rail.hook("post_task", task=task.url, score=float(solved))
            rail.hook("flush")
            browser.call("browser_navigate", {"url": "about:blank"})
            runs.append({"steps": steps, "solved": solved, "assets": rail.assets() if enabled else []})
        server.shutdown()
    return runs


def report(app: str, off: list[dict[str, Any]], on: list[dict[str, Any]]) -> bool:
    """Prints the comparison, and returns whether the rail did what it is for."""
    upgrade = len(on) // 2
    print(f"\n{app}\n  task  version  calls without  calls with")
    said = set()
    for index, (plain, helped) in enumerate(zip(off, on, strict=True)):
        print(f"  {index + 1:>4}  {1 + (index >= upgrade):>7}  {len(plain['steps']):>13}  {len(helped['steps']):>10}")
        for note in (step["note"] for step in helped["steps"]):
            if note and note not in said:
                said.add(note)
                print(f"        {note}")
    print("  Known at the end:", *sorted(f"    {a['kind'].upper():<4} {a['text']}" for a in on[-1]["assets"]), sep="\n")

    def texts(index: int, kind: str, about: str) -> dict[str, str]:
        return {a["id"]: a["text"] for a in on[index]["assets"] if a["kind"] == kind and about in a["text"]}

    before, after = (texts(index, "fact", f'"{APPS[app][2]}" on') for index in (upgrade - 1, upgrade))
    corrected = bool(before) and before.keys() == after.keys() and before != after
    tips = texts(upgrade - 1, "tip", "close it first")
    survived = bool(tips) and tips.keys() <= texts(-1, "tip", "").keys()
    calls = [sum(len(run["steps"]) for run in runs) for runs in (off, on)]
    solved = [sum(run["solved"] for run in runs) for runs in (off, on)]
    print(f"  The FACT was corrected within one task: {corrected}. The TIP survived: {survived}.")
    print(f"  Solved: {solved[0]} without the rail, {solved[1]} with it.")
    print(f"  Calls: {calls[0]} without, {calls[1]} with: {1 - calls[1] / max(calls[0], 1):.0%} fewer.")
    return corrected and survived and solved[1] >= solved[0] and calls[1] < calls[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ttse", default="ttse", help="the ttse command")
    parser.add_argument("--app", choices=APPS, action="append", help="default: both")
    parser.add_argument("--tasks", type=int, default=20, help="how many tasks (default: 20)")
    parser.add_argument("--model", help="let this model drive, in place of the script; its key is $OFFICE_API_KEY")
    parser.add_argument("--base-url", help="the model's OpenAI-compatible endpoint")
    parser.add_argument("--record", type=Path, help="write each app's steps with the rail into this folder")
    options = parser.parse_args()
    if bool(options.model) != bool(options.base_url):
        parser.error("--model and --base-url go together")
    if options.tasks < 6:
        parser.error("--tasks must be at least 6: a TIP takes two tasks to learn")
    print(f"The agent is {f'the model {options.model}' if options.model else 'a script'}.")
    results = []
    for app in options.app or APPS:
        off, on = (series(app, enabled, options) for enabled in (False, True))
        if options.record:
            options.record.mkdir(parents=True, exist_ok=True)
            (options.record / f"{app}.json").write_text(json.dumps(on, indent=1), encoding="utf-8")
        results.append(report(app, off, on))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
