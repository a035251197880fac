"""Scores summed by the user or conversation that their items name."""

from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from judgeforge_core.domain.text import clean
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer
from judgeforge_core.store.selection import Chosen

Kind = Literal["user", "conversation", "item"]
# What is summed of each item: its value, its pair's verdict, or a 1 for a judge error or a missing answer.
Summed = Literal["values", "pairs", "errors", "missing"]
# What senders write where they have no id, in lower case.
PLACEHOLDERS = [
    *("", "-", "n/a", "na", "nan", "nil", "none", "null", "undefined", "unknown", "unset", "default", "<anonymous>"),
    *("anon", "anonymous", "anonymoususer", "anonymous_user", "anonymous-user", "guest", "default_user"),
    *("[redacted]", "redacted", "00000000-0000-0000-0000-000000000000"),
]
_IDS = {
    "user_id": "btrim(r.metadata ->> 'user_id')",
    "session_id": "CASE WHEN r.session IS NOT NULL THEN btrim(r.metadata ->> 'session_id') END",
    "group": "btrim(r.group_key)",
}
_USABLE = "WHEN lower({0}) <> ALL(%(placeholders)s) AND '{1}=' || {0} <> ALL(%(shared)s::text[]) THEN '{1}=' || {0}"
# Of `revisions r`: its unit as field=id, or null for an item that stands alone.
UNIT = f"CASE {' '.join(_USABLE.format(value, name) for name, value in _IDS.items())} END"
_OWN_SCORES = """
    current_scores c JOIN scores s ON s.id = CASE WHEN %(first)s THEN c.first_score_id ELSE c.score_id END
    WHERE (c.item_id, c.metric_id, c.judge_id) = (r.item_id, %(metric)s, %(judge)s)
      AND s.metric_schema_version = %(scale)s
"""
_OF_AN_ITEM: dict[Summed, str] = {
    "values": f"""
        SELECT s.bucket, s.number FROM {_OWN_SCORES}
          AND c.ordering = 'AB' AND s.status = 'ok' AND (%(first)s OR {has_answer("s.revision")})
    """,
    # As in `rollups`: a win when both orders agree, else a tie. An imported verdict has only one order.
    "pairs": f"""
        SELECT CASE WHEN min(s.bucket) = max(s.bucket) THEN min(s.bucket) ELSE 'tie' END, 0 FROM {_OWN_SCORES}
        HAVING bool_and(s.status = 'ok') AND (count(*) = 2 OR bool_and(s.run_id IS NULL))
           AND (%(first)s OR {has_answer("max(s.revision)")})
    """,
    "errors": f"""
        SELECT '', bool_or(s.status = 'failed')::integer FROM {_OWN_SCORES}
        HAVING bool_or(s.status <> 'skipped') AND {has_answer("max(s.revision)")}
    """,
    "missing": "SELECT '', r.is_missing::integer",
}
_SCORED = {
    summed: f"""
        SELECT r.item_id, r.created_at, r.unit, s.bucket,
               CASE WHEN %(good)s::text[] IS NULL THEN coalesce(s.number, 0)::float8
                    ELSE (s.bucket = ANY(%(good)s::text[]))::integer END AS number
        FROM (
            SELECT r.item_id, r.created_at, r.answer_since, r.same_answer_as, r.output IS NULL AS is_missing,
                   {UNIT} AS unit
            FROM revisions r
            WHERE r.dataset_id = %(dataset)s AND r.latest AND r.created_at >= %(since)s AND r.created_at < %(until)s
              AND (%(segment)s = '' OR %(segment)s = ANY(r.tags)) OFFSET 0
        ) AS r
        CROSS JOIN LATERAL ({of_an_item} OFFSET 0) AS s (bucket, number)
    """
    for summed, of_an_item in _OF_AN_ITEM.items()
}


class Scores(NamedTuple):
    """Which scores are summed."""

    dataset: int
    metric: int
    judge: int
    scale: int
    good: list[str] | None  # the categories that count as 1, for a categorical or pairwise metric
    segment: str
    first: bool  # each item's first value, else its current one
    shared: list[str]  # ids, as field=id, that are no unit
    summed: Summed = "values"


class StepSums(NamedTuple):
    time: int
    unit: str | None
    n: int
    total: float
    squares: float


class UnitSums(NamedTuple):
    key: str  # such as user_id=ann, session_id=7, group=a or item=12
    name: str | None  # the id as it was sent; None for an item that stands alone
    kind: Kind
    n: int
    total: float
    squares: float


class DayPart(NamedTuple):
    """One unit's scores of one day and bucket. The items that stand alone share the key 0."""

    day: date
    key: int  # a digest of the id
    bucket: str  # empty unless the metric is categorical or pairwise
    n: int
    total: float
    squares: float
    item: int  # any one of them


class CachedDay(NamedTuple):
    day: date
    fingerprint: str
    summary: dict[str, Any]
    units: bytes


def any_named(dataset_id: int) -> bool:
    sql = """
        SELECT EXISTS (
            SELECT FROM revisions WHERE dataset_id = %(dataset)s
              AND latest AND (session IS NOT NULL OR group_key IS NOT NULL OR strpos(metadata::text, '"user_id"') > 0))
    """
    return bool(db.value(sql, dataset=dataset_id))


def days_with_items(dataset_id: int) -> list[date]:
    """List them in order, by skipping along the index."""
    step = """
        SELECT (min(created_at) AT TIME ZONE %(zone)s)::date FROM revisions WHERE dataset_id = %(dataset)s AND latest
    """
    sql = f"""
        WITH RECURSIVE found (day) AS (
            {step} UNION
            SELECT ({step} AND created_at >= (day + 1)::timestamp AT TIME ZONE %(zone)s)
            FROM found WHERE day IS NOT NULL)
        SELECT day FROM found WHERE day IS NOT NULL ORDER BY day
    """
    return db.column(sql, dataset=dataset_id, zone=db.zone_name())


def days_dominated(dataset_id: int, days: list[date], sample: int, share: float) -> dict[str, int]:
    """Count, for each id as field=id, the days on which it has this share of the first and last `sample` items."""
    end = """
        SELECT id, metadata, session, group_key FROM revisions
        WHERE dataset_id = %(dataset)s AND latest AND created_at >= day::timestamp AT TIME ZONE %(zone)s
          AND created_at < (day + 1)::timestamp AT TIME ZONE %(zone)s
        ORDER BY {} LIMIT %(sample)s
    """
    named = ", ".join(f"('{name}', {value})" for name, value in _IDS.items())
    sql = f"""
        SELECT unit, count(*) FROM (
            SELECT field || '=' || value AS unit, count(*) / sum(count(*)) OVER (PARTITION BY day, field) AS share
            FROM unnest(%(days)s::date[]) AS day
            CROSS JOIN LATERAL (
                ({end.format("created_at, item_id")}) UNION ALL ({end.format("created_at DESC, item_id DESC")})) AS r
            CROSS JOIN LATERAL (VALUES {named}) AS named (field, value)
            GROUP BY day, field, value
        ) AS of_day
        WHERE unit IS NOT NULL AND share >= %(share)s GROUP BY unit
    """
    rows = db.rows(sql, dataset=dataset_id, days=days, sample=sample, share=share, zone=db.zone_name())
    return {row[0]: row[1] for row in rows}


def in_steps(scores: Scores, since: datetime, until: datetime, step: int) -> list[StepSums]:
    """Sum the values by unit in steps of so many seconds. It reads every item of that time."""
    sql = f"""
        SELECT floor(date_part('epoch', created_at) / %(step)s)::bigint * %(step)s AS time, unit, count(*) AS n,
               sum(number) AS total, sum(number ^ 2) AS squares
        FROM ({_SCORED[scores.summed]}) AS scored GROUP BY 1, 2 ORDER BY 1
    """
    return db.named_rows(StepSums, sql, since=since, until=until, step=step, **_values(scores))


def sums(scores: Scores, since: datetime, until: datetime) -> list[UnitSums]:
    sql = f"""
        SELECT coalesce(unit, 'item=' || item_id) AS key, substr(unit, strpos(unit, '=') + 1) AS name,
               CASE WHEN unit IS NULL THEN 'item' WHEN starts_with(unit, 'user_id=') THEN 'user'
                    ELSE 'conversation' END AS kind,
               count(*) AS n, sum(number) AS total, sum(number ^ 2) AS squares
        FROM ({_SCORED[scores.summed]}) AS scored GROUP BY 1, 2, 3 ORDER BY 1
    """
    return db.named_rows(UnitSums, sql, since=since, until=until, **_values(scores))


def day_parts(scores: Scores, since: datetime, until: datetime) -> list[DayPart]:
    sql = f"""
        SELECT (created_at AT TIME ZONE %(zone)s)::date AS day, coalesce(hashtextextended(unit, 0), 0) AS key,
               CASE WHEN %(good)s::text[] IS NULL THEN '' ELSE bucket END AS bucket,
               count(*) AS n, sum(number) AS total, sum(number ^ 2) AS squares, min(item_id) AS item
        FROM ({_SCORED[scores.summed]}) AS scored GROUP BY 1, 2, 3 ORDER BY 1
    """
    return db.named_rows(DayPart, sql, since=since, until=until, zone=db.zone_name(), **_values(scores))


def thumb_parts(chosen: Chosen, shared: list[str]) -> list[DayPart]:
    """Sum the thumbs on the chosen items, by the day of the item. A thumb up is 1."""
    sql = f"""
        SELECT (r.created_at AT TIME ZONE %(zone)s)::date AS day, coalesce(hashtextextended({UNIT}, 0), 0) AS key,
               '' AS bucket, count(*) AS n, sum(f.value::integer) AS total, sum(f.value::integer) AS squares,
               min(r.item_id) AS item
        FROM feedback f JOIN revisions r ON r.item_id = f.item_id
        WHERE f.dataset_id = %(dataset)s AND f.value IS NOT NULL AND {chosen.where} GROUP BY 1, 2 ORDER BY 1, 2
    """
    return db.named_rows(DayPart, sql, zone=db.zone_name(), placeholders=PLACEHOLDERS, shared=shared, **chosen.values)


def ids_named(revision_ids: list[int]) -> dict[int, list[str]]:
    """List the ids that each revision names, as field=id: its user first, then its conversation, then its group."""
    each = ", ".join(f"CASE {_USABLE.format(value, name)} END" for name, value in _IDS.items())
    sql = f"SELECT r.id, array_remove(ARRAY[{each}], NULL) FROM revisions r WHERE r.id = ANY(%(ids)s)"
    return {row[0]: row[1] for row in db.rows(sql, ids=revision_ids, placeholders=PLACEHOLDERS, shared=[])}


def unit_with_key(scores: Scores, key: int, since: datetime, until: datetime) -> str | None:
    """Find the unit behind a digest, as field=id, among the items of that time."""
    sql = f"SELECT unit FROM ({_SCORED[scores.summed]}) AS scored WHERE hashtextextended(unit, 0) = %(key)s LIMIT 1"
    found: str | None = db.value(sql, key=key, since=since, until=until, **_values(scores))
    return found


def unit_of(scores: Scores, item_id: int) -> str | None:
    """Give an item's unit as field=id."""
    sql = f"SELECT {UNIT} FROM revisions r WHERE r.item_id = %(item)s AND r.latest"
    found: str | None = db.value(sql, item=item_id, **_values(scores))
    return found


def last_edits(dataset_id: int, since: datetime, until: datetime) -> dict[date, int]:
    """Give the newest revision among each day's edited items."""
    sql = """
        SELECT (created_at AT TIME ZONE %(zone)s)::date, max(id) FROM revisions
        WHERE dataset_id = %(dataset)s AND latest AND revision > 1
          AND created_at >= %(since)s AND created_at < %(until)s
        GROUP BY 1
    """
    return {row[0]: row[1] for row in db.rows(sql, dataset=dataset_id, since=since, until=until, zone=db.zone_name())}


def cached(dataset_id: int, series: str, days: list[date], units_since: date) -> list[CachedDay]:
    """Before `units_since` a day comes with its summary alone."""
    sql = """
        SELECT day, fingerprint, summary, CASE WHEN day >= %(since)s THEN units ELSE '' END AS units FROM unit_days
        WHERE dataset_id = %(dataset)s AND series = %(series)s AND day = ANY(%(days)s::date[])
    """
    return db.named_rows(CachedDay, sql, dataset=dataset_id, series=series, days=days, since=units_since)


def cache(dataset_id: int, series: str, days: list[CachedDay]) -> None:
    db.run(
        """
        INSERT INTO unit_days
        SELECT id, %(series)s, given.*
        FROM json_to_recordset(%(days)s) AS given (day date, fingerprint text, summary json, units bytea), datasets
        WHERE id = %(dataset)s ORDER BY day
        ON CONFLICT (dataset_id, series, day) DO UPDATE
        SET fingerprint = excluded.fingerprint, summary = excluded.summary, units = excluded.units
        """,
        dataset=dataset_id,
        series=series,
        days=db.as_json([day._asdict() | {"day": str(day.day)} for day in days]),
    )


def forget_days_of(item_ids: list[int]) -> None:
    """Drop what is cached of the items' days, in whichever zone they were counted."""
    sql = """
        DELETE FROM unit_days d
        USING (SELECT DISTINCT dataset_id, created_at::date AS day FROM revisions WHERE item_id = ANY(%(ids)s)) AS r
        WHERE d.dataset_id = r.dataset_id AND abs(d.day - r.day) <= 1
    """
    db.run(sql, ids=item_ids)


def _values(scores: Scores) -> dict[str, object]:
    return scores._asdict() | {"segment": clean(scores.segment), "placeholders": PLACEHOLDERS}
