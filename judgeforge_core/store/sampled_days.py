"""A monitor's traffic by day, with the scores of all of it and of its present sample."""

from collections.abc import Sequence
from typing import NamedTuple

from judgeforge_core.domain.metrics import Scope
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.selection import ALL
from judgeforge_core.settings import zone
from judgeforge_core.store import conversations, monitors
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import NOT_REPLACED, Chosen, choose, tag_as_stored


class SampledDay(NamedTuple):
    items: int
    judged: int  # with a value, a judge error or nothing to judge
    n: int  # with a value
    total: float
    drawn: int  # the same three, of the items in the sample
    drawn_n: int
    drawn_total: float


def by_day(
    monitor: StoredMonitor,
    series: tuple[int, int, int],
    scope: Scope,
    *,
    whole_sessions: bool,
    leaving_to: Sequence[StoredMonitor],
) -> list[SampledDay]:
    """Sum the answers that pass its filter, and not that of those others. `series` is a metric, a rater and a scale."""
    chosen = conversations.units(monitors.filtered(choose(monitor.dataset_id, ALL), monitor), scope)
    for other in leaving_to:
        tags = {f"tags_of_{other.id}": [tag_as_stored(other.dataset_id, tag) for tag in other.spec.tags]}
        chosen = chosen.narrowed(f"NOT r.tags @> %(tags_of_{other.id})s::text[]", **tags)
    drawn = monitors.watched(Chosen("true"), monitor, whole_sessions=whole_sessions)
    sql = f"""
        SELECT count(*) AS items, count(status) AS judged, count(number) AS n, coalesce(sum(number), 0) AS total,
               count(status) FILTER (WHERE is_drawn) AS drawn, count(number) FILTER (WHERE is_drawn) AS drawn_n,
               coalesce(sum(number) FILTER (WHERE is_drawn), 0) AS drawn_total
        FROM (SELECT (r.created_at AT TIME ZONE %(zone)s)::date AS day, c.status, c.number, {drawn.where} AS is_drawn
              FROM revisions r LEFT JOIN current_scores c ON c.item_id = r.item_id AND c.dataset_id = r.dataset_id
                   AND (c.metric_id, c.judge_id, c.schema_version) = (%(metric)s, %(rater)s, %(scale)s)
                   AND (r.answer_since = 1 OR {NOT_REPLACED})
              WHERE {chosen.where} AND (r.output IS NOT NULL OR c.status = 'ok' OR %(of_conversations)s)) AS answers
        GROUP BY day
    """
    metric, rater, scale = series
    own = {"metric": metric, "rater": rater, "scale": scale, "of_conversations": scope == "conversation"}
    return db.named_rows(SampledDay, sql, **chosen.values | drawn.values | own, zone=str(zone()))
