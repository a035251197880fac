"""Rises of a daily share of failures over its own history. A burst of an hour or two is none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Floats, Interval, mean_interval
from judgeforge_core.stats.likelihood import evidence_below

HISTORY_DAYS, LONGEST_WINDOW = 28, 14
LEAST_DAYS, LEAST_VALUES = 2, 40
SURELY_ABOVE, SURELY_OVER = 8.0, 4.0
# How far the share must rise, for a window of one day, of two, and of more.
LEAST_RISE = (0.12, 0.06, 0.03)


@dataclass(frozen=True, kw_only=True)
class Risen:
    """Its days are places in the arrays."""

    start: int
    detected: int
    end: int | None  # its last day; None while it lasts
    before: float
    after: float
    n: int
    interval: Interval


def rises(sizes: ArrayLike, failures: ArrayLike) -> list[Risen]:
    """Find the rises in the counts of the days that have any items. The last day may be unfinished."""
    n, failed = np.asarray(sizes, dtype=float), np.asarray(failures, dtype=float)
    is_ordinary = np.ones(len(n), dtype=bool)
    found: list[Risen] = []
    day = floor = LEAST_DAYS
    while day < len(n):
        rise = _rise_on(day, floor, n, failed, is_ordinary)
        if rise is None:
            day += 1
            continue
        found.append(rise)
        if rise.end is not None and rise.end < day + LONGEST_WINDOW:
            is_ordinary[rise.start : rise.end + 1] = False
            day = floor = max(rise.end, day) + 1
        else:  # it is the level now, and a further rise is measured against it
            is_ordinary[: rise.start] = False
            day = floor = day + LONGEST_WINDOW
    return found


def _rise_on(day: int, floor: int, n: Floats, failed: Floats, is_ordinary: np.ndarray) -> Risen | None:
    """Test the windows that end on a day, each against the days before it."""
    shares = failed / n
    best: tuple[float, int, float, float] | None = None
    is_sure = False
    for start in range(day, max(day - LONGEST_WINDOW, floor - 1), -1):
        if shares[start] < LEAST_RISE[-1] or shares[day] < LEAST_RISE[-1]:
            continue
        history = np.flatnonzero(is_ordinary[:start])[-HISTORY_DAYS:]
        known = n[history].sum()
        if len(history) < LEAST_DAYS or known < LEAST_VALUES:
            continue
        before = failed[history].sum() / known
        if min(shares[start], shares[day]) < before + LEAST_RISE[-1]:
            continue
        clumping = _clumping(n[history], failed[history])
        window = np.arange(start, day + 1)
        whole = float(evidence_below(1 - failed[window].sum() / n[window].sum(), 1 - before, n[window].sum()))
        best = max(best or (0, start, before, clumping), (whole, start, before, clumping))
        if start < day:  # one bad day must not carry the others
            window = np.delete(window, np.argmax(shares[window]))
        size, count = n[window].sum(), failed[window].sum()
        # The first hours of a day say little about the whole of it.
        whole_size = max(size, np.median(n[history])) if window[0] == len(n) - 1 else size
        is_large = (count - before * size) / whole_size >= LEAST_RISE[min(day - start, 2)]
        worth = 1 / (1 / size + 1 / known) / clumping
        tolerated = 1.5 * before / (1 + 0.5 * before) + 0.005
        is_sure |= bool(is_large and evidence_below(1 - count / size, 1 - tolerated, worth) >= SURELY_ABOVE)
    if not (is_sure and best):
        return None
    _, start, before, clumping = best
    end = _end(start, day, n, failed, before, clumping)
    days = slice(start, None if end is None else end + 1)
    size, after = n[days].sum(), float(failed[days].sum() / n[days].sum())
    worth = max(round(size / max(clumping, _clumping(n[days], failed[days]))), 1)
    interval = mean_interval(worth, after * worth, after * worth, 0, 1) or (0, 1)
    return Risen(start=start, detected=day, end=end, before=float(before), after=after, n=int(size), interval=interval)


def _end(start: int, detected: int, n: Floats, failed: Floats, before: float, clumping: float) -> int | None:
    """Find the last bad day, once the days after it are surely lower, and back near the old share."""
    risen = failed[start : detected + 1].sum() / n[start : detected + 1].sum()
    near = before + min((risen - before) / 3, LEAST_RISE[1])
    excess = np.cumsum((failed - near * n)[detected:])
    for now in range(1, len(excess)):
        last = detected + int(np.argmax(excess[: now + 1]))
        size, count = n[last + 1 : detected + now + 1].sum(), failed[last + 1 : detected + now + 1].sum()
        during = failed[start : last + 1].sum() / n[start : last + 1].sum()
        # The longer it has lasted, the more chances a few good days have had.
        needed = SURELY_OVER + np.log(last - start + 1)
        if size and evidence_below(count / size, during, size / clumping) >= needed:
            middle = (before + min(during, before + 2 * LEAST_RISE[0])) / 2
            return detected + int(np.argmax(np.cumsum((failed - middle * n)[detected : last + 1])))
    return None


def _clumping(n: Floats, failed: Floats) -> float:
    """The variance of the days, as a multiple of that of independent items."""
    share = failed.sum() / n.sum()
    if len(n) < 2 or share in (0, 1):
        return 1.0
    return max(float(((failed - share * n) ** 2 / (n * share * (1 - share))).sum() / (len(n) - 1)), 1.0)
