"""An item's scores and edits, in the order in which they came."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from judgeforge_core.domain.datasets import ItemEdit, StoredItem
from judgeforge_core.services.catalog.explorer import HistoryPoint
from judgeforge_core.store import item_edits

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Judging:
    """The edits since the judging before, and then at most one score by each judge, all on one scale."""

    number: int
    edits: list[ItemEdit]
    points: list[HistoryPoint]  # none after the last edits, if they were not judged


def changed_metric(points: Sequence[HistoryPoint]) -> str:
    """Name the metric whose score changed last. If none did, the one with the most new prompts, then most scores."""
    names = list(dict.fromkeys(point.score.metric for point in points))
    return max(names, key=lambda name: _eventfulness([point for point in points if point.score.metric == name]))


def judgings(stored: StoredItem, points: Sequence[HistoryPoint]) -> list[Judging]:
    """Group one metric's scores, and put each edit before the first score that followed it."""
    waiting = item_edits.of_item(stored.id)
    found: list[Judging] = []
    for point in points:
        edits = [edit for edit in waiting if edit.revision <= point.score.revision]
        waiting = waiting[len(edits) :]
        if found and not edits and _goes_with(point, found[-1].points):
            found[-1].points.append(point)
        else:
            found.append(Judging(number=len(found) + 1, edits=edits, points=[point]))
    if waiting:
        found.append(Judging(number=len(found) + 1, edits=waiting, points=[]))
    return found


def _goes_with(point: HistoryPoint, others: Sequence[HistoryPoint]) -> bool:
    score = point.score
    return all(
        other.score.metric_schema_version == score.metric_schema_version
        and (other.score.rater, other.score.order) != (score.rater, score.order)
        for other in others
    )


def _eventfulness(points: Sequence[HistoryPoint]) -> tuple[datetime, int, int]:
    """A judge error is no change of score, and neither is other wording of a text."""
    given = [point.score for point in points if point.score.status == "ok" and point.metric.type != "text"]
    changed_at, last = _NEVER, {(score.rater, score.order): score.value for score in reversed(given)}
    for score in given:
        if score.value != last[score.rater, score.order]:
            changed_at = score.scored_at
        last[score.rater, score.order] = score.value
    return changed_at, sum(point.schema_changed + point.prompt_changed for point in points), len(given)
