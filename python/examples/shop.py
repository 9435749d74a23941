"""What the examples share: a small database, a tool for it, two questions, and a rail with a throw-away bank."""

import atexit
import os
import sqlite3
import tempfile
from contextlib import closing
from typing import Any

INSTRUCTIONS = "Answer from the shop's SQLite database. Look up whatever you don't know of its schema."
QUESTIONS = ["What do the orders add up to?", "Which of the orders is the largest?"]
MODEL = os.environ.get("OPENAI_MODEL", "gpt-4.1-mini")

_DATABASE = """
    CREATE TABLE orders (order_no INTEGER, buyer_name TEXT, gross_cents INTEGER);
    INSERT INTO orders VALUES (1, 'A', 1200), (2, 'B', 4500);
"""


def sql(query: str) -> str:
    """Runs one SQL statement on the shop's SQLite database."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_DATABASE)
        return str(database.execute(query).fetchall())


def config() -> dict[str, Any]:
    """A real host passes its YAML file instead, and keeps its bank."""
    bank = tempfile.TemporaryDirectory(prefix="ttse-example-")
    atexit.register(bank.cleanup)
    return {"react": {"ttse": {"enabled": True, "bank": bank.name}}}
