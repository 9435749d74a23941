"""The rail as middleware for LangChain agents and LangGraph graphs. A thread is a conversation."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar, Unpack, cast

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from .adapter import Call, Options, Recent, ScopeOf, extended, scope_for, score_for, text_of, unannounced
from .lending import Llm
from .messages import Advice, Json, LlmReply, LlmRequest, Usage
from .rail import Rail
from .task import Task

ToolResult = ToolMessage | Command[Any]
Message = TypeVar("Message", bound=BaseMessage)


def lend(model: BaseChatModel) -> Llm:
    """A LangChain model, for `Rail(llm=...)`."""

    def complete(request: LlmRequest) -> LlmReply:
        reply = model.invoke(request.messages)
        return LlmReply(str(reply.text), _usage([reply]))

    return complete


class _Run(TypedDict):
    """A task as plain data, so that it lives in checkpoints and outlasts an interrupt."""

    task: str
    prompt: str
    follows: str | None
    """The id of the last message that was there when the task began."""
    revised: bool


class TtseState(AgentState[Any]):
    """An agent's state with its running task. A hand-built graph uses this, or a subclass."""

    ttse: NotRequired[Annotated[_Run, PrivateStateAttr]]


class TtseMiddleware(AgentMiddleware[TtseState, Any, Any]):
    """Makes each run of an agent a task: `create_agent(..., middleware=[TtseMiddleware(rail, "shop")])`."""

    state_schema = TtseState

    def __init__(self, rail: Rail, scope: ScopeOf[Runtime[Any]], **options: Unpack[Options]) -> None:
        super().__init__()
        self._rail, self._scope, self._options = rail, scope, options
        # The rail's text for calls that raised, whose messages an outer middleware writes. By task and call.
        self._for_errors: Recent[str] = Recent()

    def before_agent(self, state: TtseState, runtime: Runtime[Any]) -> Json:
        return _started(self._rail.start(**self._beginning(state, runtime)), state)

    async def abefore_agent(self, state: TtseState, runtime: Runtime[Any]) -> Json:
        return _started(await self._rail.astart(**self._beginning(state, runtime)), state)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._informed(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(self._informed(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        call = self._ask(request)
        if call.advice.denied:
            return _denial(call)
        try:
            result = handler(request)
        except Exception as error:
            self._raised(call, error)
            raise
        return cast(ToolResult, self._noted(call, result))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        call = self._ask(request)
        if call.advice.denied:
            return _denial(call)
        try:
            result = await handler(request)
        except Exception as error:
            self._raised(call, error)
            raise
        return cast(ToolResult, self._noted(call, result))

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: TtseState, runtime: Runtime[Any]) -> Json | None:
        task = self._task(state)
        update, ending = self._reviewed(task, state, task.pre_answer(_answer(state)))
        if ending:
            task.finish(**ending)
        return update

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: TtseState, runtime: Runtime[Any]) -> Json | None:
        task = self._task(state)
        update, ending = self._reviewed(task, state, await task.apre_answer(_answer(state)))
        if ending:
            await task.afinish(**ending)
        return update

    def _beginning(self, state: TtseState, runtime: Runtime[Any]) -> Json:
        asked = (message for message in reversed(state["messages"]) if isinstance(message, HumanMessage))
        return {
            "query": next((text_of(message.content) for message in asked), ""),
            "scope": scope_for(self._scope, runtime),
            "conversation": runtime.execution_info and runtime.execution_info.thread_id,
            "mode": self._options.get("mode"),
        }

    def _task(self, state: Any) -> Task:
        # A thread that was interrupted before the rail was added has no task.
        return Task(self._rail, state["ttse"]["task"]) if "ttse" in state else unannounced(self._rail)

    def _informed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        state: Any = request.state
        run = state.get("ttse", {})
        messages = [
            _extended(message, self._for_errors.get((run.get("task"), getattr(message, "tool_call_id", None))))
            for message in request.messages
        ]
        system = request.system_message
        if run.get("prompt"):
            system = _extended(system or SystemMessage(""), run["prompt"])
        return request.override(system_message=system, messages=messages)

    def _ask(self, request: ToolCallRequest) -> Call:
        task, call = self._task(request.state), request.tool_call
        self._for_errors.pop((task.id, call["id"]), None)
        return Call.ask(task, call["name"], call["args"], call["id"])

    def _raised(self, call: Call, error: Exception) -> None:
        # An interrupt is a pause, not a result.
        if not isinstance(error, GraphBubbleUp) and (addition := call.report(error, self._options)):
            self._for_errors.keep((call.task.id, call.id), addition)

    def _noted(self, call: Call, result: Any) -> Any:
        """The result with the rail's text in this call's message, wherever the tool put that message."""
        if isinstance(result, list):
            return [self._noted(call, part) for part in result]
        if isinstance(result, Command) and isinstance(result.update, dict) and "messages" in result.update:
            return replace(result, update={**result.update, "messages": self._noted(call, result.update["messages"])})
        if not isinstance(result, ToolMessage) or result.tool_call_id != call.id:
            return result
        return _extended(result, call.report(result.content, self._options, error=result.status == "error"))

    def _reviewed(self, task: Task, state: TtseState, advice: Advice) -> tuple[Json | None, Json | None]:
        """The update of the state, and the task's ending unless the model gets to revise its answer."""
        run, answer = state.get("ttse"), _answer(state)
        usage = _usage(_since(state["messages"], run["follows"] if run else None))
        if not advice.denied:
            return None, {"answer": answer, "usage": usage, "score": score_for(self._options, task, answer)}
        update: Json = {"structured_response": None} if "structured_response" in state else {}
        if run and not run["revised"]:
            told = {"messages": [HumanMessage(advice.message)], "ttse": {**run, "revised": True}, "jump_to": "model"}
            return update | told, None
        last = state["messages"][-1]
        withheld = AIMessage(advice.message, id=last.id if isinstance(last, AIMessage) else None)
        return update | {"messages": [withheld]}, {"answer": answer, "usage": usage}


def _started(task: Task, state: TtseState) -> Json:
    follows = state["messages"][-1].id if state["messages"] else None
    return {"ttse": _Run(task=task.id, prompt=task.prompt, follows=follows, revised=False)}


def _extended(message: Message, addition: str | None) -> Message:
    return message.model_copy(update={"content": extended(message.content, addition)}) if addition else message


def _denial(call: Call) -> ToolMessage:
    return ToolMessage(call.advice.message, tool_call_id=call.id, name=call.tool, status="error")


def _answer(state: TtseState) -> str:
    return text_of(state["messages"][-1].content) if state["messages"] else ""


def _since(messages: list[AnyMessage], id: str | None) -> list[AnyMessage]:
    return messages[next((index for index, message in enumerate(messages) if message.id == id), 0) :]


def _usage(messages: list[AnyMessage]) -> Usage | None:
    counts = [message.usage_metadata for message in messages if isinstance(message, AIMessage)]
    usages = [Usage(count["input_tokens"], count["output_tokens"]) for count in counts if count]
    return sum(usages, Usage()) if usages else None
