"""One task: the hooks between a user's request and the agent's answer."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from .messages import Advice, CallKind, Json, Recall, Usage, score_json

if TYPE_CHECKING:
    from .rail import Rail


class Task:
    """A running task, from `Rail.start`. Leaving its `with` block finishes it, if need be with an unknown outcome.

    The two tool hooks only read memory and take microseconds, so async code calls them as they are.
    """

    def __init__(self, rail: "Rail", id: str, recall: Recall | None = None) -> None:
        self.rail, self.id = rail, id
        self.recall = recall or Recall()
        self._finished = False

    @property
    def prompt(self) -> str:
        """What the model should know for this task. Empty when there is nothing to say."""
        return self.recall.prompt

    def user_turn(self, text: str) -> Recall:
        """Reports a later message of the user, and gives only what is new."""
        return Recall.from_reply(self.rail.call({"hook": "user_turn", "task": self.id, "text": text}))

    async def auser_turn(self, text: str) -> Recall:
        return Recall.from_reply(await self.rail.acall({"hook": "user_turn", "task": self.id, "text": text}))

    def pre_tool(
        self, tool: str, args: object, *, call_id: str | None = None, kind: CallKind = "tool", tags: Sequence[str] = ()
    ) -> Advice:
        """Asks before a call. Don't run a denied one; in any case, show the message to the model."""
        request = {
            "hook": "pre_tool",
            "task": self.id,
            "tool": tool,
            "args": args,
            "call_id": None if call_id is None else str(call_id),
            "kind": kind,
            "tags": tags,
        }
        return Advice.from_reply(self.rail.call(request))

    def post_tool(
        self,
        tool: str,
        args: object,
        output: object,
        *,
        error: bool = False,
        call_id: str | None = None,
        kind: CallKind = "tool",
    ) -> str | None:
        """Reports a call's result or its exception, and gives the note to add to it, if there is one."""
        if isinstance(output, BaseException):
            output, error = str(output) or type(output).__name__, True
        request = {
            "hook": "post_tool",
            "task": self.id,
            "tool": tool,
            "args": args,
            "output": output,
            "error": bool(error),
            "call_id": None if call_id is None else str(call_id),
            "kind": kind,
        }
        return self.rail.call(request).get("note")

    def pre_answer(self, answer: str, *, claims: Sequence[Mapping[str, Any]] = ()) -> Advice:
        """Asks before the answer goes to the user."""
        return Advice.from_reply(self.rail.call(self._pre_answer(answer, claims)))

    async def apre_answer(self, answer: str, *, claims: Sequence[Mapping[str, Any]] = ()) -> Advice:
        return Advice.from_reply(await self.rail.acall(self._pre_answer(answer, claims)))

    def finish(self, *, score: float | None = None, answer: str | None = None, usage: Usage | None = None) -> None:
        """Ends the task, once. `score` runs from 0 to 1; without it the outcome is unknown."""
        if request := self._post_task(score, answer, usage):
            self.rail.call(request)

    async def afinish(
        self, *, score: float | None = None, answer: str | None = None, usage: Usage | None = None
    ) -> None:
        if request := self._post_task(score, answer, usage):
            await self.rail.acall(request)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.finish()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.afinish()

    def _pre_answer(self, answer: str, claims: Sequence[Mapping[str, Any]]) -> Json:
        return {"hook": "pre_answer", "task": self.id, "answer": str(answer), "claims": claims}

    def _post_task(self, score: float | None, answer: str | None, usage: Usage | None) -> Json | None:
        if self._finished:
            return None
        score = score_json(score)
        # A structured answer would make the message unreadable, and the score would be lost with it.
        answer = None if answer is None else str(answer)
        self._finished = True
        return {"hook": "post_task", "task": self.id, "score": score, "answer": answer, "usage": usage and vars(usage)}
