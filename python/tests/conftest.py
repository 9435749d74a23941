"""Every test gets a real rail with its own bank, a real database, and a stand-in model."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from openjiuwen.core.common.logging.log_config import configure_log_config

import ttse
from stand_in import StandIn

HERE = Path(__file__).parent
os.environ.setdefault("TTSE_NATIVE_DIR", str(HERE.parents[1] / "target" / "debug"))
os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}
configure_log_config({"level": "ERROR", "output": ["console"], "interface_output": [], "performance_output": []})


class Shop:
    """The agent's tools."""

    def __init__(self, folder: Path) -> None:
        self._database = folder / "shop.db"
        self.refunded: list[int] = []
        self.sql("CREATE TABLE orders (order_no INTEGER, buyer_name TEXT, gross_cents INTEGER)")

    def sql(self, query: str) -> str:
        """Runs SQL."""
        with closing(sqlite3.connect(self._database)) as database:
            return str(database.execute(query).fetchall())

    def look_up(self, order: int) -> str:
        """Finds an order."""
        if order < 0:
            raise LookupError(f"order {order} does not exist")
        return "found" if order else "Error: orders start at 1"

    def refund(self, order: int) -> str:
        """Refunds an order."""
        self.refunded.append(order)
        return "refunded"


class WatchedRail(ttse.Rail):
    """The real rail, with a record of the messages that it was sent."""

    def __init__(self, *args, **options) -> None:
        super().__init__(*args, **options)
        self._messages: list[dict] = []

    def call(self, request):
        self._messages.append(request)
        return super().call(request)

    async def acall(self, request):
        self._messages.append(request)
        return await super().acall(request)

    def sent(self, hook: str, field: str) -> list:
        return [message[field] for message in self._messages if message["hook"] == hook]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("TTSE_CONFIG", "TTSE_BANK", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def model():
    with StandIn() as server:
        yield server
        server.shutdown()


@pytest.fixture
def config(tmp_path):
    file = tmp_path / "host.yaml"
    file.write_text(f"react:\n  max_iterations: 9\n  ttse:\n    enabled: true\n    bank: {tmp_path / 'bank'}\n")
    return file


@pytest.fixture
def guarded_config(config):
    config.write_text(f"{config.read_text()}    ontology: {json.dumps({'packs': [str(HERE / 'pack.yaml')]})}\n")
    return config


@pytest.fixture
def rail(config):
    with WatchedRail(config) as rail:
        yield rail


@pytest.fixture
def guarded_rail(guarded_config):
    with WatchedRail(guarded_config) as rail:
        yield rail
