"""The rail for the OpenAI Agents SDK: a `Runner` whose runs are tasks. A session is a conversation.

No single hook of the SDK can stop a call, see its error or add to its result. So a run gets copies of the agent's
tools with guardrails, an error formatter, and a filter that adds the rail's text to what the model reads.
"""

import asyncio
import copy
import inspect
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar, Unpack

import agents
from agents import Agent, FunctionTool, ItemHelpers, RunConfig, Runner, RunResult, RunResultStreaming, RunState
from agents import ToolGuardrailFunctionOutput as Guarded
from agents.run import CallModelData, ModelInputData
from agents.tool import (
    default_tool_error_function,
    default_tool_timeout_error_message,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from .adapter import Call, Options, Recent, ScopeOf, extended, scope_for, score_for, text_of
from .lending import Llm
from .messages import CallKind, Json, LlmReply, LlmRequest, Usage, append
from .rail import Rail
from .task import Task

Input = str | list[agents.TResponseInputItem] | RunState[Any]
Result = TypeVar("Result", RunResult, RunResultStreaming)

# The calls that the SDK runs without guardrails: the item's type, the tool's name, and the field with the arguments.
_BUILT_IN_CALLS = {
    "shell_call": ("shell", "action"),
    "local_shell_call": ("local_shell", "action"),
    "apply_patch_call": ("apply_patch", "operation"),
    "computer_call": ("computer", "action"),
    "custom_tool_call": ("custom", "input"),
}

_current: ContextVar["_Run | None"] = ContextVar("ttse_run", default=None)


class Denied(agents.AgentsException):
    """The ontology denied an answer or a call that the model can no longer repair."""


def lend(model: agents.Model | str) -> Llm:
    """A model of the SDK, or its name, for `Rail(llm=...)`."""
    agent = Agent[None](name="ttse", model=model)

    async def complete(request: LlmRequest) -> LlmReply:
        messages: Any = request.messages
        result = await Runner.run(agent, messages, run_config=RunConfig(tracing_disabled=True))
        return LlmReply(result.final_output, _usage(result.context_wrapper))

    return complete


class TtseRunner:
    """Stands in for `agents.Runner`, with the same arguments: `await TtseRunner(rail, "shop").run(agent, "...")`."""

    def __init__(self, rail: Rail, scope: ScopeOf[Any], **options: Unpack[Options]) -> None:
        """A function for `scope` is given the run's `context`."""
        self._rail, self._scope, self._options = rail, scope, options
        self._paused: Recent[_Run] = Recent()

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        with self._running(starting_agent, input, options) as run:
            try:
                result = await Runner.run(starting_agent, input, **run.options)
                if run.objection:
                    result = await Runner.run(**run.revision(result))
            except BaseException:
                await run.abandon()
                raise
            return self._kept_if_paused(run, result)

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        with self._running(starting_agent, input, options) as run:
            try:
                result = Runner.run_sync(starting_agent, input, **run.options)
                if run.objection:
                    result = Runner.run_sync(**run.revision(result))
            except BaseException:
                if run.task:
                    run.task.finish()
                raise
            return self._kept_if_paused(run, result)

    def run_streamed(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResultStreaming:
        with self._running(starting_agent, input, options) as run:
            run.may_revise = False
            result = Runner.run_streamed(starting_agent, input, **run.options)

        def ended(_: object) -> None:
            if not self._kept_if_paused(run, result).interruptions and run.task:
                run.task.finish()

        if result.run_loop_task:
            result.run_loop_task.add_done_callback(ended)
        return result

    @contextmanager
    def _running(self, agent: Agent[Any], input: Input, options: Json) -> Iterator["_Run"]:
        config = options.get("run_config") or RunConfig()
        config = RunConfig(**config) if isinstance(config, dict) else config
        session = options.get("session")
        conversation = session.session_id if session is not None else options.get("conversation_id") or config.group_id
        run = None
        if isinstance(input, RunState):
            run = self._paused.pop(_pause_key(conversation, input.get_interruptions()), None)
        run = run or _Run(self._rail, self._options, conversation, _query(input), self._scope)
        run.configure(options, config)
        _guard_tools_of(agent)
        token = _current.set(run)
        try:
            yield run
        finally:
            _current.reset(token)

    def _kept_if_paused(self, run: "_Run", result: Result) -> Result:
        if result.interruptions:
            self._paused.keep(_pause_key(run.conversation, result.interruptions), run)
        return result


class _Run(agents.RunHooks[Any]):
    """One task, with its handoffs and the agents that it uses as tools. The caller's own hooks still fire."""

    def __init__(self, rail: Rail, options: Options, conversation: str | None, query: str, scope: ScopeOf[Any]) -> None:
        self._rail, self._options, self._query, self._scope = rail, options, query, scope
        self.conversation = conversation
        self.task: Task | None = None
        self.may_revise = True
        self.objection = ""
        self._starting = asyncio.Lock()
        self._spent = Usage()
        self._calls: dict[Hashable, Call] = {}
        self._additions: dict[str, str] = {}

    def configure(self, options: Json, config: RunConfig) -> None:
        self._hooks, self._config = options.get("hooks") or agents.RunHooks(), config
        ours = replace(config, call_model_input_filter=self._inform, tool_error_formatter=self._format_error)
        self.options: Json = options | {"hooks": self, "run_config": ours}

    def revision(self, result: RunResult) -> Json:
        """The arguments of a run that tells the model why its answer was denied."""
        options = self.options | {"context": result.context_wrapper.context}
        if options.get("previous_response_id") or options.get("auto_previous_response_id"):
            options["previous_response_id"] = result.last_response_id
        remembered = any(options.get(key) is not None for key in ("session", "conversation_id", "previous_response_id"))
        told, self.objection = {"role": "user", "content": self.objection}, ""
        history = [] if remembered else result.to_input_list()
        return options | {"starting_agent": result.last_agent, "input": [*history, told]}

    async def abandon(self) -> None:
        if self.task:
            await self.task.afinish()

    async def _started(self, agent: Agent[Any], context: object) -> Task:
        """The task begins inside the run, because `run_streamed` cannot wait for it."""
        if self.task is None:
            async with self._starting:
                self.task = self.task or await self._rail.astart(
                    self._query,
                    scope_for(self._scope, context),
                    conversation=self.conversation,
                    mode=self._options.get("mode"),
                    tools=[tool.name for tool in agent.tools],
                )
        return self.task

    async def ask(self, context: ToolContext[Any], agent: Agent[Any], kind: CallKind) -> Call:
        """Asks the rail once, though the SDK may run a guardrail both before and after an approval."""
        if (call := self._calls.get(_call_key(context))) is None:
            task = await self._started(agent, context.context)
            call = Call.ask(task, context.tool_name, context.tool_arguments, context.tool_call_id, kind)
            if not call.advice.denied:
                self._calls[_call_key(context)] = call
        return call

    def report(self, context: ToolContext[Any], result: object, *, error: bool = False) -> None:
        """The first report of a call counts: its exception comes before the text that stands for it."""
        if call := self._calls.pop(_call_key(context), None):
            self._additions[context.tool_call_id] = call.report(result, self._options, error=error)

    async def _inform(self, data: CallModelData[Any]) -> ModelInputData:
        theirs = self._config.call_model_input_filter
        read: ModelInputData = await _awaited(theirs(data)) if theirs else data.model_data
        task = await self._started(data.agent, data.context)
        instructions = append(read.instructions, task.prompt) if task.prompt else read.instructions
        return ModelInputData([self._noted(item) for item in read.input], instructions)

    def _noted(self, item: Any) -> Any:
        if item.get("type") == "function_call_output" and (addition := self._additions.get(item["call_id"])):
            return {**item, "output": extended(item["output"], addition, "input_text")}
        return item

    async def _format_error(self, failure: agents.ToolErrorFormatterArgs[Any]) -> str | None:
        theirs = self._config.tool_error_formatter
        text: str | None = await _awaited(theirs(failure)) if theirs else None
        if failure.error is not None and isinstance(failure.run_context, ToolContext):
            self.report(failure.run_context, text or failure.error, error=True)
        return text

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        _guard_tools_of(agent)
        await self._hooks.on_agent_start(context, agent)

    async def on_llm_start(self, *event: Any) -> None:
        await self._hooks.on_llm_start(*event)

    async def on_llm_end(self, context: Any, agent: Any, response: agents.ModelResponse) -> None:
        await self._hooks.on_llm_end(context, agent, response)
        for item in response.output:
            if item.type in _BUILT_IN_CALLS:
                (tool, field), fields = _BUILT_IN_CALLS[item.type], item.model_dump(exclude_none=True)
                task = await self._started(agent, context.context)
                _stop_if_denied(Call.ask(task, fields.get("name", tool), fields.get(field), fields.get("call_id")))

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        await self._hooks.on_handoff(context=context, from_agent=from_agent, to_agent=to_agent)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if isinstance(tool, FunctionTool):  # One that was restored from a saved state has none of our guardrails.
            _stop_if_denied(await self.ask(context, agent, _kind(tool)))
        await self._hooks.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        if isinstance(tool, FunctionTool):
            _report_result(self, tool, context, result)
        await self._hooks.on_tool_end(context, agent, tool, result)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        task = await self._started(agent, context.context)
        answer = output.model_dump_json() if hasattr(output, "model_dump_json") else str(output)
        self._spent += _usage(context)
        advice = await task.apre_answer(answer)
        if advice.denied and not self.may_revise:
            raise Denied(advice.message)
        if advice.denied:
            self.may_revise, self.objection = False, advice.message
            return
        await task.afinish(score=score_for(self._options, task, answer), answer=answer, usage=self._spent)
        await self._hooks.on_agent_end(context, agent, output)


def _guard_tools_of(agent: Agent[Any]) -> None:
    """From now on, the agent offers guarded copies of its tools, MCP ones too, inside our runs and only there."""
    if hasattr(agent.get_all_tools, "ttse"):
        return
    discover = agent.get_all_tools

    async def get_all_tools(run_context: agents.RunContextWrapper[Any]) -> list[agents.Tool]:
        tools = await discover(run_context)
        if (run := _current.get()) is None:
            return tools
        return [_guarded(tool, run) if isinstance(tool, FunctionTool) else tool for tool in tools]

    vars(get_all_tools)["ttse"] = True
    vars(agent)["get_all_tools"] = get_all_tools


def _guarded(original: FunctionTool, run: _Run) -> FunctionTool:
    async def ttse_gate(data: agents.ToolInputGuardrailData) -> Guarded:
        advice = (await run.ask(data.context, data.agent, _kind(tool))).advice
        return Guarded.reject_content(advice.message) if advice.denied else Guarded.allow()

    def ttse_witness(data: agents.ToolOutputGuardrailData) -> Guarded:
        _report_result(run, tool, data.context, data.output)
        return Guarded.allow()

    def reporting(describe: Callable[..., Any]) -> Callable[..., Any]:
        async def described(context: Any, error: Exception) -> Any:
            text = await _awaited(describe(context, error))
            run.report(context, text or error, error=True)
            return text

        return described

    tool = copy.copy(original)
    tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), agents.ToolInputGuardrail(ttse_gate)]
    tool.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), agents.ToolOutputGuardrail(ttse_witness)]
    if (describe := resolve_function_tool_failure_error_function(tool)) not in (None, default_tool_error_function):
        set_function_tool_failure_error_function(tool, reporting(describe))
    if tool.timeout_error_function:
        tool.timeout_error_function = reporting(tool.timeout_error_function)
    if isinstance(tool._agent_instance, Agent):
        _guard_tools_of(tool._agent_instance)
    return tool


def _report_result(run: _Run, tool: FunctionTool, context: ToolContext[Any], result: object) -> None:
    """The SDK reports a time-out, and a failure that no formatter saw, only by these texts."""
    text = result if isinstance(result, str) else text_of(ItemHelpers._convert_tool_output(result))
    timed_out = tool.timeout_seconds is not None and text == default_tool_timeout_error_message(
        tool_name=tool.name, timeout_seconds=tool.timeout_seconds
    )
    run.report(context, text, error=timed_out or text == default_tool_error_function(context, Exception()))


def _stop_if_denied(call: Call) -> None:
    if call.advice.denied:
        raise Denied(call.advice.message)


def _kind(tool: FunctionTool) -> CallKind:
    return "tool" if tool._agent_instance is None else "subagent"


def _query(input: Input) -> str:
    items: Any = [] if isinstance(input, RunState) else ItemHelpers.input_to_new_input_list(input)
    return next((text_of(item.get("content")) for item in reversed(items) if item.get("role") == "user"), "")


def _call_key(context: ToolContext[Any]) -> Hashable:
    """More than the id, which some models give to every call."""
    return context.tool_call_id, context.tool_name, context.tool_arguments


def _pause_key(conversation: str | None, waiting: list[agents.ToolApprovalItem]) -> Hashable:
    return conversation, tuple((item.call_id, item.name, item.arguments) for item in waiting)


def _usage(context: agents.RunContextWrapper[Any]) -> Usage:
    return Usage(context.usage.input_tokens, context.usage.output_tokens)


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
