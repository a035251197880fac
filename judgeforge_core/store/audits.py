"""Random draws of judged items, and what the corrected rate needs to know of the audited ones."""

from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from judgeforge_core.domain.metrics import Value
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.verdicts import Status
from judgeforge_core.settings import zone
from judgeforge_core.store.postgres import db
from judgeforge_core.store.review_queue import HAS_WHAT_IT_NEEDS, METRIC_IN_USE
from judgeforge_core.store.selection import NOT_REPLACED


class DrawnItem(NamedTuple):
    item_id: int
    metrics: list[int]  # those that it was judged on
    population: int  # how many items it was drawn from


class StoredDraw(NamedTuple):
    id: int
    first_day: date
    last_day: date
    drawn_at: datetime
    population: int
    chance: float | None  # of its average item
    could_reach: int  # the items that it could reach when it was made
    scored: int  # the items of its days that are scored now


class AuditedItem(NamedTuple):
    """An item with one judge's current and first score. Their fields are None where the judge was not asked."""

    item_id: int
    day: date
    draw: int | None
    chance: float | None  # with which that draw took it
    status: Status | None
    value: Value | None
    metric_version_id: int | None
    judge_version_id: int | None
    replaced: bool  # the current score is of an earlier answer
    answered_again: bool
    first_value: Value | None
    first_metric_version_id: int | None
    first_judge_version_id: int | None
    since: datetime  # from when it could be drawn


def sample(
    dataset_id: int, period: Period, schemas: dict[int, int], judge_ids: Collection[int], size: int, seed: int
) -> list[DrawnItem]:
    """Draw with equal chance from the items that were judged on these metrics' scales and are in no audit yet.

    A judge error is drawn like a value, since those may be the worst answers. No `judge_ids` stands for any judge.
    The same `seed` gives the same items in the same order, whichever way the rows are read.
    """
    since, until = period.bounds(zone())
    return db.named_rows(
        DrawnItem,
        """
        SELECT item_id, metrics, count(*) OVER () AS population FROM (
            SELECT item_id, array_agg(DISTINCT metric_id) AS metrics FROM current_scores c
            WHERE dataset_id = %(dataset)s AND metric_id = ANY(%(metrics)s) AND status <> 'skipped'
              AND schema_version = (%(schemas)s::integer[])[array_position(%(metrics)s::bigint[], metric_id)]
              AND created_at >= %(since)s AND created_at < %(until)s
              AND (cardinality(%(judges)s::bigint[]) = 0 OR judge_id = ANY(%(judges)s::bigint[]))
              AND item_id NOT IN (SELECT item_id FROM review_tasks
                                  WHERE dataset_id = %(dataset)s AND metric_id = ANY(%(metrics)s) AND lane = 'audit')
              AND NOT EXISTS (SELECT FROM revisions WHERE item_id = c.item_id AND latest AND expired_at IS NOT NULL)
            GROUP BY item_id) AS judged
        ORDER BY hashint8extended(item_id, %(seed)s::bigint), item_id LIMIT %(size)s
        """,
        dataset=dataset_id,
        metrics=list(schemas),
        schemas=list(schemas.values()),
        judges=list(judge_ids),
        since=since,
        until=until,
        size=size,
        seed=seed,
    )


def add_draw(dataset_id: int, period: Period, population: int, once_key: str | None) -> int | None:
    made: int | None = db.value(
        """
        INSERT INTO audit_draws (dataset_id, first_day, last_day, population, once_key)
        VALUES (%(dataset)s, %(first)s, %(last)s, %(population)s, %(key)s) ON CONFLICT DO NOTHING RETURNING id
        """,
        dataset=dataset_id,
        first=period.first,
        last=period.last,
        population=population,
        key=once_key,
    )
    return made


def has_draw(once_key: str) -> bool:
    return bool(db.value("SELECT count(*) FROM audit_draws WHERE once_key = %(key)s", key=once_key))


def earlier_draws(dataset_id: int, metric_id: int, period: Period) -> frozenset[int]:
    """Find the draws that have taken items of these days for the metric."""
    sql = """
        SELECT DISTINCT d.id FROM audit_draws d JOIN review_tasks t ON t.draw_id = d.id
        WHERE t.dataset_id = %(dataset)s AND t.metric_id = %(metric)s AND t.lane = 'audit'
          AND d.first_day <= %(last)s AND d.last_day >= %(first)s
    """
    return frozenset(db.column(sql, dataset=dataset_id, metric=metric_id, first=period.first, last=period.last))


def draws(draw_ids: Collection[int], metric_id: int, schema_version: int, judge_id: int) -> list[StoredDraw]:
    """Load these draws, each with how much of the judge's traffic it could reach."""
    return db.named_rows(
        StoredDraw,
        """
        SELECT d.id, d.first_day, d.last_day, d.drawn_at, d.population,
               (SELECT CASE WHEN min(chance) = max(chance) THEN max(chance)
                            ELSE count(DISTINCT item_id)::float / d.population END
                FROM review_tasks WHERE dataset_id = d.dataset_id AND draw_id = d.id) AS chance,
               d.population + (
                   SELECT count(DISTINCT t.item_id) FROM review_tasks t
                   JOIN revisions r ON r.item_id = t.item_id AND r.latest
                   WHERE t.dataset_id = d.dataset_id AND t.lane = 'audit' AND t.draw_id IN (
                       SELECT id FROM audit_draws earlier WHERE earlier.dataset_id = d.dataset_id AND earlier.id < d.id
                         AND earlier.first_day <= d.last_day AND earlier.last_day >= d.first_day)
                     AND t.metric_id IN (SELECT metric_id FROM review_tasks
                                         WHERE dataset_id = d.dataset_id AND draw_id = d.id)
                     AND r.created_at >= since AND r.created_at < until) AS could_reach,
               (SELECT coalesce(sum(n), 0)::bigint FROM rollups
                WHERE dataset_id = d.dataset_id AND segment = '' AND hour >= since AND hour < until AND status = 'ok'
                  AND judge_version_id = ANY(ARRAY(SELECT id FROM versions WHERE definition_id = %(judge)s))
                  AND metric_version_id = ANY(ARRAY(
                      SELECT id FROM versions WHERE definition_id = %(metric)s AND schema_version = %(schema)s))
               ) AS scored
        FROM audit_draws d,
             LATERAL (SELECT d.first_day::timestamp AT TIME ZONE %(zone)s,
                             (d.last_day + 1)::timestamp AT TIME ZONE %(zone)s) AS bounds (since, until)
        WHERE d.id = ANY(%(ids)s::bigint[])
        """,
        ids=list(draw_ids),
        metric=metric_id,
        schema=schema_version,
        judge=judge_id,
        zone=db.zone_name(),
    )


def later_draws(dataset_id: int, metric_id: int) -> list[tuple[int, int, int]]:
    """Pair each drawn item with the later draws from its day, which passed it over: item, draw and its population."""
    sql = """
        SELECT t.item_id, d.id, d.population FROM review_tasks t
        JOIN revisions r ON r.item_id = t.item_id AND r.latest
        JOIN audit_draws d ON d.dataset_id = t.dataset_id AND d.id > t.draw_id
         AND (r.created_at AT TIME ZONE %(zone)s)::date BETWEEN d.first_day AND d.last_day
        WHERE t.dataset_id = %(dataset)s AND t.metric_id = %(metric)s AND t.lane = 'audit' ORDER BY d.id
    """
    return [tuple(row) for row in db.rows(sql, dataset=dataset_id, metric=metric_id, zone=db.zone_name())]


def task_chances(dataset_id: int, metric_id: int) -> dict[int, tuple[int, float]]:
    """Give each drawn item's draw and its chance in it."""
    sql = """
        SELECT item_id, draw_id, chance FROM review_tasks
        WHERE dataset_id = %(dataset)s AND metric_id = %(metric)s AND lane = 'audit'
    """
    return {item: (draw, chance) for item, draw, chance in db.rows(sql, dataset=dataset_id, metric=metric_id)}


def skipped(dataset_id: int, metric_id: int) -> list[int]:
    """List the audit's items that someone skipped, or that nobody is offered since they lack what the metric needs.

    A skip stays when the item is offered again, and when it is labelled: that label may be undone.
    """
    sql = f"""
        SELECT t.item_id FROM review_tasks t JOIN revisions r ON r.item_id = t.item_id AND r.latest {METRIC_IN_USE}
        WHERE t.dataset_id = %(dataset)s AND t.metric_id = %(metric)s AND t.lane = 'audit'
          AND (EXISTS (SELECT FROM review_steps WHERE task_id = t.id AND review_id IS NULL) OR NOT {HAS_WHAT_IT_NEEDS})
    """
    return db.column(sql, dataset=dataset_id, metric=metric_id)


def labelled_before(dataset_id: int, metric_id: int, schema_version: int) -> list[int]:
    """List the items that had an audit label when their answer was replaced."""
    sql = """
        SELECT item_id FROM (
            SELECT DISTINCT ON (h.item_id, h.rater) h.item_id, h.value
            FROM human_reviews h JOIN revisions r ON r.item_id = h.item_id AND r.latest AND h.revision < r.answer_since
            WHERE h.dataset_id = %(dataset)s AND h.metric_id = %(metric)s AND h.metric_schema_version = %(schema)s
              AND h.lane = 'audit' AND NOT h.settles
            ORDER BY h.item_id, h.rater, h.id DESC) AS last
        WHERE value IS NOT NULL
    """
    return db.column(sql, dataset=dataset_id, metric=metric_id, schema=schema_version)


def judged(item_ids: Collection[int], metric_id: int, schema_version: int, judge_id: int) -> list[AuditedItem]:
    """Load those of the items that the metric may apply to, with this judge's scores."""
    return db.named_rows(
        AuditedItem,
        f"""
        SELECT r.item_id, (coalesce(c.created_at, r.created_at) AT TIME ZONE %(zone)s)::date AS day, t.draw_id AS draw,
               t.chance, now.status, now.value, now.metric_version_id, now.judge_version_id,
               NOT {NOT_REPLACED} AS replaced,
               coalesce(r.same_answer_as, r.answer_since) > 1 AS answered_again,
               first.value AS first_value, first.metric_version_id AS first_metric_version_id,
               first.judge_version_id AS first_judge_version_id,
               greatest(coalesce(first.scored_at, now.scored_at),
                        (SELECT received_at FROM revisions WHERE item_id = r.item_id AND revision = 1)) AS since
        FROM revisions r
        LEFT JOIN current_scores c ON (c.item_id, c.metric_id, c.judge_id, c.schema_version)
                                    = (r.item_id, %(metric)s, %(judge)s, %(schema)s)
        LEFT JOIN scores now ON now.id = c.score_id
        LEFT JOIN scores first ON first.id = c.first_score_id
        LEFT JOIN review_tasks t ON (t.item_id, t.metric_id, t.lane) = (r.item_id, %(metric)s, 'audit')
        WHERE r.item_id = ANY(%(items)s::bigint[]) AND r.latest
          AND coalesce(c.status <> 'skipped', r.output IS NOT NULL)
        ORDER BY r.item_id
        """,
        items=list(item_ids),
        metric=metric_id,
        schema=schema_version,
        judge=judge_id,
        zone=db.zone_name(),
    )
