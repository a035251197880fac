"""What a predictor that was frozen before an audit's draw expected of its labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.intervals import Floats

_TINY = 1e-12


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """The arrays have an entry for each audited item. `expected` is NaN where an item has no prediction."""

    expected: Floats
    spread: Floats  # the standard deviation of the label around it
    usual: Floats  # the mean prediction of the traffic that the item was drawn from
    variance: float  # that those means add to the estimate, where only a sample of the traffic was predicted

    def only(self, kept: NDArray[np.bool_]) -> "Forecast":
        return Forecast(
            expected=self.expected[kept], spread=self.spread[kept], usual=self.usual[kept], variance=self.variance
        )

    def skew(self, weights: Floats, low: float, high: float) -> float:
        """The third moment of the weighted errors over their second, as predicted. Exact for labels of two values."""
        has = ~np.isnan(self.expected)
        expected, variance, weights = self.expected[has], self.spread[has] ** 2, weights[has]
        at_the_ends = np.minimum(variance / np.maximum((expected - low) * (high - expected), _TINY), 1)
        third = variance * (high + low - 2 * expected) * at_the_ends
        return float(weights**3 @ third) / max(float(weights**2 @ variance), _TINY)

    def typical_weights(self, weights: Floats, low: float, high: float) -> tuple[float, float]:
        """The mean weight of an item whose label could be lower than predicted, and of one that could be higher."""
        has = ~np.isnan(self.expected)
        below, above = self.expected[has] - low + _TINY, high - self.expected[has] + _TINY
        return float(np.average(weights[has], weights=below)), float(np.average(weights[has], weights=above))
