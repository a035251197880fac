"""Write records as JSON Lines, CSV or xlsx. No text in them ever runs as a formula."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO

from judgeforge_core.domain.errors import TooLargeError
from judgeforge_core.domain.text import clean
from judgeforge_core.files.inert import mark
from judgeforge_core.files.rows import Shown, is_missing

ABOUT_SHEET = "About"
OTHER_ITEMS = "Other items"
MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767

# In these columns empty text differs from no text, and text from a list.
_EXACT = {"input", "output", "output_b", "reference", "context"}
# Other separators are quoted too: a spreadsheet that splits on them could find a formula behind one.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|\A\s')
_LINE_BREAKS = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# xlsx spells a carriage return _x000D_, so text that looks like such a spelling is escaped as well.
_ESCAPED = re.compile("\r|_(?=x[0-9A-Fa-f]{4}[_\r])")


def jsonl_lines(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """One line for each record, with its line end."""
    for record in records:
        yield _json(dict(record)) + "\n"


def csv_lines(records: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    """The header, then one line for each record. Write them without translating line ends."""
    yield ",".join(_csv_cell(column, False) for column in columns) + "\n"
    for record in records:
        yield ",".join([_csv_cell(record.get(column), column in _EXACT) for column in columns]) + "\n"


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


def write_xlsx(file: BinaryIO, sheets: Sequence[Sheet], *, about: Sequence[str] = ()) -> None:
    from judgeforge_core.files.sheet_writer import SheetWriter  # openpyxl is slow to import

    with ExitStack() as files:
        writer = SheetWriter(files)
        for table in sheets:
            rows = iter(table.rows)
            top = list(islice(rows, 100))
            writer.start_sheet(table.name, _widths(table.columns, top), frozen_header=True)
            writer.append([_xlsx_value(column) for column in table.columns], bold=True)
            for number, row in enumerate(chain(top, rows), start=2):
                if number > MAX_SHEET_ROWS:
                    raise TooLargeError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Export as CSV instead.")
                writer.append([_xlsx_value(value) for value in row])
        if about:
            writer.start_sheet(ABOUT_SHEET, [110], frozen_header=False)
            for line in about:
                writer.append([_xlsx_value(line)])
        writer.save(file)


def _widths(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[int]:
    widths = []
    for index, column in enumerate(columns):
        lengths = [len(str(row[index])) for row in rows if index < len(row) and row[index] is not None]
        widths.append(min(max(len(column), 8, *lengths) + 2, 60))
    return widths


def _json(value: Any) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_scalar)
    except ValueError:  # JSON has no NaN
        return _json(json.loads(json.dumps(value, default=_scalar), parse_constant=lambda _: None))
    # Some readers end a line at these characters, and half a surrogate pair cannot be encoded.
    return text if text.isascii() else _LINE_BREAKS.sub(lambda match: json.dumps(clean(match[0]))[1:-1], text)


def _scalar(value: Any) -> str | float:
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else str(value)


def _text(value: Any) -> str:
    if isinstance(value, bool | dict | list | tuple):
        return _json(value)
    return str(_scalar(value))


def _csv_cell(value: Any, exact: bool) -> str:
    if isinstance(value, str):
        text = mark(clean(value), exact=exact)
    elif is_missing(value):
        return ""
    elif isinstance(value, bool):
        return "true" if value else "false"
    elif isinstance(value, int | float | Decimal):
        return _text(value)
    else:
        text = mark(_text(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _xlsx_value(value: Any) -> Any:
    # Most cells are short text that needs no change.
    if type(value) is str and len(value) * 2 <= MAX_CELL_CHARACTERS and value.isprintable() and "_x" not in value:
        return value
    if is_missing(value):
        return None
    if isinstance(value, Shown):
        return value
    # A spreadsheet has no time zones, and keeps 15 digits of a number.
    if isinstance(value, date) and not (isinstance(value, datetime) and value.tzinfo):
        return value
    if isinstance(value, float | Decimal) or (isinstance(value, int) and abs(value) < 10**15):
        return value
    whole = _text(value)
    text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", _NOT_IN_XML.sub(_picture, whole))
    units = text.encode("utf-16-le")  # the limit counts an emoji as two
    if len(units) <= 2 * MAX_CELL_CHARACTERS:
        return text
    note = f" … [cut: the full text has {len(whole):,} characters]"
    return units[: 2 * (MAX_CELL_CHARACTERS - len(note))].decode("utf-16-le", "ignore") + note


def _picture(match: re.Match[str]) -> str:
    """A visible stand-in, such as ␛ for the escape character."""
    return chr(0x2400 + ord(match[0])) if match[0] < " " else "\ufffd"
