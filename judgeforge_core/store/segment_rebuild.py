"""Count earlier scores into the rollups of a new segment key, while scoring goes on.

Once every open transaction counts by the key, its rollups lack a fixed amount: in any one snapshot, a recount
minus what they hold. That is added in short transactions. An interrupted rebuild can simply start again.
"""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice

import psycopg
import sqlalchemy

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.store.postgres import db
from judgeforge_core.store.rollups import KEY, SUMMED, rebuild_lock

ROWS_A_STEP = 2000
LOOK_SECONDS = 0.05
_LOCK = "hashtextextended(%(name)s, 0)"
# The lock is that of the trigger `announce_scoring`.
_SCORING = """
    SELECT virtualtransaction FROM pg_locks
    WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND (classid::bigint << 32 | objid::bigint) = hashtextextended('judgeforge:scoring:' || %(id)s, 0)
"""
_OF_KEYS = "split_part(segment, '=', 1) = ANY(%(keys)s)"
_MISSING = f"""
    SELECT row_to_json(missing)::text FROM (
        SELECT {KEY}, {", ".join(f"sum({column}) AS {column}" for column in SUMMED)}
        FROM (
            SELECT c.dataset_id, segment, date_bin('1 hour', r.created_at, d.hour_origin) AS hour,
                   s.metric_version_id, s.judge_version_id, s.status, s.bucket,
                   p.c AS n, p.c * v.x AS total, p.c * v.x ^ 2 AS squares,
                   p.f AS first_n, p.f * v.x AS first_total, p.f * v.x ^ 2 AS first_squares
            FROM current_scores c
            JOIN datasets d ON d.id = c.dataset_id
            CROSS JOIN LATERAL (VALUES (score_id, 1, (score_id IS NOT DISTINCT FROM first_score_id)::integer),
                                       (nullif(first_score_id, score_id), 0, 1)) AS p (id, c, f)
            JOIN scores s ON s.id = p.id
            JOIN revisions r ON (r.item_id, r.revision) = (s.item_id, s.revision)
            CROSS JOIN LATERAL (SELECT coalesce(s.number, 0)) AS v (x)
            CROSS JOIN unnest(r.tags) AS segment
            WHERE c.dataset_id = %(id)s AND {_OF_KEYS}
            UNION ALL
            SELECT {KEY}, {", ".join(f"-{column}" for column in SUMMED)}
            FROM rollups WHERE dataset_id = %(id)s AND {_OF_KEYS}
        ) AS parts
        GROUP BY {KEY} ORDER BY {KEY}
    ) AS missing
"""
_ADD = f"""
    INSERT INTO rollups AS t SELECT * FROM json_populate_recordset(null::rollups, %(rows)s)
    ON CONFLICT ({KEY}) DO UPDATE SET {", ".join(f"{column} = t.{column} + excluded.{column}" for column in SUMMED)}
"""
# An empty row may name a value of an item that was deleted meanwhile.
_DROP_UNUSED = """
    DELETE FROM rollups WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM rollups
        WHERE dataset_id = %(id)s AND segment <> '' AND (n = 0 AND first_n = 0 OR split_part(segment, '=', 1) IN (
            SELECT key FROM segments WHERE dataset_id = %(id)s AND NOT tracked))
        FOR UPDATE SKIP LOCKED))
"""


@dataclass(frozen=True)
class Rebuild:
    """Each method raises `ConflictError` once others have kept it waiting for `patience` seconds."""

    dataset_id: int
    connection: sqlalchemy.Connection
    patience: float

    def step(self, work: Callable[[], object]) -> None:
        """Do it in a transaction of its own, which gives way to ingest and scoring and is then tried again."""

        def attempt() -> bool:
            with db.transaction(self.connection) as connection:
                db.run("SET LOCAL lock_timeout = '100ms'")
                try:
                    with connection.begin_nested():
                        work()
                except psycopg.errors.LockNotAvailable:
                    return False
            return True

        _wait_until(attempt, self.patience)

    def outlast_scoring(self) -> None:
        """Wait for the transactions that are storing scores now, but not for later ones."""
        earlier = set(db.column(_SCORING, id=self.dataset_id))
        _wait_until(lambda: earlier.isdisjoint(db.column(_SCORING, id=self.dataset_id)), self.patience)

    def count(self, keys: Collection[str]) -> None:
        with closing(db.stream(_MISSING, id=self.dataset_id, keys=list(keys))) as missing:
            while rows := [row[0] for row in islice(missing, ROWS_A_STEP)]:
                self.step(partial(db.run, _ADD, rows=f"[{','.join(rows)}]"))

    def drop_unused(self) -> None:
        self.step(partial(db.run, _DROP_UNUSED, id=self.dataset_id))


@contextmanager
def alone(dataset_id: int, patience: float) -> Iterator[Rebuild]:
    """Take a dataset's turn to rebuild. Writes use the connection that holds the lock, so they end with it."""
    with db.explained(), db.engine().connect() as connection:

        def call(function: str) -> bool:
            with db.transaction(connection):
                return bool(db.value(f"SELECT {function}({_LOCK})", name=f"{db.SCHEMA}:{rebuild_lock(dataset_id)}"))

        _wait_until(partial(call, "pg_try_advisory_lock"), patience)
        try:
            yield Rebuild(dataset_id, connection, patience)
        finally:
            call("pg_advisory_unlock")


def has_more_scores(dataset_id: int, than: int) -> bool:
    sql = "SELECT EXISTS (SELECT FROM current_scores WHERE dataset_id = %(id)s OFFSET %(than)s)"
    return bool(db.value(sql, id=dataset_id, than=than))


def _wait_until(done: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise ConflictError("The dataset is busy, so its segments are counted later.")
        time.sleep(LOOK_SECONDS)
