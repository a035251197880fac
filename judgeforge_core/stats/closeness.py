"""How far apart two raters' numbers are, in the metric's own units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Mean, Share
from judgeforge_core.stats.weighted import weighted_mean


@dataclass(frozen=True)
class Closeness:
    within: Share
    mean_absolute: Mean


def closeness(
    reference: ArrayLike,
    rated: ArrayLike,
    low: float,
    high: float,
    tolerance: float,
    *,
    groups: ArrayLike | None = None,
    stands_for: ArrayLike | None = None,
) -> Closeness:
    """Measure how far rated is from reference on the scale low..high, over the items where neither is NaN.

    `within` includes a difference of exactly the tolerance. Neither figure allows for chance, as kappa does.
    Without items both are None.
    """
    differences = np.asarray(rated, dtype=float) - np.asarray(reference, dtype=float)
    distances, span = np.abs(differences), high - low
    within = np.where(np.isnan(distances), np.nan, distances <= tolerance + 1e-9 * span)
    return Closeness(
        within=weighted_mean(within, stands_for, groups=groups),
        mean_absolute=weighted_mean(distances, stands_for, 0, span, groups=groups),
    )
