"""The fixes that were shipped for problems, and the scores on either side of one."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from judgeforge_core.domain.fixes import Fix, FixResult
from judgeforge_core.domain.problems import Status
from judgeforge_core.store import units
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer
from judgeforge_core.store.tracking import Alike

BEFORE, AFTER, SINCE_FIXED = range(3)


@dataclass(frozen=True, kw_only=True)
class Shipped:
    id: int
    problem_id: int
    problem: str
    status: Status
    metric_id: int | None  # that tracks the problem, or once did
    shipped_at: datetime
    note: str
    back_on: date | None


class Judged(NamedTuple):
    """One unit's answers of one day. Those that stand alone share the unit 0."""

    part: int  # BEFORE, AFTER or SINCE_FIXED
    day: date
    unit: int
    n: int
    hits: int
    errors: int
    last: datetime


def every(dataset_id: int) -> list[Fix]:
    """List a dataset's fixes, in the order in which they were entered."""
    sql = """
        SELECT f.* FROM fixes f JOIN problems p ON p.id = f.problem_id
        WHERE p.dataset_id = %(id)s AND p.merged_into IS NULL ORDER BY f.id
    """
    results: TypeAdapter[FixResult] = TypeAdapter(FixResult)

    def parsed(result: Any, **fields: Any) -> Fix:
        fix = Fix(result=None, **fields)
        return replace(fix, result=replace(results.validate_python(result), note=fix.note)) if result else fix

    return db.objects(parsed, sql, id=dataset_id)


def shipped(dataset_id: int) -> list[Shipped]:
    sql = """
        SELECT f.id, f.problem_id, p.name AS problem, p.status, f.shipped_at, f.note,
               coalesce(p.metric_id, t.metric_id) AS metric_id,
               CASE WHEN f.result ->> 'verdict' = 'back again' THEN (f.result ->> 'decided_on')::date END AS back_on
        FROM fixes f JOIN problems p ON p.id = f.problem_id LEFT JOIN problem_metrics t ON t.problem_id = p.id
        WHERE p.dataset_id = %(id)s ORDER BY f.id
    """
    return db.objects(Shipped, sql, id=dataset_id)


def datasets_to_settle() -> list[int]:
    return db.column("SELECT DISTINCT dataset_id FROM problems WHERE metric_id IS NOT NULL ORDER BY 1")


def add(problem_id: int, shipped_at: datetime, note: str) -> None:
    sql = "INSERT INTO fixes (problem_id, shipped_at, note) VALUES (%(id)s, %(at)s, %(note)s)"
    db.run(sql, id=problem_id, at=shipped_at, note=note)


def move(fix_id: int, shipped_at: datetime) -> None:
    """Give it another time, and forget what was measured for the old one."""
    sql = "UPDATE fixes SET shipped_at = %(at)s, fixed_at = NULL, result = NULL, measured_at = NULL WHERE id = %(id)s"
    db.run(sql, id=fix_id, at=shipped_at)


def set_note(fix_id: int, note: str) -> None:
    db.run("UPDATE fixes SET note = %(note)s WHERE id = %(id)s", id=fix_id, note=note)


def remove(fix_id: int) -> None:
    db.run("DELETE FROM fixes WHERE id = %(id)s", id=fix_id)


def keep(fix_id: int, result: FixResult, fixed_at: datetime | None) -> None:
    sql = "UPDATE fixes SET result = %(result)s, fixed_at = %(at)s, measured_at = now() WHERE id = %(id)s"
    db.run(sql, id=fix_id, at=fixed_at, result=TypeAdapter(FixResult).dump_json(result).decode())


def judged(
    dataset_id: int,
    *,
    metric_id: int,
    rater_id: int,
    alike: Alike,
    shared: list[str],
    since: datetime,
    shipped_at: datetime,
    fixed_at: datetime | None,
    until: datetime,
) -> list[Judged]:
    """Sum the current scores by the time of their answers. `shared` are the ids that are no unit."""
    sql = f"""
        SELECT CASE WHEN r.created_at < %(shipped)s THEN {BEFORE}
                    WHEN r.created_at > %(fixed)s::timestamptz THEN {SINCE_FIXED} ELSE {AFTER} END AS part,
               (r.created_at AT TIME ZONE %(zone)s)::date AS day,
               coalesce(hashtextextended({units.UNIT}, 0), 0) AS unit,
               count(s.number) AS n, count(*) FILTER (WHERE s.number = 1) AS hits,
               count(*) FILTER (WHERE s.status = 'failed') AS errors, max(r.created_at) AS last
        FROM current_scores c
        JOIN scores s ON s.id = c.score_id
        JOIN revisions r ON r.item_id = c.item_id AND r.latest AND {has_answer("s.revision")}
        WHERE (c.dataset_id, c.metric_id, c.judge_id) = (%(dataset)s, %(metric)s, %(rater)s) AND c.status <> 'skipped'
          AND c.created_at >= %(since)s AND c.created_at < %(until)s
          AND s.metric_version_id = ANY(%(metrics)s) AND s.judge_version_id = ANY(%(raters)s)
        GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    """
    return db.named_rows(
        Judged,
        sql,
        dataset=dataset_id,
        metric=metric_id,
        rater=rater_id,
        shared=shared,
        placeholders=units.PLACEHOLDERS,
        since=since,
        shipped=shipped_at,
        fixed=fixed_at,
        until=until,
        zone=db.zone_name(),
        **alike._asdict(),
    )
