"""Collapses of a metric's level that last for hours or days, each with its start and end."""

from dataclasses import dataclass
from datetime import date, datetime

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Interval
from judgeforge_core.services.analysis.levels import Series


@dataclass(frozen=True, kw_only=True)
class Incident:
    series: Series
    start: datetime
    detected: datetime  # when the evidence sufficed, by the time of the items
    end: datetime | None  # None while it lasts, and if it never recovered
    lasting: bool  # it did not recover within a week, so it is the level now and no longer open
    usual: float  # both on the metric's scale
    during: float
    n: int
    interval: Interval  # of `during`
    what: str

    @property
    def is_open(self) -> bool:
        return self.end is None and not self.lasting


def find(dataset: Dataset, series: Series, since: date | None = None) -> list[Incident]:
    """Find the incidents of a series of first values, the earliest first; or those that had not ended by `since`."""
    return []
