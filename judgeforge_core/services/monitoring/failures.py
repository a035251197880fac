"""Rises in the share of judge errors and of missing answers, which no metric's level shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Literal

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import stretches
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring import bot_errors, failure_days
from judgeforge_core.services.monitoring.failure_days import DayShare, FailureDays
from judgeforge_core.services.monitoring.sentences import failures as sentences
from judgeforge_core.stats.rises import HISTORY_DAYS
from judgeforge_core.store import traffic

Kind = Literal["judge_errors", "missing_answers"]


@dataclass(frozen=True, kw_only=True)
class Rise:
    kind: Kind
    judge: str | None  # None for missing answers
    metrics: tuple[str, ...]
    start: date
    detected: date
    end: date | None  # its last day; None while it lasts
    before: float
    after: float
    n: int
    interval: Interval  # of `after`
    explorer: dict[str, str]  # the Explorer's filter for the items
    days: Sequence[DayShare] = field(repr=False)  # those in it and around it

    @property
    def what(self) -> str:
        return sentences.what_rose(self)

    @property
    def consequence(self) -> str:
        return sentences.consequence(self)

    @property
    def evidence(self) -> str:
        return sentences.evidence(self)

    def is_in(self, period: Period) -> bool:
        return self.start <= period.last and (self.end or date.max) >= period.first

    def overlaps(self, other: "Rise") -> bool:
        return self.start <= (other.end or date.max) and other.start <= (self.end or date.max)


def find(dataset: Dataset, current: Sequence[Series]) -> list[Rise]:
    """Find the rises, the earliest first, from the series of current scores over the whole history."""
    in_use = [one for one in current if not one.metric.archived]
    return sorted([*_judge_errors(dataset, in_use), *_missing_answers(dataset, in_use)], key=lambda rise: rise.start)


def _judge_errors(dataset: Dataset, current: Sequence[Series]) -> list[Rise]:
    """Tell each judge's once, by the metric with the most errors. A jury's are told by those of its members."""
    found = [(one, rise) for one in current for rise in _errors_of(dataset, one)]
    found.sort(key=lambda pair: (isinstance(pair[0].rater.spec, Jury), -pair[1].after * pair[1].n))
    told: list[Rise] = []
    for one, rise in found:
        voices = {one.rater.name, *(one.rater.spec.judges if isinstance(one.rater.spec, Jury) else ())}
        same = next((place for place, each in enumerate(told) if each.judge in voices and each.overlaps(rise)), None)
        if same is None:
            told.append(rise)
        else:
            told[same] = replace(told[same], metrics=tuple(sorted({*told[same].metrics, *rise.metrics})))
    stalls = stretches.stalls(dataset, current) if told else []
    # A stall starts on the first day with nothing but errors, so its rise may start on the day before.
    stalled = {(each.judge, each.since - timedelta(days=days)) for each in stalls for days in (0, 1)}
    return [rise for rise in told if not any(rise.judge == judge and rise.start >= day for judge, day in stalled)]


def _errors_of(dataset: Dataset, series: Series) -> list[Rise]:
    days = failure_days.of_judge_errors(dataset, series)
    found = _rises("judge_errors", series.rater.name, (series.metric.name,), days)
    return [replace(rise, explorer={"judge": series.rater.name, "status": "failed"} | rise.explorer) for rise in found]


def _missing_answers(dataset: Dataset, current: Sequence[Series]) -> list[Rise]:
    of_turns = [one for one in current if one.metric.spec.scope == "turn"]
    metrics = tuple(sorted({one.metric.name for one in of_turns}))
    found = _rises("missing_answers", None, metrics, failure_days.of_missing_answers(dataset))
    return [replace(rise, explorer=_where_missing(dataset, rise, of_turns) | rise.explorer) for rise in found]


def _where_missing(dataset: Dataset, rise: Rise, of_turns: Sequence[Series]) -> dict[str, str]:
    """Choose the Explorer's filter that finds most of them: they are the bot's errors, skipped, or never judged."""
    period, half = Period(rise.start, rise.end or rise.days[-1].day), rise.after * rise.n / 2
    if traffic.in_period(dataset.id, period, [bot_errors.TAG]).count() >= half:
        return {"where": bot_errors.TAG}
    # Of the metrics that skipped them, the one that skipped the least else.
    skips = [(skipped, one.metric.name) for one in of_turns if (skipped := one.tally(period).skipped) >= half]
    return {"metric": min(skips)[1], "status": "skipped"} if skips else {"status": "not judged"}


def _rises(kind: Kind, judge: str | None, metrics: tuple[str, ...], source: FailureDays) -> list[Rise]:
    days, found = source.days, []
    for risen in source.risen:
        start, end = days[risen.start].day, None if risen.end is None else days[risen.end].day
        found.append(
            Rise(
                kind=kind,
                judge=judge,
                metrics=metrics,
                start=start,
                detected=days[risen.detected].day,
                end=end,
                before=risen.before,
                after=risen.after,
                n=risen.n,
                interval=risen.interval,
                explorer={"from": str(start)} | ({"to": str(end)} if end else {}),
                days=source.during(risen, before=HISTORY_DAYS, after=7),
            )
        )
    return found
