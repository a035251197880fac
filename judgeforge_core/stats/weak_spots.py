"""Find the kinds of question that fail more than the rest.

Groups that were made without the scores are tested, with Bonferroni's correction. The strongest is grown towards its
failures and set aside, and the search goes on among the others. Growing flatters a spot, so its rate is cross-fitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy
from threadpoolctl import threadpool_limits

from judgeforge_core.stats import question_space
from judgeforge_core.stats.intervals import Floats, Interval, Ints
from judgeforge_core.stats.question_space import Space
from judgeforge_core.stats.spot_evidence import Evidence, Mask

ALPHA = 0.05
MOST_SPOTS = 8
_FOLDS, _ROUNDS = 5, 3
_FRINGE = 3  # times a spot's size: the questions that are most like it


@dataclass(frozen=True, kw_only=True)
class Spot:
    members: Ints  # places of items, the most typical first
    rate: float  # of items that had no say in the spot that they fell into
    interval: Interval
    n: int  # those items
    rest_rate: float

    @property
    def harm(self) -> float:
        """The failures beyond those of the rest's rate."""
        return len(self.members) * (self.rate - self.rest_rate)


@dataclass(frozen=True, kw_only=True)
class Search:
    spots: list[Spot]  # the most harmful first; no item is in two
    worth: float  # in independent items; 0 where the questions cannot be compared


@dataclass(kw_only=True)
class _Grown:
    members: Mask
    held_out: Mask
    likeness: Floats

    def has_on_its_fringe(self, others: Mask) -> bool:
        nearest = np.argsort(-self.likeness, kind="stable")[: _FRINGE * self.members.sum()]
        is_near = self.likeness[others].mean() > (self.likeness[self.members].mean() + 2 * self.likeness.mean()) / 3
        return bool(is_near and others[nearest].sum() >= others.sum() / 3)


class Questions:
    """Items' questions, in random order. Those that differ only in case, numbers or punctuation are one."""

    def __init__(self, texts: Sequence[str]) -> None:
        seen: dict[question_space.Words, int] = {}
        numbers = [seen.setdefault(question_space.words_of(text), len(seen)) for text in texts]
        self.numbers: Ints = np.array(numbers, dtype=np.int64)
        with threadpool_limits(1):  # sums then have one order, and a busy machine is no slower
            self.space = question_space.build(list(seen))


def search(questions: Questions, failed: Mask, units: Ints) -> Search:
    """Find the spots. `units` numbers each item's user or conversation."""
    if not questions.space or not questions.space.groups.shape[0]:
        return Search(spots=[], worth=0)
    evidence = Evidence(questions.numbers, units, failed)
    with threadpool_limits(1):
        found = _find(questions.space, evidence)
    spots = []
    for each in found:
        own, rest = evidence.rate(each.held_out), evidence.rate(~each.members).value
        if own.value and own.interval and rest is not None and own.value > rest:
            members = np.flatnonzero(each.members[questions.numbers])
            members = members[np.argsort(-each.likeness[questions.numbers[members]], kind="stable")]
            spots.append(Spot(members=members, rate=own.value, interval=own.interval, n=own.n, rest_rate=rest))
    return Search(spots=sorted(spots, key=lambda spot: -spot.harm), worth=evidence.worth)


def _find(space: Space, evidence: Evidence) -> list[_Grown]:
    found: list[_Grown] = []
    left = np.ones(evidence.count, dtype=bool)
    for _ in range(MOST_SPOTS + 2):
        seed, p = evidence.strongest(space.groups, left)
        if p * space.groups.shape[0] > ALPHA or len(found) == MOST_SPOTS:
            break
        members, likeness = _grow(space, evidence, seed, left, left)
        if not members.any():
            members = seed
        held_out = _held_out(space, evidence, seed, members, left)
        if same := next((each for each in found if each.has_on_its_fringe(members)), None):
            same.members |= members
            same.held_out |= held_out
        else:
            found.append(_Grown(members=members, held_out=held_out, likeness=likeness))
        left = left & ~members
    return found


def _held_out(space: Space, evidence: Evidence, seed: Mask, members: Mask, left: Mask) -> Mask:
    """Find the spot anew without each fifth of the questions, and mark those of that fifth which it takes in."""
    inside = space.groups @ (seed | members).astype(float)
    nearby = space.groups[inside >= (space.groups @ left.astype(float)).clip(1) / 3]
    folds = np.arange(evidence.count) % _FOLDS
    taken = np.zeros(evidence.count, dtype=bool)
    for fold in range(_FOLDS):
        known = left & (folds != fold)
        start, _ = evidence.strongest(nearby, known)
        taken |= _grow(space, evidence, start, known, left)[0] & ~known
    return taken


def _grow(space: Space, evidence: Evidence, seed: Mask, known: Mask, left: Mask) -> tuple[Mask, Floats]:
    """Rank the questions by their likeness to the seed's failures, and cut where the contrast is strongest.

    Only the scores of the `known` questions are read. Gives the members among those `left`, and every likeness.
    """
    sizes, failures = evidence.sizes * known, evidence.failures * known
    belonging = seed.astype(float)
    for _ in range(_ROUNDS):
        rest_rate = failures @ (1 - belonging) / max(sizes @ (1 - belonging), 1)
        likeness = _likeness(space, belonging * (failures - rest_rate * sizes))
        belonging = _belonging(likeness, sizes, failures) * left
    return belonging >= 0.5, likeness


def _likeness(space: Space, excess: Floats) -> Floats:
    """Sum the excess failures of all other questions, each by its cosine, in words and in topics alike."""
    weights = excess.astype(np.float32)
    both = [each @ (each.T @ weights) - weights for each in (space.vectors, space.topics)]
    return np.asarray(sum(each / max(each.max(), 1e-9) for each in both), dtype=float)


def _belonging(likeness: Floats, sizes: Floats, failures: Floats) -> Floats:
    """Give each question's chance to lie above the cut, with every cut weighed by its likelihood."""
    order = np.argsort(-likeness, kind="stable")
    n, k = np.cumsum(sizes[order]), np.cumsum(failures[order])
    fit = np.where(k * n[-1] > k[-1] * n, _log_likelihood(k, n) + _log_likelihood(k[-1] - k, n[-1] - n), -np.inf)
    belonging = np.zeros(len(order))
    if np.isfinite(fit.max()):
        chances = np.exp(fit - fit.max())
        belonging[order] = np.cumsum(chances[::-1])[::-1] / chances.sum()
    return belonging


def _log_likelihood(k: Floats, n: Floats) -> Floats:
    rate = np.clip(k / np.maximum(n, 1e-9), 1e-9, 1 - 1e-9)
    return np.asarray(xlogy(k, rate) + xlogy(n - k, 1 - rate))
