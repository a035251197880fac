"""JSON Lines, which stream, and JSON documents, which are loaded whole."""

import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

from judgeforge_core.domain.complaints import json_cause
from judgeforge_core.domain.errors import InputError, TooLargeError
from judgeforge_core.domain.text import read_decimal
from judgeforge_core.files import row_lists
from judgeforge_core.files.rows import MAX_COLUMNS, Row, Table, quoted
from judgeforge_core.files.streams import MAX_LINE_CHARACTERS, open_text, text_lines

MAX_DOCUMENT_BYTES = 100_000_000
_SAMPLE_ROWS = 200
_SPACE = re.compile(r"\s*")


def read_json(file: BinaryIO, encoding: str, *, named_lines: bool, rows_at: str | None = None) -> Table:
    """Read JSON or JSON Lines, going by the content. The file's name only settles how a fault is reported.

    `rows_at` is the path of the list that holds the rows: in the document, or in each of its records.
    """
    if _is_lines(file, encoding, named_lines):

        def lines() -> Iterator[Row]:
            for number, line in enumerate(text_lines(file, encoding), start=1):
                if not line.isspace():
                    for record in _values(line.rstrip(), number):
                        yield _row(f"line {number}", record)

        return _of_records(lines, rows_at)
    values = _document(file, encoding)
    if len(values) > 1 or not values or not isinstance(values[0], dict):
        records = [record for value in values for record in (value if isinstance(value, list) else [value])]
        return _of_records(_numbered(records), rows_at)
    document, lists = values[0], row_lists.lists_in(values[0])
    if rows_at:
        return replace(_table(_numbered(row_lists.chosen(document, rows_at))), lists=lists, rows_at=rows_at)
    path, records = row_lists.found(document)
    outer = row_lists.at_top_level(document)
    table = replace(_table(_numbered(records)), lists=lists, rows_at=path)
    return replace(table, outer=_table(_numbered(outer))) if outer and any(outer) and outer != records else table


def _numbered(records: list[Any]) -> Callable[[], Iterator[Row]]:
    return lambda: (_row(f"item {number}", record) for number, record in enumerate(records, start=1))


def _of_records(records: Callable[[], Iterator[Row]], rows_at: str | None) -> Table:
    table = _table(records)
    lists = list(dict.fromkeys(path for row in table.sample() for path in row_lists.lists_in(row.cells)))
    if not rows_at:
        return replace(table, lists=lists)

    def rows() -> Iterator[Row]:
        for outer in records():
            for number, record in enumerate(row_lists.chosen(outer.cells, rows_at, outer.place), start=1):
                yield _row(f"{outer.place}, entry {number}", record)

    return replace(_table(rows), lists=lists, rows_at=rows_at)


def _table(rows: Callable[[], Iterator[Row]]) -> Table:
    columns = list(dict.fromkeys(key for row in islice(rows(), _SAMPLE_ROWS) for key in row.cells))
    if not columns:
        raise InputError("The file is empty: it holds no records.")
    return Table(columns, rows, typed=True)


def _is_lines(file: BinaryIO, encoding: str, named_lines: bool) -> bool:
    with open_text(file, encoding) as text:
        lines = iter(lambda: text.readline(MAX_LINE_CHARACTERS), "")
        top = list(islice(filter(None, map(str.strip, lines)), 2))
    if len(top) < 2:
        return False
    if named_lines:
        return not (top[0].startswith("[") or top[0] == "{" or top[0].endswith("["))
    try:
        return isinstance(json.loads(top[0]), dict)
    except (ValueError, RecursionError):
        return False


def _document(file: BinaryIO, encoding: str) -> list[Any]:
    if file.seek(0, io.SEEK_END) > MAX_DOCUMENT_BYTES:
        raise TooLargeError(
            f"A JSON document is limited to {MAX_DOCUMENT_BYTES // 10**6} MB. "
            "Save it as JSON Lines, one object on each line, which has no such limit."
        )
    with open_text(file, encoding) as text:
        return _values(text.read())


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        twice = next(key for key, _ in pairs if record.pop(key, record) is record)
        raise InputError(f"the key {quoted(twice)} appears twice in one object")
    return record


# Not strict: a raw tab or NUL inside a string has only one meaning.
_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_float=read_decimal, strict=False)


def _values(text: str, line: int | None = None) -> list[Any]:
    """The JSON values that follow each other in a whole document, or in the given line."""
    values, position = [], 0
    while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
        try:
            value, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            near = quoted(text[max(error.pos - 20, 0) : error.pos + 20])
            place = f"line {line or error.lineno}: not valid JSON at character {error.colno}"
            raise InputError(f"{place}, near {near}: {json_cause(error)}.") from None
        except (ValueError, RecursionError) as error:
            cause = "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
            place = f"line {line}" if line else "In the JSON document"
            raise InputError(f"{place}: {error if isinstance(error, InputError) else cause}.") from None
        values.append(value)
    return values


def _row(place: str, record: object) -> Row:
    if not isinstance(record, dict):
        found = "a list" if isinstance(record, list) else quoted(json.dumps(record, ensure_ascii=False))
        raise InputError(f'{place}: expected an object such as {{"input": "..."}}, and found {found}.')
    if len(record) > MAX_COLUMNS:
        raise TooLargeError(f"{place}: more than the limit of {MAX_COLUMNS:,} keys.")
    return Row(place, record)
