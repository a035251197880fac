"""Read the sums that triggers keep for every hour."""

from collections.abc import Sequence
from datetime import date

from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.text import clean
from judgeforge_core.settings import zone
from judgeforge_core.store import datasets, db

_KEY = "dataset_id, segment, hour, metric_version_id, judge_version_id, status, bucket"
_RECOUNT = """
    SELECT rollup_rows.* FROM (
        SELECT array_agg(id) AS ids, array_agg(c) AS c, array_agg(f) AS f
        FROM current_scores, LATERAL (VALUES (score_id, 1, 0), (first_score_id, 0, 1)) AS part (id, c, f)
        WHERE dataset_id = %(dataset)s AND id IS NOT NULL
    ) AS every, rollup_rows(ids, c, f)
"""


def daily(dataset_id: int, period: Period, segment: str = "", *, first: bool = False) -> Sequence[db.Row]:
    """`n`, `total` and `squares` by day, versions, status and bucket: of current scores, or of first values."""
    since, until = period.bounds(zone())
    of = "first_" if first else ""
    return db.rows(
        f"""
        SELECT (hour AT TIME ZONE %(zone)s)::date AS day, metric_version_id, judge_version_id, status, bucket,
               sum({of}n)::bigint AS n, sum({of}total) AS total, sum({of}squares) AS squares
        FROM rollups
        WHERE dataset_id = %(dataset)s AND segment = %(segment)s AND hour >= %(since)s AND hour < %(until)s
        GROUP BY 1, 2, 3, 4, 5 HAVING sum({of}n) > 0 ORDER BY 1
        """,
        dataset=dataset_id,
        segment=clean(segment),
        since=since,
        until=until,
        zone=db.zone_name(),
    )


def first_by_segment(
    dataset_id: int,
    period: Period,
    segments: list[str],
    metric_version_ids: list[int],
    judge_version_ids: list[int],
) -> Sequence[db.Row]:
    """The sums of first values over a period, by segment and bucket."""
    since, until = period.bounds(zone())
    return db.rows(
        """
        SELECT segment, bucket, sum(first_n)::bigint AS n, sum(first_total) AS total, sum(first_squares) AS squares
        FROM rollups
        WHERE dataset_id = %(dataset)s AND segment = ANY(%(segments)s) AND hour >= %(since)s AND hour < %(until)s
          AND metric_version_id = ANY(%(metrics)s) AND judge_version_id = ANY(%(judges)s) AND status = 'ok'
        GROUP BY 1, 2 HAVING sum(first_n) > 0
        """,
        dataset=dataset_id,
        segments=segments,
        since=since,
        until=until,
        metrics=metric_version_ids,
        judges=judge_version_ids,
    )


def scorers(dataset_id: int) -> Sequence[db.Row]:
    """The names of each metric and rater that have a current score here, by skipping along the index."""
    step = """
        SELECT metric_id, judge_id FROM current_scores WHERE dataset_id = %(dataset)s {} ORDER BY 1, 2 LIMIT 1
    """
    later = step.format("AND (metric_id, judge_id) > (pair.metric_id, pair.judge_id)")
    return db.rows(
        f"""
        WITH RECURSIVE pair AS (({step.format("")}) UNION ALL SELECT next.* FROM pair, LATERAL ({later}) AS next)
        SELECT m.name AS metric, j.name AS rater
        FROM pair JOIN definitions m ON m.id = metric_id JOIN definitions j ON j.id = judge_id ORDER BY m.id, j.id
        """,
        dataset=dataset_id,
    )


def span(dataset_id: int) -> Period | None:
    """From the first to the last day that has a score."""
    first, last = db.rows(
        """
        SELECT (min(hour) AT TIME ZONE %(zone)s)::date, (max(hour) AT TIME ZONE %(zone)s)::date
        FROM rollups WHERE dataset_id = %(dataset)s AND segment = ''
        """,
        dataset=dataset_id,
        zone=db.zone_name(),
    )[0]
    return Period(first, last) if isinstance(first, date) else None


def mismatches(dataset_id: int) -> int:
    """How many rows differ from a recount of the scores. Always 0, unless something is broken."""
    differs = " OR ".join(
        f"abs(coalesce(kept.{column}, 0) - coalesce(counted.{column}, 0)) > 1e-6"
        for column in ("n", "total", "squares", "first_n", "first_total", "first_squares")
    )
    sql = f"""
        SELECT count(*) FROM (
            SELECT * FROM rollups WHERE dataset_id = %(dataset)s AND (segment = '' OR segment IN (
                SELECT unnest(tags) FROM segments WHERE dataset_id = %(dataset)s AND tracked))
        ) AS kept FULL JOIN ({_RECOUNT}) AS counted USING ({_KEY}) WHERE {differs}
    """
    return int(db.value(sql, dataset=dataset_id))


def follow_zone() -> None:
    """Count again where the configured zone's hours start at another minute than a dataset's."""
    origin = datasets.hour_origin()
    sql = "SELECT id FROM datasets WHERE date_bin('1 hour', hour_origin, %(origin)s) <> hour_origin"
    for dataset_id in db.column(sql, origin=origin):
        with db.transaction():
            db.run("LOCK TABLE current_scores IN SHARE MODE")
            db.run("UPDATE datasets SET hour_origin = %(origin)s WHERE id = %(id)s", origin=origin, id=dataset_id)
            db.run("DELETE FROM rollups WHERE dataset_id = %(dataset)s", dataset=dataset_id)
            db.run(f"INSERT INTO rollups {_RECOUNT}", dataset=dataset_id)
