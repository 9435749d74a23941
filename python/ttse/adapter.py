"""What the framework adapters share: their options, and how a framework's calls and messages are read."""

import json
import re
import uuid
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar

from .messages import Advice, CallKind, Scope, append
from .rail import Rail
from .task import Task

T = TypeVar("T")

ScopeOf = Scope | str | Callable[[T], Scope | str]
"""One scope for every run, or a function from the framework's context of a run to its scope."""

# More than one process has waiting at once. Beyond this, the oldest is forgotten.
MAX_RECENT = 1024

# How a failure begins when it is returned instead of raised: by hand, by Python, and by MCP servers.
_ERROR_TEXT = re.compile(
    r"\s*(?:(?:[\w.]*(?:Error|Exception)|ERROR|error)(?: (?:executing|calling) [^:\n]+)?:"
    r"|Traceback \(most recent call last\))"
)


def reads_as_error(tool: str, output: str) -> bool:
    """Whether a result that the framework takes for a success begins like an error message."""
    return _ERROR_TEXT.match(output) is not None


class Options(TypedDict, total=False):
    """The keyword options of every adapter."""

    mode: str
    """The agent's mode, for the `modes` setting. By default `agent`."""
    score: Callable[[str, str], float | None]
    """Judges a finished task from its id and its answer. Without it, the outcome is unknown."""
    failed: Callable[[str, str], bool]
    """Tells from a tool's name and output whether it failed without raising. By default `reads_as_error`."""


def scope_for(scope: ScopeOf[T], context: T) -> Scope | str:
    return scope(context) if callable(scope) else scope


def score_for(options: Options, task: Task, answer: str) -> float | None:
    return options["score"](task.id, answer) if "score" in options else None


def unannounced(rail: Rail) -> Task:
    """A task that the rail is not told of: it learns and injects nothing, and its calls are still guarded."""
    return Task(rail, uuid.uuid4().hex)


@dataclass(slots=True)
class Call:
    """A tool call, from the rail's advice to its result."""

    task: Task
    tool: str
    args: object
    id: str | None
    kind: CallKind
    advice: Advice

    @classmethod
    def ask(cls, task: Task, tool: str, args: object, id: str | None, kind: CallKind = "tool") -> "Call":
        """Asks the rail about a call, whose arguments may still be the model's JSON text."""
        if isinstance(args, str):
            try:
                args = json.loads(args or "{}")
            except (ValueError, RecursionError):
                pass  # The rail gets the text, and the framework reports the mistake.
        return cls(task, tool, args, id, kind, task.pre_tool(tool, args, call_id=id, kind=kind))

    def report(self, result: object, options: Options, *, error: bool = False) -> str:
        """Reports the result or the exception, and gives what to add to it: the warning, then the note."""
        if not isinstance(result, BaseException):
            result = text_of(result)
            error = error or options.get("failed", reads_as_error)(self.tool, result)
        note = self.task.post_tool(self.tool, self.args, result, error=error, call_id=self.id, kind=self.kind)
        return append(self.advice.message, note)


class Recent(dict[Hashable, T]):
    """What waits for something that may never come, such as a run for a person's approval."""

    def keep(self, key: Hashable, value: T) -> None:
        self[key] = value
        for oldest in list(self)[:-MAX_RECENT]:
            self.pop(oldest, None)


def text_of(content: object) -> str:
    """The text of a message or a result: a string, or content blocks, of which images and files are left out."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, Mapping) else block for block in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return "" if content is None else str(content)


def extended(content: Any, addition: str, block_type: str = "text") -> Any:
    """A message's content with the rail's text after it. The host's blocks, and their cache marks, stay as they are."""
    if isinstance(content, list):
        return [*content, {"type": block_type, "text": addition}]
    return append(content, addition)
