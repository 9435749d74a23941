"""A stand-in for a chat model, served on loopback. It follows scripts, and records all that it is sent."""

import json
import threading
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ttse.adapter import text_of

Turn = str | dict[str, Any]
PASS = '{"vote": "pass", "reason": "It holds."}'


def call(tool: str, **args: object) -> Turn:
    return {"name": tool, "arguments": json.dumps(args)}


class StandIn(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.scripts: dict[str, list[Turn]] = {}
        self.read: dict[str | None, list[list[dict]]] = defaultdict(list)
        """The messages of each request, by its question. The rail's own, which all get `PASS`, are under None."""
        self.call_id: str | None = None
        """One id for every call, as some models give."""
        self.in_step: threading.Barrier | None = None
        """Holds each scripted turn until as many have arrived, so that tasks are sure to overlap."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, question: str, *turns: Turn) -> str:
        """Answers this question with these turns, and with "Done." from then on."""
        self.scripts[question] = list(turns)
        return question

    def system(self, question: str) -> str:
        """The system prompt, which must be the same in each of a task's requests."""
        (prompt,) = {"\n".join(_texts(messages, "system")) for messages in self.read[question]}
        return prompt

    def results(self, question: str) -> list[str]:
        """The tool results in the last request for this question."""
        return _texts(self.read[question][-1], "tool")

    def reply(self, messages: list[dict]) -> dict[str, Any]:
        said = reversed(_texts(messages, "user"))
        question = next((known for text in said for known in self.scripts if text.startswith(known)), None)
        self.read[question].append(messages)
        if question is None:
            return {"role": "assistant", "content": PASS}
        if self.in_step:
            self.in_step.wait(timeout=30)
        turn = self.scripts[question].pop(0) if self.scripts[question] else "Done."
        if isinstance(turn, str):
            return {"role": "assistant", "content": turn}
        tool_call = {"index": 0, "id": self.call_id or f"call_{uuid.uuid4().hex}", "type": "function", "function": turn}
        return {"role": "assistant", "content": None, "tool_calls": [tool_call]}


def _texts(messages: list[dict], role: str) -> list[str]:
    return [text_of(message["content"]) for message in messages if message["role"] == role]


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message, streamed = self.server.reply(request["messages"]), request.get("stream")
        ending = "tool_calls" if "tool_calls" in message else "stop"
        completion = {
            "id": uuid.uuid4().hex,
            "object": "chat.completion.chunk" if streamed else "chat.completion",
            "created": 0,
            "model": "stand-in",
            "choices": [{"index": 0, "delta" if streamed else "message": message, "finish_reason": ending}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
        }
        body = f"data: {json.dumps(completion)}\n\ndata: [DONE]\n\n" if streamed else json.dumps(completion)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args: object) -> None:
        pass
