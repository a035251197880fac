"""What people would have said of all the traffic, from the judge's scores and a random audit."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.domain.errors import InputError
from judgeforge_core.stats.forecasts import Forecast
from judgeforge_core.stats.intervals import Interval, Z, student
from judgeforge_core.stats.weighted import weighted_mean

LEAST_LABELS = 20
_UNSEEN = 3.0  # the rule of three: n labels can miss errors on 3 / n of the items
# A sample holds too few errors to show their skew, so a forecast has most of the say. Set by simulation.
_FORESEEN_SKEW = 0.85


@dataclass(frozen=True)
class Estimate:
    """`corrected` estimates the people's mean over all `items`; `raw` is the judge's own.

    `labels_alone` is what the audit says without the judge. The last three fields serve `more_labels`.
    """

    corrected: float
    interval: Interval
    raw: float
    labels_alone: float
    labels_interval: Interval
    audited: int
    items: int
    label_variance: float
    traffic_variance: float
    unseen_reach: float


@dataclass(frozen=True)
class JudgedMean:
    """The judge's values on all the traffic, audited or not. `n` is how many items that mean is worth."""

    mean: float
    variance: float
    n: int


def corrected_mean(
    human: ArrayLike,
    judge: ArrayLike,
    traffic: JudgedMean,
    low: float = 0.0,
    high: float = 1.0,
    *,
    chances: ArrayLike | None = None,
    forecast: Forecast | None = None,
) -> Estimate | None:
    """The people's mean by PPI++ (Angelopoulos et al., arXiv 2311.01453), with a 95% interval.

    `human` and `judge` are the values of the audited items, which must be a random sample, drawn with equal
    or the given `chances`. A `forecast` corrects the labels' mean in the same way as the judge does.

    The plain normal interval is too narrow in small samples. This one uses Student's t, extends to the
    side on which errors lie as Wilson's does, and reaches at least 3 / n of the scale each way, so an audit
    that shows no error still gives an honest interval. Where that of the labels alone is narrower, it is taken
    instead. Pairs with a NaN are left out. None with fewer than 20 labels, counting unequally weighted ones at their
    effective number.
    """
    y, f = np.asarray(human, dtype=float), np.asarray(judge, dtype=float)
    drawn = np.ones_like(y) if chances is None else np.asarray(chances, dtype=float)
    if not y.shape == f.shape == drawn.shape or not (drawn > 0).all():
        raise InputError("Each audited item needs a review, a score and a chance above zero of being drawn.")
    known = ~np.isnan(y) & ~np.isnan(f)
    y, f, w = y[known], f[known], 1 / drawn[known]
    w /= w.sum()
    forecast = forecast.only(known) if forecast else None
    plain = 1 - float(w[~np.isnan(forecast.expected)].sum()) if forecast else 1.0  # the weight of labels without one
    # Chances that a forecast set are unequal to good purpose, so they need only half the effective number.
    if len(y) < LEAST_LABELS or (size := round(1 / float(w @ w), 6)) < LEAST_LABELS * (1 + plain) / 2:
        return None

    items, raw = max(traffic.n, len(y)), traffic.mean
    alone = weighted_mean(y, w, low, high)
    assert alone.value is not None and alone.interval
    audited_raw = float(w @ f)
    dy, df = y - alone.value, f - audited_raw
    # The weight that the judge earned, from 0 to 1.
    # It is the paper's lambda, written against the mean of all items, which stays right under unequal chances.
    trust = float(np.clip((w @ (dy * df)) / (w @ df**2), 0, 1)) if np.ptp(f) > 0 else 0.0
    corrected, errors = alone.value + trust * (raw - audited_raw), dy - trust * df
    from_traffic = trust**2 * traffic.variance / max(traffic.n, 1)

    if forecast:
        above = np.nan_to_num(forecast.expected - forecast.usual)
        dp = above - w @ above
        belief = float(np.clip((w @ (errors * dp)) / (w @ dp**2), 0, 1)) if np.ptp(above) > 0 else 0.0
        corrected, errors = corrected - belief * float(w @ above), errors - belief * dp
        from_traffic = plain**2 * from_traffic + belief**2 * forecast.variance
    corrected = min(high, max(low, corrected))

    parts = w * errors
    squares = float(parts @ parts)
    # Two degrees of freedom go to the fit. Two more, set by simulation, allow for errors being few and whole.
    from_labels = squares * size / (size - 4) if plain == 1 else squares / (1 - (1 + 3 * plain) / len(y))
    t = student(int(size) - 2)
    skew = float((parts**3).sum()) / (squares + from_traffic) if squares > 0 else 0.0
    unseen_below = unseen_above = _UNSEEN / size * (high - low)
    if forecast and plain < 1:
        foreseen = (1 - plain) * _FORESEEN_SKEW
        skew = (1 - foreseen) * skew + foreseen * forecast.skew(w, low, high)
        unseen_below, unseen_above = (
            plain * unseen_below + (1 - plain) * _UNSEEN * weight * (high - low)
            for weight in forecast.typical_weights(w, low, high)
        )
    lean = t**2 * skew / 2
    reach = math.sqrt(lean**2 + t**2 * (from_labels + from_traffic))
    # Only a forecast knows the lean well enough for the other side to be drawn in by it.
    interval = (
        max(low, corrected - max(reach - lean, reach - (1 - plain) * lean, unseen_below)),
        min(high, corrected + max(reach + lean, reach + (1 - plain) * lean, unseen_above)),
    )
    if np.ptp(interval) > np.ptp(alone.interval):
        interval = alone.interval
        corrected = min(max(corrected, interval[0]), interval[1])
    return Estimate(
        corrected=corrected,
        interval=interval,
        raw=raw,
        labels_alone=alone.value,
        labels_interval=alone.interval,
        audited=len(y),
        items=items,
        label_variance=from_labels,
        traffic_variance=from_traffic,
        unseen_reach=(unseen_below + unseen_above) / 2,
    )


def more_labels(estimate: Estimate, half_width: float) -> int | None:
    """About how many more labels, drawn in the same way, narrow the interval to ± half_width.

    0 if it is there. None if labelling every item would not do it, because the traffic is too thin.
    """
    if (estimate.interval[1] - estimate.interval[0]) / 2 <= half_width:
        return 0
    room = (half_width / Z) ** 2 - estimate.traffic_variance
    if half_width <= 0 or room <= 0:
        return None
    growth = max(estimate.label_variance / room, estimate.unseen_reach / half_width)
    # The interval's lean and Student's t cost about as much as four labels.
    needed = max(math.ceil(estimate.audited * growth), estimate.audited) + 4
    return needed - estimate.audited if needed <= estimate.items else None
