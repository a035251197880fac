"""The gate's figures of monitored traffic, whose parts and days may have been sampled at different rates."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.basis import Basis
from judgeforge_core.services.analysis import gate_checks
from judgeforge_core.services.analysis.gate_checks import Check, Limits, Sampled, is_enough
from judgeforge_core.services.analysis.gate_monitors import Watcher
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.sentences import gate as sentences
from judgeforge_core.store import sampled_days
from judgeforge_core.store.sampled_days import Stratum, Verdicts

NEARLY_ALL = 0.95
ENOUGH_DRAWN = 30


@dataclass(frozen=True)
class _Part:
    """The traffic of one monitor."""

    filter: str
    strata: list[Stratum]

    @property
    def answers(self) -> int:
        return sum(each.answers for each in self.strata)

    @property
    def judged(self) -> int:
        return sum(each.every.judged for each in self.strata)

    def weighed(self) -> list[tuple[float, Verdicts]]:
        """Give verdicts, each with how many answers it stands for. Strata without any are taken to be like the rest."""
        seen = [(each.answers, _speaking_for(each)) for each in self.strata if each.every.judged]
        covered = sum(answers for answers, _ in seen)
        return [(answers / verdicts.judged * self.answers / covered, verdicts) for answers, verdicts in seen]


def weigh(series: Series, watchers: Sequence[Watcher], owed: int, limits: Limits) -> Sampled:
    """Sum up the traffic that passes the monitors' filters. `owed` items are in a sample, and not judged yet."""
    parts = _parts(series, watchers)
    strata = [each for part in parts for each in part.strata]
    weighed = [each for part in parts for each in part.weighed()]
    n = sum(weight * verdicts.n for weight, verdicts in weighed)
    failed = sum(weight * verdicts.failed for weight, verdicts in weighed)
    answers, values = sum(part.answers for part in parts), sum(each.every.n for each in strata)
    missing = sum(each.missing for each in strata)
    thin = [part for part in parts if part.answers and not is_enough(part.judged, part.answers)]
    is_thin = sum(part.answers for part in thin) > limits.max_failed * answers
    return Sampled(
        mean=sum(weight * verdicts.total for weight, verdicts in weighed) / n if n else None,
        stands_for=values * answers / max(min(sum(part.judged for part in parts) + owed, answers), 1),
        items=answers + missing,
        missing=missing,
        blank=sum(each.blank for each in strata),
        failed_share=failed / (n + failed) if failed else 0,
        filters=[part.filter for part in parts] if all(part.filter for part in parts) else [],
        thin=[part.filter for part in thin] if is_thin else [],
    )


def check_failures(sampled: Sampled, basis: Basis, limits: Limits) -> Check:
    """Also fail on judge errors that are few among the verdicts, and stand for much of the traffic."""
    counted = gate_checks.check_failures(basis, limits)
    if not counted.passed or sampled.failed_share <= limits.max_failed:
        return counted
    detail = sentences.weighed_failures(basis.metric, sampled.failed_share, limits.max_failed)
    return Check("failures", False, detail, basis.metric, basis)


def _parts(series: Series, watchers: Sequence[Watcher]) -> list[_Part]:
    """Give each item to the monitor that samples most of its kind. A smaller sample lies within a larger one."""
    ranked = sorted(watchers, key=lambda each: -each.monitor.spec.sample)
    return [
        _Part(
            " and ".join(each.monitor.spec.tags),
            sampled_days.strata(
                each.monitor,
                series.key,
                series.metric.spec.scope,
                whole_sessions=bool(each.plan.conversation_metrics),
                leaving_to=[earlier.monitor for earlier in ranked[:place]],
            ),
        )
        for place, each in enumerate(ranked)
    ]


def _speaking_for(stratum: Stratum) -> Verdicts:
    """A run may have judged a part that is no random draw, so the sample speaks alone where it is large enough."""
    is_partial = stratum.every.judged < NEARLY_ALL * stratum.answers
    return stratum.drawn if is_partial and stratum.drawn.judged >= ENOUGH_DRAWN else stratum.every
