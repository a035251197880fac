"""The judge's own rate, which stands beside the corrected one."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import unit_days
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.stats.intervals import mean_interval
from judgeforge_core.stats.ppi import JudgedMean


@dataclass(frozen=True)
class RawRate:
    dataset: Dataset
    series: Series
    days: list[date]
    value: float | None
    n: int
    failed: int
    judged: JudgedMean | None = None  # where an audit counts each day by its traffic

    @classmethod
    def of_period(cls, dataset: Dataset, series: Series, period: Period) -> "RawRate":
        level = series.level(period)
        return cls(dataset, series, [day for day in series.days if day in period], level.value, level.n, level.failed)

    @cached_property
    def interval(self) -> Interval | None:
        """It allows for users and conversations, which are read only when it is asked for."""
        own = replace(self.series, days={day: self.series.days[day] for day in self.days})
        (by_unit,) = unit_days.read(self.dataset, [own], units_since=date.min)
        if self.judged is None:
            return by_unit.level_over(self.days).interval
        worth, metric, mean = by_unit.worth(self.days), self.series.metric.spec, self.judged.mean
        size = self.judged.n * (worth.size / sum(tally.n for tally in own.days.values()) if worth else 1)
        return mean_interval(size, size * mean, size * (self.judged.variance + mean**2), metric.min, metric.max)
