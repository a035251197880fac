"""Pages, ingest, import, memory and backups at size: `python -m bench.scale [ITEMS] [--home FOLDER]`.

Measures a tenth of ITEMS, then ITEMS. With --home the seeded data is kept there, and used again by the next run.
"""

import argparse
import asyncio
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from bench import pages, rig, seed

KEEPING = ("backup all.zip", f"delete --dataset {seed.DATASET} --yes", "restore all.zip --overwrite")


def measure(count: int) -> dict[str, Any]:
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.setup import lab_file, startup

    startup.prepare()
    kept = Path("seeded.json")
    with rig.stub() as stub:
        lab_file.apply_file(seed.LAB.format(url=stub).encode())
        if not kept.exists():
            assert not datasets.size(datasets.get(seed.DATASET), 1), "remove the half-seeded home"
            imported = seed.import_items(count)
            seed.judge_and_audit(count)
            kept.write_text(json.dumps(imported))
        found: dict[str, Any] = dict(zip(("import", "import_mb"), json.loads(kept.read_text()), strict=True))
        found["export_s"], found["export_mb"] = seed.measured(
            [*rig.JUDGEFORGE, "export", "items", "--dataset", seed.DATASET]
        )
        with rig.server() as (url, process):
            found |= asyncio.run(_served(url, psutil.Process(process.pid)))
    for command in KEEPING:
        found[command] = seed.measured([*rig.JUDGEFORGE, *command.split()])
    return found


async def _served(url: str, web: psutil.Process) -> dict[str, Any]:
    peaks = {"web_mb": 0.0, "worker_mb": 0.0}

    async def watch_memory() -> None:
        while True:
            for name, processes in (("web_mb", [web]), ("worker_mb", web.children())):
                peaks[name] = max([peaks[name], *(process.memory_info().rss / 2**20 for process in processes)])
            await asyncio.sleep(0.5)

    watcher = asyncio.create_task(watch_memory())
    await asyncio.to_thread(_wait_for_upkeep)
    found = await pages.measure(url)
    found["in_turn"] = statistics.median([await _ingest(url, requests=2000, size=1, clients=1) for _ in range(3)])
    found["singles"] = await _ingest(url, requests=3000, size=1, clients=16)
    found["crowd"] = await _ingest(url, requests=6000, size=1, clients=64)
    found["batches"] = await _ingest(url, requests=100, size=500, clients=2)
    await asyncio.to_thread(_with_everything_queued)
    watcher.cancel()
    return found | peaks


def _wait_for_upkeep() -> None:
    """The seeded scores came all at once, and the worker first indexes and reviews them."""
    from judgeforge_core.store.postgres import db

    time.sleep(15)
    while db.value("SELECT EXISTS (SELECT FROM unindexed_items) OR EXISTS (SELECT FROM procrastinate_jobs)"):
        time.sleep(1.3)


def _with_everything_queued() -> None:
    """Half a minute in which the worker's backlog is the whole dataset."""
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.catalog.lookup import Catalog
    from judgeforge_core.services.runs import runs

    run = runs.launch(datasets.get(seed.DATASET), Catalog().plan(["stub"], rubric="five"), fresh=True)
    time.sleep(30)
    assert runs.status(run).progress.ok
    runs.cancel(run)


async def _ingest(url: str, requests: int, size: int, clients: int) -> float:
    """Items a second into the monitored dataset, while the worker judges them."""
    chance, first = random.Random(3), time.time_ns() // 1000
    batches = [
        [seed.item(first + r * size + n, chance) | {"dataset": seed.DATASET} for n in range(size)]
        for r in range(requests)
    ]
    bodies = iter([json.dumps({"items": batch} if size > 1 else batch[0]) for batch in batches])

    async def client(session: aiohttp.ClientSession) -> None:
        for body in bodies:
            async with session.post(f"{url}/api/ingest", data=body) as response:
                assert (await response.json())["accepted"] == size

    async with aiohttp.ClientSession(headers={"X-API-Key": rig.KEY}) as session:
        started = time.perf_counter()
        await asyncio.gather(*(client(session) for _ in range(clients)))
        return requests * size / (time.perf_counter() - started)


def _in_own_process(count: int, home: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "bench.scale", str(count), "--home", str(home / str(count)), "--one"]
    found: dict[str, Any] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return found


def main(count: int, home: Path) -> None:
    small, large = (_in_own_process(size, home) for size in (count // 10, count))
    for name, seconds in large["pages"].items():
        before = small["pages"][name]
        rig.report(name, f"{before:.2f} s, then {seconds:.2f} s")
    for key, what in (
        ("connections", "Ten analysts, browsers elsewhere"),
        ("browsers_first", "Ten browsers on this machine, first visit to each page"),
        ("browsers_again", "The same, second visit"),
    ):
        times = large[key]
        rig.report(what, f"median {statistics.median(times):.1f} s, slowest {times[-1]:.1f} s")
    for key, what in (
        ("batches", "Ingest, batches of 500"),
        ("in_turn", "Ingest, single requests from 1 client"),
        ("singles", "Ingest, single requests from 16 clients"),
        ("crowd", "Ingest, single requests from 64 clients"),
        ("import", "File import"),
    ):
        rates = small[key], large[key]
        rig.report(what, "{:,.0f}/s, then {:,.0f}/s".format(*rates))
    for key, what in (("web_mb", "Web"), ("worker_mb", "Worker"), ("import_mb", "Import"), ("export_mb", "Export")):
        rig.report(f"{what}, peak memory", f"{small[key]:.0f} MB, then {large[key]:.0f} MB")
    for command in KEEPING:
        figures = ", then ".join("{:.0f} s and {:.0f} MB".format(*size[command]) for size in (small, large))
        rig.report(f"`{command}`", figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--home", type=lambda path: Path(path).absolute())
    parser.add_argument("--one", action="store_true", help="measure this size alone, and print JSON")
    options = parser.parse_args()
    if options.one:
        with rig.own_postgres(options.home):
            print(json.dumps(measure(options.items)))
    else:
        with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder:
            main(options.items, options.home or Path(folder))
