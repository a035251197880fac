"""A series' first values by segment and day, kept in memory while those days' scores stay the same."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from datetime import date

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.stats.intervals import Floats
from judgeforge_core.store import rollups

KEPT_DATASETS = 20

Key = tuple[int, int, int]  # of a series
_Day = tuple[Hashable, dict[Key, Floats]]  # what its scores added up to, and their sums by segment
_kept: OrderedDict[Hashable, dict[date, _Day]] = OrderedDict()
_lock = threading.Lock()


def by_day(dataset: Dataset, every: Sequence[Series], tags: Sequence[str]) -> dict[Key, Floats]:
    """Give each series' n, total and squares, as an array of 3 x `tags` x its days."""
    marks: dict[date, list[Hashable]] = {}
    for one in every:
        for day, tally in one.days.items():
            marks.setdefault(day, []).append((one.key, one.metric.version_id, tally.n, tally.total))
    subject = (dataset.id, dataset.created_at, tuple(tags))
    with _lock:
        days = {day: kept for day, kept in _kept.get(subject, {}).items() if kept[0] == tuple(marks.get(day, ()))}
    if stale := marks.keys() - days.keys():
        read = _read(dataset, every, tags, Period(min(stale), max(stale)))
        days |= {day: (tuple(marks[day]), read.get(day, {})) for day in stale}
    with _lock:
        _kept[subject] = days
        _kept.move_to_end(subject)
        if len(_kept) > KEPT_DATASETS:
            _kept.popitem(last=False)
    nothing = np.zeros((3, len(tags)))
    return {one.key: np.stack([days[day][1].get(one.key, nothing) for day in one.days], axis=2) for one in every}


def _read(
    dataset: Dataset, every: Sequence[Series], tags: Sequence[str], period: Period
) -> dict[date, dict[Key, Floats]]:
    owners = {pins: one for one in every for pins in one.versions()}
    places = {tag: place for place, tag in enumerate(tags)}
    found: dict[date, dict[Key, Floats]] = {}
    for row in rollups.first_by_segment_and_day(dataset.id, period, list(tags), list({pins[0] for pins in owners})):
        if one := owners.get((row.metric_version_id, row.judge_version_id)):
            of_day = found.setdefault(row.day, {})
            if one.key not in of_day:
                of_day[one.key] = np.zeros((3, len(tags)))
            good = row.n if row.category in one.metric.spec.good else 0
            is_categorical = one.metric.spec.type == "categorical"
            added = (row.n, good, good) if is_categorical else (row.n, row.total, row.squares)
            of_day[one.key][:, places[row.segment]] += added
    return found
