"""Rises in the share of judge errors and of missing answers, which no metric's level shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Interval
from judgeforge_core.services.analysis.levels import Series


@dataclass(frozen=True, kw_only=True)
class Rise:
    kind: Literal["judge_errors", "missing_answers"]
    judge: str | None  # None for missing answers
    metrics: tuple[str, ...]
    start: date
    detected: date
    end: date | None  # its last day; None while it lasts
    before: float
    after: float
    n: int
    interval: Interval  # of `after`
    what: str
    explorer: dict[str, str]  # the Explorer's filter for the items


def find(dataset: Dataset, current: Sequence[Series]) -> list[Rise]:
    """Find the rises, the earliest first, from the series of current scores over the whole history."""
    return []
