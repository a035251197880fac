"""Values in five-minute steps by unit, so that a conversation or a user counts about once."""

from dataclasses import dataclass

import numpy as np

from judgeforge_core.stats.intervals import Floats, Ints
from judgeforge_core.stats.usual_level import Usual

STEP = 300
# However unlike a unit's values usually are, it never counts for more than three.
_LEAST_LIKENESS = 1 / 3
# The likeness is itself an estimate, and one that is too low raises false alarms.
_CAUTION = 1.4


@dataclass(frozen=True, kw_only=True)
class Steps:
    """Sums by step and unit, the earliest first. Unit 0 holds the values that name none, which each count alone."""

    time: Ints  # the step's start, in seconds since 1970
    unit: Ints
    n: Floats
    total: Floats
    squares: Floats

    def between(self, since: int, until: int) -> "Steps":
        rows = slice(*np.searchsorted(self.time, [since, until]))
        return Steps(
            time=self.time[rows],
            unit=self.unit[rows],
            n=self.n[rows],
            total=self.total[rows],
            squares=self.squares[rows],
        )

    @property
    def unit_size(self) -> float:
        """How many values a value's unit has in the same hour, on average. The loudest unit is left out."""
        named = self.unit > 0
        if not named.any():
            return 1.0
        named &= self.unit != np.argmax(np.bincount(self.unit[named], self.n[named]))
        cell = np.unique(self.unit[named] * 2**22 + self.time[named] // 3600, return_inverse=True)[1]
        sizes, alone = np.bincount(cell, self.n[named]), self.n[self.unit == 0].sum()
        return max(float((sizes @ sizes + alone) / max(sizes.sum() + alone, 1)), 1.0)

    def likeness(self, usual: Usual) -> tuple[float, float]:
        """Split the clumping of hours into the correlation within a unit, and the factor left unexplained."""
        size, clumping = self.unit_size, usual.clumping
        can_tell = size >= 1.5 and usual.is_clumping_known
        alike = float(np.clip(_CAUTION * (clumping - 1) / (size - 1), _LEAST_LIKENESS, 1)) if can_tell else 1.0
        return alike, max(clumping / (1 + (size - 1) * alike), 1.0)

    def weights(self, alike: float, rows: slice = slice(None)) -> Floats:
        """Weigh each value of these rows by one over its unit's design effect among them."""
        unit = self.unit[rows]
        sizes = np.bincount(unit, self.n[rows], 1)
        sizes[0] = 1
        return 1 / (1 + (sizes[unit] - 1) * alike)
