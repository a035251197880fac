"""Did the product change, or the judge? Anchors, frozen items that are judged again each day, tell."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.changes import Change
from judgeforge_core.stats.intervals import Floats, Interval, Z, student

Cause = Literal["product", "judge", "both", "unknown"]

LEAST_ANCHORS = 5
_LEAST_MOVE = 0.01  # of the range, for the average anchor
_ONE_IN_TWENTY, _ONE_IN_A_HUNDRED, _BEYOND_DOUBT = 1.645, 2.326, 3.1
_SHUFFLES = 499


@dataclass(frozen=True)
class Attribution:
    """A cause and its evidence. `anchors` counts those judged on both sides of the change.

    `shift` is their mean move. Its `interval` is for the judge's move on items like them, so it allows for
    the anchors being a sample. `moved` says that they moved beyond their repeat noise, which they also can
    with a shift of zero, when some rose and others fell.
    """

    cause: Cause
    anchors: int
    shift: float | None = None
    interval: Interval | None = None
    moved: bool = False


def cause_of(change: Change, days: ArrayLike, anchors: ArrayLike, low: float = 0.0, high: float = 1.0) -> Attribution:
    """Put a change in the traffic down to the product, the judge or both.

    `anchors` is anchors x `days`, with NaN for a missing verdict; for a change of category, 1 where the
    verdict was `change.category` and 0 elsewhere. Each anchor's mean while the old level lasted is compared
    with its own mean under the new one.

    Anchors that moved mean `judge`, or `both` when their move measurably differs from the traffic's and
    falls short of it. Still anchors mean `product` when their interval rules out the traffic's shift.
    All else is `unknown`, as are fewer than five anchors.
    """
    numbers = np.asarray(days)
    if not len(numbers):
        return Attribution("unknown", 0)
    width = high - low
    # Turned so that the traffic's shift is positive.
    sign = 1.0 if change.shift >= 0 else -1.0
    values = sign * (np.asarray(anchors, dtype=float).reshape(-1, len(numbers)) - low) / width
    before = values[:, (numbers >= change.before.first) & (numbers < change.start)]
    after = values[:, (numbers >= change.after.first) & (numbers <= change.after.last)]
    paired = ~np.isnan(before).all(axis=1) & ~np.isnan(after).all(axis=1)
    count = int(paired.sum())
    if count < LEAST_ANCHORS:
        return Attribution("unknown", count)
    before, after = (side[paired][:, ~np.isnan(side[paired]).all(axis=0)] for side in (before, after))

    moves = np.nanmean(after, axis=1) - np.nanmean(before, axis=1)
    shift, traffic = float(moves.mean()), abs(change.shift) / width
    noise = _repeat_noise(before, after, moves)
    moved = float(np.abs(moves).mean()) >= _LEAST_MOVE and (
        abs(shift) > _BEYOND_DOUBT * noise
        # Weaker evidence will do when the move is nearer to the traffic's than to none.
        or shift > max(_ONE_IN_TWENTY * noise, traffic / 2)
        or _reshuffled(before, after)
    )

    error = max(noise, float(moves.std(ddof=1)) / math.sqrt(count)) * student(count - 1) / Z
    jump = 1.0 if np.isin(np.abs(values[~np.isnan(values)]), (0, 1)).all() else 0.25
    lower, upper = _interval(shift, error, count, jump, moved, Z)
    cause: Cause
    if moved:
        reach = _interval(shift, error, count, jump, moved, _ONE_IN_A_HUNDRED)[1] - shift
        errors = [(level.interval[1] - level.interval[0]) / 2 / Z for level in (change.before, change.after)]
        short = traffic - shift > math.hypot(reach, _ONE_IN_A_HUNDRED * math.hypot(*errors) / width)
        cause = "both" if short else "judge"
    else:
        cause = "product" if upper < traffic else "unknown"
    ends = sorted((sign * width * lower, sign * width * upper))
    return Attribution(
        cause=cause, anchors=count, shift=sign * width * shift + 0.0, interval=(ends[0], ends[1]), moved=moved
    )


def _repeat_noise(before: Floats, after: Floats, moves: Floats) -> float:
    """The standard error of the mean move of these very anchors under a judge that did not change."""
    by_verdict, days, daily_squares = 0.0, 0, 0.0
    for side in (before, after):
        repeats = (~np.isnan(side)).sum(axis=1)
        if repeats.sum() < 1.5 * len(side):
            # Too few repeats to see the noise, so any anchor's move may be noise (as in McNemar's test).
            return float(np.sqrt(moves @ moves)) / len(moves)
        residuals = side - np.nanmean(side, axis=1, keepdims=True)
        variance = np.nansum(residuals**2) / (repeats - 1).sum()
        by_verdict += float(variance * (1 / repeats).sum()) / len(side) ** 2
        daily_squares += float(((np.nansum(residuals, axis=0) / len(side)) ** 2).sum())
        days += side.shape[1] - 1
    # A judge can have good and bad days, which move all anchors together.
    by_day = daily_squares / days * (1 / before.shape[1] + 1 / after.shape[1])
    return math.sqrt(max(by_verdict, by_day))


def _reshuffled(before: Floats, after: Floats) -> bool:
    """Whether single anchors moved, up or down, more than in each of 499 seeded shuffles of the days."""
    values = np.hstack([before, after])
    if math.comb(values.shape[1], after.shape[1]) < _SHUFFLES:
        return False
    known = (~np.isnan(values)).astype(float)
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    real = (np.arange(values.shape[1]) >= before.shape[1]).astype(float)
    shuffles = np.random.default_rng(0).permuted(np.tile(real, (_SHUFFLES, 1)), axis=1)
    splits = np.vstack([real, shuffles[(shuffles != real).any(axis=1)]])
    later, every = splits @ known.T, known.sum(axis=1)
    between = ((splits @ centred.T) ** 2 * every / np.maximum(later * (every - later), 1)).sum(axis=1)
    return bool(between[0] > between[1:].max() + 1e-9)


def _interval(shift: float, error: float, count: int, jump: float, moved: bool, z: float) -> Interval:
    """The normal interval, widened for a judge that changes its mind by a whole `jump` on a few items.

    The anchors may hold too few of those items. If none moved, the rule of three bounds their share;
    otherwise Wilson's interval does.
    """
    unseen = jump * (1 - 0.05 ** (1 / count))
    lower, upper = shift - z * error, shift + z * error
    if not moved:
        return max(-1.0, min(lower, -unseen)), min(1.0, max(upper, unseen))
    share = min(1.0, abs(shift) / jump)
    root = z * math.sqrt(count * share * (1 - share) + z**2 / 4)
    farthest = math.copysign(jump * (count * share + z**2 / 2 + root) / (count + z**2), shift)
    return max(-1.0, min(lower, farthest)), min(1.0, max(upper, farthest))
