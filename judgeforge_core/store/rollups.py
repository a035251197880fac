"""Read the sums that triggers keep for every hour."""

from datetime import date, datetime
from typing import Literal, NamedTuple

from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.text import clean
from judgeforge_core.domain.verdicts import Status
from judgeforge_core.settings import zone
from judgeforge_core.store import datasets
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer

KEY = "dataset_id, segment, hour, metric_version_id, judge_version_id, status, bucket"
SUMMED = ("n", "total", "squares", "first_n", "first_total", "first_squares")
RECOUNT = """
    SELECT rollup_rows.* FROM (
        SELECT array_agg(id) AS ids, array_agg(c) AS c, array_agg(f) AS f
        FROM current_scores, LATERAL (VALUES (score_id, 1, 0), (first_score_id, 0, 1)) AS part (id, c, f)
        WHERE dataset_id = %(dataset)s AND id IS NOT NULL
    ) AS every, rollup_rows(ids, c, f)
"""
_PAIRWISE = """
    SELECT v.{} FROM definitions d JOIN versions v ON v.definition_id = d.id
    WHERE d.kind = 'metric' AND v.spec ->> 'type' = 'pairwise'
"""
_IN_PERIOD = "c.dataset_id = %(dataset)s AND c.created_at >= %(since)s AND c.created_at < %(until)s"
_IN_SEGMENT = "JOIN unnest(%(segments)s::text[]) AS segment ON segment = '' OR segment = ANY(r.tags)"
_KEPT = f"""
    SELECT hour AS moment, segment, metric_version_id, judge_version_id, status, bucket,
           {{of}}n AS n, {{of}}total AS total, {{of}}squares AS squares
    FROM rollups
    WHERE dataset_id = %(dataset)s AND segment = ANY(%(segments)s) AND hour >= %(since)s AND hour < %(until)s
      AND metric_version_id <> ALL(ARRAY({_PAIRWISE.format("id")}))
"""
# The rollups hold each order of a pair. It counts once: a win when both orders agree, else a tie.
_PAIRS = f"""
    SELECT r.created_at, segment, p.metric_version_id, p.judge_version_id,
           CASE WHEN {{is_replaced}} THEN 'replaced' ELSE p.status END, p.bucket, 1, 0, 0
    FROM (
        SELECT c.item_id, max(s.revision) AS revision, max(s.metric_version_id) AS metric_version_id,
               max(s.judge_version_id) AS judge_version_id,
               CASE WHEN bool_or(s.status = 'failed') THEN 'failed' ELSE max(s.status) END AS status,
               CASE WHEN min(s.bucket) = max(s.bucket) THEN min(s.bucket) ELSE 'tie' END AS bucket
        FROM current_scores c JOIN scores s ON s.id = c.{{of}}score_id
        WHERE {_IN_PERIOD} AND c.metric_id = ANY(ARRAY({_PAIRWISE.format("definition_id")}))
          AND s.metric_version_id = ANY(ARRAY({_PAIRWISE.format("id")}))
          -- Checked once. Where there are no pairs, it spares the scan that the planner expects to pay off.
          AND EXISTS (SELECT FROM rollups WHERE dataset_id = %(dataset)s AND segment = ''
                      AND hour >= %(since)s AND hour < %(until)s
                      AND metric_version_id = ANY(ARRAY({_PAIRWISE.format("id")})))
        GROUP BY c.item_id, c.metric_id, c.judge_id, s.metric_schema_version
        HAVING count(*) = 2 OR bool_and(s.run_id IS NULL)  -- else the run has yet to ask the other order
    ) AS p
    -- OFFSET 0 keeps it a look-up for each pair. A join may hash all revisions first, even where there is no pair.
    CROSS JOIN LATERAL (
        SELECT created_at, tags FROM revisions WHERE (item_id, revision) = (p.item_id, p.revision) OFFSET 0) AS r
    {_IN_SEGMENT}
"""
_HAS_PAIRS = f"""
    SELECT true FROM ({_PAIRWISE.format("definition_id")}) AS m, LATERAL (
        SELECT FROM current_scores WHERE dataset_id = %(dataset)s AND metric_id = m.definition_id
        ORDER BY judge_id LIMIT 1) AS any_score
    LIMIT 1
"""
_PAIR_IS_REPLACED = f"""
    (SELECT NOT {has_answer("p.revision", "now")} FROM revisions now WHERE now.item_id = p.item_id AND now.latest)
"""
# Moves the scores of answers that were replaced since to a status of their own. OFFSET 0 makes the planner start
# from those few items.
_REPLACED = f"""
    SELECT old.created_at, segment, old.metric_version_id, old.judge_version_id, moved.status, old.bucket,
           moved.sign, moved.sign * coalesce(old.number, 0), moved.sign * coalesce(old.number ^ 2, 0)
    FROM revisions edited
    CROSS JOIN LATERAL (
        SELECT c.created_at, s.* FROM current_scores c JOIN scores s ON s.id = c.score_id
        WHERE c.item_id = edited.item_id AND NOT {has_answer("s.revision", "edited")} AND {_IN_PERIOD}
          AND s.metric_version_id <> ALL(ARRAY({_PAIRWISE.format("id")})) OFFSET 0) AS old
    JOIN revisions r ON (r.item_id, r.revision) = (old.item_id, old.revision) {_IN_SEGMENT}
    CROSS JOIN LATERAL (VALUES (old.status, -1), ('replaced', 1)) AS moved (status, sign)
    WHERE edited.dataset_id = %(dataset)s AND edited.latest AND edited.answer_since > 1
      AND greatest(edited.received_at, edited.created_at) >= %(since)s
"""
_SUMS = "sum(n)::bigint AS n, sum(total) AS total, sum(squares) AS squares"


class DaySums(NamedTuple):
    day: date
    metric_version_id: int
    judge_version_id: int
    status: Status | Literal["replaced"]
    bucket: str
    n: int
    total: float
    squares: float


class SegmentSums(NamedTuple):
    segment: str
    bucket: str
    n: int
    total: float
    squares: float


class SegmentDaySums(NamedTuple):
    segment: str
    day: date
    metric_version_id: int
    judge_version_id: int
    category: str | None
    n: int
    total: float
    squares: float


class ScorerNames(NamedTuple):
    metric: str
    rater: str


def _counted(dataset_id: int, *, first: bool) -> str:
    """Write the query of all that is summed. The part for pairs costs as much as the rest even if it finds none."""
    of = "first_" if first else ""
    parts = [_KEPT.format(of=of)]
    if db.value(_HAS_PAIRS, dataset=dataset_id):
        parts.append(_PAIRS.format(of=of, is_replaced="false" if first else _PAIR_IS_REPLACED))
    return " UNION ALL ".join(parts if first else [*parts, _REPLACED])


def daily(dataset_id: int, period: Period, segment: str = "", *, first: bool = False) -> list[DaySums]:
    """Sum the current scores, or the first values, by day, versions, status and bucket.

    A current score whose answer was replaced has the status `replaced`.
    """
    since, until = period.bounds(zone())
    return db.named_rows(
        DaySums,
        f"""
        SELECT (moment AT TIME ZONE %(zone)s)::date AS day, metric_version_id, judge_version_id, status, bucket, {_SUMS}
        FROM ({_counted(dataset_id, first=first)}) AS counted
        GROUP BY 1, 2, 3, 4, 5 HAVING sum(n) > 0 ORDER BY 1
        """,
        dataset=dataset_id,
        segments=[clean(segment)],
        since=since,
        until=until,
        zone=db.zone_name(),
    )


def first_by_segment(
    dataset_id: int,
    bounds: tuple[datetime, datetime],
    segments: list[str],
    metric_version_ids: list[int],
    judge_version_ids: list[int],
) -> list[SegmentSums]:
    """Sum the first values of the hours that begin in that time, by segment and bucket."""
    since, until = bounds
    return db.named_rows(
        SegmentSums,
        f"""
        SELECT segment, bucket, {_SUMS} FROM ({_counted(dataset_id, first=True)}) AS counted
        WHERE metric_version_id = ANY(%(metrics)s) AND judge_version_id = ANY(%(judges)s) AND status = 'ok'
        GROUP BY 1, 2 HAVING sum(n) > 0
        """,
        dataset=dataset_id,
        segments=segments,
        since=since,
        until=until,
        metrics=metric_version_ids,
        judges=judge_version_ids,
    )


def scorers(dataset_id: int) -> list[ScorerNames]:
    """Name each metric and rater that have a current score here, by skipping along the index."""
    step = """
        SELECT metric_id, judge_id FROM current_scores WHERE dataset_id = %(dataset)s {} ORDER BY 1, 2 LIMIT 1
    """
    later = step.format("AND (metric_id, judge_id) > (pair.metric_id, pair.judge_id)")
    return db.named_rows(
        ScorerNames,
        f"""
        WITH RECURSIVE pair AS (({step.format("")}) UNION ALL SELECT next.* FROM pair, LATERAL ({later}) AS next)
        SELECT m.name AS metric, j.name AS rater
        FROM pair JOIN definitions m ON m.id = metric_id JOIN definitions j ON j.id = judge_id ORDER BY m.id, j.id
        """,
        dataset=dataset_id,
    )


def scores_by_day(dataset_id: int) -> dict[date, int]:
    sql = """
        SELECT (hour AT TIME ZONE %(zone)s)::date, sum(n)::bigint FROM (
            SELECT hour, sum(n) AS n FROM rollups WHERE dataset_id = %(dataset)s AND segment = '' GROUP BY hour
        ) AS hours
        GROUP BY 1 HAVING sum(n) > 0
    """
    return {row[0]: row[1] for row in db.rows(sql, dataset=dataset_id, zone=db.zone_name())}


def rebuild_lock(dataset_id: int) -> str:
    return f"rebuild:{dataset_id}"


def follow_zone() -> None:
    """Count again where the configured zone's hours start at another minute than a dataset's."""
    origin = datasets.hour_origin()
    sql = "SELECT id FROM datasets WHERE date_bin('1 hour', hour_origin, %(origin)s) <> hour_origin"
    for dataset_id in db.column(sql, origin=origin):
        with db.transaction():
            db.lock(rebuild_lock(dataset_id))
            db.run("LOCK TABLE current_scores IN SHARE MODE")
            db.run("UPDATE datasets SET hour_origin = %(origin)s WHERE id = %(id)s", origin=origin, id=dataset_id)
            db.run("DELETE FROM rollups WHERE dataset_id = %(dataset)s", dataset=dataset_id)
            db.run(f"INSERT INTO rollups {RECOUNT}", dataset=dataset_id)


def first_by_segment_and_day(
    dataset_id: int, period: Period, segments: list[str], metric_version_ids: list[int]
) -> list[SegmentDaySums]:
    """Sum these metrics' first values by segment, day and versions, and by category where they have such."""
    since, until = period.bounds(zone())
    return db.named_rows(
        SegmentDaySums,
        """
        SELECT segment, (hour AT TIME ZONE %(zone)s)::date AS day, metric_version_id, judge_version_id,
               CASE WHEN metric_version_id = ANY(ARRAY(SELECT id FROM versions WHERE spec ->> 'type' = 'categorical'))
                    THEN bucket END AS category,
               sum(first_n)::bigint AS n, sum(first_total) AS total, sum(first_squares) AS squares
        FROM rollups
        WHERE dataset_id = %(dataset)s AND segment = ANY(%(segments)s) AND hour >= %(since)s AND hour < %(until)s
          AND metric_version_id = ANY(%(metrics)s) AND status = 'ok'
        GROUP BY 1, 2, 3, 4, 5
        """,
        dataset=dataset_id,
        segments=segments,
        since=since,
        until=until,
        metrics=metric_version_ids,
        zone=db.zone_name(),
    )
