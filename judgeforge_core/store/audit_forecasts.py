"""The signals that an audit's predictor reads, and what it predicted at each draw."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple, TypedDict

from judgeforge_core.domain.metrics import Value
from judgeforge_core.domain.verdicts import Status
from judgeforge_core.store.postgres import db

_TEXT_READ = 2000  # characters


class Said(NamedTuple):
    """One judge's current scores of some items, in one order."""

    judge_id: int
    ordering: str
    item_ids: list[int]
    statuses: list[Status]
    numbers: list[float | None]
    buckets: list[str]


class Texts(NamedTuple):
    item_id: int
    day: date
    output: str | None
    output_b: str | None
    reference: str | None
    revision_id: int
    is_expired: bool


class EarlierLabel(NamedTuple):
    item_id: int
    values: list[Value]


class StoredForecast(TypedDict):
    draw_id: int
    metric_id: int
    schema_version: int
    judge_id: int
    looked_at: float
    days: list[tuple[int, int, float, float]]  # the day as an ordinal, its items, their predictions' sum and squares
    drawn: list[tuple[int, float, float]]  # the item's id, its prediction and the error expected of that


def earlier_labels(
    dataset_id: int, metric_id: int, schema_version: int, *, elsewhere: bool, limit: int
) -> list[EarlierLabel]:
    """Load the newest labels of judged items, from this dataset or else from the others that are not simulated."""
    where = "h.dataset_id = %(dataset)s"
    if elsewhere:
        where = (
            "h.dataset_id = ANY(ARRAY(SELECT id FROM datasets WHERE id <> %(dataset)s AND NOT (simulated OR deleted)))"
        )
    sql = f"""
        SELECT h.item_id, jsonb_agg(h.value) AS values FROM standing_reviews h
        WHERE {where} AND h.metric_id = %(metric)s AND h.metric_schema_version = %(schema)s AND h.lane <> 'disputed'
        GROUP BY h.item_id
        HAVING EXISTS (SELECT FROM current_scores c
                       WHERE c.item_id = h.item_id AND c.metric_id = %(metric)s AND c.status = 'ok' OFFSET 0)
        ORDER BY max(h.id) DESC LIMIT %(limit)s
    """
    return db.named_rows(EarlierLabel, sql, dataset=dataset_id, metric=metric_id, schema=schema_version, limit=limit)


def said(item_ids: Sequence[int], metric_id: int, schema_version: int) -> list[Said]:
    sql = """
        SELECT judge_id, ordering, array_agg(item_id) AS item_ids, array_agg(status) AS statuses,
               array_agg(number) AS numbers, array_agg(bucket) AS buckets
        FROM unnest(%(items)s::bigint[]) AS wanted (id), LATERAL (
            SELECT * FROM current_scores WHERE item_id = wanted.id AND metric_id = %(metric)s OFFSET 0) AS c
        WHERE schema_version = %(schema)s GROUP BY 1, 2 ORDER BY 1, 2
    """
    return db.named_rows(Said, sql, items=list(item_ids), metric=metric_id, schema=schema_version)


def texts(item_ids: Sequence[int]) -> dict[int, Texts]:
    """Load the start of each item's texts."""
    sql = """
        SELECT item_id, (created_at AT TIME ZONE %(zone)s)::date AS day, left(output, %(read)s) AS output,
               left(output_b, %(read)s) AS output_b, left(reference, %(read)s) AS reference,
               r.id AS revision_id, expired_at IS NOT NULL AS is_expired
        FROM unnest(%(items)s::bigint[]) AS wanted (id), LATERAL (
            SELECT * FROM revisions WHERE item_id = wanted.id AND latest OFFSET 0) AS r
    """
    found = db.named_rows(Texts, sql, items=list(item_ids), zone=db.zone_name(), read=_TEXT_READ)
    return {row.item_id: row for row in found}


def add(forecasts: Sequence[StoredForecast]) -> None:
    sql = "INSERT INTO audit_forecasts SELECT * FROM json_populate_recordset(null::audit_forecasts, %(rows)s)"
    db.run(sql, rows=db.as_json(forecasts))


def of_draws(
    draw_ids: Collection[int], metric_id: int, schema_version: int, judge_id: int
) -> dict[int, StoredForecast]:
    sql = """
        SELECT to_json(f) FROM audit_forecasts f WHERE draw_id = ANY(%(ids)s::bigint[])
          AND (metric_id, schema_version, judge_id) = (%(metric)s, %(schema)s, %(judge)s)
    """
    found = db.column(sql, ids=list(draw_ids), metric=metric_id, schema=schema_version, judge=judge_id)
    return {row["draw_id"]: row for row in found}
