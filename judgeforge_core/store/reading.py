"""Who reads which answer of a dataset's samples."""

from datetime import datetime, timedelta
from typing import NamedTuple

from judgeforge_core.store.postgres import db
from judgeforge_core.store.samples import State
from judgeforge_core.store.selection import Chosen

_DRAWN = "sample_items d JOIN samples s ON s.id = d.sample_id AND s.dataset_id = %(dataset)s AND s.kind = 'read'"


class Entry(NamedTuple):
    sample_id: int
    item_pk: int
    state: State
    reader: str | None


class Place(NamedTuple):
    reader: str
    item_pk: int
    is_fresh: bool


def lock(dataset_id: int) -> None:
    db.lock(f"reading:{dataset_id}")


def first_and_last_answer(dataset_id: int) -> tuple[datetime, datetime] | None:
    sql = "SELECT min(created_at), max(created_at) FROM revisions WHERE dataset_id = %(id)s AND latest"
    first, last = db.rows(sql, id=dataset_id)[0]
    return (first, last) if first else None


def not_drawn(chosen: Chosen) -> Chosen:
    return chosen.narrowed(f"r.item_id NOT IN (SELECT d.item_id FROM {_DRAWN})")


def entries(dataset_id: int) -> list[Entry]:
    """List all that was drawn for reading, in order."""
    sql = f"SELECT d.sample_id, d.item_id AS item_pk, d.state, d.reader FROM {_DRAWN} ORDER BY d.sample_id, d.place"
    return db.named_rows(Entry, sql, dataset=dataset_id)


def mark(entry: Entry, state: State, reader: str | None) -> None:
    sql = """
        UPDATE sample_items SET state = %(state)s, reader = %(reader)s WHERE sample_id = %(id)s AND item_id = %(item)s
    """
    db.run(sql, id=entry.sample_id, item=entry.item_pk, state=state, reader=reader)


def places(dataset_id: int, fresh_for: timedelta) -> list[Place]:
    sql = """
        SELECT reader, item_id AS item_pk, opened_at > now() - %(age)s AS is_fresh
        FROM reading_places WHERE dataset_id = %(id)s
    """
    return db.named_rows(Place, sql, id=dataset_id, age=fresh_for)


def move(dataset_id: int, reader: str, item_pk: int | None) -> None:
    """Put a reader at an answer, which whoever left it open before loses. None puts them nowhere."""
    values = {"dataset": dataset_id, "reader": reader, "item": item_pk}
    db.run(
        "DELETE FROM reading_places WHERE dataset_id = %(dataset)s AND (reader = %(reader)s OR item_id = %(item)s)",
        **values,
    )
    if item_pk:
        db.run("INSERT INTO reading_places VALUES (%(dataset)s, %(reader)s, %(item)s)", **values)
