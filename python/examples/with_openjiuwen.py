"""The rail in an openJiuwen agent. Needs OPENAI_API_KEY, and perhaps OPENAI_BASE_URL."""

import asyncio
import os

from openjiuwen.core.common.logging.log_config import configure_log_config
from openjiuwen.core.foundation.llm import Model
from openjiuwen.core.foundation.tool import tool
from openjiuwen.core.single_agent import AgentCard, ReActAgent, ReActAgentConfig
from shop import INSTRUCTIONS, MODEL, QUESTIONS, config, sql

import ttse
from ttse.openjiuwen import TtseRail, lend


async def main() -> None:
    configure_log_config({"level": "ERROR", "output": ["console"], "interface_output": [], "performance_output": []})
    base_url = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1")
    settings = ReActAgentConfig(prompt_template=[{"role": "system", "content": INSTRUCTIONS}], max_iterations=10)
    settings.configure_model_client("OpenAI", os.environ["OPENAI_API_KEY"], base_url, MODEL, verify_ssl=True)
    agent = ReActAgent(AgentCard(name="analyst")).configure(settings)
    sql_tool = tool(sql)
    agent.ability_manager.add_ability(sql_tool.card, sql_tool)

    with ttse.Rail(config(), llm=lend(Model(settings.model_client_config, settings.model_config_obj))) as rail:
        await agent.register_rail(TtseRail(rail, "shop"))
        for number, question in enumerate(QUESTIONS):
            print(f"\n{question}\nKnown: {(await rail.aconsult(question, 'shop')).prompt or 'nothing'}")
            print((await agent.invoke({"query": question, "conversation_id": f"chat-{number}"}))["output"])
            await rail.aflush()  # Learning runs in the background; only a demonstration needs to wait for it.


asyncio.run(main())
