"""Write an xlsx workbook quickly.

openpyxl makes the workbook and its styles. The rows are spelt out here and put into its sheets afterwards, since it
builds several objects for each cell, which takes most of a large sheet's time.
"""

import io
import math
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date, datetime
from functools import cache, lru_cache
from typing import IO, Any, BinaryIO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.styles.numbers import FORMAT_DATE_DATETIME, FORMAT_DATE_YYYYMMDD2, FORMAT_GENERAL
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

from judgeforge_core.files.inert import is_risky
from judgeforge_core.files.rows import Shown

_COMPRESSION = 3  # of 9; twice as quick as the usual 6
_REMEMBERED_TEXTS = 256  # most columns repeat a few


class SheetWriter:
    """Takes cells that are None, numbers, truth values, dates, `Shown`, or text that XML can hold."""

    def __init__(self, files: ExitStack) -> None:
        """`files` closes the temporary files that hold the rows."""
        self._files = files
        self._book = Workbook(write_only=True)
        self._rows: list[IO[bytes]] = []  # by sheet
        self._row_number = 0
        self._style = cache(self._new_style)
        self._text = lru_cache(_REMEMBERED_TEXTS)(self._text_cell)

    def start_sheet(self, name: str, widths: Sequence[int], *, frozen_header: bool) -> None:
        sheet = self._book.create_sheet(name)
        sheet.freeze_panes = "A2" if frozen_header else None
        for number, width in enumerate(widths, start=1):
            sheet.column_dimensions[get_column_letter(number)].width = width
        self._rows.append(self._files.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        self._row_number = 0

    def append(self, cells: Sequence[Any], *, bold: bool = False) -> None:
        self._row_number += 1
        row = self._row_number
        written = [
            f'<c r="{get_column_letter(column)}{row}" {self._cell(value, bold)}</c>'
            for column, value in enumerate(cells, start=1)
        ]
        self._rows[-1].write(f'<row r="{row}">{"".join(written)}</row>'.encode())

    def save(self, file: BinaryIO) -> None:
        without_rows = io.BytesIO()
        self._book.save(without_rows)
        rows_of = {sheet.path.lstrip("/"): rows for sheet, rows in zip(self._book.worksheets, self._rows, strict=True)}
        with ZipFile(without_rows) as source, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION) as target:
            for name in source.namelist():
                if name in rows_of:
                    _write_with_rows(target, name, source.read(name), rows_of[name])
                else:
                    target.writestr(name, source.read(name))

    def _cell(self, value: Any, bold: bool) -> str:
        """Spell a cell, from after its address up to its closing tag."""
        if value is None or (isinstance(value, str) and not isinstance(value, Shown)):
            return self._text(value, bold)
        number_format = FORMAT_GENERAL
        if isinstance(value, Shown):
            value, number_format = value.value, value.number_format
        elif isinstance(value, date):
            number_format = FORMAT_DATE_DATETIME if isinstance(value, datetime) else FORMAT_DATE_YYYYMMDD2
            value = to_excel(value)  # type: ignore[no-untyped-call]
        style = self._style(bold, number_format)
        if isinstance(value, bool):
            return f's="{style}" t="b"><v>{value:d}</v>'
        return f's="{style}"><v>{float(value):.16g}</v>' if math.isfinite(value) else f's="{style}">'

    def _text_cell(self, value: str | None, bold: bool) -> str:
        """It is typed as text, so it is no formula."""
        if not value:
            return f's="{self._style(bold)}">'
        text = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        style = self._style(bold, FORMAT_GENERAL, is_risky(value))
        return f's="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'

    def _new_style(self, bold: bool, number_format: str = FORMAT_GENERAL, quoted: bool = False) -> int:
        cell = WriteOnlyCell(self._book.worksheets[0])
        cell.alignment = Alignment(wrap_text=True, vertical="top")
        cell.number_format = number_format
        cell.quotePrefix = quoted  # so that it stays text when someone edits the cell
        if bold:
            cell.font = Font(bold=True)
        return cell.style_id


def _write_with_rows(target: ZipFile, name: str, sheet: bytes, rows: IO[bytes]) -> None:
    # With lxml installed, openpyxl spells an empty element in another way.
    before, after = re.split(rb"<sheetData\s*/>|<sheetData></sheetData>", sheet)
    is_huge = rows.tell() > ZIP64_LIMIT // 2
    rows.seek(0)
    with target.open(name, "w", force_zip64=is_huge) as part:
        part.write(before + b"<sheetData>")
        shutil.copyfileobj(rows, part)
        part.write(b"</sheetData>" + after)
