"""The one rule by which a version of a bot is called better or worse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from judgeforge_core.domain.pairing import Pair
from judgeforge_core.services.analysis import item_units
from judgeforge_core.services.analysis.item_units import Grouping
from judgeforge_core.services.analysis.releases.paired_scores import PairedScores
from judgeforge_core.stats.intervals import Floats
from judgeforge_core.stats.paired import Comparison, Outcome, compare_numbers

LEVEL = 0.05
# As a share of the scale. A fall this large that few units cannot rule out is no pass.
LARGE_FALL = 0.1
COLLAPSE = 0.5


@dataclass(frozen=True)
class VersionChange:
    result: Comparison  # its interval and p-value count units
    level: float  # the chance of a false verdict that it was tested at
    kinds: tuple[str, ...]  # of the units; empty where no item names one
    units: int
    fallen: int  # units with a net fall
    only_on_these: bool  # worse by a large fall of the items, which the units are too few to confirm

    @property
    def more_units(self) -> int | None:
        """About how many more units like these would settle an inconclusive result."""
        more = self.result.more_needed
        return math.ceil(more * self.units / self.result.n) if more else None

    @property
    def is_unconfirmed_collapse(self) -> bool:
        """Whether half of the scale was lost, on too few inputs for any test to confirm that."""
        return self.result.verdict == "inconclusive" and round(self.result.difference or 0, 9) <= -COLLAPSE

    @property
    def is_borderline(self) -> bool:
        """Whether it would be clear on its own, but not as one of several metrics or beside the gaps."""
        return self.result.verdict == "inconclusive" and self.result.p_value is not None and self.result.p_value < LEVEL


def of_scores(pairs: Sequence[Pair], sides: PairedScores, level: float = LEVEL) -> VersionChange:
    """Compare the pairs that have a value on both sides. A gain that the other pairs could undo is not called one."""
    whole = sides.is_whole
    grouping = item_units.of_pairs([pair.firsts for pair in compress(pairs, whole)])
    change = compare(sides.before[whole], sides.after[whole], grouping, level)
    if change.result.verdict == "better" and (sides.is_mostly_lost or _hangs_on_gaps(sides)):
        return replace(change, result=replace(change.result, verdict="inconclusive"))
    return change


def compare(before: Floats, after: Floats, grouping: Grouping, level: float = LEVEL) -> VersionChange:
    """Compare paired values, none of them NaN, from 0 (worst) to 1 (best)."""
    result = compare_numbers(before, after, groups=grouping.numbers)
    result = replace(result, verdict=_verdict(result, level))
    only_on_these = (
        bool(grouping.kinds)
        and result.verdict == "inconclusive"
        and round(result.difference or 0, 9) <= -LARGE_FALL
        and _verdict(compare_numbers(before, after), level) == "worse"
    )
    return VersionChange(
        result=replace(result, verdict="worse", more_needed=None) if only_on_these else result,
        level=level,
        kinds=grouping.kinds,
        units=len(np.unique(grouping.numbers)),
        fallen=int((np.bincount(grouping.numbers, after - before).round(9) < 0).sum()),
        only_on_these=only_on_these,
    )


def _hangs_on_gaps(sides: PairedScores) -> bool:
    """Whether a gain would be gone if the answers without a score had gone against it."""
    filled = sides.with_gaps_as(before=1, after=0)
    return bool(np.nansum(filled.after - filled.before).round(9) <= 0)


def _verdict(result: Comparison, level: float) -> Outcome:
    return result.verdict if result.p_value is not None and result.p_value < level else "inconclusive"
