"""Find the kinds of question that fail more than the rest.

Groups that were made without the scores are tested, with Bonferroni's correction. The strongest is grown towards its
failures and set aside, and the search goes on among the others. Growing flatters a spot, so its rate is cross-fitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from judgeforge_core.stats import question_space
from judgeforge_core.stats.intervals import Floats, Interval, Ints
from judgeforge_core.stats.question_space import Space
from judgeforge_core.stats.spot_evidence import Evidence, Mask

ALPHA = 0.05
MOST_SPOTS = 8
_FOLDS, _ROUNDS = 10, 3
_MOST_GROWTH = 3  # times its size in one round
_LEAST_PART = 0.25  # of a spot that is parted in two
# Two spots are one from this cosine; from the lower one if the later has at most half the size.
_ALIKE, _ALIKE_AS_A_PART = 0.3, 0.1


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
        if not _is_weak(space, p) or len(found) == MOST_SPOTS:
            break
        members, likeness = _grow(space, evidence, seed, left, left)
        room = left
        while parts := _unlike_parts(space, evidence, members, left):
            seed, room = parts[0], room & ~parts[1]
            members, likeness = _grow(space, evidence, seed, room, room)
        if not _is_weak(space, _chance(evidence, members, room)):
            members = seed  # growing lost what made it stand out
        held_out = _held_out(space, evidence, seed, members, room)
        if same := next((each for each in found if _are_one(space, each.members, members)), None):
            same.members |= members
            same.held_out |= held_out
        else:
            found.append(_Grown(members=members, held_out=held_out, likeness=likeness))
        left = left & ~members
    return found


def _chance(evidence: Evidence, group: Mask, among: Mask) -> float:
    return evidence.strongest(sparse.csr_matrix(group[None, :], dtype=float), among)[1]


def _is_weak(space: Space, chance: float) -> bool:
    return bool(chance * space.groups.shape[0] <= ALPHA)


def _unlike_parts(space: Space, evidence: Evidence, members: Mask, left: Mask) -> tuple[Mask, Mask] | None:
    """Part a spot that took in two subjects, if each is a weak spot on its own."""
    halves = space.groups[:, members]
    shares = halves.getnnz(axis=1) / max(members.sum(), 1)
    halves = halves[(shares >= _LEAST_PART) & (shares <= 1 - _LEAST_PART)]
    if not halves.shape[0]:
        return None
    topics = space.topics[members] - space.topics.mean(axis=0)
    sums = halves @ topics
    cosines = (normalize(sums) * normalize(topics.sum(axis=0) - sums)).sum(axis=1)
    one = members.copy()
    one[members] = halves[cosines.argmin()].toarray()[0] > 0
    other = members & ~one
    if cosines.min() >= _ALIKE_AS_A_PART:
        return None
    chances = [_chance(evidence, one, left & ~other), _chance(evidence, other, left & ~one)]
    if not _is_weak(space, max(chances)):
        return None
    return (one, other) if chances[0] <= chances[1] else (other, one)


def _are_one(space: Space, earlier: Mask, later: Mask) -> bool:
    """Tell whether a later spot is only more of an earlier one, in other words."""
    one, other = (space.topics[each].mean(axis=0) - space.topics.mean(axis=0) for each in (earlier, later))
    needed = _ALIKE_AS_A_PART if 2 * later.sum() <= earlier.sum() else _ALIKE
    return bool(one @ other >= needed * np.linalg.norm(one) * np.linalg.norm(other))


def _held_out(space: Space, evidence: Evidence, seed: Mask, members: Mask, left: Mask) -> Mask:
    """Find a spot of this size anew without each tenth of the questions, and mark those of it that it takes in."""
    inside = space.groups @ (seed | members).astype(float)
    nearby = space.groups[inside >= (space.groups @ left.astype(float)).clip(1) / 3]
    folds = np.arange(evidence.count) % _FOLDS
    taken = np.zeros(evidence.count, dtype=bool)
    for fold in range(_FOLDS):
        known = left & (folds != fold)
        start, _ = evidence.strongest(nearby, known)
        _, likeness = _grow(space, evidence, start, known, left)
        nearest = np.argsort(np.where(left, -likeness, np.inf), kind="stable")[: members.sum()]
        taken[nearest] |= ~known[nearest]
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
        belonging = _belonging(likeness, sizes, failures, left, int(_MOST_GROWTH * belonging.sum()))
    return belonging >= 0.5, likeness


def _likeness(space: Space, excess: Floats) -> Floats:
    """Sum the excess failures of all other questions, each by its cosine, in words and in topics alike."""
    weights = excess.astype(np.float32)
    both = [each @ (each.T @ weights) - weights for each in (space.vectors, space.topics)]
    return np.asarray(sum(each / max(each.max(), 1e-9) for each in both), dtype=float)


def _belonging(likeness: Floats, sizes: Floats, failures: Floats, left: Mask, most: int) -> Floats:
    """Give each question's chance to lie above the cut, with every cut weighed by its likelihood."""
    order = np.argsort(-likeness, kind="stable")
    order = order[left[order]]
    n, k = np.cumsum(sizes[order]), np.cumsum(failures[order])
    fit = np.where(k * n[-1] > k[-1] * n, _log_likelihood(k, n) + _log_likelihood(k[-1] - k, n[-1] - n), -np.inf)
    fit[most:] = -np.inf
    belonging = np.zeros(len(likeness))
    if np.isfinite(fit.max()):
        chances = np.exp(fit - fit.max())
        belonging[order] = np.cumsum(chances[::-1])[::-1] / chances.sum()
    return belonging


def _log_likelihood(k: Floats, n: Floats) -> Floats:
    rate = np.clip(k / np.maximum(n, 1e-9), 1e-9, 1 - 1e-9)
    return np.asarray(xlogy(k, rate) + xlogy(n - k, 1 - rate))
