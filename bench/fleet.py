"""Many judges and many bots on one worker: `python -m bench.fleet`.

CPU time is that of JudgeForge and Postgres together.
"""

import asyncio
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import aiohttp
import psutil

from bench import fleet_seed, pages, rig

BOTS = 50
BUSY_SECONDS = 40
ITEMS_A_JUDGE = 1000
# A schedule's job is deleted when it ends, and carries the time at which it was due.
_LATENESS = """
    SELECT date_part('epoch', now()) - least(
        (SELECT min((args ->> 'timestamp')::bigint) FROM procrastinate_jobs WHERE status = 'todo'),
        (SELECT max(defer_timestamp) + 5 FROM procrastinate_periodic_defers WHERE task_name = 'conversations'))
"""
_ADVANCING = "SELECT count(DISTINCT judge_id) FROM scores WHERE scored_at > now() - make_interval(secs => %(seconds)s)"


def busy_judges(answering: int, hanging: int, latency: float) -> None:
    """Each judge has a long run and four calls in flight. Those whose provider never answers are queued first."""
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.catalog.lookup import Catalog
    from judgeforge_core.services.runs import runs
    from judgeforge_core.services.setup import lab_file
    from judgeforge_core.store.postgres import db

    with rig.stub() as url, rig.stub() as silent:
        rig.fetch(f"{url}/reset", {"latency": latency})
        rig.fetch(f"{silent}/reset", {"latency": BUSY_SECONDS * 3})
        rig.prepare_sums(url, ITEMS_A_JUDGE, 4)
        addresses = {f"judge-{n}": silent if n < hanging else url for n in range(hanging + answering)}
        judge = '{{name: {}, provider: openai-compatible, base_url: "{}/v1", model: stub, max_in_flight: 4}}'
        lab_file.apply_file(f"judges: [{', '.join(judge.format(*each) for each in addresses.items())}]".encode())
        catalog = Catalog()
        for name in addresses:
            runs.launch(datasets.get("sums"), catalog.plan([name], metrics=["correct"]))
        late, connections, threads = 0.0, 0, 0
        with psutil.Popen([*rig.JUDGEFORGE, "worker"], stdout=subprocess.DEVNULL) as worker:
            while not db.value("SELECT count(*) FROM scores") and worker.poll() is None:
                time.sleep(0.2)  # it loads the provider's library first
            started = time.monotonic()
            while time.monotonic() - started < BUSY_SECONDS:
                time.sleep(0.5)
                late = max(late, min(db.value(_LATENESS) or 0, time.monotonic() - started))
                others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
                connections, threads = max(connections, db.value(others)), max(threads, worker.num_threads())
            advancing = db.value(_ADVANCING, seconds=BUSY_SECONDS / 2)
            worker.terminate()
    rig.report(
        f"{answering} busy judges at {latency} s latency, beside {hanging} that hang",
        f"{advancing} advance; schedules at most {late:.1f} s late; {connections} connections, {threads} threads",
    )


def many_bots() -> None:
    from judgeforge_core.services import upkeep

    def one_round() -> None:
        upkeep.wake_judges_with_work()
        upkeep.settle_quiet_traces()
        upkeep.settle_juries()
        upkeep.queue_quiet_conversations()
        upkeep.tend_search(lambda: False)
        upkeep.expire_and_delete(lambda: False)
        upkeep.sweep()
        upkeep.review()

    what = f"{BOTS} bots with a year of history"
    rig.report(f"{what}: the Weekly review page, with nothing stored", f"{_weekly_page():.1f} CPU s")
    rig.report("The same: the first upkeep, which stores the reviews", f"{_cpu(one_round):.0f} CPU s")
    one_round()  # the audits that it drew are changes too
    idle = _cpu(one_round)
    rig.report("The same: a round of idle upkeep", f"{idle:.2f} CPU s")
    rig.report("The same: the first Weekly review page after it", f"{_weekly_page():.1f} CPU s")


def _weekly_page() -> float:
    with rig.server("--no-worker") as (url, process):
        asyncio.run(_open(url, "Monitors"))  # loads the libraries that every page needs
        return _cpu(lambda: asyncio.run(_open(url, "Weekly review")), process.pid)


async def _open(url: str, title: str) -> None:
    async with aiohttp.ClientSession() as session:
        socket = await session.ws_connect(f"{url}/_stcore/stream", protocols=["streamlit"], origin=url)
        await pages.ask(socket, title, "bot-0")


def _cpu(work: Callable[[], object], pid: int | None = None) -> float:
    """Give the CPU seconds of a process, by default this one, and of the database's sessions."""
    from judgeforge_core.store.postgres import db

    def used() -> dict[int | None, float]:
        found = {}
        for each in [pid, *db.column("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")]:
            with suppress(psutil.NoSuchProcess):
                found[each] = sum(psutil.Process(each).cpu_times()[:2])
        return found

    before = used()
    work()
    return sum(seconds - before.get(each, 0) for each, seconds in used().items())


def _seeded_bots() -> None:
    with rig.stub() as url:
        fleet_seed.prepare(url, BOTS)
        many_bots()


def _in_own_database(case: Callable[[], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder, rig.own_postgres(Path(folder)):
        case()


if __name__ == "__main__":
    # A process reads the database's address once.
    for case in (partial(busy_judges, 50, 0, 0.5), partial(busy_judges, 150, 50, 2), _seeded_bots):
        (process := get_context("spawn").Process(target=_in_own_database, args=(case,))).start()
        process.join()
        assert process.exitcode == 0
