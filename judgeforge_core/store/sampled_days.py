"""A monitor's traffic by day, with the scores of all of it and of its present sample."""

from collections.abc import Sequence
from typing import NamedTuple

from judgeforge_core.domain.metrics import Scope
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.selection import ALL
from judgeforge_core.settings import zone
from judgeforge_core.store import conversations, monitors
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import BLANK, NOT_REPLACED, Chosen, choose

_VERDICTS = """
    count(status) FILTER (WHERE {0}), count(number) FILTER (WHERE {0}),
    count(*) FILTER (WHERE {0} AND status = 'failed'), coalesce(sum(number) FILTER (WHERE {0}), 0)
"""


class Verdicts(NamedTuple):
    judged: int  # with a value, a judge error or nothing to judge
    n: int  # with a value
    failed: int
    total: float


class Stratum(NamedTuple):
    """A day's items. Where the sample was lowered that day, those from before or from after that."""

    answers: int
    missing: int  # further items, without an output
    blank: int  # of the answers
    every: Verdicts
    drawn: Verdicts  # of the present sample


def strata(
    monitor: StoredMonitor,
    series: tuple[int, int, int],
    scope: Scope,
    *,
    whole_sessions: bool,
    leaving_to: Sequence[StoredMonitor],
) -> list[Stratum]:
    """Sum the items that pass its filter, and not that of those others. `series` is a metric, a rater and a scale."""
    chosen = conversations.units(monitors.filtered(choose(monitor.dataset_id, ALL), monitor), scope)
    for other in leaving_to:
        chosen = monitors.kept_out_by(chosen, other)
    drawn = monitors.watched(Chosen("true"), monitor, whole_sessions=whole_sessions)
    sql = f"""
        WITH own AS (
            SELECT r.item_id, (r.created_at AT TIME ZONE %(zone)s)::date AS day, c.status, c.number,
                   {drawn.where} AS is_drawn, %(of_turns)s AND {BLANK} AS is_blank,
                   NOT %(of_turns)s OR r.output IS NOT NULL OR (c.status <> 'skipped') IS TRUE AS is_answer
            FROM revisions r LEFT JOIN current_scores c ON c.item_id = r.item_id AND c.dataset_id = r.dataset_id
                 AND (c.metric_id, c.judge_id, c.schema_version) = (%(metric)s, %(rater)s, %(scale)s)
                 AND (r.answer_since = 1 OR {NOT_REPLACED})
            WHERE {chosen.where}
        ), lowered AS (
            SELECT day, max(item_id) AS after FROM own WHERE status IS NOT NULL AND NOT is_drawn GROUP BY day
        )
        SELECT count(*) FILTER (WHERE is_answer), count(*) FILTER (WHERE NOT is_answer),
               count(*) FILTER (WHERE is_blank),
               {_VERDICTS.format("is_answer")}, {_VERDICTS.format("is_answer AND is_drawn")}
        FROM own LEFT JOIN lowered USING (day) GROUP BY day, item_id > after
    """
    metric, rater, scale = series
    own = {"metric": metric, "rater": rater, "scale": scale, "of_turns": scope == "turn", "zone": str(zone())}
    rows = db.rows(sql, **chosen.values | drawn.values | own)
    return [Stratum(row[0], row[1], row[2], Verdicts(*row[3:7]), Verdicts(*row[7:])) for row in rows]
