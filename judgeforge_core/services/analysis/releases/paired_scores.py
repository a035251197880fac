"""One metric's values on paired answers of two bot versions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.pairing import Answer, Pair, mean_value
from judgeforge_core.services.analysis.ratings_table import Floats


@dataclass(frozen=True)
class PairedScores:
    """For each pair, from 0 (worst) to 1 (best), with NaN where a side has no value. A missing output has the worst."""

    before: Floats
    after: Floats

    @property
    def measured(self) -> int:
        """Pairs whose first side has a value."""
        return int((~np.isnan(self.before)).sum())

    @property
    def measured_after(self) -> int:
        return int((~np.isnan(self.after)).sum())

    @property
    def is_whole(self) -> NDArray[np.bool_]:
        """Marks the pairs that have a value on both sides."""
        return ~np.isnan(self.before + self.after)

    @property
    def lost(self) -> int:
        """Pairs whose first side has a value, and whose second has none."""
        return int((~np.isnan(self.before) & np.isnan(self.after)).sum())

    @property
    def is_mostly_lost(self) -> bool:
        return self.lost > self.measured / 2

    def with_gaps_as(self, before: float, after: float) -> "PairedScores":
        """Fill in the side that has no value, where the other has one."""
        no_first, no_second = np.isnan(self.before), np.isnan(self.after)
        return PairedScores(
            np.where(no_first & ~no_second, before, self.before), np.where(no_second & ~no_first, after, self.after)
        )


def line_up(
    pairs: Sequence[Pair], metric: Metric, before: Mapping[int, Value | None], after: Mapping[int, Value | None]
) -> PairedScores:
    """Line up the two sides' values pair by pair. `before` and `after` hold the judge's values by item."""
    return PairedScores(
        _side([pair.before for pair in pairs], metric, before), _side([pair.after for pair in pairs], metric, after)
    )


def weigh(parts: Sequence[tuple[float, PairedScores]]) -> PairedScores:
    """Total each pair over the metrics that both of its sides have, so that skipping a hard one gains nothing."""
    before, after = np.array([part.before for _, part in parts]), np.array([part.after for _, part in parts])
    weights = np.array([[weight] for weight, _ in parts]) * ~np.isnan(before + after)
    whole = np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
    return PairedScores(np.nansum(before * weights, axis=0) / whole, np.nansum(after * weights, axis=0) / whole)


def goodness(answers: Iterable[Answer], metric: Metric, values: Mapping[int, Value | None]) -> dict[int, float]:
    """Put the answers that have a value, or no output, on the scale from 0 (worst) to 1 (best), by item."""
    found = {}
    for answer in answers:
        value = values.get(answer.item_pk)
        if value is not None and (number := metric.number(value)) is not None:
            found[answer.item_pk] = metric.goodness(number)
        elif answer.output is None and metric.scope == "turn":
            found[answer.item_pk] = 0.0
    return found


def _side(sides: Sequence[Sequence[Answer]], metric: Metric, values: Mapping[int, Value | None]) -> Floats:
    by_item = goodness(chain(*sides), metric, values)
    return np.array([mean_value(side, by_item) for side in sides], dtype=float)
