"""A random sample of the questions that have a value from one judge on one metric."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.periods import Period
from judgeforge_core.settings import zone
from judgeforge_core.store import stamps
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer

_VALUES = """
    (c.dataset_id, c.metric_id, c.judge_id, c.schema_version) = (%(dataset)s, %(metric)s, %(judge)s, %(scale)s)
    AND c.status = 'ok' AND c.ordering = 'AB' AND c.created_at >= %(since)s AND c.created_at < %(until)s
"""
# The planner can join this once, where `NOT_REPLACED` would be a look-up for each of a million scores.
_REPLACED = f"""
    SELECT s.id FROM revisions edited JOIN scores s ON s.item_id = edited.item_id
    WHERE edited.dataset_id = %(dataset)s AND edited.latest AND edited.answer_since > 1
      AND (s.metric_id, s.judge_id) = (%(metric)s, %(judge)s) AND NOT {has_answer("s.revision", "edited")}
"""


class Scope(NamedTuple):
    dataset: int
    metric: int
    judge: int
    scale: int
    period: Period


class Scored(NamedTuple):
    item_pk: int
    revision_id: int
    number: float | None
    bucket: str


class Asked(NamedTuple):
    item_pk: int
    question: str


def fingerprint(scope: Scope) -> tuple[object, ...]:
    """Give something that changes when a value comes or goes, or an item is edited or expires."""
    sql = f"""
        SELECT {stamps.of_rows("rollups")}, (SELECT created_at FROM datasets WHERE id = %(dataset)s),
               (SELECT sum(id) FROM revisions WHERE dataset_id = %(dataset)s AND latest AND revision > 1),
               (SELECT count(*) FROM revisions WHERE dataset_id = %(dataset)s AND expired_at IS NOT NULL)
        FROM rollups WHERE dataset_id = %(dataset)s AND segment = '' AND hour >= %(since)s AND hour < %(until)s
          AND metric_version_id = ANY(ARRAY(SELECT id FROM versions WHERE definition_id = %(metric)s))
          AND judge_version_id = ANY(ARRAY(SELECT id FROM versions WHERE definition_id = %(judge)s))
    """
    return tuple(db.rows(sql, **_values(scope))[0])


def sample(scope: Scope, size: int) -> list[Scored]:
    """Draw by a hash of the users' ids, so that the same data gives the same sample in the same order."""
    sql = f"""
        SELECT drawn.item_id AS item_pk, r.id AS revision_id, drawn.number, drawn.bucket FROM (
            SELECT c.item_id, c.number, c.bucket, hashtextextended(i.external_id, 0) AS lot
            FROM current_scores c JOIN items i ON i.id = c.item_id
            WHERE {_VALUES} AND NOT EXISTS ({_REPLACED} AND s.id = c.score_id)
              AND NOT EXISTS (SELECT FROM revisions WHERE item_id = c.item_id AND latest AND expired_at IS NOT NULL)
            ORDER BY lot LIMIT %(size)s) AS drawn
        CROSS JOIN LATERAL (SELECT id FROM revisions WHERE item_id = drawn.item_id AND latest OFFSET 0) AS r
        ORDER BY drawn.lot
    """
    return db.named_rows(Scored, sql, size=size, **_values(scope))


def questions(item_pks: Sequence[int]) -> Iterator[Asked]:
    """Stream the users' last words, in no order."""
    sql = """
        SELECT r.item_id, r.input
        FROM revisions r WHERE r.item_id = ANY(%(ids)s) AND r.latest
    """
    for item_pk, given in db.stream(sql, ids=list(item_pks)):
        yield Asked(item_pk, given if isinstance(given, str) else Item.model_construct(input=given).question)


def item_ids(item_pks: Sequence[int]) -> dict[int, str]:
    sql = "SELECT id, external_id FROM items WHERE id = ANY(%(ids)s)"
    return {row[0]: row[1] for row in db.rows(sql, ids=list(item_pks))}


def _values(scope: Scope) -> dict[str, object]:
    since, until = scope.period.bounds(zone())
    return scope._asdict() | {"since": since, "until": until}
