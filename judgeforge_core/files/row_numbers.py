"""Find a column such as `Ticket #`, which is an id only if no two rows share a value."""

import re

from judgeforge_core.files.columns import header_key
from judgeforge_core.files.rows import Table, cell_name, is_missing

_HEADER = re.compile("(ticket|case|request|message|interaction)(id|no|nr|number)|ticket|case")
_VALUE = re.compile(r"\S{1,64}")


def unique_column(table: Table) -> str | None:
    """Give the first such column in which every row of the file has a value of its own."""
    named = (column for column in table.columns if _HEADER.fullmatch(header_key(column)))
    return next((column for column in named if _tells_rows_apart(table, column)), None)


def _tells_rows_apart(table: Table, column: str) -> bool:
    seen = set()
    for row in table.rows():
        cell = row.cells.get(column)
        value = "" if is_missing(cell) else cell_name(cell).casefold()
        if value in seen or not (_VALUE.fullmatch(value) and any(map(str.isdigit, value))):
            return False
        seen.add(value)
    return bool(seen)
