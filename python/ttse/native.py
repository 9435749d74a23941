"""The bridge to the Rust loader: a small C library that takes and gives JSON.

ctypes releases the GIL for the length of every call.
"""

import asyncio
import ctypes
import json
import math
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any

from .messages import Json

# Short of Python's recursion limit, and past the rail's 128 levels: what is cut here is refused there, not misjudged.
MAX_DEPTH = 150


def library_path(name: str) -> Path:
    """Where a native library is: inside the package, or in `TTSE_NATIVE_DIR` when working from a checkout."""
    folder = os.environ.get("TTSE_NATIVE_DIR") or Path(__file__).parent / "native"
    return Path(folder, {"win32": "{}.dll", "darwin": "lib{}.dylib"}.get(sys.platform, "lib{}.so").format(name))


@cache
def _binding(pid: int) -> ctypes.CDLL:
    """The binding of this process.

    A forked child inherits locks that no thread of its own will release, and SQLite's belief in file locks that it
    does not hold. So it loads a copy, which starts with nothing, and never touches the one that it inherited.
    """
    path = library_path("ttse_python")
    if not path.is_file():
        raise FileNotFoundError(
            f"{path} is missing: install ttse with pip, or set TTSE_NATIVE_DIR to cargo's output folder"
        )
    if pid == _IMPORTED_BY:
        binding = ctypes.CDLL(str(path))
    else:
        with tempfile.TemporaryDirectory(prefix="ttse-") as folder:
            binding = ctypes.CDLL(shutil.copy(path, folder))
    handle: Any = ctypes.c_uint64
    text: Any = ctypes.c_char_p
    for function, takes, gives in (
        (binding.ttse_open, [text], handle),
        (binding.ttse_call, [handle, text], text),
        (binding.ttse_next_job, [handle], text),
        (binding.ttse_finish_job, [handle, text], None),
        (binding.ttse_close, [handle], None),
    ):
        function.argtypes, function.restype = takes, gives
    return binding


_IMPORTED_BY = os.getpid()


class Handle:
    """One open rail, in the process that opened it."""

    def __init__(self, options: Json) -> None:
        self._pid = os.getpid()
        self._binding = _binding(self._pid)
        self._id: int = self._binding.ttse_open(encode(options))
        if not self._id:
            raise ValueError("the rail could not be opened; the cause is on standard error")

    def call(self, request: bytes) -> Json:
        reply = self._binding.ttse_call(self._id, request)
        if reply is None:
            raise ValueError("this rail is closed")
        parsed: Json = json.loads(reply.decode())
        return parsed

    async def acall(self, request: bytes) -> Json:
        """Waits on a thread of its own: hooks that wait for a lent model would use up the pool that the model needs."""
        reply: Future[Json] = Future()
        reply.set_running_or_notify_cancel()

        def wait() -> None:
            try:
                reply.set_result(self.call(request))
            except ValueError as error:
                reply.set_exception(error)

        threading.Thread(target=wait, name="ttse-hook", daemon=True).start()
        return await asyncio.wrap_future(reply)

    def next_job(self) -> Json | None:
        """Waits until the rail wants a lent service. None once it is closed."""
        job = self._binding.ttse_next_job(self._id)
        return None if job is None else json.loads(job)

    def finish_job(self, outcome: Json) -> None:
        self._binding.ttse_finish_job(self._id, encode(outcome))

    def close(self) -> None:
        if os.getpid() == self._pid:
            self._binding.ttse_close(self._id)


def encode(message: Mapping[str, Any]) -> bytes:
    """JSON for any message. Tools take and give all sorts of values, and none of them may break the host."""
    try:
        text = _ENCODER.encode(message)
    except (TypeError, ValueError, RecursionError):
        text = _ENCODER.encode(_plain(message))
    return text.encode(errors="replace")


def _foreign(value: object) -> object:
    """What stands for a value that JSON has no type for."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    return str(value)


def _plain(value: object, inside: tuple[int, ...] = ()) -> object:
    """The value without what JSON refuses: odd keys, NaN, cycles and great depth."""
    if len(inside) > MAX_DEPTH or id(value) in inside:
        return "…"
    if isinstance(value, Mapping):
        return {str(key): _plain(item, (*inside, id(value))) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, (*inside, id(value))) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_foreign)
