"""Read a table with one rating in each row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.ratings import RaterKind, Rating
from judgeforge_core.domain.values import read_value
from judgeforge_core.domain.verdicts import Lane, Order
from judgeforge_core.files.columns import (
    RATING_HEADERS,
    Layout,
    has_input_column,
    has_rating_columns,
    header_key,
    tidy_name,
)
from judgeforge_core.files.dates import DateColumn
from judgeforge_core.files.rows import Table, cell_name, cell_text, is_blank, listed, quoted, raw_value

_REQUIRED = ("item_id", "metric", "rater", "rater_kind", "value")
_KINDS: dict[str, RaterKind] = {"human": "human", "judge": "judge", "model": "model"}
_ORDERS: dict[str, Order] = {"ab": "AB", "ba": "BA"}
_LANES: dict[str, Lane] = {"audit": "audit", "curated": "curated", "disputed": "disputed"}

_FLAGS = dict.fromkeys(("true", "yes", "1"), "true") | dict.fromkeys(("false", "no", "0"), "false")
_CHANCE = Metric(name="chance", type="numeric", min=0, max=1)

T = TypeVar("T", bound=str)


def looks_like_ratings(columns: Sequence[str]) -> bool:
    return has_rating_columns(columns) and not has_input_column(columns)


def read_ratings(table: Table, *, day_first: bool | None = None) -> Iterator[Rating]:
    """Read each row as a rating. A fault in the columns is raised at once, one in a row when it is reached."""
    # Only an export of scores may leave out the kind: a judge taken for a person would spoil the reference.
    scores = {"status", "judgeprompthash"} <= set(map(header_key, table.columns))
    layout = Layout(RATING_HEADERS, set(table.columns), _mapping(table, scores))
    dates = DateColumn(lambda: layout.column(table, "rated_at"), day_first)
    return _ratings(table, layout, dates, "judge" if scores else None)


def _mapping(table: Table, scores: bool) -> dict[str, str]:
    found = RATING_HEADERS.candidates(table.columns)
    missing = [field for field in _REQUIRED if field not in found and not (scores and field == "rater_kind")]
    if missing and has_input_column(table.columns) and not has_rating_columns(table.columns):
        raise InputError(
            "This file holds items, not ratings. Import it as items, and name its label columns there "
            f"({doors.label('COLUMN')})."
        )
    if missing:
        raise InputError(
            f"The file has no column {listed(missing)}. Ratings need item_id, metric, rater, rater_kind "
            f"(human or judge) and value. The file's columns are {listed(table.columns)}."
        )
    for field, best in found.items():
        if len(set(map(header_key, best))) > 1:
            raise InputError(f"The columns {listed(best)} could each be the {field}. Name one {field}.")
    return {field: best[0] for field, best in found.items()}


def _ratings(table: Table, layout: Layout, dates: DateColumn, kind: RaterKind | None) -> Iterator[Rating]:
    for row in table.rows():
        cells = {field: row.cells[column] for field, column in layout.place_fields(row.cells)[0].items()}
        try:
            status = cell_name(cells.get("status")).casefold()
            if status == "skipped":
                continue
            lane = _word(row.place, cells, "lane", _LANES) or "curated"
            rated_at = dates.read(row.place, cells.get("rated_at"))
            rating = Rating(
                item_id=_name(row.place, cells, "item_id"),
                metric=tidy_name(_name(row.place, cells, "metric")),
                rater=tidy_name(_name(row.place, cells, "rater")),
                rater_kind=_word(row.place, cells, "rater_kind", _KINDS) or kind or _no_kind(row.place),
                value=raw_value(cells.get("value")),
                explanation=cell_text(cells.get("explanation")),
                rated_at=rated_at,
                order=_word(row.place, cells, "order", _ORDERS),
                lane=lane,
                place=row.place,
                chance=_chance(row.place, cells.get("chance")) if lane == "audit" else None,
                settles=_is_true(row.place, cells, "settles"),
                # Elsewhere an empty value is a cell that nobody has filled in yet.
                takes_back="settles" in cells and rated_at is not None and is_blank(cells.get("value")),
                names_its_turn=not is_blank(cells.get("answer_replaced")),
                outdated=any(_is_true(row.place, cells, flag) for flag in ("answer_replaced", "scale_replaced")),
            )
        except RecursionError:
            raise InputError(f"{row.place}: nested too deeply.") from None
        yield rating


def _name(place: str, cells: Mapping[str, Any], field: str) -> str:
    cell = cells.get(field)
    if isinstance(cell, dict | list):
        raise InputError(f"{place}: the {field} must be text, not {quoted(cell)}.")
    if name := cell_name(cell):
        return name
    raise InputError(f"{place}: the {field} is empty. Fill it in, or remove the row.")


def _word(place: str, cells: Mapping[str, Any], field: str, words: Mapping[str, T]) -> T | None:
    cell = cells.get(field)
    if is_blank(cell):
        return None
    text = cell_text(cell)
    if word := words.get(text) or words.get(header_key(text)):
        return word
    raise InputError(f"{place}: the {field} {quoted(cell)} is not one of {', '.join(dict.fromkeys(words.values()))}.")


def _is_true(place: str, cells: Mapping[str, Any], field: str) -> bool:
    return _word(place, cells, field, _FLAGS) == "true"


def _chance(place: str, cell: object) -> float | None:
    if is_blank(cell):
        return None
    verdict = read_value(_CHANCE, raw_value(cell))
    if not isinstance(verdict.value, int | float) or verdict.mark or verdict.value <= 0:
        raise InputError(f"{place}: the chance {quoted(cell)} is not a number above 0 and at most 1.")
    return float(verdict.value)


def _no_kind(place: str) -> RaterKind:
    raise InputError(f"{place}: the rater_kind is empty. Write human, judge or model.")
