"""The hours of a long collapse that were far worse than the rest of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from judgeforge_core.stats.daily_sums import split_gain
from judgeforge_core.stats.intervals import Floats, Ints
from judgeforge_core.stats.likelihood import evidence_below
from judgeforge_core.stats.minute_sums import Steps
from judgeforge_core.stats.usual_level import Usual

HOUR = 3600
# More than a night or a weekend may differ, and more evidence than the best of a week's spans has by chance.
DEEPER_BY, EVIDENCE = 0.4, 16.0


@dataclass(frozen=True)
class WorstHours:
    start: int
    end: int
    level: float


def worst_hours(
    time: Ints, n: Floats, total: Floats, read: Callable[[int, int], Steps], usual: Usual
) -> WorstHours | None:
    """Find the span of these hours that differs most from the others, if it is surely far lower, counted by unit."""
    size, passed = np.append(0, np.cumsum(n)), np.append(0, np.cumsum(total))
    firsts, stops = np.triu_indices(len(size), 1)
    own_n, own = size[stops] - size[firsts], passed[stops] - passed[firsts]
    rest_n = size[-1] - own_n
    level, rest = own / own_n, (passed[-1] - own) / np.maximum(rest_n, 1)
    gains = np.where(rest - level >= DEEPER_BY, split_gain(own_n, level, rest_n, rest), 0)
    if not len(gains) or gains.max() < EVIDENCE * usual.spread:
        return None
    best = int(np.argmax(gains))
    start, end = int(time[firsts[best]]), int(time[stops[best] - 1]) + HOUR
    steps = read(start, end)
    alike, unexplained = steps.likeness(usual)
    weights = steps.weights(alike)
    worth = max(float(weights @ steps.n), 1e-9)
    by_unit = weights @ steps.total / worth
    is_sure = evidence_below(by_unit, rest[best], worth / unexplained / usual.spread) >= EVIDENCE
    return WorstHours(start, end, float(level[best])) if is_sure and rest[best] - by_unit >= DEEPER_BY else None
