"""What scores are worth when several come from one unit, such as a user or a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.intervals import Floats, Ints, Z, student

# A row is a unit. The row with the key ALONE sums the items that are each a unit of their own.
UNIT_ROW = np.dtype([("key", "<i8"), ("n", "<f8"), ("total", "<f8"), ("squares", "<f8")])
ALONE = 0
Units = NDArray[np.void]

# A unit is loud on a day when it has this share of the items, this many, and this many times the median unit's.
LOUD_SHARE, LOUD_ITEMS, LOUD_TIMES = 0.1, 10, 3
_POOLED_DAYS, _FIRST_DAYS = 28, 7
_TINY = 1e-12


class WeighedDay(NamedTuple):
    """A day's sums with each unit's weight bounded. Their variance is that of `apart`, and up to that of `alike`."""

    weight: float
    total: float
    squares: float
    apart: float  # the sum of the items' squared weights
    alike: float  # the sum of the units' squared weights
    excess: float  # how much more the units differ than independent items would
    most_excess: float  # the same, if all items of a unit were equal


@dataclass(frozen=True)
class Worth:
    units: int
    size: float  # in independent items


def merged(rows: Units) -> tuple[Units, Ints]:
    """Add up the rows of each unit. Also give each old row's new place."""
    keys, places = np.unique(rows["key"], return_inverse=True)
    units = np.zeros(len(keys), UNIT_ROW)
    units["key"] = keys
    for column in ("n", "total", "squares"):
        units[column] = np.bincount(places, rows[column], len(keys))
    return units, places


def worth(units: Units) -> Worth:
    """Tell how many independent items give as sure a mean, from the cluster-robust variance.

    For few or unequal units, each residual is corrected for its unit's pull on the mean (Bell and McCaffrey), and
    the size shrinks by Student's t on the number of equal units that they amount to.
    """
    sizes, copies = _sizes(units)
    n, count = float(units["n"].sum()), int(copies.sum())
    if count in (1, n):
        return Worth(count, count)
    mean = units["total"].sum() / n
    variance = units["squares"].sum() / n - mean**2
    equal_units = n**2 / float(copies @ sizes**2)
    if variance <= _TINY * max(1, mean**2):
        # Equal values cannot show how alike a unit's items are, so each unit counts once.
        return Worth(count, equal_units)
    design_effect = float(_squared_residuals(units, mean) @ (1 / (1 - sizes / n))) / (n * variance)
    return Worth(count, max(1, n / max(1, design_effect * (student(round(equal_units) - 1) / Z) ** 2)))


def loud(units: Units) -> NDArray[np.bool_]:
    """Mark the units that send far more of a day's items than the others do."""
    sizes, copies = _sizes(units)
    least = max(LOUD_ITEMS, LOUD_SHARE * units["n"].sum(), LOUD_TIMES * _quantile(sizes, copies, 0.5))
    return np.asarray(sizes >= least)


def item_weights(units: Units) -> Floats:
    """Weigh each unit's items on one day. No unit outweighs a usual large one, and a loud one counts as one item."""
    sizes, copies = _sizes(units)
    most = max(_quantile(sizes, copies, 0.9), units["n"].sum() / 100)
    return np.where(loud(units), 1, np.minimum(sizes, most)) / sizes


def weighed(units: Units, categories: Sequence[Floats] = ()) -> WeighedDay:
    """Sum up a day. `categories` are each unit's counts in each, which then tell how alike its items are."""
    (sizes, copies), each = _sizes(units), item_weights(units)
    weight, apart, alike = float(each @ units["n"]), float(each**2 @ units["n"]), float(copies @ (each * sizes) ** 2)
    between = variance = 0.0
    if copies.sum() > 1:
        for values in [_with_values(units, counts) for counts in categories] or [units]:
            mean = each @ values["total"] / weight
            spread = float((each**2 / (1 - each * sizes / weight)) @ _squared_residuals(values, mean))
            between += spread
            variance += max(0, each @ values["squares"] / weight - mean**2) + spread / weight**2
    return WeighedDay(
        weight=weight,
        total=float(each @ units["total"]),
        squares=float(each @ units["squares"]),
        apart=apart,
        alike=alike,
        excess=float(between - variance * apart),
        most_excess=float(variance * (alike - apart)),
    )


def effective_sizes(days: Sequence[WeighedDay]) -> Floats:
    """Tell how many independent items each day is worth, by the correlation within units in the weeks up to it.

    Later days change no earlier size after the first week, so they cannot move the day of a detection.
    """
    weight, _, _, apart, alike, excess, most_excess = np.array(days, dtype=float).reshape(-1, 7).T
    places = np.arange(len(days))
    ends, starts = np.minimum(np.maximum(places + 1, _FIRST_DAYS), len(days)), np.maximum(0, places + 1 - _POOLED_DAYS)
    seen, most = (np.concatenate([[0], np.cumsum(column)]) for column in (excess, most_excess))
    # Where nothing varies, a unit's items are taken to be alike.
    correlation = np.clip((seen[ends] - seen[starts] + _TINY) / (most[ends] - most[starts] + _TINY), 0, 1)
    return np.asarray(weight**2 / (apart + correlation * (alike - apart)))


def variance_across_days(before: Sequence[Units], after: Sequence[Units]) -> float:
    """Tell how much the units that come back on other days add to the variance of a difference of two periods."""
    keys, pulls = [], []
    for sign, days in ((-1, before), (1, after)):
        weights = [item_weights(units) for units in days]
        whole = sum(each @ units["n"] for each, units in zip(weights, days, strict=True))
        for each, units in zip(weights, days, strict=True):
            mean, named = each @ units["total"] / (each @ units["n"]), units["key"] != ALONE
            keys.append(units["key"][named])
            pulls.append((sign * each * (units["total"] - mean * units["n"]) / whole)[named])
    pull = np.concatenate(pulls)
    by_unit = np.bincount(np.unique(np.concatenate(keys), return_inverse=True)[1], pull)
    return max(0.0, float(by_unit @ by_unit - pull @ pull))


def _sizes(units: Units) -> tuple[Floats, Floats]:
    """The size of each row's units, and how many units it stands for."""
    alone = units["key"] == ALONE
    return np.where(alone, 1, units["n"]), np.where(alone, units["n"], 1)


def _squared_residuals(units: Units, mean: float) -> Floats:
    of_items = units["squares"] - 2 * mean * units["total"] + units["n"] * mean**2
    return np.asarray(np.where(units["key"] == ALONE, of_items, (units["total"] - mean * units["n"]) ** 2))


def _quantile(sizes: Floats, copies: Floats, share: float) -> float:
    order = np.argsort(sizes)
    return float(sizes[order][np.searchsorted(np.cumsum(copies[order]), np.floor(share * copies.sum()))])


def _with_values(units: Units, counts: Floats) -> Units:
    values = units.copy()
    values["total"] = values["squares"] = counts
    return values
