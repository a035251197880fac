"""How far one judge's scores lie from another's, through any number of measured steps."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judgeforge_core.domain.bridges import Shift, Step

# In standard errors. A switch alone goes beyond it once in a hundred times.
MARGIN = 2.58


class Leg(NamedTuple):
    bridge: int  # its place among the bridges
    sign: int  # -1 where it is crossed from the new judge to the old one
    step: Step

    def shift(self, category: str | None) -> Shift:
        found = self.step.level if category is None else self.step.shares.get(category)
        return Shift(value=self.sign * found.value, error=found.error) if found else Shift(value=0, error=0)


@dataclass(frozen=True)
class Offset:
    """What is added to a judge's figures to put them on another's scale."""

    legs: tuple[Leg, ...] = ()

    def value(self, category: str | None = None) -> float:
        """Give that of the level, or of a category's share."""
        return sum(leg.shift(category).value for leg in self.legs)

    def moved_counts(self, counts: Mapping[str, float], categories: Sequence[str]) -> dict[str, float]:
        """Move counts by category. They keep their sum, and none falls below zero."""
        n = sum(counts.values())
        moved = {name: max(counts.get(name, 0) + n * self.value(name), 0) for name in categories}
        whole = sum(moved.values())
        return {name: count * n / whole for name, count in moved.items()} if whole else dict(counts)


def offsets(links: Sequence[tuple[int, int, Step]], onto: int) -> dict[int, Offset]:
    """Give the offset of each judge that is linked to `onto`. A link is (old, new, step), the oldest first.

    Where there are two ways, as after an undo and a redo, the later measurements count.
    """
    found = {onto: Offset()}
    while open_ends := [place for place, (old, new, _) in enumerate(links) if (old in found) != (new in found)]:
        place = open_ends[-1]
        old, new, step = links[place]
        known, other, sign = (new, old, 1) if new in found else (old, new, -1)
        found[other] = Offset((*found[known].legs, Leg(place, sign, step)))
    return found


def variance(weighted: Iterable[tuple[Offset, float]], category: str | None = None) -> float:
    """Give the variance of a weighted sum of offsets. A step that both sides of a difference share cancels out."""
    by_bridge: dict[int, float] = {}
    for offset, weight in weighted:
        for leg in offset.legs:
            by_bridge[leg.bridge] = by_bridge.get(leg.bridge, 0) + weight * leg.sign * leg.shift(category).error
    return sum(error**2 for error in by_bridge.values())


def line(mean: float, shift: float, low: float, high: float) -> tuple[float, float]:
    """Give the intercept and slope that move a day's mean by `shift`, and none of its values out of low..high.

    With it, the day's hours, users and segments still add up to the day.
    """
    end = low if shift < 0 else high
    slope = (min(max(mean + shift, low), high) - end) / (mean - end) if not math.isclose(mean, end) else 1
    return end * (1 - slope), slope


def whole_counts(counts: Mapping[str, float]) -> dict[str, int]:
    """Round counts so that they keep their sum."""
    rounded, so_far = {}, 0.0
    for name, count in counts.items():
        rounded[name] = round(so_far + count) - round(so_far)
        so_far += count
    return {name: count for name, count in rounded.items() if count}
