"""First values by the hour, the incidents that were announced, and the days' missing answers."""

from datetime import date, datetime
from typing import NamedTuple

from judgeforge_core.store.postgres import db
from judgeforge_core.store.units import Scores


class HourSums(NamedTuple):
    time: int  # in seconds since 1970
    day: date
    clock: int
    metric_version_id: int
    judge_version_id: int
    n: int
    total: float
    squares: float


def hourly(scores: Scores, since: datetime, until: datetime) -> list[HourSums]:
    """Sum the first values of all items by hour and versions, from the rollups."""
    weighed = """
        sum(CASE WHEN %(good)s::text[] IS NULL THEN first_{}
                 WHEN bucket = ANY(%(good)s::text[]) THEN first_n ELSE 0 END)
    """
    sql = f"""
        SELECT date_part('epoch', hour)::bigint AS time, (hour AT TIME ZONE %(zone)s)::date AS day,
               date_part('hour', hour AT TIME ZONE %(zone)s)::integer AS clock, metric_version_id, judge_version_id,
               sum(first_n)::bigint AS n, {weighed.format("total")} AS total, {weighed.format("squares")} AS squares
        FROM rollups
        WHERE dataset_id = %(dataset)s AND segment = '' AND hour >= %(since)s AND hour < %(until)s AND status = 'ok'
          AND metric_version_id = ANY(ARRAY(
              SELECT id FROM versions WHERE definition_id = %(metric)s AND schema_version = %(scale)s))
          AND judge_version_id = ANY(ARRAY(SELECT id FROM versions WHERE definition_id = %(judge)s))
        GROUP BY hour, metric_version_id, judge_version_id HAVING sum(first_n) > 0 ORDER BY hour
    """
    return db.named_rows(HourSums, sql, since=since, until=until, zone=db.zone_name(), **scores._asdict())


def announced(dataset_id: int, metric_id: int, scale: int, judge_id: int) -> list[tuple[int, int]]:
    """List when each began and was detected, in seconds since 1970."""
    sql = """
        SELECT date_part('epoch', started_at)::bigint, date_part('epoch', detected_at)::bigint FROM announced_incidents
        WHERE dataset_id = %(dataset)s AND metric_id = %(metric)s AND schema_version = %(scale)s
          AND judge_id = %(judge)s
    """
    return [(row[0], row[1]) for row in db.rows(sql, dataset=dataset_id, metric=metric_id, scale=scale, judge=judge_id)]


def add_announced(
    dataset_id: int, metric_id: int, scale: int, judge_id: int, start: datetime, detected: datetime
) -> None:
    sql = """
        INSERT INTO announced_incidents (dataset_id, metric_id, schema_version, judge_id, started_at, detected_at)
        VALUES (%(dataset)s, %(metric)s, %(scale)s, %(judge)s, %(start)s, %(detected)s) ON CONFLICT DO NOTHING
    """
    db.run(sql, dataset=dataset_id, metric=metric_id, scale=scale, judge=judge_id, start=start, detected=detected)


def unanswered_by_day(dataset_id: int) -> dict[date, int]:
    sql = """
        SELECT (created_at AT TIME ZONE %(zone)s)::date, count(*) FROM revisions
        WHERE dataset_id = %(dataset)s AND latest AND output IS NULL GROUP BY 1
    """
    return {row[0]: row[1] for row in db.rows(sql, dataset=dataset_id, zone=db.zone_name())}
