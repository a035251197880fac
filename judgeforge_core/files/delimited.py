"""CSV and TSV, with whichever separator the file uses."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.columns import known_fields
from judgeforge_core.files.header import Line, find_header, grid_table, sample
from judgeforge_core.files.inert import unmark
from judgeforge_core.files.rows import MAX_COLUMNS, Table
from judgeforge_core.files.streams import MAX_LINE_CHARACTERS, text_lines

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*[\r\n]*', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_SAMPLE_CHARACTERS = 300_000


def read_delimited(file: BinaryIO, encoding: str, usual: str) -> Table:
    """Read CSV or TSV as a table. `usual` is the separator that the file's name suggests."""
    # The limit belongs to the whole process, and its default is below the size of an item.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    top = _top(text_lines(file, encoding))
    declared = _DECLARED.fullmatch(top[0]) if top else None
    skipped = 1 if declared else 0  # a spreadsheet does not show or count that line
    top = top[skipped:]
    separator = declared[1] if declared else max(usual + _SEPARATORS, key=lambda s: _fit(top, s))
    spaced = _is_spaced(top, separator)

    def lines() -> Iterator[str]:
        return islice(text_lines(file, encoding), skipped, None)

    def read() -> Iterator[Line]:
        last = 0
        try:
            for last, cells in _parse(lines(), separator, spaced, strict=True):
                yield last, cells
        except InputError:  # mending is slow, so only a file that needs it gets it
            mended = _parse(_without_spaces_after_quotes(lines(), separator, spaced), separator, spaced, strict=True)
            yield from (line for line in mended if line[0] > last)

    return grid_table(read, delimited=True)


def _top(lines: Iterable[str]) -> list[str]:
    top, size = [], 0
    for line in lines:
        top.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS:
            break
    return top


def _parse(lines: Iterable[str], separator: str, spaced: bool, *, strict: bool) -> Iterator[Line]:
    number = 0
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=strict):
            number += 1
            if not (len(cells) == 1 and _FENCE.fullmatch(cells[0])):
                yield number, [unmark(cell) if cell[:1] == "'" else cell for cell in cells]
    except csv.Error as error:
        cause = (
            "a quote is not closed, or text follows the closing quote"
            if "expected after" in str(error)
            else "a quote is opened and never closed"
        )
        raise InputError(
            f"row {number + 1}: {cause}. Put the whole cell in double quotes, "
            'and write each quote inside it twice ("").'
        ) from None


def _without_spaces_after_quotes(lines: Iterable[str], separator: str, spaced: bool) -> Iterator[str]:
    """Drop the spaces between a cell's closing quote and its end."""
    mark, space = re.escape(separator), rf"(?:(?!{re.escape(separator)})[ \t\xa0])"
    cell = re.compile(rf'(?<![^{mark}])({" *" if spaced else ""}"(?:[^"]|"")*+("?))(?:{space}+(?![^{mark}\r\n]))?')
    opening = ""  # a quote, while a cell goes on from the line before
    for line in lines:
        whole, start = opening + line, len(opening)
        opening = '"' if any(not match[2] for match in cell.finditer(whole)) else ""
        yield cell.sub(r"\1", whole)[start:]


def _from_header(top: list[str], separator: str, spaced: bool) -> list[list[str]]:
    lines: list[Line] = []
    with suppress(InputError):  # the real reading reports it
        lines = sample(_parse(top, separator, spaced, strict=False))
    return [cells for _, cells in lines[find_header(lines) :]] if lines else []


def _fit(top: list[str], separator: str) -> tuple[int, bool, float, int]:
    """The right separator gives known headers, and rows as long as the header."""
    rows = _from_header(top, separator, spaced=True)
    if not rows:  # the file holds nothing but this separator
        return 0, True, 1, 0
    width = len(rows[0])
    even = sum(len(cells) == width for cells in rows) / len(rows)
    return known_fields(rows[0][:MAX_COLUMNS]), width > 1, even, width


def _is_spaced(top: list[str], separator: str) -> bool:
    """Whether a space follows each separator. Where none does, a leading space belongs to the text."""
    rows = _from_header(top, separator, spaced=False)
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    # Most, not all: a quoted cell may have no space before it, or be split by this reading.
    below = [cell[0] == " " for cells in rows[1:] for cell in cells[1:] if cell]
    return all(cell[0] == " " for cell in rows[0][1:] if cell) and sum(below) * 2 >= len(below)
