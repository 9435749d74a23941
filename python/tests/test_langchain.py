"""What is particular to LangChain and LangGraph."""

from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.messages import SystemMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from hosts import LangChain
from stand_in import call
from ttse.langchain import TtseMiddleware, TtseState

THREAD = {"configurable": {"thread_id": 7}}


def test_an_interrupted_run_goes_on_as_the_same_task(rail, model):
    def refund(order: int) -> str:
        """Refunds an order once a person agrees."""
        return interrupt("May I?")

    middleware = [TtseMiddleware(rail, "shop")]
    agent = create_agent(LangChain.chat_model(model), [refund], middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke({"messages": [model.script("Pay it back", call("refund", order=1))]}, THREAD)
    result = agent.invoke(Command(resume="agreed"), THREAD)

    assert rail.sent("pre_task", "conversation") == ["7"]
    assert rail.sent("post_tool", "output") == ["agreed"]
    assert rail.sent("post_task", "task") == rail.sent("pre_task", "task")
    assert "ttse" not in result


def test_a_result_inside_a_command_is_evidence_too(guarded_rail, model, shop):
    def look_up(order: int, runtime: ToolRuntime) -> Command:
        """Finds an order."""
        return Command(update={"messages": [ToolMessage("found", tool_call_id=runtime.tool_call_id)]})

    middleware = [TtseMiddleware(guarded_rail, "shop")]
    agent = create_agent(LangChain.chat_model(model), [look_up, shop.refund], middleware=middleware)
    agent.invoke({"messages": [model.script("Pay it back", call("look_up", order=1), call("refund", order=1))]})

    assert shop.refunded == [1]


def test_the_hosts_system_blocks_keep_their_cache_marks(guarded_rail, model, shop):
    own = {"type": "text", "text": "You work for a shop.", "cache_control": {"type": "ephemeral"}}
    middleware = [TtseMiddleware(guarded_rail, "shop")]
    agent = create_agent(
        LangChain.chat_model(model), [shop.look_up], system_prompt=SystemMessage([own]), middleware=middleware
    )
    agent.invoke({"messages": [model.script("Audit order 1", call("look_up", order=1))]})

    first, added = model.read["Audit order 1"][0][0]["content"]
    assert first == own and "look_up" in added["text"]


def test_a_hand_built_graph_uses_the_middleware_as_nodes(guarded_rail, model, shop):
    ttse, chat = TtseMiddleware(guarded_rail, "shop"), LangChain.chat_model(model)
    graph = StateGraph(TtseState)
    graph.add_node("begin", ttse.before_agent)
    graph.add_node("model", lambda state: {"messages": [chat.invoke([state["ttse"]["prompt"], *state["messages"]])]})
    graph.add_node("tools", ToolNode([shop.refund], wrap_tool_call=ttse.wrap_tool_call))
    graph.add_node("end", ttse.after_agent)
    graph.add_edge(START, "begin").add_edge("begin", "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition, {"tools": "tools", "__end__": "end"})
    graph.compile().invoke({"messages": [model.script("Pay it back", call("refund", order=1))]})

    assert shop.refunded == []
    assert guarded_rail.sent("post_task", "answer") == ["Done."]
