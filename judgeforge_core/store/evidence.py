"""What speaks against answers: failed metrics, thumbs down and notes."""

from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.selection import ALL
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import NOT_REPLACED, Chosen, what_passes

# The verdicts that fail the item of `revisions r`. A judge error is none.
_FAILED = f"""
    SELECT c.* FROM (SELECT * FROM current_scores WHERE item_id = r.item_id OFFSET 0) AS c
    JOIN unnest(%(graded)s::bigint[], %(scales)s::integer[], %(middles)s::float8[], %(directions)s::integer[])
        AS m (id, scale, middle, direction) ON (m.id, m.scale) = (c.metric_id, c.schema_version)
    WHERE c.status = 'ok' AND {NOT_REPLACED} AND NOT coalesce(
        (c.number - m.middle) * m.direction > 0 OR c.metric_id || ':' || c.bucket = ANY(%(good)s::text[]), false)
"""
_SUSPECT = f"""
    (r.item_id IN (SELECT item_id FROM feedback WHERE dataset_id = %(dataset)s AND NOT value)
     OR r.item_id IN (SELECT item_id FROM notes WHERE dataset_id = %(dataset)s) OR EXISTS ({_FAILED}))
"""


class Remark(NamedTuple):
    item_pk: int
    group: str  # remarks of different groups are likely to be about different things
    text: str


def answered(chosen: Chosen) -> Chosen:
    """Narrow to the turns in which the bot said or did something."""
    return chosen.narrowed("(r.output IS NOT NULL OR r.steps IS NOT NULL)")


def strata(chosen: Chosen) -> tuple[Chosen, Chosen]:
    """Part the answers into those that something speaks against, and the rest."""
    values = what_passes(ALL)
    return chosen.narrowed(_SUSPECT, **values), chosen.narrowed(f"NOT {_SUSPECT}", **values)


def first_and_last(chosen: Chosen) -> tuple[datetime, datetime] | None:
    sql = f"SELECT min(created_at), max(created_at) FROM revisions r WHERE {chosen.where}"
    first, last = db.rows(sql, **chosen.values)[0]
    return (first, last) if first else None


def failures(chosen: Chosen, among_newest: int, each_metric: int) -> list[Remark]:
    """Give judges' explanations of failed answers, in an order that is random but always the same."""
    sql = f"""
        SELECT f.item_id AS item_pk, d.name AS group, left(s.explanation, 2000) AS text FROM (
            SELECT failed.*, row_number() OVER (
                PARTITION BY failed.metric_id ORDER BY hashint8extended(r.item_id, 0), failed.judge_id) AS place
            FROM (SELECT r.item_id FROM revisions r WHERE {chosen.where}
                  ORDER BY r.created_at DESC, r.item_id DESC LIMIT %(newest)s) AS r, LATERAL ({_FAILED}) AS failed
        ) AS f JOIN scores s ON s.id = f.score_id JOIN definitions d ON d.id = f.metric_id
        WHERE f.place <= %(each)s ORDER BY f.place, d.name
    """
    return db.named_rows(Remark, sql, newest=among_newest, each=each_metric, **chosen.values, **what_passes(ALL))


def thumbs_down(chosen: Chosen, among_newest: int, limit: int) -> list[Remark]:
    """Give the thumbs down, those with a comment first."""
    sql = f"""
        SELECT f.item_id AS item_pk, '' AS group, left(f.comment, 2000) AS text
        FROM (SELECT item_id, comment FROM feedback WHERE dataset_id = %(dataset)s AND value = false
              ORDER BY item_id DESC LIMIT %(newest)s) AS f,
             LATERAL (SELECT FROM revisions r WHERE r.item_id = f.item_id AND {chosen.where} OFFSET 0) AS kept
        ORDER BY f.comment = '', hashint8extended(f.item_id, 0) LIMIT %(limit)s
    """
    return db.named_rows(Remark, sql, newest=among_newest, limit=limit, **chosen.values)
