"""The units of a fixed set of items, such as a run's or a bot version's, which no day or cache sums up."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from judgeforge_core.domain.pairing import Answer
from judgeforge_core.services.analysis.units import SHARED_SHARE
from judgeforge_core.stats import clusters
from judgeforge_core.stats.clusters import Worth
from judgeforge_core.stats.intervals import Ints
from judgeforge_core.store import units


def numbers(revision_ids: Sequence[int], fewest: int = 0) -> Ints:
    """Number the items' units. An id that nearly all of them have is no unit.

    Where users amount to under `fewest` units, conversations count, and where those do too, the items.
    """
    by_revision = units.ids_named(list(revision_ids))
    named = [by_revision.get(each, []) for each in revision_ids]
    counts = Counter(unit for ids in named for unit in ids)
    named = [[unit for unit in ids if counts[unit] < SHARED_SHARE * len(named)] for ids in named]
    for candidates in (named, [[unit for unit in ids if not unit.startswith("user_id=")] for ids in named]):
        seen: dict[str | int, int] = {}
        keys = (ids[0] if ids else place for place, ids in enumerate(candidates))
        found = np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.int64)
        if _equal_units(found) >= fewest:
            return found
    return np.arange(len(named))


def of_pairs(pairs: Sequence[tuple[Answer, Answer]], fewest: int = 0) -> Ints:
    """Number the units of paired answers, by the version whose answers are the more bunched."""
    return coarsest(*(numbers([pair[side].revision_id for pair in pairs], fewest) for side in (0, 1)))


def coarsest(*groupings: Ints) -> Ints:
    """Choose the grouping of the same items that leaves the least evidence; of equal ones, the first."""
    return min(groupings, key=_equal_units)


def worth(values: Sequence[float], unit_numbers: Sequence[int]) -> Worth | None:
    """Tell how many independent items the values are worth. None without any."""
    rows = [(unit + 1, 1, value, value**2) for unit, value in zip(unit_numbers, values, strict=True)]
    return clusters.worth(clusters.merged(np.array(rows, clusters.UNIT_ROW))[0]) if rows else None


def _equal_units(unit_numbers: Ints) -> float:
    """How many units of equal size these amount to."""
    sizes = np.bincount(unit_numbers)
    return len(unit_numbers) ** 2 / max(int(sizes @ sizes), 1)
