"""The rail: opened once, and shared by every task, thread and event loop of a process."""

import asyncio
import logging
import os
import threading
import uuid
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from .lending import Lender, Llm, Replay
from .messages import Json, Recall, Scope, Status, scope_json, score_json
from .native import Handle, encode, library_path
from .task import Task

log = logging.getLogger("ttse")

_WAIT_FOR_SERVICES = frozenset({"flush", "pre_answer"})


class Rail:
    """The ttse plugin, loaded in this process.

    A method that may wait has an async twin, named with a leading `a`. When the rail is off or cannot work, it says
    why on standard error and in `status()`, and every hook gives its neutral reply.
    """

    def __init__(
        self,
        config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        llm: Llm | None = None,
        replay: Replay | None = None,
        library: str | os.PathLike[str] | None = None,
    ) -> None:
        """
        Args:
            config: A YAML file, which is reloaded when edited, or a mapping with `react.ttse` or `ttse` in it.
                By default `TTSE_CONFIG`, or else the user's own configuration.
            llm: The host's model, sync or async, used when the configuration names none.
            replay: The host's runner, which takes and gives the JSON of `replay.command`.
            library: A build of the plugin other than the package's own. It is reloaded when replaced.
        """
        self._options: Json = {
            "library": Path(library or library_path("ttse_plugin")).absolute(),
            "llm": llm is not None,
            "replay": replay is not None,
        }
        if isinstance(config, Mapping):
            self._options["config_text"] = encode(config).decode()
        elif path := config or os.environ.get("TTSE_CONFIG"):
            self._options["config_file"] = Path(path).expanduser().absolute()
        self._llm, self._replay = llm, replay
        self._closed = False
        self._opening = threading.Lock()
        self._parts: tuple[Handle, Lender] | None = None
        self._open()
        _RAILS.add(self)

    def status(self) -> Status:
        """Whether the rail is at work, and why not."""
        reply = self.call({"hook": "hello"})
        return Status(reply["active"], reply["reason"])

    def start(
        self,
        query: str,
        scope: Scope | str,
        *,
        conversation: str | None = None,
        mode: str | None = None,
        tools: Iterable[str] = (),
        id: str | None = None,
    ) -> Task:
        """Begins a task. Put its `prompt` after your own system prompt."""
        request = _pre_task(query, scope, conversation, mode, tools, id)
        return Task(self, request["task"], Recall.from_reply(self.call(request)))

    async def astart(
        self,
        query: str,
        scope: Scope | str,
        *,
        conversation: str | None = None,
        mode: str | None = None,
        tools: Iterable[str] = (),
        id: str | None = None,
    ) -> Task:
        request = _pre_task(query, scope, conversation, mode, tools, id)
        return Task(self, request["task"], Recall.from_reply(await self.acall(request)))

    def consult(self, query: str, scope: Scope | str, *, kind: str | None = None) -> Recall:
        """Asks for experience outside the flow of a task."""
        return Recall.from_reply(self.call(_consult(query, scope, kind)))

    async def aconsult(self, query: str, scope: Scope | str, *, kind: str | None = None) -> Recall:
        return Recall.from_reply(await self.acall(_consult(query, scope, kind)))

    def feedback(
        self, task: str, *, score: float | None = None, comment: str | None = None, edited: str | None = None
    ) -> None:
        """A later verdict on a finished task, a correction, or the answer as the user fixed it."""
        self.call(_feedback(task, score, comment, edited))

    async def afeedback(
        self, task: str, *, score: float | None = None, comment: str | None = None, edited: str | None = None
    ) -> None:
        await self.acall(_feedback(task, score, comment, edited))

    def flush(self) -> None:
        """Waits until all learning so far is visible."""
        self.call({"hook": "flush"})

    async def aflush(self) -> None:
        await self.acall({"hook": "flush"})

    def call(self, request: Mapping[str, Any]) -> Json:
        """Sends one hook message as `ttse stdio` would take it, and gives the reply."""
        handle, lender = self._parts or self._open()
        if lender.needs_loop and request.get("hook") in _WAIT_FOR_SERVICES:
            return lender.wait(request["hook"], lambda: self.acall(request))
        return _logged(request, handle.call(encode(request)))

    async def acall(self, request: Mapping[str, Any]) -> Json:
        handle, lender = self._parts or self._open()
        lender.loop = asyncio.get_running_loop()
        return _logged(request, await handle.acall(encode(request)))

    def close(self) -> None:
        """Ends the rail's threads, without waiting for a lent model. This also happens when Python exits."""
        self._closed = True
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _open(self) -> tuple[Handle, Lender]:
        with self._opening:
            if self._closed:
                raise ValueError("this rail is closed")
            if self._parts is None:
                handle = Handle(self._options)
                self._close = weakref.finalize(self, handle.close)
                self._parts = handle, Lender(handle, self._llm, self._replay)
            return self._parts


def _pre_task(
    query: str, scope: Scope | str, conversation: str | None, mode: str | None, tools: Iterable[str], id: str | None
) -> Json:
    return {
        "hook": "pre_task",
        "task": uuid.uuid4().hex if id is None else str(id),
        "query": query,
        "scope": scope_json(scope),
        "conversation": None if conversation is None else str(conversation),
        "mode": mode,
        "tools": list(tools),
    }


def _consult(query: str, scope: Scope | str, kind: str | None) -> Json:
    return {"hook": "consult", "query": query, "scope": scope_json(scope), "kind": kind}


def _feedback(task: str, score: float | None, comment: str | None, edited: str | None) -> Json:
    return {"hook": "feedback", "task": str(task), "score": score_json(score), "comment": comment, "edited": edited}


def _logged(request: Mapping[str, Any], reply: Json) -> Json:
    if "error" in reply:
        log.warning("the rail could not read a %s message: %s", request.get("hook"), reply["error"])
    return reply


def _forget_inherited() -> None:
    """Threads do not survive a fork, so the child opens each rail anew when it first uses it."""
    for rail in _RAILS:
        rail._parts, rail._opening = None, threading.Lock()


_RAILS: weakref.WeakSet[Rail] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_inherited)
