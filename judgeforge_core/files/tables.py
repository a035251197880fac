"""Open a CSV, TSV, xlsx, JSON or JSON Lines file as a table."""

from dataclasses import replace
from pathlib import PurePath
from typing import BinaryIO

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import name_key
from judgeforge_core.files.columns import known_fields
from judgeforge_core.files.delimited import read_delimited
from judgeforge_core.files.export import ABOUT_SHEET
from judgeforge_core.files.header import Line, find_header, grid_table, sample
from judgeforge_core.files.json_rows import read_json
from judgeforge_core.files.rows import Row, Table, listed, quoted

__all__ = ["EXTENSIONS", "Row", "SheetError", "Table", "open_table"]

_JSON = ("json", "jsonl", "ndjson")
EXTENSIONS = ("csv", "tsv", "txt", "xlsx", *_JSON)


class SheetError(InputError):
    """The user has to choose one of `sheets`."""

    def __init__(self, message: str, sheets: list[str]) -> None:
        super().__init__(message)
        self.sheets = sheets


def open_table(
    file: BinaryIO, name: str, *, encoding: str = "utf-8-sig", sheet: str | None = None, rows_at: str | None = None
) -> Table:
    """Open a file by its name's ending. `file` is seekable, and the caller keeps it open while the table is in use."""
    extension = PurePath(name.strip()).suffix.lower().removeprefix(".")
    if extension == "xls":
        raise InputError("The old .xls format cannot be read. Save the file as .xlsx or as CSV UTF-8.")
    if extension not in EXTENSIONS:
        endings = ", ".join(f".{ending}" for ending in EXTENSIONS)
        raise InputError(f"{quoted(PurePath(name).name)} is not of a known format. Use one of {endings}.")
    file.seek(0)
    start = file.read(4)
    if not start:
        raise InputError("The file is empty.")
    if rows_at and extension not in _JSON:
        raise InputError(f"Only JSON has lists to choose the rows from, and this is a .{extension} file.")
    if extension == "xlsx":
        return _read_workbook(file, sheet)
    if start == b"PK\x03\x04":
        raise InputError(f"The file is a workbook or a zip, not .{extension}. Unpack it, or name it .xlsx.")
    if sheet:
        raise InputError(f"Only an xlsx file has sheets, and this is a .{extension} file.")
    if extension in _JSON:
        return read_json(file, encoding, named_lines=extension != "json", rows_at=rows_at)
    return read_delimited(file, encoding, "," if extension == "csv" else "\t")


def _read_workbook(file: BinaryIO, wanted: str | None) -> Table:
    from judgeforge_core.files.xlsx import Workbook  # openpyxl is slow to import

    book = Workbook(file)
    if wanted:
        found = [name for name in book.sheets if name_key(name) == name_key(wanted)]
        problem = f"The workbook has no sheet {quoted(wanted)}. Its sheets are {listed(book.sheets)}."
    else:
        shown = [name for name in book.sheets if name not in book.hidden] or book.sheets
        names = [name for name in shown if name != ABOUT_SHEET] or shown
        likeness = {name: _likeness(sample(book.lines(name, strict=False))) for name in names}
        best = max(likeness.values(), default=0)
        if not best:
            raise InputError("The workbook is empty.")
        found = [name for name in names if likeness[name] == best]
        how = doors.worded(", with --sheet", api=", with `sheet`", page="")
        problem = f"Several sheets hold data: {listed(found)}. Choose one{how}."
    if len(found) != 1:
        raise SheetError(problem, book.sheets)
    table = grid_table(lambda: book.lines(found[0]), delimited=False)
    return replace(table, sheets=book.sheets, sheet=found[0])


def _likeness(top: list[Line]) -> int:
    """How much a sheet looks like data: from 0, empty, to 4, rows under known headers."""
    if not top:
        return 0
    (_, header), *body = top[find_header(top) :]
    if not body:
        return 1
    if known_fields(header):
        return 4
    return 3 if sum(map(bool, header)) > 1 else 2
