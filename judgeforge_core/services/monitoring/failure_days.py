"""Daily shares of judge errors or missing answers, and their rises with each user or conversation counted once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import stray_days
from judgeforge_core.services.analysis import unit_days, units
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.unit_days import ByUnit
from judgeforge_core.settings import today
from judgeforge_core.stats.rises import HISTORY_DAYS, LONGEST_WINDOW, Risen, rises
from judgeforge_core.store import incidents as store
from judgeforge_core.store import traffic
from judgeforge_core.store.units import Scores

_SHARE = Metric(name="failed", type="boolean")


class DayShare(NamedTuple):
    day: date
    n: int
    failed: int


@dataclass(frozen=True)
class FailureDays:
    dataset: Dataset
    series: Series | None  # whose judge errors they are; None for missing answers
    days: list[DayShare]

    @cached_property
    def of_items(self) -> list[Risen]:
        """The rises if all items were independent. Only where there is one are the items read for their units."""
        return rises([each.n for each in self.days], [each.failed for each in self.days])

    @cached_property
    def risen(self) -> list[Risen]:
        if not (self.of_items and self.by_unit.days):
            return self.of_items
        counted = self.by_unit.counted()
        found = rises([each.n for each in counted], [each.total for each in counted])
        return [replace(rise, n=sum(each.n for each in self.during(rise))) for rise in found]

    @cached_property
    def scores(self) -> Scores:
        shared = units.shared_ids(self.dataset)
        if self.series is None:
            return Scores(self.dataset.id, 0, 0, 0, good=None, segment="", first=False, shared=shared, summed="missing")
        return units.scores_of(self.dataset, self.series, shared, "", first=False)._replace(good=None, summed="errors")

    @cached_property
    def by_unit(self) -> ByUnit:
        """It has the units of the days in and around `of_items`."""
        tallies = {each.day: Tally(n=each.n, total=each.failed, squares=each.failed) for each in self.days}
        near = {
            each.day: tallies[each.day]
            for rise in self.of_items
            for each in self.during(rise, before=HISTORY_DAYS, after=LONGEST_WINDOW)
        }
        are_named = near and units.has_units(self.dataset)
        return ByUnit(_SHARE, tallies, unit_days.read_shares(self.scores, near) if are_named else {})

    def during(self, rise: Risen, *, before: int = 0, after: int = 0) -> Sequence[DayShare]:
        return self.days[max(rise.start - before, 0) : None if rise.end is None else rise.end + 1 + after]


def of_judge_errors(dataset: Dataset, series: Series) -> FailureDays:
    judged = {day: tally.judged for day, tally in series.days.items()}
    return FailureDays(dataset, series, _shares(judged, {day: tally.failed for day, tally in series.days.items()}))


def of_missing_answers(dataset: Dataset) -> FailureDays:
    """Count the items themselves, since one without an answer may have no score at all."""
    missing = store.unanswered_by_day(dataset.id)
    near = {day + timedelta(days=apart) for day in missing for apart in range(-HISTORY_DAYS, HISTORY_DAYS + 1)}
    sizes = traffic.by_day(dataset.id, sorted(near), (), "turn") if near else {}
    return FailureDays(dataset, None, _shares(sizes, missing))


def _shares(sizes: Mapping[date, int], failed: Mapping[date, int]) -> list[DayShare]:
    sizes = {day: n for day, n in sizes.items() if n}
    return [DayShare(day, sizes[day], failed.get(day, 0)) for day in sorted(sizes.keys() - stray_days(sizes, today()))]
