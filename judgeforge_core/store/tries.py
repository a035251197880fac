"""Tries, and the questions that wait for their answers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from judgeforge_core.domain.authors import present_author
from judgeforge_core.domain.runs import Pins
from judgeforge_core.domain.tries import Stage, Try, TryRequest
from judgeforge_core.store.postgres import db

_LOCK = 0x4A54  # the first of the lock's two keys; the second is the try's id
_SELECT = """
    SELECT t.id, d.name, t.dataset_id, s.name AS source, t.baseline_id, t.request, t.pins, t.stage, t.detail, t.run_id,
           t.baseline_run_id, t.created_at, t.author, counts.*,
           (SELECT count(*) FROM try_questions WHERE try_id = t.id) AS waiting
    FROM tries t JOIN datasets d ON d.id = t.dataset_id LEFT JOIN datasets s ON s.id = t.source_id, LATERAL (
        SELECT count(output) AS answered, count(*) - count(output) AS failed
        FROM revisions WHERE dataset_id = t.dataset_id AND latest) AS counts
"""


def add(dataset_id: int, source_id: int, baseline_id: int | None, request: TryRequest, pins: Pins) -> int:
    sql = """
        INSERT INTO tries (dataset_id, source_id, baseline_id, request, pins, author)
        VALUES (%(dataset)s, %(source)s, %(baseline)s, %(request)s, %(pins)s, %(author)s) RETURNING id
    """
    ids = {"dataset": dataset_id, "source": source_id, "baseline": baseline_id}
    return int(db.value(sql, request=request.model_dump_json(), pins=db.as_json(pins), author=present_author(), **ids))


def add_questions(try_id: int, revision_ids: Sequence[int]) -> None:
    """Their places follow their times, which order a conversation's turns."""
    sql = """
        INSERT INTO try_questions SELECT %(id)s, id, row_number() OVER (ORDER BY created_at, item_id)
        FROM revisions WHERE id = ANY(%(revisions)s)
    """
    db.run(sql, id=try_id, revisions=list(revision_ids))


def by_id(try_id: int) -> Try | None:
    return next(iter(_load("t.id = %(id)s", id=try_id)), None)


def recent(dataset_id: int | None, limit: int, offset: int = 0) -> list[Try]:
    """List the tries of a dataset's questions, and the one that made it; the newest first."""
    where = "%(id)s IN (t.source_id, t.dataset_id)" if dataset_id else "true"
    order = "ORDER BY t.id DESC LIMIT %(limit)s OFFSET %(offset)s"
    return _load(f"{where} {order}", id=dataset_id, limit=limit, offset=offset)


def answering() -> list[Try]:
    return _load("t.stage = 'answering' ORDER BY t.id")


def stage(try_id: int, *, lock: bool = False) -> Stage | None:
    sql = f"SELECT stage FROM tries WHERE id = %(id)s {'FOR NO KEY UPDATE' if lock else ''}"
    found: Stage | None = db.value(sql, id=try_id)
    return found


def end(try_id: int, how: Stage, detail: str = "") -> None:
    """End the answering. The first ending stands."""
    sql = "UPDATE tries SET stage = %(how)s, detail = %(detail)s WHERE id = %(id)s AND stage = 'answering'"
    db.run(sql, id=try_id, how=how, detail=detail)


def reopen(try_id: int, request: TryRequest) -> None:
    sql = "UPDATE tries SET stage = 'answering', detail = '', request = %(request)s WHERE id = %(id)s"
    db.run(sql, id=try_id, request=request.model_dump_json())


def note_runs(try_id: int, run_id: int, baseline_run_id: int | None) -> None:
    sql = "UPDATE tries SET stage = 'answered', run_id = %(run)s, baseline_run_id = %(baseline)s WHERE id = %(id)s"
    db.run(sql, id=try_id, run=run_id, baseline=baseline_run_id)


def waiting(try_id: int) -> list[int]:
    """List the revisions that are yet to be answered, in their order."""
    return db.column("SELECT revision_id FROM try_questions WHERE try_id = %(id)s ORDER BY place", id=try_id)


def still_waiting(try_id: int, revision_ids: Sequence[int]) -> list[int]:
    sql = "SELECT revision_id FROM try_questions WHERE try_id = %(id)s AND revision_id = ANY(%(ids)s)"
    return db.column(sql, id=try_id, ids=list(revision_ids))


def item_pks(dataset_id: int) -> list[int]:
    return db.column("SELECT id FROM items WHERE dataset_id = %(id)s ORDER BY id", id=dataset_id)


def take_questions(try_id: int, revision_ids: Sequence[int]) -> dict[int, int]:
    """Strike these off, and give the place of each that was still waiting."""
    sql = "DELETE FROM try_questions WHERE try_id = %(id)s AND revision_id = ANY(%(ids)s) RETURNING revision_id, place"
    return {row.revision_id: row.place for row in db.rows(sql, id=try_id, ids=list(revision_ids))}


def some_answered(dataset_id: int, count: int) -> list[int]:
    """Give the newest revisions that have an output."""
    sql = """
        SELECT id FROM revisions WHERE dataset_id = %(id)s AND latest AND output IS NOT NULL AND expired_at IS NULL
        ORDER BY id DESC LIMIT %(count)s
    """
    return db.column(sql, id=dataset_id, count=count)


def move_calls(dataset_id: int, copies: Mapping[int, int]) -> None:
    """Tie the calls that answered each question to its copy, so that they are erased with the answer."""
    sql = """
        UPDATE calls c SET item_id = m.copy FROM unnest(%(asked)s::bigint[], %(copies)s::bigint[]) AS m (asked, copy)
        WHERE c.item_id = m.asked AND c.dataset_id = %(id)s
    """
    db.run(sql, id=dataset_id, asked=list(copies), copies=list(copies.values()))


def erase_calls(dataset_id: int, item_pks: Sequence[int]) -> None:
    """Delete calls that were under way when their version was deleted."""
    db.run("DELETE FROM calls WHERE item_id = ANY(%(ids)s) AND dataset_id = %(id)s", id=dataset_id, ids=list(item_pks))


def abandoned() -> list[int]:
    """List the tries that should be answering, and that no process carries out."""
    return db.column(
        f"""
        SELECT id FROM tries WHERE stage = 'answering' AND NOT EXISTS (
            SELECT FROM pg_locks
            WHERE locktype = 'advisory' AND (classid, objid::bigint, objsubid) = ({_LOCK}, tries.id, 2)
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
        """
    )


@contextmanager
def carrier_lock(try_id: int) -> Iterator[bool]:
    """Tell whether this process got the try's lock, which ends with the block or with the process."""
    with db.own_session() as connection:
        with db.transaction(connection):
            taken = bool(db.value(f"SELECT pg_try_advisory_lock({_LOCK}, %(id)s::integer)", id=try_id))
        yield taken


def _load(where: str, **values: object) -> list[Try]:
    found = db.rows(f"{_SELECT} WHERE {where}", **values)
    return [Try(**{**row._asdict(), "request": TryRequest.model_validate(row.request)}) for row in found]
