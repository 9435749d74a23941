"""Two agents for the same tasks: a script, and a model behind an OpenAI-compatible endpoint.

Neither remembers anything from one task to the next. All that they know of earlier tasks is the rail's text.
"""

import json
import os
import random
import re
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Makes a call, and returns its result with the rail's note, and whether it failed.
Call = Callable[[str, dict[str, Any]], tuple[str, bool]]

MOST_CALLS = 30
CONTROL = re.compile(r'^([-+ ] )? *- (button|menuitem|tab|link) "([^"]+)".*\[ref=(\w+)\]', re.MULTILINE)
DISMISSING = re.compile(r"not now|close|dismiss|no thanks|got it|reject", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    request: str
    url: str
    labels: tuple[str, ...]
    """The controls that it takes, in order. The script is given them, as it cannot read the request."""


class Script:
    """Clicks each control if it sees it, and else searches the menus and tabs in a random order.

    After a click fails it looks again, and closes the dialog that it finds. It follows two kinds of advice: to close a
    dialog first, and which control to open.
    """

    def __init__(self, task: Task, prompt: str, call: Call) -> None:
        self.task, self.advice, self.call = task, prompt, call
        self.controls: dict[str, tuple[str, str]] = {}

    def run(self) -> None:
        self.act("browser_navigate", {"url": self.task.url})
        if "close it first" in self.advice:
            self.dismiss()
        for label in self.task.labels:
            openers = [name for name, (kind, _) in self.controls.items() if kind in ("menuitem", "tab")]
            random.Random(self.task.request).shuffle(openers)
            told = re.findall(rf'"{label}"[^\n]*?(?:after|otherwise open) "([^"]+)"', self.advice)
            for opener in dict.fromkeys(told[::-1] + openers):
                if label not in self.controls:
                    self.click(opener)
            self.click(label)

    def click(self, label: str) -> None:
        for _ in range(2):
            if label not in self.controls or self.act("browser_click", self.aim(label)):
                return
            self.act("browser_snapshot", {})
            self.dismiss()

    def dismiss(self) -> None:
        for label in list(filter(DISMISSING.match, self.controls))[:1]:
            self.act("browser_click", self.aim(label))

    def aim(self, label: str) -> dict[str, Any]:
        return {"element": label, "target": self.controls[label][1]}

    def act(self, tool: str, args: dict[str, Any]) -> bool:
        """Makes a call, and keeps up with the page: from its changes, or from a new snapshot if none are shown."""
        text, failed = self.call(tool, args)
        self.advice += "".join(f"\n{note}" for note in re.findall(r"^From experience: .*", text, re.MULTILINE))
        if "```yaml" in text:
            self.controls.clear()
        lines = CONTROL.findall(text)
        for mark, _, label, _ in lines:
            if mark == "- ":
                self.controls.pop(label, None)
        self.controls.update({label: (kind, ref) for mark, kind, label, ref in lines if mark != "- "})
        if "[Snapshot](" in text and "### Snapshot changes" not in text:
            self.act("browser_snapshot", {})
        return not failed


def ask_model(task: Task, prompt: str, call: Call, tools: list[dict[str, Any]], base_url: str, model: str) -> None:
    """A plain tool-calling loop, which ends when the model answers in words."""
    offered = ("browser_navigate", "browser_snapshot", "browser_click", "browser_press_key", "browser_wait_for")
    functions = [
        {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
        for tool in tools
        if tool["name"] in offered
    ]
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": f"Do the user's task in the browser, then say that it is done.\n{prompt}"},
        {"role": "user", "content": f"{task.request} It is at {task.url}"},
    ]
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("OFFICE_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    for _ in range(MOST_CALLS):
        body = {"model": model, "messages": messages, "tools": [{"type": "function", "function": f} for f in functions]}
        request = urllib.request.Request(f"{base_url.rstrip('/')}/chat/completions", json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=300) as response:
            message = json.load(response)["choices"][0]["message"]
        if not message.get("tool_calls"):
            return
        messages.append(message)
        for wanted in message["tool_calls"]:
            name = wanted["function"]["name"]
            try:
                args = json.loads(wanted["function"]["arguments"] or "{}")
                text = call(name, args)[0] if name in offered else f"There is no tool {name}."
            except json.JSONDecodeError as error:
                text = f"The arguments are not JSON: {error}"
            messages.append({"role": "tool", "tool_call_id": wanted["id"], "content": text})
