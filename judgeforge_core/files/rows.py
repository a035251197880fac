"""A table as every format gives it: named columns, and rows that know their place in the file."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import clean, shorten

MAX_COLUMNS = 1000
_SAMPLE_ROWS = 50


class ChoiceError(InputError):
    """A refusal with a way out, which the command and the page word differently."""

    def __init__(self, what: str, *, by_option: str, on_page: str) -> None:
        super().__init__(f"{what} {by_option}")
        self.on_page = f"{what} {on_page}"


class Shown(str):
    """A workbook's number, date or truth value as text. It remembers the cell, to be given back as it was."""

    __slots__ = ("number_format", "value")
    value: float | bool  # a date is its serial number, counted from 1900
    number_format: str

    @classmethod
    def of(cls, text: str, value: float | bool, number_format: str) -> "Shown":
        shown = cls(text)
        shown.value, shown.number_format = value, number_format
        return shown


@dataclass(frozen=True, slots=True)
class Row:
    """An empty cell is None. Other cells are text, except in JSON, where they keep their types."""

    place: str
    cells: dict[str, Any]


@dataclass(frozen=True)
class Table:
    """Each call of `rows` starts from the top, also while an earlier one is under way."""

    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None  # the one that is read
    typed: bool = False  # cells can be lists, so text that looks like a list is text
    written: dict[str, str] = field(default_factory=dict)  # by column, its header where that was spelt otherwise
    lists: list[str] = field(default_factory=list)  # the paths of a JSON document's lists of objects
    rows_at: str | None = None  # the one that is read
    outer: "Table | None" = None  # a JSON document read by its top level alone, where that gives other rows

    def sample(self) -> list[Row]:
        """The first rows, as far as they can be read. The real reading reports a fault, in its turn."""
        rows: list[Row] = []
        with suppress(InputError):
            rows.extend(islice(self.rows(), _SAMPLE_ROWS))
        return rows


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)


def is_empty(value: object) -> bool:
    """Blank, or a list of nothing."""
    return is_blank(value) or value in ([], "[]")


def cell_text(value: object) -> str:
    """Any cell as storable text."""
    if isinstance(value, str):
        return clean(value)
    return "" if is_missing(value) else clean(json.dumps(value, ensure_ascii=False))


def cell_name(value: object) -> str:
    """Read a cell that names something. pandas writes the id 7 as 7.0 when its column has a gap."""
    return cell_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def raw_value(value: object) -> object:
    """A label as it was typed, or None for a blank one."""
    if isinstance(value, float) and math.isinf(value):
        return str(value)
    if is_blank(value):
        return None
    return value if isinstance(value, int | float) else cell_text(value)


def quoted(value: object) -> str:
    """A cell or name as an error message shows it."""
    line = shorten(cell_text(value), 60)
    return "'" + "".join(character if character.isprintable() else "\ufffd" for character in line) + "'"


def listed(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown[:30]) + (f" and {len(shown) - 30} more" if len(shown) > 30 else "")
