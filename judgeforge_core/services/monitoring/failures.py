"""Rises in the share of judge errors and of missing answers, which no metric's level shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Literal, NamedTuple

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.periods import Period, stray_days
from judgeforge_core.services.analysis import stretches
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring import bot_errors
from judgeforge_core.services.monitoring.sentences import failures as sentences
from judgeforge_core.settings import today
from judgeforge_core.stats.rises import HISTORY_DAYS, rises
from judgeforge_core.store import incidents as store
from judgeforge_core.store import traffic

Kind = Literal["judge_errors", "missing_answers"]


class DayShare(NamedTuple):
    day: date
    n: int
    failed: int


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
    found = [(one, rise) for one in current for rise in _errors_of(one)]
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


def _errors_of(series: Series) -> list[Rise]:
    judged = {day: tally.judged for day, tally in series.days.items()}
    failed = {day: tally.failed for day, tally in series.days.items()}
    found = _rises("judge_errors", series.rater.name, (series.metric.name,), judged, failed)
    return [replace(rise, explorer={"judge": series.rater.name, "status": "failed"} | rise.explorer) for rise in found]


def _missing_answers(dataset: Dataset, current: Sequence[Series]) -> list[Rise]:
    """Count the items themselves, since one without an answer may have no score at all."""
    missing = store.unanswered_by_day(dataset.id)
    near = {day + timedelta(days=apart) for day in missing for apart in range(-HISTORY_DAYS, HISTORY_DAYS + 1)}
    if not near:
        return []
    of_turns = [one for one in current if one.metric.spec.scope == "turn"]
    metrics = tuple(sorted({one.metric.name for one in of_turns}))
    found = _rises("missing_answers", None, metrics, traffic.by_day(dataset.id, sorted(near), (), "turn"), missing)
    return [replace(rise, explorer=_where_missing(dataset, rise, of_turns) | rise.explorer) for rise in found]


def _where_missing(dataset: Dataset, rise: Rise, of_turns: Sequence[Series]) -> dict[str, str]:
    """Choose the Explorer's filter that finds most of them: they are the bot's errors, skipped, or never judged."""
    period, half = Period(rise.start, rise.end or rise.days[-1].day), rise.after * rise.n / 2
    if traffic.in_period(dataset.id, period, [bot_errors.TAG]).count() >= half:
        return {"where": bot_errors.TAG}
    # Of the metrics that skipped them, the one that skipped the least else.
    skips = [(skipped, one.metric.name) for one in of_turns if (skipped := one.tally(period).skipped) >= half]
    return {"metric": min(skips)[1], "status": "skipped"} if skips else {"status": "not judged"}


def _rises(
    kind: Kind, judge: str | None, metrics: tuple[str, ...], sizes: Mapping[date, int], failed: Mapping[date, int]
) -> list[Rise]:
    sizes = {day: n for day, n in sizes.items() if n}
    days = [DayShare(day, sizes[day], failed.get(day, 0)) for day in sorted(sizes.keys() - stray_days(sizes, today()))]
    found = []
    for risen in rises([each.n for each in days], [each.failed for each in days]):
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
                days=days[max(risen.start - HISTORY_DAYS, 0) : None if risen.end is None else risen.end + 8],
            )
        )
    return found
