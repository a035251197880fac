"""What bots have sent since some moment."""

from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.traces import TraceKey
from judgeforge_core.store import item_rows
from judgeforge_core.store.deleted_datasets import NOT_DELETED
from judgeforge_core.store.postgres import db


class GivenFeedback(NamedTuple):
    dataset: str | None
    item_id: str
    value: bool | None
    comment: str
    given_at: datetime


def traces(since: datetime) -> dict[TraceKey, str]:
    """Find the traces that have grown, each with its dataset's name."""
    sql = "SELECT dataset_key, trace_id, dataset_name FROM traces WHERE heard_at >= %(since)s"
    return {TraceKey(row.dataset_key, row.trace_id): row.dataset_name for row in db.rows(sql, since=since)}


def items(since: datetime) -> list[StoredItem]:
    """Load the new and the revised, but not those that `traces` will give again."""
    where = f"""
        r.received_at >= %(since)s AND r.monitored AND r.latest AND r.expired_at IS NULL AND r.{NOT_DELETED}
        AND NOT EXISTS (SELECT FROM traces t JOIN datasets d ON d.name_key = t.dataset_key
                        WHERE (d.id, t.trace_id) = (r.dataset_id, i.external_id) AND t.heard_at >= %(since)s)
        ORDER BY r.id
    """
    return item_rows.load(where, since=since)


def feedback(since: datetime) -> list[GivenFeedback]:
    """Load what has reached its item, and what still waits for it."""
    sql = """
        SELECT d.name AS dataset, i.external_id AS item_id, f.value, f.comment, f.given_at
        FROM feedback f JOIN items i ON i.id = f.item_id JOIN datasets d ON d.id = i.dataset_id
        WHERE f.received_at >= %(since)s AND NOT d.deleted
        UNION ALL
        SELECT dataset_key, spellings[1], value, comment, given_at FROM waiting_feedback WHERE received_at >= %(since)s
        ORDER BY given_at
    """
    return db.named_rows(GivenFeedback, sql, since=since)
