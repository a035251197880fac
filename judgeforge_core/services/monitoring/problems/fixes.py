"""Shipping a fix for a problem, and what became of it."""

from datetime import date

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.fixes import FixResult


def results(dataset: Dataset, until: date | None = None) -> list[FixResult]:
    """Give each problem's latest fix, as it stood at the end of the day `until`, or now."""
    return []
