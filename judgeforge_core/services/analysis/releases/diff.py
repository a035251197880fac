"""Whether version B of a bot is better than A. The Releases page, `diff` and the gate all read this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.levels import Difference
from judgeforge_core.domain.metrics import Metric, Scope
from judgeforge_core.domain.pairing import Pair, pair_for, without_superseded
from judgeforge_core.services import links
from judgeforge_core.services.analysis.releases import paired_scores, release, version_change
from judgeforge_core.services.analysis.releases.paired_scores import PairedScores
from judgeforge_core.services.analysis.releases.release import JudgedRelease, Release
from judgeforge_core.services.analysis.releases.version_change import LEVEL, VersionChange
from judgeforge_core.services.catalog import lookup
from judgeforge_core.stats.paired import Outcome


@dataclass(frozen=True, kw_only=True)
class MetricChange:
    metric: Metric
    pairs: list[Pair]
    sides: PairedScores
    change: VersionChange

    @property
    def verdict(self) -> Outcome:
        return self.change.result.verdict

    @property
    def levels(self) -> tuple[float, float] | None:
        """A's and B's rate or mean on the compared answers, on the metric's own scale."""
        whole = self.sides.is_whole
        if not whole.any():
            return None
        before, after = (float(side[whole].mean()) for side in (self.sides.before, self.sides.after))
        return self.metric.worst_number + before * self._span, self.metric.worst_number + after * self._span

    @property
    def moved(self) -> Difference | None:
        """B minus A, on the metric's own scale."""
        result = self.change.result
        if result.difference is None or not result.interval:
            return None
        low, high = sorted(end * self._span for end in result.interval)
        return Difference(result.difference * self._span + 0.0, (low, high))

    @property
    def broken(self) -> list[Pair]:
        """The pairs whose answer is worse in B, the largest fall first."""
        return self._ranked(self.sides.before - self.sides.after)

    @property
    def fixed(self) -> list[Pair]:
        return self._ranked(self.sides.after - self.sides.before)

    @property
    def _span(self) -> float:
        """From the worst value to the best: negative where lower is better."""
        return (self.metric.max - self.metric.min) * (1 if self.metric.goodness(self.metric.max) else -1)

    def _ranked(self, gaps: np.ndarray) -> list[Pair]:
        gaps = np.nan_to_num(gaps).round(12)
        moved = sorted(np.flatnonzero(gaps > 0), key=lambda place: (-gaps[place], self.pairs[place].after[0].item_pk))
        return [self.pairs[place] for place in moved]


@dataclass(frozen=True)
class Pairing:
    """The pairs of turns, or of conversations, and how many of these A has."""

    pairs: list[Pair]
    size: int

    @property
    def paired(self) -> int:
        return sum(len(pair.before) for pair in self.pairs)

    @property
    def is_enough(self) -> bool:
        return self.paired >= self.size / 2


@dataclass(frozen=True, kw_only=True)
class ReleaseDiff:
    a: JudgedRelease
    b: JudgedRelease
    pairings: dict[Scope, Pairing]
    changes: list[MetricChange]  # of the metrics that have a good direction
    total: VersionChange | None  # where there are several, as a share of the scale

    @property
    def verdict(self) -> Outcome:
        """One worse metric makes B worse, whatever it gains elsewhere. Better needs most of A to be compared."""
        verdicts = [each.verdict for each in self.changes]
        if self.total:
            verdicts.append(self.total.result.verdict)
        if "worse" in verdicts:
            return "worse"
        return "better" if "better" in verdicts and self.is_covered else "inconclusive"

    @property
    def is_covered(self) -> bool:
        """Whether B has an answer and a score for most of what was measured in A."""
        is_paired = all(each.is_enough for each in self.pairings.values())
        return is_paired and not any(each.sides.is_mostly_lost for each in self.changes)

    @property
    def only_in_a(self) -> list[str]:
        """The metrics that A's run measured, and B's did not."""
        return [name for name, scored in self.a.metrics.items() if scored.basis.n and name not in self.b.metrics]

    @property
    def judge(self) -> str:
        return next(iter(self.b.metrics.values())).rater.name

    @property
    def url(self) -> str:
        only = self.changes[0].metric.name if len(self.changes) == 1 < len(self.b.metrics) else None
        sides = self.a.release.address("a") | self.b.release.address("b")
        return links.url("releases", dataset=self.b.release.dataset.name, **sides, judge=self.judge, metric=only)


def of_releases(a: Release, b: Release, judge: str | None = None, metric: str | None = None) -> ReleaseDiff:
    """Compare on every metric that the judge has scored in both, or on one. Raises where nothing can be compared."""
    if a == b:
        raise InputError(f"Both versions are '{a}'. Choose two different ones.")
    judge, names = _what_to_compare(a, b, judge, metric)
    first, second = release.judged(a, judge, names), release.judged(b, judge, names)
    names = [
        name for name in names if any(name in side.metrics and side.metrics[name].basis.n for side in (first, second))
    ]
    for side in (first, second):
        if lacking := [name for name in names if name not in side.metrics]:
            raise InputError(f"{judge} has measured nothing on {lacking[0]} in '{side.release}'. Judge it first.")
    if unlike := judged_otherwise(first, second, names):
        raise InputError(
            f"'{a}' and '{b}' were scored under different versions of {judge} or of {unlike[0]}, so a difference "
            "need not be the bot's. Judge both again."
        )
    found = compare(first, second, names)
    if not any(each.change.result.n for each in found.changes):
        raise InputError(f"'{a}' and '{b}' share no input that {judge} has scored in both.")
    return found


def compare(a: JudgedRelease, b: JudgedRelease, names: Sequence[str]) -> ReleaseDiff:
    """Compare on metrics that both have. They share the 5% chance of a false verdict, and their total has its own."""
    metrics = [b.metrics[name].metric.spec for name in names]
    scopes: list[Scope] = sorted({metric.scope for metric in metrics}) or ["turn"]
    # Two parts of one dataset may overlap, but only a later run holds the earlier one's items as leftovers.
    later = without_superseded(b.answers, a.answers) if b.release.run else b.answers
    pairings = {
        scope: Pairing(pair_for(scope, a.answers, later), sum(scope == "turn" or x.is_last_turn for x in a.answers))
        for scope in scopes
    }
    directed = [metric for metric in metrics if metric.has_direction]
    changes = []
    for metric in directed:
        pairs = pairings[metric.scope].pairs
        sides = paired_scores.line_up(pairs, metric, a.metrics[metric.name].values, b.metrics[metric.name].values)
        change = version_change.of_scores(pairs, sides, LEVEL / len(directed))
        changes.append(MetricChange(metric=metric, pairs=pairs, sides=sides, change=change))
    return ReleaseDiff(a=a, b=b, pairings=pairings, changes=changes, total=_total(changes, b.weights, scopes[-1]))


def judged_otherwise(a: JudgedRelease, b: JudgedRelease, names: Sequence[str]) -> list[str]:
    """Name the metrics on which the two were not asked the same. A kinder judge would hide a worse bot."""
    return [name for name in names if a.metrics[name].signature != b.metrics[name].signature]


def scorers_in_common(a: Release, b: Release) -> dict[str, list[str]]:
    """List, by judge or jury, the metrics that it has scored in both."""
    first = a.scorers()
    shared = {judge: [m for m in metrics if m in first.get(judge, ())] for judge, metrics in b.scorers().items()}
    return {judge: metrics for judge, metrics in shared.items() if metrics}


def _what_to_compare(a: Release, b: Release, judge: str | None, metric: str | None) -> tuple[str, list[str]]:
    common = scorers_in_common(a, b)
    if metric:
        wanted = lookup.stored(Metric, metric)
        if not wanted.spec.has_direction:
            raise InputError(f"'{wanted.name}' has no good direction, so neither version can be better on it.")
        common = {name: [wanted.name] for name, metrics in common.items() if wanted.name in metrics}
    if judge:
        chosen = [name for name in common if name == lookup.stored_rater(judge).name]
    else:
        deciders = [rater.name for rater in b.run.plan.deciders] if b.run else []
        chosen = [name for name in common if name in deciders] or list(common)
    if not chosen:
        who = f"{judge} has not" if judge else "No judge has"
        raise InputError(f"{who} scored both '{a}' and '{b}' on {metric or 'one metric with a good direction'}.")
    if len(chosen) > 1:
        raise InputError(f"Several judges have scored both versions. Name one of them: {', '.join(chosen)}.")
    return chosen[0], common[chosen[0]]


def _total(changes: Sequence[MetricChange], weights: dict[str, float], scope: Scope) -> VersionChange | None:
    """A total is of one kind of pair: turns, unless every metric is about conversations."""
    parts = [each for each in changes if each.metric.scope == scope and each.metric.name in weights]
    if len(changes) < 2 or not parts:
        return None
    sides = paired_scores.weigh([(weights[each.metric.name], each.sides) for each in parts])
    return version_change.of_scores(parts[0].pairs, sides)
