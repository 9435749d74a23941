"""The rail in a loop of your own. A script stands in for the model, so this runs with nothing but `ttse`."""

import sqlite3

from shop import QUESTIONS, config, sql

import ttse


def scripted_queries(question: str, system_prompt: str) -> list[str]:
    """Looks the schema up, unless its prompt already names the column that it needs."""
    look_up = [] if "gross_cents" in system_prompt else ["PRAGMA table_info(orders)"]
    return [*look_up, f"SELECT {'sum' if 'add up' in question else 'max'}(gross_cents) FROM orders"]


def run_tool(task: ttse.Task, query: str) -> str:
    """What the model should read as the result of this call."""
    args = {"query": query}
    advice = task.pre_tool("sql", args)
    if advice.denied:
        return advice.message
    output: str | Exception
    try:
        output = sql(query)
    except sqlite3.Error as error:
        output = error
    note = task.post_tool("sql", args, output)
    return "\n".join(filter(None, [str(output), advice.message, note]))


with ttse.Rail(config()) as rail:
    for question in QUESTIONS:
        with rail.start(question, "shop") as task:
            print(f"\n{question}\nTold: {task.prompt or 'nothing'}")
            for query in scripted_queries(question, task.prompt):
                print(f"{query} -> {run_tool(task, query)}")
            task.finish(score=1)
        rail.flush()  # Learning runs in the background; only a demonstration needs to wait for it.
