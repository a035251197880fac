"""The test for a step: do the days up to today end in a new level, and since when?"""

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats import daily_sums as sums
from judgeforge_core.stats.daily_sums import LEAST_WOBBLE, TINY, DailySums, split_gain, weights
from judgeforge_core.stats.intervals import Floats, Ints

# These trade false alarms against delay: run bench/simulations.py and bench/daily.py after touching one.
THRESHOLD = 5.1  # a log-likelihood ratio
GOOD_NEWS_HURDLE = 2.5  # an improvement can wait a day, which leaves the false alarms for bad news
_LEAD_OVER_COLLAPSE = 0.5
_SAME_EVENT_HURDLE = 2.5  # a further move within a week of a change is more likely that change settling

LASTING_DAYS = 3
FIRST_DAYS = 7  # a whole week, so that a weekend is known before it is tested
LEAST_ITEMS = 20
MEMORY_DAYS = 120
_LENGTHS = np.array([3, 4, 5, 6, 8, 10, 13, 17, 22, 29, 38, 50, 65, 85])


def promising(series: DailySums, calm: Floats, since: int, earliest: int, block: Ints) -> NDArray[np.bool_]:
    """Screen many days at once, loosely, so that the full test runs on few."""
    first = max(since, int(block[0]) - MEMORY_DAYS)
    part = series[first : int(block[-1]) + 1]
    ends = (block - first)[:, None]
    cuts = np.maximum(ends - _LENGTHS, max(0, earliest - first - 1))
    # Whether a day is a spike is known only two days later, so the last two count as they are.
    raw, w = (weights(n, 1.0, 2 * LEAST_WOBBLE) for n in (part.n, calm[first : first + len(part.n)]))

    def up_to_today(values: Floats | float) -> tuple[Floats, Floats]:
        running, latest = np.cumsum(w * values), raw * values
        return running[cuts], running[ends - 2] + latest[ends - 1] + latest[ends]

    (w_before, weight), (t_before, total) = up_to_today(1.0), up_to_today(part.mean)
    w_before, w_after = w_before + TINY, weight - w_before + TINY
    before, after = t_before / w_before, (total - t_before) / w_after
    large = np.abs(after - before) >= 0.8 * sums.smallest_change(before, series.smallest)
    gain = split_gain(w_before, before, w_after, after)
    if series.smallest is not None:
        level = total / weight
        variance = up_to_today(part.variance + part.mean**2)[1] / weight - level**2
        gain = gain * level * (1 - level) / np.maximum(variance, TINY)
    return np.asarray((large & (gain >= 0.7 * THRESHOLD)).any(axis=1))


def step_evidence(series: DailySums, calm: Floats, starts: list[int], earliest: int, today: int) -> tuple[float, int]:
    """Weigh whether the days up to today end in a new level, and give that level's first day."""
    first = max(0, today + 1 - MEMORY_DAYS)
    part = series[first : today + 1]
    calm = np.concatenate([calm[first : today - 1], part.n[-2:]])
    known = sorted({max(0, start - first) for start in starts})
    since, mean = known[-1], part.mean
    soonest = max(earliest - first, FIRST_DAYS if first >= starts[-1] else 1)
    spread = sums.relative_variance(part[since:])

    def split(n: Floats) -> int:
        w = weights(n[since:], spread, LEAST_WOBBLE)
        return since + sums.best_split(w, mean[since:], soonest - since, len(w) - 1)

    n = sums.without_odd_days(part, spread, [*known, split(calm)], calm)
    cut = split(n)
    old, new = slice(since, cut), slice(cut, None)
    if np.count_nonzero(n[new]) < LASTING_DAYS or min(n[old].sum(), n[new].sum()) < LEAST_ITEMS:
        return 0.0, 0

    spread = max(sums.relative_variance(part[old]), sums.relative_variance(part[new]))
    wobble = sums.estimate_wobble(n, mean, spread, [*known, cut])
    correlation = sums.estimate_correlation(n, mean, spread, wobble, [*known, cut])
    lasting = sums.lasting_wobble(wobble, correlation, len(n) - cut)
    w = weights(n, spread, lasting)
    w_before, w_after = w[old].sum(), w[new].sum()
    before, after = w[old] @ mean[old] / w_before, w[new] @ mean[new] / w_after
    still_there = n[-1] > 0 and abs(mean[-1] - after) < abs(mean[-1] - before)
    if abs(after - before) < sums.smallest_change(before, series.smallest) or not still_there:
        return 0.0, 0
    if _may_be_collapse(weights(n[new], spread, wobble), mean[new], before):
        return 0.0, 0

    gain = float(split_gain(w_before, before, w_after, after))
    if (after - before) * series.better > 0:
        gain -= GOOD_NEWS_HURDLE
    if since and cut - since < FIRST_DAYS and (after - before) * (before - mean[known[-2] : since].mean()) > 0:
        gain -= _SAME_EVENT_HURDLE
    share = spread * wobble * float(weights(n[new], spread, wobble) @ w[new] / w_after)
    freedom = int(np.count_nonzero(n)) - len(known) - 1
    return float(discounted(gain, freedom, wobble, share, len(n) - cut)), first + cut


def discounted(gain: Floats | float, freedom: int, wobble: float, wobble_share: float, days: int) -> Floats:
    """Evidence after allowing for a wobble known from few days (as Student's t does), and for long windows.

    Thin days get no slack from the least wobble, so they pay too.
    """
    # What lies above the least wobble rests on the data alone, where correlated days say less than their number.
    known = max(1, freedom) / wobble_share**2 / (1 + 5 * wobble_share * (1 - LEAST_WOBBLE / wobble))
    cost = window_cost(days) + max(0.0, 1 - 5 * wobble_share)
    return np.asarray(known / 2 * np.log1p(2 * np.maximum(0.0, gain) / known) - cost)


def window_cost(days: int) -> float:
    """Long windows are many and find small changes, so they would use up the false alarms that a quick find needs."""
    return 1.5 * float(np.log(max(1.0, days / 5)))


def _may_be_collapse(w: Floats, mean: Floats, before: float) -> bool:
    """Whether one or two bad days explain the new days as well as a new level does."""
    total, pairs = w * mean, w[1:] + w[:-1] + TINY
    level = w.sum() * sums.divergence(total.sum() / w.sum(), before)
    one = w * sums.divergence(mean, before)
    two = pairs * sums.divergence((total[1:] + total[:-1]) / pairs, before)
    if level < max(one.max(), two.max()) + _LEAD_OVER_COLLAPSE:
        return True
    # Two days' collapse can touch three dates, of which the last is then partly well again.
    back = abs(mean[-1] - before) < 0.85 * abs(mean[-2] - before)
    return bool(len(w) <= LASTING_DAYS + 1 and back and split_gain(w[-2], mean[-2], w[-1], mean[-1]) > 2)
