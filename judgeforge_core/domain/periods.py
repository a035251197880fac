"""Days and weeks in the configured time zone."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import TypeVar

_Value = TypeVar("_Value")
_LONG_GAP = timedelta(days=60)


@dataclass(frozen=True)
class Period:
    """From the first day to the last, both included."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> "Period":
        return cls(last - timedelta(days=days - 1), last)

    @classmethod
    def week_of(cls, day: date) -> "Period":
        """Give the day's week, Monday to Sunday."""
        monday = day - timedelta(days=day.weekday())
        return cls(monday, monday + timedelta(days=6))

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def before(self) -> "Period":
        """The period of the same length that ends where this one starts."""
        return Period.ending(self.first - timedelta(days=1), self.days)

    def bounds(self, zone: tzinfo) -> tuple[datetime, datetime]:
        """Give its first moment, and the first moment after it."""
        return datetime.combine(self.first, time(), zone), datetime.combine(self.last + timedelta(days=1), time(), zone)

    def values_in(self, by_day: Mapping[date, _Value]) -> list[_Value]:
        """Give the values of its days. A week of a year's history takes seven lookups."""
        if self.days >= len(by_day):
            return [value for day, value in by_day.items() if day in self]
        days = (self.first + timedelta(days=later) for later in range(self.days))
        return [by_day[day] for day in days if day in by_day]

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        if self.first == self.last:
            return f"{day_name(self.last)} {self.last.year}"
        first_year = f" {self.first.year}" if self.first.year != self.last.year else ""
        return f"{day_name(self.first)}{first_year} to {day_name(self.last)} {self.last.year}"


ALWAYS = Period(date(1969, 1, 1), date(2201, 12, 31))


def day_name(day: date) -> str:
    return f"{day.day} {day:%b}"


def stray_days(counts: Mapping[date, int], today: date) -> set[date]:
    """Find the days that a wrong clock or a mistyped year put apart from the rest of the traffic.

    Long gaps, and the start of the future, cut the days into stretches. Beside the largest, one is stray if it lies
    far in the future, or is neither recent nor more than a speck.
    """
    tomorrow = today + timedelta(days=1)  # a sender's zone may be ahead
    stretches: list[list[date]] = []
    for day in sorted(counts):
        if not stretches or day - stretches[-1][-1] > _LONG_GAP or stretches[-1][-1] <= tomorrow < day:
            stretches.append([])
        stretches[-1].append(day)

    def size(days: list[date]) -> int:
        return sum(counts[day] for day in days)

    def is_stray(days: list[date]) -> bool:
        if days[0] > today + _LONG_GAP:
            return True
        is_recent = any(today - timedelta(days=7) < day <= tomorrow for day in days)
        return not is_recent and (len(days) < 3 or size(days) < total / 100)

    total = sum(counts.values())
    largest = max(stretches, key=lambda days: (size(days), -abs(days[-1] - today)), default=None)
    return {day for days in stretches if days is not largest and is_stray(days) for day in days}
