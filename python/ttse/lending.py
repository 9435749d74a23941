"""Runs what the host lends (its model, its replay runner) when the rail asks for it.

The rail never calls into Python: a daemon thread here fetches each job and hands back the outcome. So the
interpreter may exit at any moment, without a Rust thread caught inside it.
"""

import asyncio
import concurrent.futures
import inspect
import threading
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any

from .messages import Json, LlmReply, LlmRequest
from .native import Handle

Llm = Callable[[LlmRequest], str | LlmReply] | Callable[[LlmRequest], Awaitable[str | LlmReply]]
Replay = Callable[[Json], Json] | Callable[[Json], Awaitable[Json]]

# An event loop tells nobody when it stops, so a job that waits on one looks again this often.
LOOP_POLL_SECONDS = 0.02
# `asyncio.run` cancels what is left when it returns. A job gets this many loops, since each try may cost tokens.
MAX_LOOPS = 3


class Lender:
    """Serves one handle's jobs until it is closed."""

    def __init__(self, handle: Handle, llm: Llm | None, replay: Replay | None) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        """The loop of the latest async hook. Async clients belong to the host's loop, and break on another."""
        self.needs_loop = any(map(_is_async, (llm, replay)))
        self._handle, self._llm, self._replay = handle, llm, replay
        self._closed = threading.Event()
        if llm or replay:
            threading.Thread(target=self._serve, name="ttse-lender", daemon=True).start()

    def _serve(self) -> None:
        while job := self._handle.next_job():
            # A review that the user waits for must not queue behind background learning.
            threading.Thread(target=self._work, args=(job,), name="ttse-job", daemon=True).start()
        self._closed.set()

    def _work(self, job: Json) -> None:
        outcome: Json
        try:
            outcome = {"Ok": self._answer(job["service"], job["request"])}
        except BaseException as error:  # noqa: BLE001 - even after SystemExit, the rail must get an answer
            outcome = {"Err": f"{type(error).__name__}: {error}"}
        self._handle.finish_job({"job": job["job"], "outcome": outcome})

    def _answer(self, service: str, request: Json) -> object:
        if service == "replay":
            return self._run(self._replay, request)
        reply = self._run(self._llm, LlmRequest(request["messages"], request.get("schema")))
        if not isinstance(reply, str | LlmReply):
            raise TypeError(f"a lent model must return str or LlmReply, not {type(reply).__name__}")
        return {"text": reply} if isinstance(reply, str) else asdict(reply)

    def _run(self, service: Any, request: object) -> object:
        if not _is_async(service):
            return service(request)
        for _ in range(MAX_LOOPS):
            loop = self._running_loop()
            future = asyncio.run_coroutine_threadsafe(service(request), loop)
            # A stopped loop may be run again, unless the host has moved on to another.
            while not future.done() and (loop.is_running() or loop is self.loop) and not self._closed.is_set():
                concurrent.futures.wait([future], LOOP_POLL_SECONDS)
            if future.done() and not future.cancelled():
                return future.result()
            if not loop.is_closed():
                future.cancel()
        raise RuntimeError("the host's event loop kept ending first; call flush before leaving it")

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        while not self._closed.is_set():
            if (loop := self.loop) and loop.is_running():
                return loop
            self._closed.wait(LOOP_POLL_SECONDS)
        raise RuntimeError("the rail was closed")

    def wait(self, name: str, hook: Callable[[], Awaitable[Json]]) -> Json:
        """Waits for a hook that may need an async service, from code that is not async."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise RuntimeError(f"{name}() would block the event loop that the lent model needs: await a{name}()")

        async def main() -> Json:
            return await hook()

        loop = self.loop
        if loop is None or loop.is_closed():
            return asyncio.run(main())
        if loop.is_running():
            return asyncio.run_coroutine_threadsafe(main(), loop).result()
        return loop.run_until_complete(main())


def _is_async(service: object) -> bool:
    return inspect.iscoroutinefunction(service) or inspect.iscoroutinefunction(type(service).__call__)
