"""A bridge carries a trend across a change of judge."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, kw_only=True)
class Shift:
    """The new judge's mean minus the old one's, on the same items."""

    value: float
    error: float  # its standard error, with users and conversations counted once
    interval: tuple[float, float] | None = None  # as its trial showed it, which need not be symmetric


@dataclass(frozen=True, kw_only=True)
class Step:
    """What a change of judge does to one metric's figures."""

    n: int
    level: Shift | None  # on the metric's own scale, or of its rate; None without a good direction
    shares: dict[str, Shift]  # by `Metric.bucket`, for categorical and pairwise metrics


@dataclass(frozen=True, kw_only=True)
class Bridge:
    """Undoing a switch adds one more, the other way round."""

    dataset_id: int
    metric_id: int
    schema_version: int
    old_id: int
    new_id: int
    step: Step
    switched_at: datetime
    scored_until: date | None = None  # the last day of the traffic that had been scored by then
