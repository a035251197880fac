"""Which segments of the traffic account for a change, and whether their mix moved or their quality."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from judgeforge_core.stats.intervals import Floats, Interval, Z

# By value of one metadata key: (n, sum), or (n, sum, sum of squares). Without squares the values are
# taken to lie at the ends of the scale, which is exact for rates and cautious for means.
Sums = Mapping[str, Sequence[float]]
# Before and after: how many items are worth one independent item, where users or conversations have several.
DesignEffects = tuple[float, float]

_FALSE_NAMING = 0.01
_LEAST_ITEMS = 10
_LEAST_EXPLAINED = 0.3


@dataclass(frozen=True)
class Part:
    """A part of the change, on the metric's scale."""

    value: float
    interval: Interval


@dataclass(frozen=True)
class Segment:
    """`contribution` is `mix` plus `quality`. A mean is None on a side where the segment has no items."""

    name: str
    n_before: int
    n_after: int
    before: float | None
    after: float | None
    contribution: Part
    mix: Part
    quality: Part


@dataclass(frozen=True)
class Breakdown:
    """The segments' contributions add up to `change`, as `mix` and `quality` do. The largest comes first."""

    change: float
    mix: Part
    quality: Part
    segments: tuple[Segment, ...]


@dataclass(frozen=True)
class Explanation:
    """A key that explains a change: through `culprits`, which changed more than the rest, or through its mix.

    `explained` is the share of the change that would be gone without them. `evidence` is a squared z score.
    """

    key: str
    culprits: tuple[str, ...]
    explained: float
    evidence: float
    breakdown: Breakdown


def breakdown(
    before: Sums, after: Sums, low: float = 0.0, high: float = 1.0, effects: DesignEffects = (1, 1)
) -> Breakdown | None:
    """Split a change of the mean by segment (Kitagawa's decomposition). None when a side has no items.

    A segment's mix part is the change in its share of traffic, times how far it lies from the old overall
    mean. Its quality part is its mean share times the change in its own mean. A new or vanished segment is
    all mix. Intervals are by the delta method and cover the sampling of items.
    """
    sides = _sides(before, after, low, high, effects)
    if sides is None:
        return None
    names, old, new = sides
    mean_old, mean_new = np.where(old.n > 0, old.mean, new.mean), np.where(new.n > 0, new.mean, old.mean)
    shared = (old.n > 0) & (new.n > 0)
    moved, share = new.share - old.share, (old.share + new.share) / 2
    distance = (mean_old + mean_new) / 2 - old.overall
    mix, quality = moved * distance, share * (mean_new - mean_old)

    errors = old.error + new.error
    through_mean = moved**2 * errors * np.where(shared, 0.25, 1)
    through_share = distance**2 * sum(side.share * (1 - side.share) / side.size for side in (old, new))
    quality_variance = np.where(shared, share**2 * errors, 0)
    variance = through_share + old.share**2 * old.error + new.share**2 * new.error
    segments = [
        Segment(
            name=name,
            n_before=int(old.n[i]),
            n_after=int(new.n[i]),
            before=float(old.mean[i]) if old.n[i] else None,
            after=float(new.mean[i]) if new.n[i] else None,
            contribution=_part(mix[i] + quality[i], variance[i]),
            mix=_part(mix[i], through_share[i] + through_mean[i]),
            quality=_part(quality[i], quality_variance[i]),
        )
        for i, name in enumerate(names)
    ]
    change = new.overall - old.overall
    segments.sort(key=lambda segment: -segment.contribution.value * (1 if change > 0 else -1))
    return Breakdown(
        change,
        _part(mix.sum(), through_mean.sum() + old.mix_variance(distance) + new.mix_variance(distance)),
        _part(quality.sum(), quality_variance.sum()),
        tuple(segments),
    )


def explaining_keys(
    keys: Mapping[str, tuple[Sums, Sums]], low: float = 0.0, high: float = 1.0, effects: DesignEffects = (1, 1)
) -> list[Explanation]:
    """The keys that explain a change, best first, from each key's sums before and after. Often none.

    Under an unrelated key every segment changes alike. So a key is named only if some of its segments
    changed measurably more than the others, or its mix moved towards segments that already differed, and
    that accounts for 30% of the change. The 1% chance of naming one wrongly is shared by all keys and
    segments. A key whose values were all replaced, as dates are, has nothing to compare and is not named.
    """
    found = (_explain(key, *sums, low, high, effects, _FALSE_NAMING / len(keys) / 2) for key, sums in keys.items())
    return sorted((one for one in found if one), key=lambda one: -one.evidence)


@dataclass(frozen=True)
class _Side:
    n: Floats
    mean: Floats
    share: Floats
    error: Floats  # the variance of each mean; 0 without items
    overall: float
    variance: float  # of the items, times the design effect
    size: float  # in independent items

    def mix_variance(self, values: Floats) -> float:
        """How much the mean of one value for each segment varies as traffic is sampled."""
        return float(self.share @ (values - self.share @ values) ** 2 / self.size)


def _sides(
    before: Sums, after: Sums, low: float, high: float, effects: DesignEffects
) -> tuple[list[str], _Side, _Side] | None:
    names = sorted({name for sums in (before, after) for name, row in sums.items() if row[0] > 0})
    sides = []
    for sums, effect in zip((before, after), effects, strict=True):
        rows = [sums.get(name, (0, 0)) for name in names]
        n, total = (np.array([row[column] for row in rows], dtype=float) for column in (0, 1))
        if not n.sum():
            return None
        at_the_ends = (low + high) * total - low * high * n
        squares = np.array([row[2] if len(row) > 2 else at_the_ends[i] for i, row in enumerate(rows)], float)
        mean, overall = total / np.maximum(n, 1), float(total.sum() / n.sum())
        # One imagined item of the widest spread keeps equal values from passing for certainty.
        widest = (high - low) ** 2 / 4
        own = (np.maximum(squares - total * mean, 0) + widest) / (n + 1)
        variance = float(max(squares.sum() - total.sum() * overall, 0) + widest) / (n.sum() + 1)
        sides.append(
            _Side(
                n=n,
                mean=mean,
                share=n / n.sum(),
                error=np.where(n > 0, effect * own / np.maximum(n, 1), 0),
                overall=overall,
                variance=effect * variance,
                size=float(n.sum()) / effect,
            )
        )
    return names, sides[0], sides[1]


def _part(value: float, variance: float) -> Part:
    reach = Z * float(np.sqrt(variance))
    return Part(float(value), (float(value) - reach, float(value) + reach))


def _explain(
    key: str, before: Sums, after: Sums, low: float, high: float, effects: DesignEffects, chance: float
) -> Explanation | None:
    sides, parts = _sides(before, after, low, high, effects), breakdown(before, after, low, high, effects)
    if sides is None or parts is None or parts.change == 0:
        return None
    names, old, new = sides
    sign, size = np.sign(parts.change), abs(parts.change)
    # A segment with little past is expected to do as all traffic did.
    has_past = old.n >= _LEAST_ITEMS
    expected = np.where(has_past, old.mean, old.overall)
    past_error = np.where(has_past, np.maximum(old.error, old.variance / np.maximum(old.n, 1)), 0)
    changed = sign * (new.mean - expected)
    error = past_error + np.maximum(new.error, new.variance / np.maximum(new.n, 1))

    culprits, rest, evidence = [], new.n.copy(), 0.0
    testable = new.n >= _LEAST_ITEMS
    hurdle = NormalDist().inv_cdf(1 - chance / max(1, int(testable.sum())))
    while (candidates := np.flatnonzero(testable & (rest > 0) & (rest.sum() - rest >= _LEAST_ITEMS))).size:
        n, others = rest[candidates], rest.sum() - rest[candidates]
        excess = changed[candidates] - (rest @ changed - n * changed[candidates]) / others
        z = excess / np.sqrt(error[candidates] + (rest**2 @ error - n**2 * error[candidates]) / others**2)
        z[excess < _LEAST_EXPLAINED * size] = 0  # at high volume every trifle is significant
        if z.max() < hurdle:
            break
        worst = candidates[np.argmax(z)]
        culprits.append(names[worst])
        rest[worst] = 0
        evidence += float(z.max()) ** 2
    explained = float(new.share @ changed - rest @ changed / rest.sum()) / size

    mix = float(sign * (new.share @ expected - old.overall))
    mix_variance = (new.share - old.share) ** 2 @ past_error + old.mix_variance(expected) + new.mix_variance(expected)
    mix_evidence = mix**2 / float(mix_variance + 1e-12 * size**2)
    mix_moved = mix > size * _LEAST_EXPLAINED / 2 and mix_evidence > NormalDist().inv_cdf(1 - chance) ** 2
    if mix_moved:
        explained, evidence = explained + mix / size, evidence + mix_evidence
    if explained < _LEAST_EXPLAINED:
        return None
    return Explanation(
        key=key, culprits=tuple(culprits), explained=min(1.0, explained), evidence=evidence, breakdown=parts
    )
