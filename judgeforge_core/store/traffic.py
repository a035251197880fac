"""Count a dataset's items by their time, whether they were judged or not."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple

from judgeforge_core.domain.metrics import Scope
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.verdicts import Status
from judgeforge_core.settings import zone
from judgeforge_core.store import conversations
from judgeforge_core.store.postgres import db
from judgeforge_core.store.scores import OF_OTHER_ANSWER, OF_OTHER_REFERENCE
from judgeforge_core.store.selection import BLANK, NOT_REPLACED, Chosen, choose


class StatusCount(NamedTuple):
    metric_id: int
    schema_version: int
    judge_id: int
    status: Status | Literal["replaced"]
    n: int


def in_period(dataset_id: int, period: Period, tags: Sequence[str], scope: Scope = "turn") -> Chosen:
    since, until = period.bounds(zone())
    return conversations.units(choose(dataset_id, Selection(since=since, until=until, tags=tuple(tags))), scope)


def split_at(chosen: Chosen, moment: datetime) -> tuple[Chosen, Chosen]:
    """Give the items from before the moment, and the rest."""
    before = chosen.narrowed("r.created_at < %(split_at)s", split_at=moment)
    return before, chosen.narrowed("r.created_at >= %(split_at)s", split_at=moment)


def by_day(dataset_id: int, days: Sequence[date], tags: Sequence[str], scope: Scope) -> dict[date, int]:
    """Count each day's items as one range of the index, which is quicker than working out each item's day."""
    chosen = conversations.units(choose(dataset_id, Selection(tags=tuple(tags))), scope)
    bounds = [Period(day, day).bounds(zone()) for day in days]
    counts = db.column(
        f"""
        SELECT (SELECT count(*) FROM revisions r
                WHERE {chosen.where} AND r.created_at >= day.first AND r.created_at < day.next)
        FROM unnest(%(firsts)s::timestamptz[], %(nexts)s::timestamptz[]) WITH ORDINALITY AS day (first, next, place)
        ORDER BY place
        """,
        firsts=[first for first, _ in bounds],
        nexts=[following for _, following in bounds],
        **chosen.values,
    )
    return dict(zip(days, counts, strict=True))


def without_output(chosen: Chosen) -> Chosen:
    return chosen.narrowed("r.output IS NULL")


def answered_again(chosen: Chosen) -> Chosen:
    return chosen.narrowed("r.answer_since > 1")


def with_score_of_other_texts(chosen: Chosen, metric_id: int, scale: int, judge_ids: Sequence[int]) -> Chosen:
    """Narrow to the items whose answer was replaced after judging, or the reference or context that the judge read.

    A recorded verdict cannot be asked for again, so it holds for any reference.
    """
    unfit = f"""
        r.revision > 1 AND EXISTS (
            SELECT FROM current_scores c JOIN scores s ON s.id = c.score_id
            WHERE (c.item_id, c.metric_id, c.schema_version) = (r.item_id, %(of_metric)s, %(on_scale)s)
              AND c.judge_id = ANY(%(by_judges)s) AND CASE WHEN s.revision < r.revision THEN score_fit(s.id) <=
                  CASE WHEN s.run_id IS NULL THEN {OF_OTHER_ANSWER} ELSE {OF_OTHER_REFERENCE} END END OFFSET 0)
    """
    return chosen.narrowed(unfit, of_metric=metric_id, on_scale=scale, by_judges=list(judge_ids))


def with_blank_output(chosen: Chosen) -> Chosen:
    return chosen.narrowed(BLANK)


def statuses(chosen: Chosen) -> list[StatusCount]:
    """Count how many of some few items have a current score of each status, by metric, scale and judge."""
    return db.named_rows(
        StatusCount,
        f"""
        SELECT c.metric_id, c.schema_version, c.judge_id,
               CASE WHEN {NOT_REPLACED} THEN c.status ELSE 'replaced' END AS status, count(DISTINCT c.item_id) AS n
        FROM {chosen.revisions} AS chosen JOIN current_scores c ON c.item_id = chosen.item_id
        GROUP BY 1, 2, 3, 4
        """,
        **chosen.values,
    )


def scored_by_any(chosen: Chosen, metric_id: int, judge_ids: list[int]) -> int:
    """Count each item once, however many of these judges gave it a value."""
    scored = f"""
        EXISTS (SELECT FROM current_scores c WHERE c.item_id = r.item_id AND c.metric_id = %(of_metric)s
                AND c.judge_id = ANY(%(by_judges)s) AND c.status = 'ok' AND {NOT_REPLACED})
    """
    return chosen.narrowed(scored, of_metric=metric_id, by_judges=judge_ids).count()
