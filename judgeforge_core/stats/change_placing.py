"""Hindsight on the scan's changes: when did each begin, and was it a step or a slide?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgeforge_core.stats import daily_sums as sums
from judgeforge_core.stats.change_scan import FIRST_DAYS, Detection, scan
from judgeforge_core.stats.daily_sums import DailySums
from judgeforge_core.stats.intervals import Floats
from judgeforge_core.stats.slides import Shapes
from judgeforge_core.stats.weekdays import weekday_offsets, without_weekdays

_HINDSIGHT_DAYS = 14
_LEAD = 2.0  # the log-likelihood ratio that it takes to overrule the test that found a change


@dataclass(frozen=True, kw_only=True)
class Placed:
    """A change, with its days as places in the series."""

    start: int
    detected: int
    gradual: bool


def place_changes(series: Sequence[DailySums]) -> list[Placed]:
    """Find the changes, and place each again now that the days after its detection are known."""
    found = scan(series)
    if not found:
        return []
    starts = [0, *(each.start for each in found)]
    even = [even_days(one, starts)[0] for one in series]
    placed: list[Placed] = []
    for each, end in zip(found, [*starts[2:], len(series[0].n)], strict=True):
        since, earliest = (placed[-1].start, placed[-1].detected + 1) if placed else (0, FIRST_DAYS)
        if placed and placed[-1].gradual:
            since = max(since, each.start - 4 * _HINDSIGHT_DAYS)
        placed.append(_place([one[since:end] for one in even], each, since, max(earliest, since + 1)))
    return placed


def even_days(series: DailySums, starts: Sequence[int]) -> tuple[DailySums, Floats]:
    """Take the weekly rhythm of the whole history out of it, and give each day's offset too."""
    offsets = weekday_offsets(series, starts)
    daily = offsets[series.days % 7]
    return without_weekdays(series, offsets, float(series.n @ (series.mean - daily) / series.n.sum())), daily


def _place(parts: Sequence[DailySums], found: Detection, since: int, earliest: int) -> Placed:
    first, cut, last = earliest - since, found.start - since, found.detected - since

    def movement(part: DailySums) -> float:
        w = sums.weights(part.n, 1.0, sums.LEAST_WOBBLE)
        return float(w @ sums.divergence(sums.levels(w, part.mean, [0, cut]), sums.levels(w, part.mean, [0])))

    moved = max(parts, key=movement)
    spread = sums.relative_variance(moved)
    n = sums.without_odd_days(moved, spread, [0, cut])
    w = sums.weights(n, 1.0, sums.LEAST_WOBBLE)
    near = slice(_end_of_hindsight(w, moved.mean, cut, last))
    step = sums.best_split(w[near], moved.mean[near], first, last)

    shapes = Shapes(moved, sums.without_spikes(moved, spread), first, cut)
    if shapes.ramp:
        lead = shapes.ramp.gain - shapes.steps([0, step])
        # A step that showed within two weeks was abrupt, whatever the level did afterwards.
        abrupt = not found.sliding and last - step < _HINDSIGHT_DAYS and shapes.step_beyond(shapes.ramp, step) > _LEAD
        if not abrupt and lead > (-_LEAD / 2 if found.sliding else _LEAD):
            return Placed(start=since + shapes.ramp.first, detected=found.detected, gradual=True)
    return Placed(start=since + step, detected=found.detected, gradual=False)


def _end_of_hindsight(w: Floats, mean: Floats, cut: int, last: int) -> int:
    """Stop before the days that are back at the old level, which would water the new one down and date it back."""
    old, new = sums.levels(w[: last + 1], mean[: last + 1], [0, cut])[[0, -1]]
    later = slice(last + 1, last + 1 + _HINDSIGHT_DAYS)
    held = np.append(0, np.cumsum(w[later] * (sums.divergence(mean[later], old) - sums.divergence(mean[later], new))))
    return last + 1 + int(np.argmax(held)) if held.max() - held[-1] > _LEAD else later.stop
