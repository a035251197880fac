"""The units of a fixed set of items, such as a run's or a bot version's, which no day or cache sums up."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from judgeforge_core.domain.pairing import Answer
from judgeforge_core.services.analysis.units import SHARED_SHARE
from judgeforge_core.stats import clusters
from judgeforge_core.stats.clusters import Worth
from judgeforge_core.stats.intervals import Ints
from judgeforge_core.store import units

_KINDS = {"user_id": "user", "session_id": "conversation", "group": "group"}


class Grouping(NamedTuple):
    numbers: Ints  # of each item's unit
    kinds: tuple[str, ...]  # what the units are; empty where no item names one


def of_items(revision_ids: Sequence[int]) -> Grouping:
    """Number the items' units. An id that nearly all of them have is no unit."""
    by_revision = units.ids_named(list(revision_ids))
    named = [by_revision.get(each, []) for each in revision_ids]
    counts = Counter(unit for ids in named for unit in ids)
    chosen = [next((unit for unit in ids if counts[unit] < SHARED_SHARE * len(named)), None) for ids in named]
    seen: dict[str | int, int] = {}
    numbers = [seen.setdefault(unit or place, len(seen)) for place, unit in enumerate(chosen)]
    fields = {unit.partition("=")[0] for unit in chosen if unit}
    kinds = [kind for field, kind in _KINDS.items() if field in fields]
    if kinds and None in chosen:
        kinds.append("lone item")
    return Grouping(np.array(numbers, dtype=np.int64), tuple(kinds))


def of_pairs(pairs: Sequence[tuple[Answer, Answer]]) -> Grouping:
    """Number the units of paired answers, by the version whose answers are the more bunched."""
    return coarsest(*(of_items([pair[side].revision_id for pair in pairs]) for side in (0, 1)))


def coarsest(*groupings: Grouping) -> Grouping:
    """Choose the grouping of the same items that leaves the least evidence; of equal ones, the first."""
    return min(groupings, key=lambda grouping: _equal_units(grouping.numbers))


def worth(values: Sequence[float], unit_numbers: Sequence[int]) -> Worth | None:
    """Tell how many independent items the values are worth. None without any."""
    rows = [(unit + 1, 1, value, value**2) for unit, value in zip(unit_numbers, values, strict=True)]
    return clusters.worth(clusters.merged(np.array(rows, clusters.UNIT_ROW))[0]) if rows else None


def _equal_units(unit_numbers: Ints) -> float:
    """How many units of equal size these amount to."""
    sizes = np.bincount(unit_numbers)
    return len(unit_numbers) ** 2 / max(int(sizes @ sizes), 1)
