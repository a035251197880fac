"""The stored reports of finished weeks, and what tells that one is out of date."""

from datetime import date, datetime
from typing import Any, NamedTuple

from judgeforge_core.domain.periods import Period
from judgeforge_core.settings import zone
from judgeforge_core.store.anchors import MOST_ANCHORS
from judgeforge_core.store.postgres import db


class StoredReport(NamedTuple):
    basis: str
    content: dict[str, Any]
    made_at: datetime


def report_basis(dataset_id: int, anchor_set_ids: list[int], week: Period, last_day: date) -> str:
    """Make a text that changes with any score, item, anchor's verdict, label, note or definition behind a report."""
    # Items and edits are asked for apart, since an index is enough for each.
    of_both_weeks = """
        revisions WHERE dataset_id = %(id)s AND latest AND created_at >= %(since)s AND created_at < %(week_end)s
    """
    found = db.row(
        f"""
        SELECT (SELECT concat_ws(':', sum(n), round(sum(total)::numeric, 3), count(*), sum(n * judge_version_id))
                FROM rollups
                WHERE dataset_id = %(id)s AND segment = '' AND hour < %(until)s),
               (SELECT count(*) FROM scores WHERE scored_at < %(until)s AND item_id = ANY(ARRAY(
                    SELECT id FROM items WHERE dataset_id = ANY(%(anchors)s) ORDER BY id LIMIT {MOST_ANCHORS}))),
               (SELECT concat_ws(':', count(*), max(id)) FROM human_reviews WHERE dataset_id = %(id)s),
               (SELECT concat_ws(':', count(*), max(id)) FROM release_notes WHERE dataset_id = %(id)s),
               (SELECT concat_ws(':', count(*), count(s.id), max(s.id))
                FROM review_tasks t LEFT JOIN review_steps s ON s.task_id = t.id
                WHERE t.dataset_id = %(id)s),
               (SELECT concat_ws(':', count(*), max(confirmed_at)) FROM same_meanings),
               (SELECT concat_ws(':', count(*), max(item_id)) FROM {of_both_weeks}),
               (SELECT max(id) FROM {of_both_weeks} AND revision > 1),
               (SELECT md5(string_agg(spec::text, '' ORDER BY id)) FROM monitors WHERE dataset_id = %(id)s),
               (SELECT array_agg(id ORDER BY id) FROM definitions WHERE kind = 'metric' AND archived),
               (SELECT max(id) FROM versions), md5(aliases()::text)
        """,
        id=dataset_id,
        anchors=anchor_set_ids,
        since=week.before.bounds(zone())[0],
        week_end=week.bounds(zone())[1],
        until=Period(last_day, last_day).bounds(zone())[1],
    )
    return repr(tuple(found or ()))


def stored_report(dataset_id: int, monday: date) -> StoredReport | None:
    sql = "SELECT basis, content, made_at FROM reports WHERE dataset_id = %(id)s AND monday = %(monday)s"
    return next(iter(db.named_rows(StoredReport, sql, id=dataset_id, monday=monday)), None)


def store_report(dataset_id: int, monday: date, basis: str, content: dict[str, Any]) -> None:
    db.run(
        """
        INSERT INTO reports VALUES (%(id)s, %(monday)s, %(basis)s, %(content)s) ON CONFLICT (dataset_id, monday)
        DO UPDATE SET basis = excluded.basis, content = excluded.content, made_at = now()
        """,
        id=dataset_id,
        monday=monday,
        basis=basis,
        content=db.as_json(content),
    )


def stored_mondays(since: date) -> dict[int, list[date]]:
    """List them by dataset."""
    sql = "SELECT dataset_id, array_agg(monday) AS mondays FROM reports WHERE monday >= %(since)s GROUP BY dataset_id"
    return {found.dataset_id: found.mondays for found in db.rows(sql, since=since)}
