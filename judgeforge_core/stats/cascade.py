"""Learn when cheap judges can stand in for an expensive one, and certify how often that goes wrong.

A logistic model learns the expensive verdict on some groups. On the others, thresholds of its confidence are tested
from the strictest on, until one cannot be shown to keep the bound (Learn then Test, Angelopoulos et al. 2021).
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, softmax

from judgeforge_core.domain.cascades import Rule
from judgeforge_core.stats.held_out import FOLDS, folds
from judgeforge_core.stats.intervals import Floats, Ints

Flags = NDArray[np.bool_]
FEWEST_ITEMS = 100
RISK = 0.05  # the chance that a certified bound does not hold
TRAINING_SHARE = 0.3
_THRESHOLDS = 50
_FREEDOM = 0.3
# With enough items, a certificate gets this near to its bound, and `_Z` is the normal quantile of the risk.
_NEAR, _Z = 0.7, 1.645
# Shares of the answers that more items would spare the last judge.
_WORTH_TELLING, _WORTH_WAITING_FOR = 0.02, 0.08


@dataclass(frozen=True)
class Cases:
    """Items that the last judge has a grade for. The first axis is the order: two for pairs, else one."""

    signals: Floats  # order, item, signal
    votes: int  # so many of the signals, the first, are the cheap members'
    complete: Flags  # order, item: every cheap member gave a value
    final: Ints  # order, item
    groups: Ints  # item; numbered from 0

    def __len__(self) -> int:
        return len(self.groups)

    def only(self, wanted: Flags) -> "Cases":
        groups = np.unique(self.groups[wanted], return_inverse=True)[1]
        return Cases(self.signals[:, wanted], self.votes, self.complete[:, wanted], self.final[:, wanted], groups)


@dataclass(frozen=True)
class Outcome:
    """What a cascade does with each order and item."""

    grades: Ints
    escalated: Flags


@dataclass(frozen=True)
class Shortfall:
    """With about so many more items, the share that escalates would fall to `escalated`."""

    items: int
    escalated: float | None  # None where they are too few to tell
    is_large: bool = True


def certify(cases: Cases, max_disagreement: float, seed: int = 0) -> Rule | None:
    """Learn a rule and certify it. None where no threshold can be shown to keep the bound."""
    if not (split := _split(cases, max_disagreement, seed)):
        return None
    model, others = split
    grades, confidence = _predict(model, others)
    spread = _design_effect(differs(grades, others.final), others.groups)
    passed = None
    for threshold in _thresholds(confidence):
        wrong = differs(np.where(confidence >= threshold, grades, others.final), others.final)
        effect = max(spread, _design_effect(wrong, others.groups, if_unknown=1))
        n, k = len(wrong) / effect, wrong.sum() / effect
        if k >= n or betainc(n - k, k + 1, 1 - model.bound) > RISK:  # the binomial chance of so few
            break
        passed = threshold
    return None if passed is None else replace(model, least_confidence=float(passed))


def apply(rule: Rule | None, cases: Cases) -> Outcome:
    """Without a rule, everything escalates."""
    if rule is None:
        return Outcome(cases.final, np.ones(cases.final.shape, dtype=bool))
    grades, confidence = _predict(rule, cases)
    escalated = confidence < rule.least_confidence
    return Outcome(np.where(escalated, cases.final, grades), escalated)


def held_out(cases: Cases, max_disagreement: float, seed: int = 0) -> Outcome:
    """Give each item the outcome of a cascade that was learnt and certified on the other four fifths."""
    whole = apply(None, cases)
    grades, escalated = whole.grades.copy(), whole.escalated
    if len(cases) >= FEWEST_ITEMS:
        fold_of = folds(cases.groups, seed)
        for test in (fold_of == fold for fold in range(FOLDS)):
            outcome = apply(certify(cases.only(~test), max_disagreement, seed), cases.only(test))
            grades[:, test], escalated[:, test] = outcome.grades, outcome.escalated
    return Outcome(grades, escalated)


def shortfall(cases: Cases, rule: Rule | None, max_disagreement: float, seed: int = 0) -> Shortfall | None:
    """Estimate what more items would gain. None where that is little, or where nothing can be learnt yet."""
    if not (split := _split(cases, max_disagreement, seed)):
        return None
    model, others = split
    grades, confidence = _predict(model, others)
    reachable = 1.0
    for threshold in _thresholds(confidence):
        if differs(np.where(confidence >= threshold, grades, others.final), others.final).mean() > _NEAR * model.bound:
            break
        reachable = float((confidence < threshold).mean())
    effect = _design_effect(differs(grades, others.final), others.groups)
    to_certify = _Z**2 * (1 - model.bound) / model.bound / (1 - _NEAR) ** 2 * effect
    more = math.ceil((to_certify / (1 - TRAINING_SHARE) - len(cases)) / 50) * 50
    gain = apply(rule, others).escalated.mean() - reachable
    return Shortfall(more, reachable, bool(gain > _WORTH_WAITING_FOR)) if more > 0 and gain > _WORTH_TELLING else None


def predict(rule: Rule, signals: Floats) -> tuple[Ints, Floats]:
    """Give the likeliest grade of each row of signals, and its probability."""
    chances = softmax(_terms(rule, signals) @ np.array(rule.weights).T + rule.intercepts, axis=-1)
    return np.array(rule.grades)[chances.argmax(axis=-1)], chances.max(axis=-1)


def differs(grades: Ints, final: Ints) -> Flags:
    """Tell which items get another verdict. A pair counts if either order does."""
    return np.asarray((grades != final).any(axis=0))


def _split(cases: Cases, max_disagreement: float, seed: int) -> tuple[Rule, Cases] | None:
    """Fit a model on some groups. Gives it, with no threshold yet, and the other groups."""
    if len(cases) < FEWEST_ITEMS * (FOLDS - 1) / FOLDS:
        return None
    sizes = np.bincount(cases.groups)
    order = np.random.default_rng(seed).permutation(len(sizes))
    training = np.isin(cases.groups, order[np.cumsum(sizes[order]) <= TRAINING_SHARE * len(cases)])
    usable = cases.complete & training
    if len(np.unique(cases.final[usable])) < 2:
        return None
    return _fit(cases.signals[usable], cases.votes, cases.final[usable], max_disagreement), cases.only(~training)


def _fit(signals: Floats, votes: int, final: Ints, max_disagreement: float) -> Rule:
    from sklearn.linear_model import LogisticRegression

    signals = np.where(np.isnan(signals).all(axis=0), 0, signals)
    lows, highs = np.nanmin(signals, axis=0), np.nanmax(signals, axis=0)
    # Where 97% pass, "always pass" would keep a bound of 5% and hide every failure. So the bound shrinks with
    # the disagreement of a guess, from where that is a quarter.
    of_a_guess = 1 - ((np.bincount(final) / len(final)) ** 2).sum()
    unfitted = Rule(
        grades=[],
        weights=[],
        intercepts=[],
        votes=votes,
        means=np.nanmean(signals, axis=0).tolist(),
        spreads=np.where(highs > lows, np.nanstd(signals, axis=0), 1).tolist(),
        lows=lows.tolist(),
        highs=highs.tolist(),
        least_confidence=1,
        bound=max_disagreement * min(1, 4 * float(of_a_guess)),
    )
    model = LogisticRegression(C=_FREEDOM, max_iter=1000).fit(_terms(unfitted, signals), final)
    weights, intercepts = model.coef_, model.intercept_
    if len(model.classes_) == 2:  # scikit-learn then leaves out the first grade's row of zeros
        weights, intercepts = np.vstack([0 * weights, weights]), np.array([0, *intercepts])
    return replace(unfitted, grades=model.classes_.tolist(), weights=weights.tolist(), intercepts=intercepts.tolist())


def _terms(rule: Rule, signals: Floats) -> Floats:
    """Standardise the signals. Add each vote times each trait, since a judge may be unreliable only on long answers."""
    # Beyond what was seen in learning, a straight line would be sure for no reason.
    known = np.clip(np.where(np.isnan(signals), rule.means, signals), rule.lows, rule.highs)
    standard = (known - rule.means) / rule.spreads
    votes, traits = standard[..., : rule.votes], standard[..., rule.votes :]
    products = [votes[..., [place]] * traits / rule.votes for place in range(rule.votes)]
    return np.concatenate([standard, *products], axis=-1)


def _predict(rule: Rule, cases: Cases) -> tuple[Ints, Floats]:
    grades, confidence = predict(rule, cases.signals)
    return np.where(cases.complete, grades, cases.final), np.where(cases.complete, confidence, 0)


def _thresholds(confidence: Floats) -> Floats:
    """From the strictest to the loosest. They depend on no verdict of the last judge on these items."""
    if not (confidence > 0).any():
        return np.array([])
    steps = np.quantile(confidence[confidence > 0], np.linspace(0, 1, _THRESHOLDS, endpoint=False))
    return np.unique(steps)[::-1] - 1e-9  # so that equal signals pass, however their sum is rounded


def _design_effect(wrong: Flags, groups: Ints, if_unknown: float | None = None) -> float:
    """Tell how many items count as one, since a group's mistakes come together.

    Too few mistakes cannot show that. A whole group then counts as one, unless `if_unknown` is given.
    """
    sizes, mistakes = np.bincount(groups), np.bincount(groups, wrong)
    whole_groups = float(sizes @ sizes / len(groups))
    rate = wrong.mean()
    if np.count_nonzero(mistakes) < 5 or rate == 1:
        return whole_groups if if_unknown is None else if_unknown
    measured = ((mistakes - rate * sizes) ** 2).sum() / (len(groups) * rate * (1 - rate))
    return float(np.clip(measured, 1, whole_groups))
