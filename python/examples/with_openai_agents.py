"""The rail in the OpenAI Agents SDK. Needs OPENAI_API_KEY, and perhaps OPENAI_BASE_URL."""

import asyncio

from agents import Agent, OpenAIChatCompletionsModel, function_tool, set_tracing_disabled
from openai import AsyncOpenAI
from shop import INSTRUCTIONS, MODEL, QUESTIONS, config, sql

import ttse
from ttse.openai_agents import TtseRunner, lend


async def main() -> None:
    set_tracing_disabled(True)  # The SDK uploads traces unless told not to.
    model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI())
    agent = Agent[None](name="analyst", instructions=INSTRUCTIONS, model=model, tools=[function_tool(sql)])
    with ttse.Rail(config(), llm=lend(model)) as rail:
        runner = TtseRunner(rail, "shop")
        for question in QUESTIONS:
            print(f"\n{question}\nKnown: {(await rail.aconsult(question, 'shop')).prompt or 'nothing'}")
            print((await runner.run(agent, question)).final_output)
            await rail.aflush()  # Learning runs in the background; only a demonstration needs to wait for it.


asyncio.run(main())
