"""What counts once in a figure: the user where an item names one, else its conversation, else the item."""

from datetime import datetime

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import MAX_TAG_CHARACTERS
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.store import units
from judgeforge_core.store.units import Scores
from judgeforge_core.store.units import UnitSums as UnitSums

# An id is no unit if it has this share of the traffic on a week's worth of the days looked at, or on most of them.
SHARED_SHARE, SHARED_DAYS = 0.8, 7
_DAYS_LOOKED_AT, _ITEMS_LOOKED_AT = 12, 30


def has_units(dataset: Dataset) -> bool:
    """Whether any item names a user or a conversation. One look-up in an index."""
    return units.any_named(dataset.id)


def by_unit(dataset: Dataset, series: Series, since: datetime, until: datetime, segment: str = "") -> list[UnitSums]:
    """Sum the first values of the items from `since` up to `until`, by unit. It reads every one of those items."""
    return units.sums(scores_of(dataset, series, shared_ids(dataset), segment, first=True), since, until)


def shared_ids(dataset: Dataset) -> list[str]:
    """List the ids that nearly all traffic has day after day, such as a service account's, as field=id.

    It looks at the latest days, and at as many spread over the whole history.
    """
    every = units.days_with_items(dataset.id)
    days = sorted({*every[-_DAYS_LOOKED_AT:], *every[:: max(1, len(every) // _DAYS_LOOKED_AT)]})
    needed = min(SHARED_DAYS, max(2, len(days) // 2 + 1))
    dominated = units.days_dominated(dataset.id, days, _ITEMS_LOOKED_AT, SHARED_SHARE)
    return sorted(unit for unit, count in dominated.items() if count >= needed)


def explorer_filter(field: str, name: str, segment: str = "") -> dict[str, str]:
    """Give the Explorer's filter for a unit's items, as far as it can filter by that id."""
    tags, tag = [segment] if segment else [], f"{field}={name}"
    if field != "group" and ";" not in tag and len(tag) <= MAX_TAG_CHARACTERS and tag not in tags:
        tags.append(tag)
    return {"where": "; ".join(tags)} if tags else {}


def scores_of(dataset: Dataset, series: Series, shared: list[str], segment: str, *, first: bool) -> Scores:
    metric = series.metric.spec
    return Scores(
        dataset=dataset.id,
        metric=series.metric.id,
        judge=series.rater.id,
        scale=series.metric.schema_version,
        good=list(metric.good) if metric.type in ("categorical", "pairwise") else None,
        segment=segment,
        first=first,
        shared=shared,
        summed="pairs" if metric.type == "pairwise" else "values",
    )
