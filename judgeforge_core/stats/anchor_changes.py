"""Changes of the judge that show in the anchors alone, whatever the traffic does."""

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.changes import Drift, mean_changes

SMALLEST_ANCHOR_CHANGE = 0.03  # of the range: one borderline anchor in fifty is no news


def anchor_changes(
    days: ArrayLike, anchors: ArrayLike, low: float = 0.0, high: float = 1.0, *, higher_is_better: bool = True
) -> Drift:
    """Lasting changes in the anchors' mean, from anchors x `days` with NaN for a missing verdict.

    Each is a change of the judge. This is `mean_changes` with each anchor's own level taken out, so the
    noise is that between repeats, and a missing hard anchor does not look like a rise. A level's `n` counts
    verdicts, and its interval holds for these anchors only. No verdicts give no changes.
    """
    numbers = np.asarray(days, dtype=np.int64)
    order = np.argsort(numbers)
    values = np.asarray(anchors, dtype=float).reshape(-1, max(1, len(numbers)))[:, order]
    values = values[~np.isnan(values).all(axis=1)]
    if not values.size:
        return Drift((), (), None)
    known = ~np.isnan(values)
    n = known.sum(axis=0)
    own = np.nanmean(values, axis=1, keepdims=True)
    mean = np.clip(own.mean() + np.nansum(values - own, axis=0) / np.maximum(n, 1), low, high)

    latest = np.maximum.accumulate(np.where(known, np.arange(len(numbers)), 0), axis=1)
    steps = values[:, 1:] - np.take_along_axis(values, latest, axis=1)[:, :-1]
    noise = np.nansum(steps**2, axis=0) / 2 / np.maximum((~np.isnan(steps)).sum(axis=0), 1)
    squares = n * (np.r_[0.0, noise] + mean**2)
    return mean_changes(
        numbers[order],
        n,
        n * mean,
        squares,
        low,
        high,
        higher_is_better=higher_is_better,
        smallest=SMALLEST_ANCHOR_CHANGE,
    )
