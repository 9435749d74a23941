"""The rail as an openJiuwen `AgentRail`, for `ReActAgent` and `DeepAgent`. A session is a conversation."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Unpack
from weakref import WeakKeyDictionary, WeakSet

from openjiuwen.core.context_engine import ContextWindow, ModelContext
from openjiuwen.core.foundation.llm import Model, SystemMessage, ToolMessage, UserMessage
from openjiuwen.core.foundation.tool.schema import ToolOutput
from openjiuwen.core.single_agent.ability_manager import resolve_tool_message
from openjiuwen.core.single_agent.interrupt.exception import ToolInterruptException
from openjiuwen.core.single_agent.rail.base import AgentCallbackContext, AgentRail
from openjiuwen.core.single_agent.schema.agent_card import AgentCard

from .adapter import Call, Options, Recent, ScopeOf, extended, scope_for, score_for, text_of, unannounced
from .lending import Llm
from .messages import LlmReply, LlmRequest, Usage, append
from .rail import Rail
from .task import Task

# The session of every run that names none, in every process. It is no conversation.
_UNNAMED_SESSION = "default_session"
# Runs that no user asked for. They would fill the bank with repeats.
_BACKGROUND = ("heartbeat", "cron")

# An agent's prompt builder is shared by its concurrent runs, so the prompt goes with the asyncio task instead.
_prompt: ContextVar[str] = ContextVar("ttse_prompt", default="")
_informed_engines: WeakSet[Any] = WeakSet()


def lend(model: Model) -> Llm:
    """An openJiuwen model, for `Rail(llm=...)`."""

    async def complete(request: LlmRequest) -> LlmReply:
        reply = await model.invoke(request.messages)
        return LlmReply(text_of(reply.content), _usage(reply))

    return complete


@dataclass
class _Run:
    task: Task
    prompt: str
    usage: Usage | None = None
    revised: bool = False
    objection: str = ""
    """Why the last answer was denied, until the model has been told."""


class TtseRail(AgentRail):  # type: ignore[misc]
    """Makes each invocation a task: `await agent.register_rail(TtseRail(rail, "shop"))`."""

    # After the other rails, so that it judges the arguments that will run and reads results once they are redacted.
    priority = 1

    def __init__(self, rail: Rail, scope: ScopeOf[AgentCallbackContext], **options: Unpack[Options]) -> None:
        self._rail, self._scope, self._options = rail, scope, options
        # A DeepAgent's inner loop has a context of its own, and shares only the session with `before_invoke`.
        self._by_session: WeakKeyDictionary[Any, _Run] = WeakKeyDictionary()
        self._paused: Recent[_Run] = Recent()

    async def before_invoke(self, ctx: Any) -> None:
        run = self._paused.pop(_pause_key(ctx), None) or await self._start(ctx)
        ctx.extra["ttse_run"] = run
        if ctx.session is not None:
            self._by_session.setdefault(ctx.session, run)

    async def on_user_message(self, ctx: Any) -> None:
        if ctx.inputs.source != "query" and (run := self._run(ctx)):
            run.prompt = append(run.prompt, (await run.task.auser_turn("\n".join(ctx.inputs.parts))).prompt)

    async def before_model_call(self, ctx: Any) -> None:
        if not (run := self._run(ctx)):
            return
        if run.objection:
            await ctx.context.add_messages(UserMessage(content=run.objection))
            run.objection = ""
        if (engine := ctx.agent.context_engine) not in _informed_engines:
            _informed_engines.add(engine)
            engine.register_window_mutator(_inform)
        _prompt.set(run.prompt)

    async def after_model_call(self, ctx: Any) -> None:
        _prompt.set("")
        if not (run := self._run(ctx)) or (reply := ctx.inputs.response) is None or ctx.exception:
            return
        if usage := _usage(reply):
            run.usage = usage + (run.usage or Usage())
        if reply.tool_calls or not (advice := await run.task.apre_answer(text_of(reply.content))).denied:
            return
        if run.revised:
            ctx.request_force_finish({"output": advice.message, "result_type": "error"})
        else:
            run.revised, run.objection = True, advice.message
            ctx.request_model_continue()

    async def before_tool_call(self, ctx: Any) -> None:
        inputs = ctx.inputs
        if ctx.extra.get("_skip_tool") or inputs.tool_call.id in ctx.extra.get("_skip_tool_calls", ()):
            return  # Another rail has answered in the tool's place, so nothing will run.
        run = self._run(ctx)
        task = run.task if run else unannounced(self._rail)
        delegates = isinstance(ctx.agent.ability_manager.get(inputs.tool_name), AgentCard)
        call = Call.ask(
            task, inputs.tool_name, inputs.tool_args, inputs.tool_call.id, "subagent" if delegates else "tool"
        )
        if call.advice.denied:
            ctx.extra["_skip_tool"] = True
            inputs.tool_result = ToolOutput(success=False, error=call.advice.message)
            inputs.tool_msg = ToolMessage(content=call.advice.message, tool_call_id=inputs.tool_call.id)
        else:
            ctx.extra["ttse_call"] = call

    async def after_tool_call(self, ctx: Any) -> None:
        """Also runs after an exception, once `on_tool_exception` has asked for no more retries."""
        call = ctx.extra.pop("ttse_call", None)
        message = resolve_tool_message(ctx.inputs, ctx.exception)
        if call is None or message is None or isinstance(ctx.exception, ToolInterruptException):
            return
        result = ctx.inputs.tool_result
        error = ctx.exception is not None or (isinstance(result, ToolOutput) and not result.success)
        if addition := call.report(message.content, self._options, error=error):
            ctx.inputs.tool_msg = message.model_copy(update={"content": extended(message.content, addition)})

    async def after_invoke(self, ctx: Any) -> None:
        if not (run := ctx.extra.pop("ttse_run", None)):
            return
        if ctx.session is not None and self._by_session.get(ctx.session) is run:
            del self._by_session[ctx.session]
        result = ctx.inputs.result or {}
        if result.get("result_type") == "interrupt":
            self._paused.keep(_pause_key(ctx), run)
        elif result.get("result_type") == "answer":
            answer = text_of(result.get("output"))
            await run.task.afinish(score=score_for(self._options, run.task, answer), answer=answer, usage=run.usage)
        else:
            await run.task.afinish(usage=run.usage)

    async def _start(self, ctx: Any) -> _Run:
        if _is_background(ctx):
            return _Run(unannounced(self._rail), "")
        session, query = _session_id(ctx), ctx.inputs.query
        task = await self._rail.astart(
            query if isinstance(query, str) else "",
            scope_for(self._scope, ctx),
            conversation=None if session == _UNNAMED_SESSION else session,
            mode=self._options.get("mode"),
            tools=[card.name for card in ctx.agent.ability_manager.list()],
        )
        return _Run(task, task.prompt)

    def _run(self, ctx: Any) -> _Run | None:
        return ctx.extra.get("ttse_run") or (None if ctx.session is None else self._by_session.get(ctx.session))


async def _inform(context: ModelContext, window: ContextWindow) -> ContextWindow:
    if prompt := _prompt.get():
        *earlier, last = window.system_messages or [SystemMessage(content="")]
        window.system_messages = [*earlier, last.model_copy(update={"content": extended(last.content, prompt)})]
    return window


def _session_id(ctx: Any) -> str:
    return str(ctx.session.get_session_id() if ctx.session else ctx.inputs.conversation_id or _UNNAMED_SESSION)


def _pause_key(ctx: Any) -> tuple[str, str]:
    return ctx.agent.card.id, _session_id(ctx)


def _is_background(ctx: Any) -> bool:
    """openJiuwen marks a background run by its `run_kind`, or by the name of its session."""
    kind = ctx.inputs.run_kind or ctx.extra.get("run_kind")
    marks = (getattr(kind, "value", kind), _session_id(ctx).replace(":", "_").partition("_")[0])
    return any(mark in _BACKGROUND for mark in marks)


def _usage(reply: Any) -> Usage | None:
    counts = reply.usage_metadata
    return Usage(counts.input_tokens, counts.output_tokens) if counts else None
