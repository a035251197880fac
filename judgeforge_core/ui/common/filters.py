"""The controls that narrow a view, each kept in the address."""

from datetime import date, timedelta
from typing import Any

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.labels import is_final
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis.ratings_table import RatingsTable, Reference
from judgeforge_core.services.catalog import datasets
from judgeforge_core.settings import today
from judgeforge_core.ui.common import urls

_OPEN_CELL = ["cell", "page"]
_RANGES = {
    "7": "Last 7 days",
    "1": "Today",
    "30": "Last 30 days",
    "90": "Last 90 days",
    "custom": "Other dates",
}


def segment(dataset: Dataset) -> str:
    tags = [tag for tags in datasets.segments(dataset).values() for tag in tags]
    return (urls.pick_optional("Segment", tags, "where", "All items", resets=_OPEN_CELL) if tags else None) or ""


def split_and_segment(dataset: Dataset) -> Selection:
    side = (
        urls.pick_optional("Dev or test side", ["dev", "test"], "split", "Both", resets=_OPEN_CELL)
        if dataset.kind == "golden"
        else None
    )
    tag = segment(dataset)
    return Selection(split="dev" if side == "dev" else "test" if side else None, tags=(tag,) if tag else ())


def reference(ratings: RatingsTable) -> Reference:
    """Let the visitor choose whose labels to compare with. The default is that of the commands."""
    names = [column.name for column in ratings.labellers]
    if len(names) < 2:
        return ratings.reference()
    usual = "the final label" if any(map(is_final, names)) else "majority or median"
    return ratings.reference(urls.pick_optional("Against", names, "against", usual, resets=_OPEN_CELL))


def period(usual: Period | None = None, *, all_time: bool = False) -> Period:
    """Let the visitor choose a period. The default is all time if offered, else `usual`, else the last seven days."""
    ranges = {"all": "All time"} | _RANGES if all_time else _RANGES
    default = "custom" if usual and not all_time else None
    days = urls.pick("Period", list(ranges), "days", default=default, shown=lambda key: ranges[key])
    if days == "all":
        return ALWAYS
    if days != "custom":
        return Period.ending(today(), int(days))
    usual = usual or Period.ending(today(), 14)
    first, last = day("From", "from", usual.first), day("To", "to", usual.last)
    return Period(*sorted((first or usual.first, last or usual.last)))


def day(label: str, name: str, default: date | None = None) -> date | None:
    bounds: dict[str, Any] = {
        "min_value": date(1971, 1, 1),
        "max_value": max(today() + timedelta(days=366), urls.day(name) or default or today()),
    }
    chosen = st.date_input(
        label, None, format="YYYY-MM-DD", **bounds, **urls.bound(name, urls.day(name) or default, ["page"])
    )
    return chosen if isinstance(chosen, date) else None
