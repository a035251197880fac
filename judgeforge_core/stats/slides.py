"""Slow slides: a level that leaves its place along a line, too gently for any few days to show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgeforge_core.stats import daily_sums as sums
from judgeforge_core.stats.daily_sums import TINY, DailySums
from judgeforge_core.stats.intervals import Floats, Ints

SLIDE_THRESHOLD = 4.8  # a log-likelihood ratio
SHORTEST_SLIDE = 21  # days with items
_LEAST_SIZE = 1.2  # of the smallest change
_KNOTS = 14


@dataclass(frozen=True, kw_only=True)
class Ramp:
    """A level that is flat up to place `first`, follows a line up to place `last`, and is flat again."""

    first: int
    last: int
    fitted: Floats
    gain: float  # the log-likelihood ratio against one level


def slide_evidence(series: DailySums, calm: Floats) -> float:
    """Weigh whether one level has been sliding up to its last day. `calm` is its counts without spikes."""
    spread = sums.relative_variance(series)
    w = _precision(series, calm, spread, sums.LEAST_WOBBLE)
    last = len(w) - 1
    firsts = np.arange(0, last - 2 * SHORTEST_SLIDE + 1, max(14, last // _KNOTS))
    ramp = _best_ramp(series, w, firsts, np.full(len(firsts), last))
    size = abs(ramp.fitted[-1] - ramp.fitted[0])
    if ramp.gain < SLIDE_THRESHOLD or size < _LEAST_SIZE * sums.smallest_change(ramp.fitted[0], series.smallest):
        return 0.0

    # Weeks, not days, show how far a level wanders when it goes nowhere.
    weeks = np.arange(0, last - 2, 7)
    weekly = np.add.reduceat(w * (series.mean - ramp.fitted), weeks) ** 2 / (np.add.reduceat(w, weeks) + TINY)
    freedom = len(weeks) - 2
    wandering = 1.3 * float(weekly.sum()) / freedom  # neighbouring weeks share a little too
    least = float(w.sum() / _precision(series, calm, spread, 1.5 * sums.LEAST_WOBBLE).sum())
    return min(ramp.gain / least, freedom * float(np.log1p(ramp.gain / max(wandering, TINY) / freedom)))


class Shapes:
    """Rival accounts of the same days, each scored by its log-likelihood ratio against one level."""

    def __init__(self, series: DailySums, calm: Floats, first: int, last: int) -> None:
        """The ramp sets out between the places `first` and `last`."""
        self._series = series
        self._w = _precision(series, calm, sums.relative_variance(series), 2 * sums.LEAST_WOBBLE)
        end = len(calm) - 1
        latest = min(last, end - SHORTEST_SLIDE)
        firsts, lasts = np.meshgrid(
            np.linspace(first, max(first, latest), _KNOTS).astype(int), np.linspace(first, end, _KNOTS).astype(int)
        )
        long = (lasts - firsts >= SHORTEST_SLIDE) & (latest >= first)
        self.ramp = _best_ramp(series, self._w, firsts[long], lasts[long]) if long.any() else None

    def steps(self, starts: Sequence[int]) -> float:
        """Score flat levels that begin at `starts`."""
        w, mean = self._w, self._series.mean
        return float(w @ (sums.levels(w, mean, starts) - sums.levels(w, mean, [0])) ** 2) / 2

    def step_beyond(self, ramp: Ramp, start: int) -> float:
        """Score what a step at `start` adds to a ramp that has held until then."""
        days, w, mean = self._series.days, self._w, self._series.mean
        line = np.clip(days, days[ramp.first], days[ramp.last]) - days[ramp.first]
        shape = np.column_stack([np.ones(len(w)), line, np.arange(len(w)) >= start])
        fitted = shape @ np.linalg.lstsq(shape * np.sqrt(w)[:, None], mean * np.sqrt(w))[0]
        return float(w @ (fitted - w @ mean / w.sum()) ** 2) / 2 - ramp.gain


def _precision(series: DailySums, n: Floats, spread: float, wobble: float) -> Floats:
    w = sums.weights(n, spread, wobble) + TINY
    level = float(w @ series.mean / w.sum())
    return w / max(level * (1 - level), 1e-4)


def _best_ramp(series: DailySums, w: Floats, firsts: Ints, lasts: Ints) -> Ramp:
    days = (series.days - series.days[0]).astype(float)
    lines = np.minimum(np.maximum(days, days[firsts, None]), days[lasts, None])
    lines -= (lines @ w / w.sum())[:, None]
    products, squares = lines @ (w * series.mean), lines**2 @ w + TINY
    best = int(np.argmax(products**2 / squares))
    slope = products[best] / squares[best]
    return Ramp(
        first=int(firsts[best]),
        last=int(lasts[best]),
        fitted=w @ series.mean / w.sum() + slope * lines[best],
        gain=float(slope * products[best] / 2),
    )
