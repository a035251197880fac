"""What a calibrated jury has learnt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """Plain data, stored as JSON. `stats.calibration` fits it and predicts with it.

    The model has one class for each of `levels` (grades, or the mean grades of bands), and `weights` has a
    column for each class and a row for each feature, then one of intercepts. On an ordered scale `fill`
    stands in for a member's gap, and `cuts` turn the expected grade into a grade; categories have neither.
    """

    k: int
    ordered: bool
    levels: list[float]
    weights: list[list[float]]
    fill: list[float]
    cuts: list[float]
    n: int
