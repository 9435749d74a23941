"""The hook messages as Python values. Fields that a newer rail adds are ignored."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

Json = dict[str, Any]
CallKind = Literal["tool", "skill", "subagent"]


@dataclass(frozen=True)
class Scope:
    """Whose experience a task reads and adds to. The account defaults to the user."""

    workspace: str
    user: str | None = None
    account: str | None = None
    version: str | None = None


def scope_json(scope: Scope | str) -> Json:
    """A plain string names a workspace. Applications often number their users, so ids become text."""
    parts = vars(scope) if isinstance(scope, Scope) else {"workspace": scope}
    return {name: str(value) for name, value in parts.items() if value is not None}


def score_json(score: float | None) -> float | None:
    """JSON has no NaN or infinity. Such a score is no score, and must not make its whole message unreadable."""
    return float(score) if score is not None and math.isfinite(float(score)) else None


@dataclass(frozen=True)
class Status:
    """Whether the rail is at work, and why not or within which limits."""

    active: bool
    reason: str


@dataclass(frozen=True)
class Item:
    """An asset that was shown."""

    id: str
    version: int
    kind: str
    text: str
    confidence: float


@dataclass(frozen=True)
class Recall:
    """Experience for the model's context. `prompt` is empty when there is nothing to say."""

    prompt: str = ""
    items: tuple[Item, ...] = ()
    playbook: Json | None = None

    @classmethod
    def from_reply(cls, reply: Json) -> Self:
        items = (Item(*(item[name] for name in Item.__match_args__)) for item in reply.get("items", ()))
        return cls(reply.get("prompt", ""), tuple(items), reply.get("playbook"))


@dataclass(frozen=True)
class Advice:
    """A verdict on a call or an answer, with what to tell the agent. Experience only warns; an ontology may deny."""

    verdict: Literal["allow", "warn", "deny"] = "allow"
    message: str = ""

    @property
    def denied(self) -> bool:
        return self.verdict == "deny"

    @classmethod
    def from_reply(cls, reply: Json) -> "Advice":
        verdict = reply.get("verdict", "allow")
        return ALLOW if verdict == "allow" else cls(verdict, reply.get("message", ""))


ALLOW = Advice()


@dataclass(frozen=True)
class Usage:
    """Tokens that a model read and wrote."""

    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)


@dataclass(frozen=True)
class LlmRequest:
    """One chat completion that the rail asks of a lent model."""

    messages: list[dict[str, str]]
    """Each has a `role` (`system`, `user` or `assistant`) and its `content`."""
    schema: Json | None = None
    """The JSON Schema of the reply. The messages describe it too, so it may be ignored."""


@dataclass(frozen=True)
class LlmReply:
    """A lent model's reply, with what it cost."""

    text: str
    usage: Usage | None = None


def append(text: str | None, *additions: str | None) -> str:
    """The host's own text, then the rail's. That order keeps a provider's prompt cache working."""
    return "\n\n".join(part for part in (text, *additions) if part)
