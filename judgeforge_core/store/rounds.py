"""Rounds of discovery, and their weekly schedules."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.discovery import Allowance, Ending, Round
from judgeforge_core.store.postgres import db

_LOCK = 0x4A50  # the first of the lock's two keys; the second is the dataset's id
_SELECT = """
    SELECT r.*, counts.*, coalesce(s.doubted AND NOT s.kept, false) AS is_doubted,
           coalesce(s.discarded, false) AS is_discarded
    FROM discovery_rounds r LEFT JOIN samples s ON s.id = r.sample_id, LATERAL (
        SELECT count(*) FILTER (WHERE state = 'done') AS done, count(*) FILTER (WHERE state = 'left out') AS left_out,
               count(*) FILTER (WHERE state = 'waiting') AS waiting
        FROM sample_items WHERE sample_id = r.sample_id) AS counts
"""
_ITS_TURN = "id = %(id)s AND turn = %(turn)s AND ending IS NULL"


def add(dataset_id: int, allowed: Allowance, author: str, week: date | None, in_worker: bool) -> int:
    sql = """
        INSERT INTO discovery_rounds (dataset_id, judge, max_calls, max_cost, author, week, in_worker)
        VALUES (%(dataset)s, %(judge)s, %(max_calls)s, %(max_cost)s, %(author)s, %(week)s, %(worker)s) RETURNING id
    """
    return int(db.value(sql, dataset=dataset_id, author=author, week=week, worker=in_worker, **allowed.model_dump()))


def by_id(round_id: int) -> Round | None:
    return next(iter(db.objects(Round, f"{_SELECT} WHERE r.id = %(id)s", id=round_id)), None)


def recent(dataset_id: int, limit: int) -> list[Round]:
    sql = f"{_SELECT} WHERE r.dataset_id = %(id)s ORDER BY r.id DESC LIMIT %(limit)s"
    return db.objects(Round, sql, id=dataset_id, limit=limit)


def is_running(dataset_id: int) -> bool:
    sql = "SELECT EXISTS (SELECT FROM discovery_rounds WHERE dataset_id = %(id)s AND ending IS NULL)"
    return bool(db.value(sql, id=dataset_id))


def of_week(dataset_id: int, monday: date) -> Round | None:
    sql = f"{_SELECT} WHERE r.dataset_id = %(id)s AND r.week = %(week)s"
    return next(iter(db.objects(Round, sql, id=dataset_id, week=monday)), None)


def reopen(round_id: int, more_calls: int, more_cost: float | None, in_worker: bool) -> None:
    sql = """
        UPDATE discovery_rounds
        SET ending = NULL, detail = '', turn = turn + 1, taken = false, in_worker = %(worker)s, started_at = now(),
            max_calls = calls + %(calls)s, max_cost = cost + %(cost)s::float8
        WHERE id = %(id)s
    """
    db.run(sql, id=round_id, calls=more_calls, cost=more_cost, worker=in_worker)


def take(of: Round) -> bool:
    """Begin this turn. False if it has ended, or another process began it."""
    sql = f"UPDATE discovery_rounds SET taken = true WHERE {_ITS_TURN} AND NOT taken"
    return bool(db.run(sql, id=of.id, turn=of.turn))


def reserve(of: Round, calls: int) -> bool:
    """Count calls that are about to be made. False if the turn has ended, or they would pass the limit."""
    sql = f"UPDATE discovery_rounds SET calls = calls + %(n)s WHERE {_ITS_TURN} AND calls + %(n)s <= max_calls"
    return bool(db.run(sql, id=of.id, turn=of.turn, n=calls))


def charge(round_id: int, spent: Spend) -> None:
    """Add what calls cost. `spent.calls` corrects the number that was reserved."""
    sql = """
        UPDATE discovery_rounds
        SET calls = calls + %(calls)s, unpriced = unpriced + %(unpriced)s, cost = cost + %(cost)s WHERE id = %(id)s
    """
    db.run(sql, id=round_id, calls=spent.calls, unpriced=spent.unpriced, cost=spent.cost)


def note_proposal(round_id: int, cases: int, added: Sequence[int], *, usable: bool) -> None:
    sql = "UPDATE discovery_rounds SET cases = %(cases)s, added = %(added)s, proposal = %(how)s WHERE id = %(id)s"
    db.run(sql, id=round_id, cases=cases, added=list(added), how="usable" if usable else "unusable")


def note_sample(round_id: int, sample_id: int) -> None:
    db.run("UPDATE discovery_rounds SET sample_id = %(sample)s WHERE id = %(id)s", id=round_id, sample=sample_id)


def asked_about(sample_id: int) -> list[int]:
    """List the problems that a sample is sorted into, those that were merged or dismissed since too."""
    return db.column("SELECT problem_id FROM sample_problems WHERE sample_id = %(id)s ORDER BY 1", id=sample_id)


def former_names(dataset_id: int) -> list[str]:
    sql = """
        SELECT e.text FROM problem_entries e JOIN problems p ON p.id = e.problem_id
        WHERE p.dataset_id = %(id)s AND e.kind = 'renamed'
    """
    return db.column(sql, id=dataset_id)


def end(of: Round, ending: Ending, detail: str = "") -> None:
    """End this turn. The first ending stands."""
    sql = f"UPDATE discovery_rounds SET ending = %(ending)s, detail = %(detail)s WHERE {_ITS_TURN}"
    db.run(sql, id=of.id, turn=of.turn, ending=ending, detail=detail)


def end_abandoned(dataset_id: int) -> None:
    """End a round that no process carries out, and that none is about to begin."""
    db.run(
        f"""
        UPDATE discovery_rounds r SET ending = 'interrupted' WHERE dataset_id = %(id)s AND ending IS NULL
          AND NOT EXISTS (SELECT FROM pg_locks
                          WHERE locktype = 'advisory' AND (classid, objid::bigint, objsubid) = ({_LOCK}, %(id)s, 2)
                            AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
          AND CASE WHEN taken THEN true
                   WHEN in_worker THEN NOT EXISTS (
                       SELECT FROM procrastinate_jobs WHERE task_name = 'discover' AND status IN ('todo', 'doing')
                       AND args = jsonb_build_object('round_id', r.id, 'turn', r.turn))
                   ELSE started_at < now() - interval '30 seconds' END
        """,
        id=dataset_id,
    )


@contextmanager
def carrier_lock(dataset_id: int) -> Iterator[Callable[[], bool]]:
    """Give a function that tries to take the dataset's lock, which ends with the block or with the process."""
    with db.own_session() as connection:

        def attempt() -> bool:
            with db.transaction(connection):
                return bool(db.value(f"SELECT pg_try_advisory_lock({_LOCK}, %(id)s::integer)", id=dataset_id))

        yield attempt


def schedules() -> dict[int, Allowance]:
    """Give the weekly rounds that are switched on, by dataset."""
    found = db.rows("SELECT * FROM discovery_schedules ORDER BY dataset_id")
    return {r.dataset_id: Allowance(judge=r.judge, max_calls=r.max_calls, max_cost=r.max_cost) for r in found}


def set_schedule(dataset_id: int, allowed: Allowance) -> None:
    sql = """
        INSERT INTO discovery_schedules VALUES (%(id)s, %(judge)s, %(max_calls)s, %(max_cost)s)
        ON CONFLICT (dataset_id)
        DO UPDATE SET judge = excluded.judge, max_calls = excluded.max_calls, max_cost = excluded.max_cost
    """
    db.run(sql, id=dataset_id, **allowed.model_dump())


def remove_schedule(dataset_id: int) -> None:
    db.run("DELETE FROM discovery_schedules WHERE dataset_id = %(id)s", id=dataset_id)
