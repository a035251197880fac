"""Whether B beats A on the same items: two judges, two bot versions, or before and after."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.bootstrap import Bootstrap
from judgeforge_core.stats.intervals import Floats, Interval, Z, group_numbers
from judgeforge_core.stats.kappa import KappaDraws, Weights
from judgeforge_core.stats.weighted import kept_weights, weighted_mean

Outcome = Literal["better", "worse", "inconclusive"]

# As a share of the scale: labels are never planned for a smaller difference than this.
SMALLEST_DIFFERENCE = 0.02
_Z_POWER = 0.8416  # 80%


@dataclass(frozen=True)
class Comparison:
    """B minus A. `wins` are the items where B is higher; `more_needed` is set when inconclusive."""

    difference: float | None
    interval: Interval | None
    n: int
    p_value: float | None
    verdict: Outcome
    wins: int
    losses: int
    more_needed: int | None


@dataclass(frozen=True)
class PairedDifference:
    value: float | None
    interval: Interval | None
    n: int


@dataclass(frozen=True)
class JudgeComparison:
    accuracy: Comparison
    kappa: PairedDifference
    left_out: int


def compare_judges(
    reference: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    k: int,
    *,
    weights: Weights = "none",
    groups: ArrayLike | None = None,
    stands_for: ArrayLike | None = None,
) -> JudgeComparison:
    """Compare judge B with judge A, on the items that both of them and the reference graded.

    Accuracy gets the exact McNemar test (see `compare_numbers`): its wins are the items that B fixed, its
    losses those that B broke. Kappa gets a paired bootstrap. Both are weighted by `stands_for`. Without such items
    the figures are None.
    """
    grades = np.array([reference, a, b], dtype=np.int64)
    kept = grades.min(axis=0) >= 0
    reference, a, b = grades[:, kept]
    numbers, counted = group_numbers(groups, kept), kept_weights(stands_for, kept)
    accuracy = compare_numbers(a == reference, b == reference, groups=numbers, stands_for=counted)
    gain = PairedDifference(None, None, accuracy.n)
    if all(len(np.union1d(reference, rated)) > 1 for rated in (a, b)):
        bootstrap = Bootstrap(numbers, counted)
        before, after = (KappaDraws(reference, rated, k, weights, bootstrap) for rated in (a, b))
        gain = PairedDifference(after.value - before.value, after.gain_over(before), accuracy.n)
    return JudgeComparison(accuracy, gain, int((~kept).sum()))


def compare_numbers(
    a: ArrayLike,
    b: ArrayLike,
    low: float = 0,
    high: float = 1,
    *,
    groups: ArrayLike | None = None,
    stands_for: ArrayLike | None = None,
) -> Comparison:
    """The mean of b minus a on the scale low..high, where neither is NaN. "better" means that b is higher.

    Each group's net change is one piece of evidence. Rises and falls are counted in units of a typical
    change and given the exact sign test, which for ungrouped zeros and ones is the exact McNemar test.
    The interval leaves out zero exactly when p is below 0.05. `more_needed` is about how many more items
    would show a difference of the observed size (at least `SMALLEST_DIFFERENCE`) four times in five.
    Items that were drawn with unequal chances count by `stands_for`, except in `n`, `wins` and `losses`.
    Without items the figures are None.
    """
    changes = np.round(np.asarray(b, dtype=float) - np.asarray(a, dtype=float), 12)
    kept = ~np.isnan(changes)
    changes, numbers = changes[kept], group_numbers(groups, kept)
    span, n, weights = high - low, len(changes), kept_weights(stands_for, kept)
    plain = weighted_mean(changes, weights, -span, span, groups=numbers)
    if plain.value is None or plain.interval is None:
        return Comparison(
            difference=None,
            interval=None,
            n=0,
            p_value=None,
            verdict="inconclusive",
            wins=0,
            losses=0,
            more_needed=None,
        )

    net = np.bincount(numbers, changes).astype(float)
    unit = _typical_change(net, span)
    if weights is not None:
        # A run of light changes is weak evidence, since a few heavy ones that were not drawn would outweigh it.
        # So the unit is at least the change of an item with the weight that is typical of the population.
        net = np.bincount(numbers, changes * weights).astype(float)
        unit = max(_typical_change(net, span), unit * float(weights @ weights) / n)
    rises, falls = float(net[net > 0].sum()) / unit, float(-net[net < 0].sum()) / unit
    p_value = min(2 * _chance_of_lead(max(rises, falls), min(rises, falls)), 1.0)

    # The bounded interval allows for large changes that the sample missed; the test places the end that
    # decides the verdict.
    trials = len(net) if weights is None else max(len(net) * n / float(weights @ weights), rises + falls)
    scale = unit * trials / n
    lower, upper = scale * _lower_end(rises, falls, trials), -scale * _lower_end(falls, rises, trials)
    verdict: Outcome = "inconclusive" if p_value >= 0.05 else "better" if rises > falls else "worse"
    interval = (
        lower if verdict == "better" else max(min(lower, plain.interval[0]), -span),
        upper if verdict == "worse" else min(max(upper, plain.interval[1]), span),
    )
    more = None
    if verdict == "inconclusive":
        target = max(abs(plain.value), SMALLEST_DIFFERENCE * span)
        variance = max(float(net @ net) / n, target * unit)
        more = max(math.ceil((Z + _Z_POWER) ** 2 * variance / target**2 + 2 * unit / target) - n, 1)
    wins, losses = int((changes > 0).sum()), int((changes < 0).sum())
    return Comparison(
        difference=plain.value,
        interval=interval,
        n=n,
        p_value=p_value,
        verdict=verdict,
        wins=wins,
        losses=losses,
        more_needed=more,
    )


def _typical_change(net: Floats, span: float) -> float:
    return float(net @ net / np.abs(net).sum()) if net.any() else span


def _chance_of_lead(rises: float, falls: float) -> float:
    """The chance of at least this many rises from a fair coin. The counts need not be whole."""
    from scipy.special import betainc

    return float(betainc(rises, falls + 1, 0.5)) if rises else 1.0


def _lower_end(rises: float, falls: float, n: float) -> float:
    """The lower end for (rises - falls) / n that matches the sign test, as Clopper-Pearson's does.

    It is the 2.5% point of changed x (2 x rising - 1), where both shares follow beta distributions that
    count one more fall than was seen.
    """
    from scipy.special import betainc, betaincinv

    steady = n - rises - falls
    grid = (np.arange(200) + 0.5) / 200
    changed = betaincinv(rises + falls + 1, steady, grid) if steady > 1e-9 else np.ones(1)
    if not rises:
        return -float(np.quantile(changed, 0.975))
    low, high = -1.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        below = betainc(rises, falls + 1, np.clip((1 + middle / changed) / 2, 0, 1)).mean()
        low, high = (middle, high) if below < 0.025 else (low, middle)
    return (low + high) / 2
