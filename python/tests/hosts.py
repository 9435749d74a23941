"""The same agent in each real framework, behind one interface: `await host.ask(question)` gives the answer."""

import asyncio
import uuid
from contextvars import ContextVar

import agents
from langchain.agents import create_agent
from langchain.agents.middleware import ToolErrorMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI
from openjiuwen.core.foundation.llm import Model
from openjiuwen.core.foundation.tool import tool
from openjiuwen.core.single_agent import AgentCard, ReActAgent, ReActAgentConfig
from openjiuwen.harness import create_deep_agent

from ttse import langchain, openai_agents, openjiuwen

INSTRUCTIONS = "You work for a shop."

_workspace = ContextVar("workspace", default="shop")


class Host:
    def __init__(self, rail, model, shop, **options):
        self.tools = [shop.sql, shop.look_up, shop.refund]
        self.build(self.adapter(rail, lambda context: _workspace.get(), **options), self.chat_model(model))

    async def ask(self, question, conversation=None, workspace="shop"):
        _workspace.set(workspace)
        return await self.run(question, conversation or uuid.uuid4().hex)


class LangChain(Host):
    adapter, lend = langchain.TtseMiddleware, staticmethod(langchain.lend)

    @staticmethod
    def chat_model(model):
        return ChatOpenAI(model="stand-in", base_url=model.url, api_key="none")

    def middleware(self, ours):
        return [ours, ToolErrorMiddleware(lambda error, request: str(error))]

    def build(self, ours, model):
        self.agent = create_agent(
            model,
            self.tools,
            system_prompt=INSTRUCTIONS,
            middleware=self.middleware(ours),
            checkpointer=InMemorySaver(),
        )

    async def run(self, question, conversation):
        thread = {"configurable": {"thread_id": conversation}}
        return (await asyncio.to_thread(self.agent.invoke, {"messages": [question]}, thread))["messages"][-1].text


class LangChainAsync(LangChain):
    def middleware(self, ours):
        """The other order: the rail meets a tool's exception, not the message that is made of it."""
        return super().middleware(ours)[::-1]

    async def run(self, question, conversation):
        thread = {"configurable": {"thread_id": conversation}}
        return (await self.agent.ainvoke({"messages": [question]}, thread))["messages"][-1].text


class OpenAiAgents(Host):
    adapter, lend = openai_agents.TtseRunner, staticmethod(openai_agents.lend)

    @staticmethod
    def chat_model(model):
        return agents.OpenAIChatCompletionsModel("stand-in", AsyncOpenAI(base_url=model.url, api_key="none"))

    def build(self, runner, model):
        tools = [agents.function_tool(function) for function in self.tools]
        self.agent = agents.Agent(name="clerk", instructions=INSTRUCTIONS, model=model, tools=tools)
        self.runner = runner

    async def run(self, question, conversation):
        try:
            return await self.answer(question, agents.SQLiteSession(conversation))
        except openai_agents.Denied as denial:
            return str(denial)

    async def answer(self, question, session):
        return (await self.runner.run(self.agent, question, session=session)).final_output


class OpenAiAgentsStreamed(OpenAiAgents):
    async def answer(self, question, session):
        result = self.runner.run_streamed(self.agent, question, session=session)
        async for _ in result.stream_events():
            pass
        return result.final_output


class Jiuwen(Host):
    adapter, lend = openjiuwen.TtseRail, staticmethod(openjiuwen.lend)

    @staticmethod
    def chat_model(model):
        settings = ReActAgentConfig().configure_model_client("OpenAI", "none", model.url, "stand-in")
        settings.model_client_config.use_shared_llm_http_client = False  # Each test has its own event loop.
        return Model(settings.model_client_config, settings.model_config_obj)

    def build(self, ours, model):
        settings = ReActAgentConfig(prompt_template=[{"role": "system", "content": INSTRUCTIONS}], max_iterations=9)
        settings.model_client_config, settings.model_name = model.model_client_config, "stand-in"
        self.agent = ReActAgent(AgentCard(name="clerk")).configure(settings)
        self.agent.set_llm(model)
        for ability in map(tool, self.tools):
            self.agent.ability_manager.add_ability(ability.card, ability)
        self.unregistered = [ours]

    async def invoke(self, **inputs):
        while self.unregistered:
            await self.agent.register_rail(self.unregistered.pop())
        return await self.agent.invoke(inputs)

    async def run(self, question, conversation):
        return (await self.invoke(query=question, conversation_id=conversation))["output"]


class JiuwenDeep(Jiuwen):
    def build(self, ours, model, **options):
        tools, self.unregistered = [tool(function) for function in self.tools], []
        self.agent = create_deep_agent(
            model,
            system_prompt=INSTRUCTIONS,
            tools=tools,
            rails=[ours],
            auto_create_workspace=False,
            enable_read_image_multimodal=False,
            **options,
        )


FRAMEWORKS = [LangChain, OpenAiAgents, Jiuwen]
HOSTS = [*FRAMEWORKS, LangChainAsync, OpenAiAgentsStreamed, JiuwenDeep]
