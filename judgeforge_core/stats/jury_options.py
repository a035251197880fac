"""Which judge or jury to use: cross-validated kappa against cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.bootstrap import Bootstrap
from judgeforge_core.stats.calibration import one_thread
from judgeforge_core.stats.held_out import FOLDS, Choice, HeldOut, Members, Method, Scale
from judgeforge_core.stats.intervals import Ints, group_numbers
from judgeforge_core.stats.kappa import Kappa, KappaDraws
from judgeforge_core.stats.paired import PairedDifference
from judgeforge_core.stats.weighted import kept_weights

Headline = Literal["best_single", "vote", "calibrated"]

MIN_LABELS = 20
_SMALL_JURIES: tuple[tuple[Method, int], ...] = (
    ("calibrated", 2),
    ("vote", 3),
    ("calibrated", 3),
    ("vote", 5),
    ("calibrated", 5),
)


@dataclass(frozen=True)
class Option:
    """`members` are columns. Where they were picked, kappa is that of picking them anew in each fold."""

    method: Method
    members: Members
    cost: float
    kappa: Kappa
    no_verdict: int


@dataclass(frozen=True)
class Loss:
    """The kappa that the whole jury loses without a member. Below zero, it is better off without."""

    member: int
    vote: PairedDifference
    calibrated: PairedDifference


@dataclass(frozen=True)
class JuryOptions:
    """`recommended` is one of the three headline options, and `recommended_option` one of `options`."""

    best_single: Option
    vote: Option
    calibrated: Option
    cost_unit: Literal["money", "calls"]
    recommended: Headline | None = None
    recommended_option: Option | None = None
    options: tuple[Option, ...] = ()
    losses: tuple[Loss, ...] = ()
    undefined: str | None = None


@dataclass(frozen=True)
class _Trial:
    option: Option
    draws: KappaDraws


@one_thread()
def jury_options(
    values: ArrayLike,
    reference: ArrayLike,
    k: int,
    scale: Scale,
    *,
    groups: ArrayLike | None = None,
    costs: Sequence[float | None] | None = None,
    stands_for: ArrayLike | None = None,
    seed: int = 0,
) -> JuryOptions:
    """Compare single judges, votes and calibrated juries by grouped five-fold cross-validation.

    `values` is cases x members (at least one) with NaN gaps, as grade indexes that may lie between steps.
    Kappa is quadratic on a graded scale. All options are scored on the same cases, where no verdict counts
    as a blind guess: leaving out the hard ones gains nothing. The recommendation is the cheapest option
    that a paired bootstrap does not show to be worse than the best. Unless every member's cost is known,
    cost is the number of calls. With too few labels the kappas are None, and `undefined` says why.
    """
    matrix, grades = np.asarray(values, dtype=float), np.asarray(reference, dtype=np.int64)
    everyone = tuple(range(matrix.shape[1]))
    known = [cost for cost in costs or () if cost is not None]
    unit: Literal["money", "calls"] = "money" if len(known) == len(everyone) else "calls"
    prices = known if unit == "money" else [1.0] * len(everyone)
    kept = (grades >= 0) & ~np.isnan(matrix).all(axis=1)
    matrix, grades, numbers = matrix[kept], grades[kept], group_numbers(groups, kept)
    n, left_out = len(grades), int((~kept).sum())

    if reason := _too_little(grades, numbers):
        blank = Kappa(value=None, interval=None, n=n, left_out=left_out, undefined=reason)
        return JuryOptions(
            best_single=Option(method="single", members=(), cost=0, kappa=blank, no_verdict=0),
            vote=Option(method="vote", members=everyone, cost=sum(prices), kappa=blank, no_verdict=0),
            calibrated=Option(method="calibrated", members=everyone, cost=sum(prices), kappa=blank, no_verdict=0),
            cost_unit=unit,
            undefined=reason,
        )
    counted = kept_weights(stands_for, kept)
    held_out, bootstrap = HeldOut(matrix, grades, k, scale, numbers, seed, counted), Bootstrap(numbers, counted)

    def attempt(method: Method, choice: Choice) -> _Trial:
        rated, members = held_out.grades(method, choice), tuple(sorted(choice(held_out.ranking)))
        draws = KappaDraws(grades, rated, k, held_out.weights, bootstrap)
        figure = Kappa(value=draws.value, interval=draws.interval(), n=n, left_out=left_out, undefined=None)
        cost = float(sum(prices[member] for member in members))
        return _Trial(
            Option(method=method, members=members, cost=cost, kappa=figure, no_verdict=int((rated < 0).sum())), draws
        )

    def loss(whole: _Trial, member: int) -> PairedDifference:
        rated = held_out.grades(whole.option.method, _best(len(everyone), set(everyone) - {member}))
        rest = KappaDraws(grades, rated, k, held_out.weights, bootstrap)
        return PairedDifference(whole.draws.value - rest.value, whole.draws.gain_over(rest), n)

    single = attempt("single", _best(1, set(everyone)))
    vote, calibrated = attempt("vote", list), attempt("calibrated", list)
    headlines: dict[Headline, _Trial] = {"best_single": single, "vote": vote, "calibrated": calibrated}
    winner = _recommend(list(headlines.values()))

    trials: dict[tuple[Method, Members], _Trial] = {}
    for method, choice in _candidates(prices):
        key = (method, tuple(sorted(choice(held_out.ranking))))
        if key not in trials:
            trials[key] = attempt(method, choice)
    jury = len(everyone) > 1
    compared = [*trials.values(), *((vote, calibrated) if jury else ())]
    return JuryOptions(
        best_single=single.option,
        vote=vote.option,
        calibrated=calibrated.option,
        cost_unit=unit,
        recommended=next(name for name, trial in headlines.items() if trial is winner),
        recommended_option=_recommend(compared).option,
        options=tuple(trial.option for trial in compared),
        losses=tuple(Loss(member, loss(vote, member), loss(calibrated, member)) for member in everyone if jury),
    )


def _too_little(grades: Ints, groups: Ints) -> str | None:
    if len(grades) < MIN_LABELS:
        return f"Too few scored items have a label: label at least {MIN_LABELS - len(grades)} more."
    if groups.max() + 1 < FOLDS:
        return f"The labelled items come from fewer than {FOLDS} groups: label items of other groups."
    if np.ptp(grades) == 0:
        return "Every labelled item has the same label: label some that deserve another."
    return None


def _best(count: int, pool: set[int]) -> Choice:
    return lambda ranking: [member for member in ranking if member in pool][:count]


def _candidates(prices: list[float]) -> Iterator[tuple[Method, Choice]]:
    """Each judge as it is and calibrated, then small juries of the best and of the best cheap members."""
    everyone = set(range(len(prices)))
    for member in sorted(everyone):
        yield "single", _best(1, {member})
        yield "calibrated", _best(1, {member})
    cheap = {member for member in everyone if prices[member] <= np.median(prices)}
    for pool in (everyone, cheap):
        for method, size in _SMALL_JURIES:
            if size <= len(pool) and size < len(everyone):
                yield method, _best(size, pool)


def _recommend(trials: list[_Trial]) -> _Trial:
    best = max(trials, key=lambda trial: trial.draws.value)
    # With few labels little is measurably worse, but a cheap coin toss must not displace a working judge.
    if _beats_chance(best):
        trials = [trial for trial in trials if _beats_chance(trial)]
    by_cost = sorted(trials, key=lambda trial: (trial.option.cost, -round(trial.draws.value, 9)))
    return next(trial for trial in by_cost if trial.draws.gain_over(best.draws)[1] >= 0)


def _beats_chance(trial: _Trial) -> bool:
    interval = trial.option.kappa.interval
    return interval is not None and interval[0] > 0
