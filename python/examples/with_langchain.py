"""The rail in a LangChain agent. Needs `langchain-openai`, OPENAI_API_KEY, and perhaps OPENAI_BASE_URL."""

from langchain.agents import create_agent
from langchain.agents.middleware import ToolErrorMiddleware
from langchain_openai import ChatOpenAI
from shop import INSTRUCTIONS, MODEL, QUESTIONS, config, sql

import ttse
from ttse.langchain import TtseMiddleware, lend

model = ChatOpenAI(model=MODEL)
with ttse.Rail(config(), llm=lend(model)) as rail:
    show_errors = ToolErrorMiddleware(lambda error, request: str(error))
    middleware = [TtseMiddleware(rail, "shop"), show_errors]
    agent = create_agent(model, [sql], system_prompt=INSTRUCTIONS, middleware=middleware)  # type: ignore[arg-type]
    for question in QUESTIONS:
        print(f"\n{question}\nKnown: {rail.consult(question, 'shop').prompt or 'nothing'}")
        print(agent.invoke({"messages": [{"role": "user", "content": question}]})["messages"][-1].text)
        rail.flush()  # Learning runs in the background; only a demonstration needs to wait for it.
