"""Small files, made in memory."""

import io
import zipfile

import openpyxl

from judgeforge_core.files.items import read_items
from judgeforge_core.files.tables import open_table


def table(content, name="data.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return open_table(io.BytesIO(data), name, **options)


def cells(content, name="data.csv", **options):
    return [row.cells for row in table(content, name, **options).rows()]


def items(content, name="data.csv", **options):
    return [row.item for row in read_items(table(content, name), **options)]


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def repacked(data, change):
    """The workbook after `change` has edited its parts, a dict of bytes by path."""
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    change(parts)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target:
        for name, part in parts.items():
            target.writestr(name, part)
    return file.getvalue()
