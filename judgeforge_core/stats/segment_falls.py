"""Falls within one segment that the rest of the traffic does not share.

Each segment has a CUSUM of daily log-likelihood ratios: its level of the four weeks before, against a third of those
odds. A day on which the other segments fall too, such as a weekend, expects that much less of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.intervals import Floats

# Run bench/segments.py after touching one of these.
THRESHOLD = 7.0  # plus the logarithm of the number of segments
ONE_DAY_SHARE = 0.8  # of the threshold, so that it takes two days
ODDS = 3.0

BASELINE_DAYS = 28
FIRST_DAYS = 7  # also the gap to the baseline, which keeps a young fall out of it
LEAST_ITEMS = 30
_NEAR_DAYS = 7
_OWN_ERRORS = 3.0
_ECHO_MARGIN = 1.5
_POOLED_DAYS = 8  # how many days of its own the other segments' dispersion counts for


@dataclass(frozen=True)
class SegmentDays:
    """Sums by segment and day, of values from 0 (worst) to 1. `rest` is all the traffic outside the segment."""

    n: Floats
    total: Floats
    squares: Floats
    rest_n: Floats
    rest_total: Floats

    def row(self, segment: int, since: int) -> "SegmentDays":
        """Take one segment, without its days before `since`."""
        kept = np.arange(self.n.shape[1]) >= since
        return SegmentDays(*(array[segment : segment + 1] * kept for array in vars(self).values()))


@dataclass(frozen=True, kw_only=True)
class Fall:
    """Days are places in the arrays. Later days never move `detected`."""

    segment: int
    since: int  # the first day of the level that it fell from
    start: int
    detected: int
    last: int  # of the lower level
    has_ended: bool
    expected: float  # on its days, had it moved like the rest
    dispersion: float  # a day's variance, against that of as many independent passes and fails
    evidence: float
    excess: float  # the failures beyond those expected, a day


@dataclass(frozen=True)
class _Model:
    expected: Floats
    dispersion: Floats
    ratios: Floats  # 0 where there is no baseline yet


def segment_falls(days: SegmentDays) -> list[Fall]:
    """Find each segment's falls, the earliest first. No segments or days give none."""
    if not days.n.size:
        return []
    threshold = THRESHOLD + float(np.log(len(days.n)))
    model, pooled = _model(days, None)
    found = []
    for segment in np.flatnonzero(_cusum(model.ratios, threshold).max(axis=1) >= threshold).tolist():
        since = 0
        while fall := _first_fall(days.row(segment, since), pooled, threshold):
            found.append(replace(fall, segment=segment, since=max(since, fall.start - BASELINE_DAYS)))
            since = fall.last + 1 if fall.has_ended else fall.start
    return sorted(found, key=lambda fall: fall.start)


def without_echoes(falls: Sequence[Fall], keys: Sequence[str]) -> list[Fall]:
    """Leave out a fall that a clearer one under another key accounts for. `keys` has each segment's.

    When billing breaks, so does the channel through which most billing questions come.
    """
    kept: list[Fall] = []
    for fall in sorted(falls, key=lambda each: -each.evidence):
        near = [each for each in kept if each.start - _NEAR_DAYS <= fall.start <= each.detected + _NEAR_DAYS]
        explained = sum(each.excess for each in near if keys[each.segment] != keys[fall.segment])
        if fall.excess > _ECHO_MARGIN * explained:
            kept.append(fall)
    return sorted(kept, key=lambda fall: fall.start)


def holds_within(days: SegmentDays, fall: Fall, is_alike: NDArray[np.bool_]) -> bool:
    """Tell whether a fall shows in the days that were measured alike, where others had a part in finding it."""
    place = np.arange(len(is_alike))
    in_reach = place >= fall.start - BASELINE_DAYS - FIRST_DAYS
    if is_alike[in_reach & (place <= fall.detected)].all():
        return True
    before = is_alike & in_reach & (place < fall.start)
    after = is_alike & (place >= fall.start) & (place <= min(fall.last, fall.detected + _NEAR_DAYS))
    n, total, rest_n, rest_total = (
        np.array([sums[fall.segment, side].sum() for side in (before, after)])
        for sums in (days.n, days.total, days.rest_n, days.rest_total)
    )
    if not n.all():
        return False
    shared = max(-float(np.diff(rest_total / rest_n)[0]), 0) if rest_n.all() else 0
    level = total.sum() / n.sum()
    error = np.sqrt(fall.dispersion * level * (1 - level) * (1 / n).sum())
    return bool(-np.diff(total / n)[0] - shared > _OWN_ERRORS * error)


def _first_fall(days: SegmentDays, pooled: Floats, threshold: float) -> Fall | None:
    model, _ = _model(days, pooled)
    sums = _cusum(model.ratios, threshold)[0]
    if sums.max() < threshold:
        return None
    detected = int(np.argmax(sums >= threshold))
    first = int(np.flatnonzero(sums[:detected] <= 0)[-1]) + 1
    n, total, dispersion = days.n[0], days.total[0], float(model.dispersion[0, detected])

    # With the fall's own depth in place of the assumed one, its first and last day are placed better.
    seen = slice(first, detected + 1)
    usual = float(n[seen] @ model.expected[0, seen] / n[seen].sum())
    fallen = min(float((total[seen].sum() + 0.5) / (n[seen].sum() + 1)), float(_lowered(np.array(usual))))
    ratios = _ratios(n, total, np.array(usual), np.array(fallen)) / dispersion
    start = first + int(np.argmax(np.cumsum(ratios[seen][::-1])[::-1][:-1]))
    since_then = np.cumsum(ratios[detected:])
    recovered = np.flatnonzero(np.maximum.accumulate(since_then) - since_then >= threshold)
    last = detected + int(np.argmax(since_then[: recovered[0]])) if len(recovered) else int(np.flatnonzero(n)[-1])
    own = slice(start, detected + 1)
    return Fall(
        segment=0,
        since=0,
        start=start,
        detected=detected,
        last=last,
        has_ended=bool(len(recovered)),
        expected=usual,
        dispersion=dispersion,
        evidence=float(ratios[own].mean()),
        excess=float((n[own] * usual - total[own]).mean()),
    )


def _model(days: SegmentDays, pooled: Floats | None) -> tuple[_Model, Floats]:
    """Give what each day is tested against, and each day's dispersion pooled over the segments."""
    n, total = _baseline(days.n), _baseline(days.total)
    level = (total + 0.5) / (n + 1)
    most = level * (1 - level)
    known_days = _baseline((days.n > 0).astype(float))
    freedom = np.maximum(known_days - 1, 0)

    rest_before = (_baseline(days.rest_total) + 0.5) / (_baseline(days.rest_n) + 1)
    rest_now = (days.rest_total + 10 * rest_before) / (days.rest_n + 10)
    spread = (_baseline(days.squares) + 0.5) / (n + 1) - level**2
    # What all segments do together is allowed for below, so only the gap to the rest counts as dispersion.
    gap = days.total / np.maximum(days.n, 1) - days.rest_total / np.maximum(days.rest_n, 1)
    scatter = _scatter(gap, days.n * days.rest_n / np.maximum(days.n + days.rest_n, 1)) / most
    if pooled is None:
        pooled = _pooled(scatter, freedom)
    own = (scatter + _POOLED_DAYS * pooled) / (freedom + _POOLED_DAYS)
    dispersion = np.maximum(np.maximum(own, pooled), spread / most)

    # The baseline is an estimate too, so the segment is held to one standard error less.
    doubt = np.sqrt(dispersion / ((n + 1) * most))
    # Only downwards: a gain of the other segments does not make this one's calm a fall.
    shared = np.minimum(_logit(rest_now) - _logit(rest_before), 0)
    expected = 1 / (1 + np.exp(-np.clip(_logit(level) + shared - np.minimum(doubt, 1), -20, 20)))
    ratios = _ratios(days.n, days.total, expected, _lowered(expected)) / dispersion
    is_tested = (known_days >= FIRST_DAYS) & (n >= LEAST_ITEMS)
    return _Model(expected, dispersion, np.where(is_tested, ratios, 0)), pooled


def _scatter(values: Floats, weights: Floats) -> Floats:
    """Sum the weighted squares around the mean of each day's baseline."""
    total = _baseline(weights * values)
    return np.asarray(np.maximum(_baseline(weights * values**2) - total**2 / np.maximum(_baseline(weights), 1e-9), 0))


def _pooled(scatter: Floats, freedom: Floats) -> Floats:
    """The median, so that one segment's earlier fall does not blind the others."""
    is_known = freedom >= FIRST_DAYS - 1
    ordered = np.sort(np.where(is_known, scatter / np.maximum(freedom, 1), np.inf), axis=0)
    middle = np.take_along_axis(ordered, is_known.sum(axis=0, keepdims=True) // 2, axis=0)[0]
    return np.asarray(np.where(np.isfinite(middle), middle, 0))


def _baseline(values: Floats) -> Floats:
    """Sum, for each day, the segment's four weeks that end a week before it. At first, the first week."""
    sums = np.concatenate([np.zeros((len(values), 1)), np.cumsum(values, axis=1)], axis=1)
    day = np.arange(values.shape[1])
    end = np.minimum(day, np.maximum(day - FIRST_DAYS, FIRST_DAYS))
    return np.asarray(sums[:, end] - sums[:, np.maximum(end - BASELINE_DAYS, 0)])


def _cusum(ratios: Floats, threshold: float) -> Floats:
    sums = np.cumsum(np.minimum(ratios, ONE_DAY_SHARE * threshold), axis=1)
    return np.asarray(sums - np.minimum(np.minimum.accumulate(sums, axis=1), 0))


def _ratios(n: Floats, total: Floats, usual: Floats, fallen: Floats) -> Floats:
    return np.asarray(total * np.log(fallen / usual) + (n - total) * np.log((1 - fallen) / (1 - usual)))


def _lowered(level: Floats) -> Floats:
    return np.asarray(level / (level + ODDS * (1 - level)))


def _logit(level: Floats) -> Floats:
    return np.asarray(np.log(level / (1 - level)))
