"""The answers behind a comparison or a failed threshold, with their texts and the judge's reasons."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from judgeforge_core.domain.conversations import joined
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.pairing import Answer, Pair
from judgeforge_core.domain.scores import Score
from judgeforge_core.services.analysis.releases import paired_scores
from judgeforge_core.services.analysis.releases.diff import MetricChange, ReleaseDiff
from judgeforge_core.services.analysis.releases.release import JudgedRelease, Release, Scored
from judgeforge_core.services.catalog import conversations
from judgeforge_core.store import bot_versions, items, scores

Direction = Literal["broken", "fixed"]


@dataclass(frozen=True)
class Finding:
    """An answer of B, the metrics on which it stands out, and A's answer to the same question if that is compared."""

    after: Answer
    before: Answer | None
    metrics: list[str]


@dataclass(frozen=True)
class JudgedAnswer:
    stored: StoredItem  # in the revision that was judged
    scores: dict[str, Score]  # by metric; one that was not judged has none


@dataclass(frozen=True)
class ShownFinding:
    after: JudgedAnswer
    before: JudgedAnswer | None
    metrics: list[Metric]


ByMetric = dict[str, list[Finding]]


def by_metric(diff: ReleaseDiff, direction: Direction) -> ByMetric:
    """List the answers that moved on each metric, the furthest first."""
    return {
        change.metric.name: [
            Finding(*_telling(diff, change, pair, direction), [change.metric.name])
            for pair in (change.broken if direction == "broken" else change.fixed)
        ]
        for change in diff.changes
    }


def merged(found: ByMetric) -> list[Finding]:
    """List each answer once: first those that moved on the most metrics, then those that moved furthest."""
    return _joined((each.after, each.before, name) for name, findings in found.items() for each in findings)


def changed(diff: ReleaseDiff, direction: Direction, metric: str | None = None) -> list[Finding]:
    """List each answer that moved on the metric, or on any, once."""
    return merged({name: found for name, found in by_metric(diff, direction).items() if metric in (None, name)})


def failing(judged: JudgedRelease, metrics: Sequence[str], least: float) -> list[Finding]:
    """List the answers under `least`, from 0 (worst) to 1 (best), on any of the metrics. A missing output is one."""
    found: list[tuple[float, Answer, str]] = []
    for name in metrics:
        goodness = _goodness(judged.metrics[name], judged.answers)
        found += [(goodness[a.item_pk], a, name) for a in judged.answers if goodness.get(a.item_pk, 1) < least]
    return _joined((answer, None, name) for _, answer, name in sorted(found, key=lambda each: each[0]))


def load(findings: Sequence[Finding], b: JudgedRelease, a: JudgedRelease | None = None) -> list[ShownFinding]:
    """Read the texts and scores of these findings."""
    afters = _read(b, [(each.after, each.metrics) for each in findings])
    befores = _read(a, [(each.before, each.metrics) for each in findings if each.before]) if a else {}
    return [
        ShownFinding(
            afters[each.after.revision_id],
            befores.get(each.before.revision_id) if each.before else None,
            [b.metrics[name].metric.spec for name in each.metrics],
        )
        for each in findings
        if each.after.revision_id in afters  # else it was deleted meanwhile
    ]


def conversation(release: Release, last: StoredItem) -> Item:
    """Give a turn with those before it, as this version answered them."""
    if not release.run or release.run.purpose == "monitor":
        return conversations.up_to(last)
    order = bot_versions.turns_before(last.revision_id, release.run.id)
    turns = items.by_revision_id(order)
    return joined([*(turns[each].item for each in order if each in turns), last.item])


def _telling(diff: ReleaseDiff, change: MetricChange, pair: Pair, direction: Direction) -> tuple[Answer, Answer]:
    """Pick B's and A's answer. Where a side has several, take those that show the change best."""
    if len(pair.before) == len(pair.after) == 1:
        return pair.after[0], pair.before[0]

    def pick(side: JudgedRelease, answers: Sequence[Answer], choose: Callable[..., Answer]) -> Answer:
        goodness = _goodness(side.metrics[change.metric.name], answers)
        return choose((each for each in answers if each.item_pk in goodness), key=lambda x: goodness[x.item_pk])

    of_b, of_a = (min, max) if direction == "broken" else (max, min)
    return pick(diff.b, pair.after, of_b), pick(diff.a, pair.before, of_a)


def _goodness(scored: Scored, answers: Sequence[Answer]) -> dict[int, float]:
    return paired_scores.goodness(answers, scored.metric.spec, scored.values)


def _joined(found: Iterable[tuple[Answer, Answer | None, str]]) -> list[Finding]:
    by_item: dict[int, Finding] = {}
    for after, before, metric in found:
        by_item.setdefault(after.item_pk, Finding(after, before, [])).metrics.append(metric)
    return sorted(by_item.values(), key=lambda each: -len(each.metrics))


def _read(side: JudgedRelease, wanted: Sequence[tuple[Answer, list[str]]]) -> dict[int, JudgedAnswer]:
    """Load answers with their scores on the given metrics, by revision."""
    stored = items.by_revision_id(answer.revision_id for answer, _ in wanted)
    score_ids = [side.metrics[name].score_ids.get(answer.item_pk) for answer, names in wanted for name in names]
    by_item: dict[int, dict[str, Score]] = {}
    found = scores.by_id(filter(None, score_ids))
    # A jury's own explanation only counts the votes.
    reasons = scores.reasons_behind([score.id for score in found.values() if score.by_jury and score.status == "ok"])
    for score in found.values():
        explained = (
            replace(score, explanation=f"{reasons[score.id]} ({score.explanation})") if score.id in reasons else score
        )
        by_item.setdefault(score.item_pk, {})[score.metric] = explained
    return {revision_id: JudgedAnswer(each, by_item.get(each.id, {})) for revision_id, each in stored.items()}
