"""A metric's level, the sums that it is computed from, and the difference between two."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.verdicts import Verdict

Interval = tuple[float, float]


@dataclass
class Tally:
    """Sums of scores. Failures and skips are counted apart, and never enter `n`."""

    n: int = 0
    total: float = 0.0
    squares: float = 0.0
    failed: int = 0
    skipped: int = 0
    replaced: int = 0  # given to an answer that the item no longer has
    buckets: Counter[str] = field(default_factory=Counter)

    @property
    def judged(self) -> int:
        return self.n + self.failed

    def add_row(self, row: Any, metric: Metric) -> None:
        """Add a rollup row. Categories are weighed here, so that changing which are good applies to the past too."""
        if row.status == "failed":
            self.failed += row.n
        elif row.status == "skipped":
            self.skipped += row.n
        elif row.status == "replaced":
            self.replaced += row.n
        else:
            good = row.n if row.bucket in metric.good else 0
            self.n += row.n
            self.total += good if metric.type == "categorical" else row.total
            self.squares += good if metric.type == "categorical" else row.squares
            self.buckets[row.bucket] += row.n

    def add_verdict(self, verdict: Verdict, metric: Metric) -> None:
        if verdict.status == "failed":
            self.failed += 1
        elif verdict.status == "skipped":
            self.skipped += 1
        if verdict.value is not None:
            number = metric.number(verdict.value) or 0
            self.n += 1
            self.total += number
            self.squares += number**2
            self.buckets[metric.bucket(verdict.value)] += 1

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            n=self.n + other.n,
            total=self.total + other.total,
            squares=self.squares + other.squares,
            failed=self.failed + other.failed,
            skipped=self.skipped + other.skipped,
            replaced=self.replaced + other.replaced,
            buckets=self.buckets + other.buckets,
        )


@dataclass(frozen=True)
class Level:
    """A mean for a numeric metric; the share that is true, or in a good category; else only `buckets`."""

    value: float | None
    interval: Interval | None
    n: int
    failed: int
    skipped: int
    buckets: dict[str, int]
    units: int | None = None  # the users, conversations and lone items behind `interval`, where fewer than `n`

    @property
    def all_skipped(self) -> bool:
        return bool(self.skipped) and not (self.n or self.failed)


@dataclass(frozen=True)
class Difference:
    value: float
    interval: Interval

    @property
    def clear(self) -> bool:
        """Whether its interval excludes no change."""
        return self.interval[0] > 0 or self.interval[1] < 0
