"""What must hold after any run, whatever went wrong in it."""

import asyncio
import threading

from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import runs
from judgeforge_core.store.postgres import db
from tests.processes import until
from tests.store import recount


def launch(dataset="golden", raters=("model",), metrics=("correct",), **options):
    return runs.launch(datasets.get(dataset), Catalog().plan(raters, metrics=metrics), **options)


def finished(run):
    until(lambda: not runs.unfinished_judges(run), 120, "for the run")
    return runs.status(run).progress


def assert_whole(dataset="golden", per_item=1):
    """Each item has so many current scores, no ledger row was answered twice, and the rollups equal a recount."""
    dataset_id = datasets.get(dataset).id
    counts = """
        SELECT DISTINCT (SELECT count(*) FROM current_scores WHERE item_id = items.id)
        FROM items WHERE dataset_id = %(id)s
    """
    assert db.column(counts, id=dataset_id) == [per_item]
    # A row that failed just before its judge was held is forgiven, and gets another score under a later lease.
    doubled = """
        SELECT run_item_id FROM scores WHERE run_id IS NOT NULL GROUP BY run_item_id, metric_id
        HAVING count(*) FILTER (WHERE status <> 'failed') > 1 OR count(*) > count(DISTINCT lease)
    """
    assert not db.column(doubled)
    assert recount.mismatches(dataset_id) == 0


def everything():
    """Every row of every table, as text."""
    tables = db.column("SELECT tablename FROM pg_tables WHERE schemaname = 'judgeforge'")
    return {name: sorted(db.column(f"SELECT t::text FROM {name} t")) for name in tables}


def kept():
    return {name: rows for name, rows in everything().items() if not name.startswith(("procrastinate", "migrations"))}


class Barrier:
    """A provider's answer: the first `after` calls are answered, and the rest are held until `open`."""

    def __init__(self, provider, after):
        self.provider, self.after, self.opened = provider, after, threading.Event()
        provider.answer = self

    async def __call__(self, asked):
        if self.provider.asked.index(asked) >= self.after:
            while not self.opened.is_set():
                await asyncio.sleep(0.01)

    def wait(self, held):
        until(lambda: len(self.provider.asked) >= self.after + held, 120, "for the calls")

    def open(self):
        self.opened.set()
