"""Does the `job.json` of the working folder with openJiuwen's TTSE, and writes `result.json`. See `peer.rs`."""

import asyncio
import itertools
import json
import logging
import statistics
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnxruntime
import tokenizers
from openjiuwen.agent_evolving.trajectory.processor import TrajectorySpanProcessor
from openjiuwen.agent_evolving.ttse import config, consult, stores
from openjiuwen.harness.rails.evolution.ttse_rail import TTSERail

BANK = Path("bank.json")


def embedder(folder: Path) -> SimpleNamespace:
    """The model files that ttse uses, as the peer's embedding provider."""
    model = onnxruntime.InferenceSession(folder / "onnx/model_quantized.onnx")
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()

    async def one(text: str) -> Any:
        tokens = tokenizer.encode(text)
        inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        states = model.run(None, {name: [values] for name, values in inputs.items()})[0]
        return states.mean(axis=(0, 1)).tolist()

    async def many(texts: list[str]) -> list[Any]:
        return [await one(text) for text in texts]

    return SimpleNamespace(id="onnx", model=folder.name, dims=384, embed_query=one, embed_documents=many)


async def median_seconds(work: Callable[[str], Awaitable[object]], texts: list[str]) -> float:
    marks = [time.perf_counter()]
    for text in texts:
        await work(text)
        marks.append(time.perf_counter())
    return statistics.median(after - before for before, after in itertools.pairwise(marks))


async def speed(texts: list[str], requests: list[str], new: list[str], model: str | None) -> dict[str, float]:
    records = [{"text": text} for text in texts]
    BANK.write_text(json.dumps({"facts": records[::2], "tips": records[1::2]}))
    settings = config.TTSEConfig(store_path=str(BANK), max_facts=len(texts), max_tips=len(texts), embedding_max_rps=0)
    store = stores.TTSERecordStore(settings, embedding=embedder(Path(model)) if model else None)

    async def recall(request: str) -> object:
        return await consult.render_consult_result_async(store, category="all", query=request, mark_injected=False)

    await recall(requests[0])
    if model and not store.index._chroma_fingerprint:
        raise SystemExit("the peer built no vector index, so its recall would not be hybrid")
    result = {"recall": await median_seconds(recall, requests)}
    return result if model else result | {"add": await median_seconds(store.add_fact, new)}


async def model_calls(runs: list[dict[str, Any]]) -> dict[str, float]:
    sent: list[int] = []

    async def invoke(messages: list[dict[str, str]], **_: object) -> SimpleNamespace:
        sent.append(sum(len(message["content"]) for message in messages))
        return SimpleNamespace(content="NONE")

    rail = TTSERail(
        llm=SimpleNamespace(invoke=invoke),
        model="stand-in",
        ttse_config=config.TTSEConfig(store_path=str(BANK)),
        trajectory_span_processor=TrajectorySpanProcessor(),
    )
    for run in runs:
        calls = (call for message in run["messages"] for call in message.get("tool_calls") or [])
        tools = "\n".join(sorted({f"- {call['function']['name']}" for call in calls}))
        task = {"messages": run["messages"], "ttse_capabilities": tools, "ttse_score": run.get("score")}
        await rail._run_ttse_induction(None, snapshot=task)
    return {"calls": len(sent), "chars": sum(sent)}


if __name__ == "__main__":
    logging.disable()
    job = json.loads(Path("job.json").read_text(encoding="utf-8"))
    Path("result.json").write_text(json.dumps(asyncio.run(model_calls(**job) if "runs" in job else speed(**job))))
