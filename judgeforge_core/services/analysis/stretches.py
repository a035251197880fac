"""Whose scores speak for a metric. When another judge takes over, each keeps its own stretch of the traffic."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from judgeforge_core.domain.bridges import Step
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.problems import metric_title
from judgeforge_core.services.analysis.levels import Key, Series
from judgeforge_core.services.analysis.sentences import stretches as sentences
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import runs

STALL_ERRORS = 5


@dataclass(frozen=True)
class Stretch:
    series: Series
    days: set[date]  # on which it judged in its own right, and not only as a member of a jury
    leads: bool  # it is the one to show where there is room for one
    in_charge: bool  # a monitor uses it now


@dataclass(frozen=True)
class Stall:
    """A monitor's judge has given nothing but errors of late, so calm figures say nothing about those days."""

    metric: str
    judge: str
    since: date
    errors: int
    problem: str = ""  # the name of the problem that the metric tracks

    @property
    def title(self) -> str:
        return metric_title(self.metric, self.problem)

    def __str__(self) -> str:
        return sentences.stall(self)


@dataclass(frozen=True)
class Switch:
    day: date
    before: Series
    after: Series
    step: Step | None = None  # where it was bridged
    within: Key | None = None  # the series that then carries on across it

    def concerns(self, series: Series) -> bool:
        return series.key == self.within if self.within else series.key in (self.before.key, self.after.key)

    def __str__(self) -> str:
        return sentences.switch(self)


def find(dataset: Dataset, every: Sequence[Series], *, every_scale: bool = False) -> list[Stretch]:
    """Find the stretches of each metric in use, the earliest first. They are on its newest scale, or on every one."""
    in_charge = {monitor.spec.rater for monitor in monitors.listing(dataset) if monitor.spec.sample}
    once_in_charge = runs.monitor_deciders(dataset.id)

    def rank(one: Series) -> tuple[int, bool, int, bool, bool, int, bool]:
        n = sum(tally.n for tally in one.days.values())
        standing = (one.rater.name in in_charge, one.rater.id in once_in_charge)
        return (-one.metric.id, n > 0, one.metric.schema_version, *standing, n, isinstance(one.rater.spec, Jury))

    found: list[Stretch] = []
    ranked = sorted((one for one in every if not one.metric.archived), key=rank, reverse=True)
    for _, of_metric in groupby(ranked, key=lambda one: one.metric.id):
        candidates = list(of_metric)
        used = [one for one in candidates if one.rater.name in in_charge]
        leader, *others = [one for one in candidates if not _only_as_member(one, used)]
        chosen = [leader]
        for other in others:
            rivals = [one for one in chosen if one.metric.schema_version == other.metric.schema_version]
            if (rivals or every_scale) and _has_own_stretch(other, rivals, other.rater.id in once_in_charge):
                chosen.append(other)
        stretches = [Stretch(one, _own_days(one, chosen), one is leader, one.rater.name in in_charge) for one in chosen]
        found += sorted(stretches, key=lambda each: (min(each.days, default=ALWAYS.last), each.leads))
    return found


def leading(dataset: Dataset, every: Sequence[Series]) -> list[Series]:
    """Pick one series for each metric in use: on its newest scale, by the monitor's judge or jury, else the busiest."""
    return [stretch.series for stretch in find(dataset, every) if stretch.leads]


def switches(stretches: Sequence[Stretch]) -> list[Switch]:
    """Find the days on which one judge began with a metric and another stopped."""
    found = []
    for new in stretches:
        before: dict[date, list[Stretch]] = {}
        for old in stretches:
            same_scale = old.series.metric.version_id == new.series.metric.version_id
            if same_scale and old is not new and not (old.in_charge and new.in_charge):
                days = _handovers(old.days, new.days)
                if not days and new.in_charge and old.days:  # it has judged the earlier days too, in a backfill
                    days = sorted(day for day in new.days if day > max(old.days))[:1]
                for day in days:
                    before.setdefault(day, []).append(old)
        found += [Switch(day, _last_before(day, olds).series, new.series) for day, olds in before.items()]
    return sorted(found, key=lambda switch: switch.day)


def stalls(dataset: Dataset, current: Sequence[Series]) -> list[Stall]:
    """Find the monitors' judges that have given only errors of late, from series of current scores."""
    in_charge = {monitor.spec.rater for monitor in monitors.listing(dataset) if monitor.spec.sample}
    newest = {(one.metric.id, one.rater.id): one for one in current if one.rater.name in in_charge}
    found = []
    for one in newest.values():
        last_scored = max((day for day, tally in one.days.items() if tally.n), default=date.min)
        failing = [day for day, tally in one.days.items() if tally.failed and day > last_scored]
        errors = sum(one.days[day].failed for day in failing)
        if errors >= STALL_ERRORS and not one.metric.archived:
            found.append(Stall(one.metric.name, one.rater.name, min(failing), errors, one.problem))
    return found


def describe_stalls(found: Sequence[Stall]) -> str:
    """Tell a judge's together, naming every metric."""
    return sentences.stalls(found)


def describe(found: Sequence[Switch]) -> str:
    """Tell each switch once, however many metrics it touched."""
    return sentences.switches(found)


def describe_steps(series: Series, found: Sequence[Switch]) -> str:
    """Tell the bridged ones among one series' switches, each with its step."""
    return sentences.steps(series, [each for each in found if each.step])


def _last_before(day: date, stretches: list[Stretch]) -> Stretch:
    return max(stretches, key=lambda stretch: max((each for each in stretch.days if each <= day), default=date.min))


def _handovers(old: set[date], new: set[date]) -> list[date]:
    days = sorted(old | new)
    return [
        day
        for before, day, after in zip(days, days[1:], [*days[2:], None], strict=False)
        if day in new and before not in new and not (day in old and after in old)
    ]


def _has_own_stretch(other: Series, chosen: list[Series], was_in_charge: bool) -> bool:
    """A second opinion on the same items is no stretch. It must have judged what the chosen ones did not."""
    judged = sum(tally.judged for tally in other.days.values())
    beyond = sum(max(tally.judged - _most_judged(chosen, day), 0) for day, tally in other.days.items())
    if was_in_charge:
        return bool(_own_days(other, chosen))
    return beyond > judged / 2


def _only_as_member(one: Series, in_charge: list[Series]) -> bool:
    is_member = any(isinstance(j.rater.spec, Jury) and one.rater.name in j.rater.spec.judges for j in in_charge)
    return is_member and one not in in_charge and not _own_days(one, in_charge)


def _own_days(one: Series, chosen: list[Series]) -> set[date]:
    juries = [each for each in chosen if isinstance(each.rater.spec, Jury) and one.rater.name in each.rater.spec.judges]
    return {day for day, tally in one.days.items() if tally.judged > _most_judged(juries, day)}


def _most_judged(some: list[Series], day: date) -> int:
    return max((one.days[day].judged for one in some if day in one.days), default=0)
