"""The lab's pages on large golden sets, and cost estimates on large items: CPU time and memory."""

import asyncio
import statistics
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import aiohttp
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from bench import lab_seed, rig
from judgeforge_core.store.postgres import db

LABELS = "20,000 labels and 8 judges"
CONVERSATIONS = "500 conversations of 200 turns"
PAGES = {
    f"Golden runs, {LABELS}": ("runs", "dataset=labels"),
    f"Jury comparison, {LABELS}": ("jury", "dataset=labels"),
    f"Jury comparison's cascade, {LABELS}": ("jury", "dataset=labels&view=Save+with+a+cascade"),
    f"Prompt lab, {LABELS}": ("lab", "dataset=labels"),
    f"Prompt lab, {CONVERSATIONS}, each one item": ("lab", "dataset=chats"),
    f"Prompt lab, {CONVERSATIONS}, an item for each turn": ("lab", "dataset=sessions"),
}


def seed() -> None:
    lab_seed.prepare(rig.free_port())
    lab_seed.short_answers("labels", 20_000)
    lab_seed.chats("chats", 500, 200)
    lab_seed.sessions("sessions", 500, 200)
    lab_seed.long_answers("long", 2000, 80_000)


def measure_pages() -> None:
    postgres = psutil.Process(db.value("SELECT pg_backend_pid()")).parent()
    assert postgres
    with rig.server("--no-worker") as (url, process):
        server = psutil.Process(process.pid)
        for name, (page, query) in PAGES.items():
            seconds = []
            for _ in range(4):
                before = _cpu_seconds(server) + _cpu_seconds(postgres)
                asyncio.run(_load(url, page, query))
                seconds.append(_cpu_seconds(server) + _cpu_seconds(postgres) - before)
            warm = statistics.median(seconds[1:])
            rig.report(name, f"{warm:.2f} CPU s; the first load {seconds[0]:.1f}")
        rig.report("The server's memory after all of these", f"{server.memory_info().rss / 2**20:,.0f} MB")


def measure_memory() -> None:
    with _server_under_watch("Twelve loads of Jury comparison, 20,000 items") as url:
        for _ in range(12):
            asyncio.run(_load(url, "jury", "dataset=labels"))
    with _server_under_watch("Four cost estimates at once, 2,000 items of 80 KB") as url:
        asyncio.run(_four_estimates(url))
    with _server_under_watch("Listing and exporting 2,000 items of 80 KB") as url:
        asyncio.run(_list_and_export(url))


@contextmanager
def _server_under_watch(name: str) -> Iterator[str]:
    """Start a server, and report its peak memory at the end."""
    with rig.server("--no-worker") as (url, process):
        server, sizes, done = psutil.Process(process.pid), [], threading.Event()

        def watch() -> None:
            while not done.wait(0.02):
                sizes.append(server.memory_info().rss / 2**20)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield url
        finally:
            done.set()
        rig.report(name, f"{max(sizes):,.0f} MB at most")


def _cpu_seconds(parent: psutil.Process) -> float:
    """Of a process and its children, living or ended."""
    total = 0.0
    for process in (parent, *parent.children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


async def _load(url: str, page: str, query: str) -> None:
    """Open a page as a new visitor, over its bare connection."""
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{url}/_stcore/stream", protocols=["streamlit"], origin=url) as socket,
    ):
        await socket.send_bytes(BackMsg(rerun_script={"page_name": page, "query_string": query}).SerializeToString())
        while (message := ForwardMsg.FromString(await socket.receive_bytes())).WhichOneof("type") != "script_finished":
            alert = message.delta.new_element.alert
            assert alert.format != alert.ERROR, alert.body


async def _four_estimates(url: str) -> None:
    await asyncio.gather(*(_load(url, "runs", "dataset=long") for _ in range(4)))


async def _list_and_export(url: str) -> None:
    async with aiohttp.ClientSession(url, headers={"X-API-Key": rig.KEY}, raise_for_status=True) as session:
        after, listed = 0, 0
        while after is not None:
            page = await (await session.get(f"/api/items?dataset=long&limit=1000&after={after}")).json()
            after, listed = page["next"], listed + len(page["data"])
        assert listed == 2000
        async for _ in (await session.get("/api/export?dataset=long&part=items")).content.iter_any():
            pass


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, rig.own_postgres(Path(folder)):
        seed()
        measure_pages()
        measure_memory()
