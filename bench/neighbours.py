"""How long one bot's ingest takes while another is imported into or deleted: `python -m bench.neighbours [ITEMS]`."""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
import uuid
from pathlib import Path

import aiohttp

from bench import rig, seed

DOORS = ("ingest", "traces", "feedback")
WAITING_REQUESTS = 60  # of the busy bot: more than the server has threads in any shared pool


def _request(door: str, number: int) -> tuple[str, object]:
    if door == "feedback":
        return "/api/feedback", {"item_id": f"n{number}", "value": True}
    if door == "ingest":
        return "/api/ingest", seed.item(number, random.Random(number))
    texts = {"openinference.span.kind": "LLM", "input.value": "Do you ship to Norway?", "output.value": "Yes."}
    span = {
        "traceId": uuid.uuid4().hex,
        "spanId": uuid.uuid4().hex[:16],
        "name": "chat",
        "startTimeUnixNano": time.time_ns(),
        "endTimeUnixNano": time.time_ns(),
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()],
    }
    return "/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


async def _send(session: aiohttp.ClientSession, door: str, bot: str) -> float:
    path, body = _request(door, time.time_ns())
    if isinstance(body, dict) and door == "ingest":
        body["dataset"] = bot
    started = time.perf_counter()
    async with session.post(path, json=body, headers={"X-JudgeForge-Dataset": bot}) as response:
        assert response.ok, await response.text()
    return time.perf_counter() - started


async def _during(session: aiohttp.ClientSession, method: str, path: str, body: bytes | None) -> list[float]:
    """Time the other bot's requests for as long as this one takes."""

    async def work() -> None:
        async with session.request(method, path, data=body) as response:
            assert response.ok, await response.text()

    async def pile_up() -> None:
        await asyncio.sleep(1)
        sent = []
        while not busy.done() and len(sent) < WAITING_REQUESTS:
            sent.append(asyncio.create_task(_send(session, DOORS[len(sent) % 2], seed.DATASET)))
            await asyncio.sleep(0.05)
        await asyncio.gather(*sent)

    busy, piling, times = asyncio.create_task(work()), asyncio.create_task(pile_up()), []
    while not busy.done():
        times += [await _send(session, door, "other") for door in DOORS]
        await asyncio.sleep(0.1)
    await asyncio.gather(busy, piling)
    return times


async def measure(url: str, count: int) -> None:
    chance = random.Random(1)
    file = "\n".join(json.dumps(seed.item(number, chance)) for number in range(count)).encode()
    async with aiohttp.ClientSession(
        url, headers={"X-API-Key": rig.KEY}, connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout()
    ) as session:
        for door in DOORS:
            await _send(session, door, "other")
        for what, method, path, body in (
            ("an import", "POST", f"/api/import?dataset={seed.DATASET}&filename=items.jsonl", file),
            ("a deletion", "DELETE", f"/api/datasets?dataset={seed.DATASET}", None),
        ):
            times = await _during(session, method, path, body)
            rig.report(
                f"Another bot's items, traces and feedback during {what} of {count:,} items",
                f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s of {len(times)}",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=100_000)
    items = parser.parse_args().items
    with (
        tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder,
        rig.own_postgres(Path(folder)),
        rig.server() as (address, _),
    ):
        asyncio.run(measure(address, items))
