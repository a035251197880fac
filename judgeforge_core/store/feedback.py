"""End users' feedback. All of it first waits under its item's name, and `deliver` hands it to the item.

Readers deliver too. So feedback is found however it raced with its item, and ingest does no work for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import NamedTuple

from judgeforge_core.domain.feedback import Feedback, SentFeedback
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.traces import TraceKey
from judgeforge_core.store.postgres import db

BATCH = 10_000
_STANDS = "(f.value IS NOT NULL OR f.comment <> '')"
# Of `waiting_feedback w` and `datasets d`. OFFSET 0 keeps it a look-up in the index for each row.
_NAMED = """
    SELECT id, external_id FROM items
    WHERE dataset_id = d.id AND NOT d.deleted AND external_id = ANY(w.spellings) OFFSET 0
"""
_IS_FOR = f"coalesce(w.dataset_key, d.name_key) = d.name_key AND EXISTS ({_NAMED})"


class FeedbackRow(NamedTuple):
    item_id: str
    value: bool | None
    comment: str
    given_at: datetime


def add_waiting(sent: Sequence[tuple[SentFeedback, datetime | None]]) -> list[int]:
    """Store each with the time that its sender gave, unless that is missing or lies ahead.

    Gives all rows that wait for these items, since what came earlier has to be applied first.
    """
    rows = [
        {
            "dataset_key": each.home and name_key(each.home),
            "id_key": each.trace_id or each.item_id,
            "spellings": each.spellings,
            "value": each.value,
            "comment": each.comment or "",
            "given_at": given_at,
        }
        for each, given_at in sent
    ]
    sql = """
        INSERT INTO waiting_feedback (dataset_key, id_key, spellings, value, comment, given_at)
        SELECT dataset_key, id_key, spellings, value, comment, least(given_at, now())
        FROM json_to_recordset(%(rows)s) AS g (
            dataset_key text, id_key text, spellings text[], value boolean, comment text, given_at timestamptz)
    """
    db.run(sql, rows=db.as_json(rows))
    keys = [row["id_key"] for row in rows]
    return db.column("SELECT id FROM waiting_feedback WHERE id_key = ANY(%(keys)s) ORDER BY id", keys=keys)


def deliverable(dataset_id: int | None = None) -> list[int]:
    """List the waiting rows whose item has come, to this dataset or to any."""
    sql = f"""
        SELECT w.id FROM waiting_feedback w WHERE EXISTS (
            SELECT FROM datasets d WHERE d.id = coalesce(%(dataset)s::bigint, d.id) AND {_IS_FOR} OFFSET 0)
        ORDER BY w.id
    """
    return db.column(sql, dataset=dataset_id)


def deliver(waiting_ids: list[int]) -> None:
    """Hand these to their items. Those without one go on waiting."""
    for start in range(0, len(waiting_ids), BATCH):
        with db.transaction():
            _deliver(waiting_ids[start : start + BATCH])


def _deliver(waiting_ids: list[int]) -> None:
    # A trace that several datasets have belongs to the first live one, and never to a copy.
    taken = db.rows(
        f"""
        WITH found AS (
            SELECT w.id, item.id AS item_id, item.dataset_id FROM waiting_feedback w CROSS JOIN LATERAL (
                SELECT i.id, d.id AS dataset_id FROM datasets d CROSS JOIN LATERAL ({_NAMED}) AS i
                WHERE w.dataset_key = d.name_key
                   OR w.dataset_key IS NULL AND NOT EXISTS (SELECT FROM copies WHERE item_id = i.id)
                ORDER BY d.kind <> 'live', array_position(w.spellings, i.external_id), i.id LIMIT 1) AS item
            WHERE w.id = ANY(%(ids)s) ORDER BY w.id FOR UPDATE OF w)
        DELETE FROM waiting_feedback w USING found WHERE w.id = found.id AND w.id = ANY(%(ids)s)
        RETURNING w.id, found.item_id, found.dataset_id, w.value, w.comment, w.given_at
        """,
        ids=waiting_ids,
    )
    if not taken:
        return
    homes = {row.item_id: row.dataset_id for row in taken}
    # The update changes nothing. It locks the rows that exist, in one order for all, and gives them back.
    locked = db.rows(
        """
        INSERT INTO feedback AS f (item_id, dataset_id)
        SELECT * FROM unnest(%(items)s::bigint[], %(datasets)s::bigint[]) ORDER BY 1
        ON CONFLICT (item_id) DO UPDATE SET comment = f.comment RETURNING item_id, value, comment, given_at
        """,
        items=list(homes),
        datasets=list(homes.values()),
    )
    standing = {row.item_id: Feedback(row.value, row.comment, row.given_at) for row in locked}
    for row in sorted(taken, key=lambda row: (row.given_at, row.id)):
        standing[row.item_id] = standing[row.item_id].followed_by(Feedback(row.value, row.comment, row.given_at))
    db.run(
        """
        UPDATE feedback f SET value = g.value, comment = g.comment, given_at = g.given_at, received_at = now()
        FROM json_to_recordset(%(rows)s) AS g (item_id bigint, value boolean, comment text, given_at timestamptz)
        WHERE f.item_id = g.item_id AND f.item_id = ANY(%(items)s)
        """,
        rows=db.as_json([{"item_id": item_id, **asdict(each)} for item_id, each in standing.items()]),
        items=list(standing),
    )


def wait_again(revision_ids: list[int]) -> None:
    """Keep the feedback of items that are being withdrawn, since their traces may give them again."""
    sql = f"""
        INSERT INTO waiting_feedback (dataset_key, id_key, spellings, value, comment, given_at)
        SELECT d.name_key, i.external_id, ARRAY[i.external_id], f.value, f.comment, f.given_at
        FROM feedback f JOIN items i ON i.id = f.item_id JOIN datasets d ON d.id = i.dataset_id
        WHERE f.item_id = ANY(ARRAY(SELECT item_id FROM revisions WHERE id = ANY(%(ids)s))) AND {_STANDS}
    """
    db.run(sql, ids=revision_ids)


def drop_waiting_longer_than(age: timedelta) -> None:
    db.run("DELETE FROM waiting_feedback WHERE received_at < now() - %(age)s", age=age)


def drop_waiting_for_erased_traces(waiting_ids: list[int]) -> None:
    """The item of such a trace was deleted, and never comes again."""
    sql = """
        DELETE FROM waiting_feedback w USING datasets d
        WHERE w.id = ANY(%(ids)s) AND coalesce(w.dataset_key, d.name_key) = d.name_key
          AND EXISTS (SELECT FROM erased_traces WHERE dataset_id = d.id AND trace_id = ANY(w.spellings) OFFSET 0)
    """
    db.run(sql, ids=waiting_ids)
    sql = """
        DELETE FROM waiting_feedback w USING erased_stray_traces s
        WHERE w.id = ANY(%(ids)s) AND s.trace_id = w.id_key AND coalesce(w.dataset_key, s.dataset_key) = s.dataset_key
    """
    db.run(sql, ids=waiting_ids)


def erase_waiting_for_items(item_ids: list[int]) -> None:
    sql = """
        DELETE FROM waiting_feedback WHERE id IN (
            SELECT w.id FROM waiting_feedback w CROSS JOIN unnest(w.spellings) AS spelling
            JOIN items i ON i.external_id = spelling JOIN datasets d ON d.id = i.dataset_id
            WHERE i.id = ANY(%(ids)s) AND coalesce(w.dataset_key, d.name_key) = d.name_key)
    """
    db.run(sql, ids=item_ids)


def erase_waiting_for_traces(keys: Sequence[TraceKey]) -> None:
    sql = """
        DELETE FROM waiting_feedback w USING unnest(%(datasets)s::text[], %(ids)s::text[]) AS k (dataset_key, trace_id)
        WHERE w.id_key = k.trace_id AND coalesce(w.dataset_key, k.dataset_key) = k.dataset_key
    """
    db.run(sql, datasets=[key.dataset_key for key in keys], ids=[key.trace_id for key in keys])


def erase_waiting_for_dataset(dataset_id: int) -> None:
    sql = f"""
        DELETE FROM waiting_feedback w USING datasets d
        WHERE d.id = %(id)s AND (w.dataset_key = d.name_key OR {_IS_FOR})
    """
    db.run(sql, id=dataset_id)


def count_waiting(dataset_name: str) -> int:
    """Count the items that feedback was sent for under this dataset's name, and that have not come."""
    sql = "SELECT count(DISTINCT id_key) FROM waiting_feedback WHERE dataset_key = %(key)s"
    return int(db.value(sql, key=name_key(dataset_name)))


def has_thumbs(dataset_id: int) -> bool:
    sql = "SELECT value FROM feedback WHERE dataset_id = %(id)s AND value IS NOT NULL ORDER BY value LIMIT 1"
    return db.value(sql, id=dataset_id) is not None


def of_items(item_ids: Sequence[int]) -> dict[int, Feedback]:
    sql = f"SELECT item_id, value, comment, given_at FROM feedback f WHERE item_id = ANY(%(ids)s) AND {_STANDS}"
    return {row.item_id: Feedback(row.value, row.comment, row.given_at) for row in db.rows(sql, ids=list(item_ids))}


def every(dataset_id: int) -> Iterator[FeedbackRow]:
    """Stream a dataset's feedback, in the order that its items came."""
    sql = f"""
        SELECT i.external_id, f.value, f.comment, f.given_at FROM feedback f JOIN items i ON i.id = f.item_id
        WHERE f.dataset_id = %(id)s AND {_STANDS} ORDER BY f.item_id
    """
    return map(FeedbackRow._make, db.stream(sql, id=dataset_id))
