"""Read a row plainly: each cell as the text that it shows, and only messages with roles as a conversation.

Made ids rest on this reading, and datasets hold items that were stored in it. So it must never change;
`item_fields.py` builds on it.
"""

from typing import Any

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.columns import Layout
from judgeforge_core.files.dates import DateColumn
from judgeforge_core.files.literals import list_in, literal
from judgeforge_core.files.rows import ChoiceError, Row, cell_name, cell_text, is_blank, is_missing, quoted

_TOTALS = {"total", "totals", "grand total", "sum", "average"}


class EmptyInputError(ChoiceError):
    def __init__(self, place: str, column: str | None) -> None:
        where = f" in the column {quoted(column)}" if column else ""
        super().__init__(
            f"{place}: the input{where} is empty. Fill it in, or remove the row.",
            by_option=doors.worded(
                "To leave out all such rows, add --skip-empty.",
                api="To leave out all such rows, import with skip_empty=true.",
                python="Pass only rows that have an input.",
            ),
            on_page="To leave out all such rows, tick 'Leave out rows without an input'.",
        )


def plain_fields(row: Row, layout: Layout, dates: DateColumn, *, typed: bool) -> dict[str, Any]:
    columns, others = layout.place_fields(row.cells)
    cells = {field: cell for field, column in columns.items() if not is_missing(cell := row.cells[column])}
    question = cells.get("input")
    if is_blank(question):
        raise EmptyInputError(row.place, columns.get("input"))
    if len(cells) == 1 and not typed and "output" in columns and str(question).casefold() in _TOTALS:
        raise InputError(f"{row.place}: {quoted(question)} starts a row of totals. Remove the row.")
    fields: dict[str, Any] = {"metadata": _metadata(row, cells.pop("metadata", None), others)}
    for field, cell in cells.items():
        if field == "created_at":
            fields[field] = dates.read(row.place, cell)
        elif field in ("id", "group", "split"):
            fields[field] = cell_name(cell) or None
        elif field == "input":
            fields[field] = _input(cell, cell if typed or not isinstance(cell, str) else list_in(cell))
        elif field == "context":
            fields[field] = _context(cell, typed)
        elif field == "reference" and isinstance(cell, list):
            fields[field] = " | ".join(map(cell_text, cell))  # as judges expect alternatives
        else:
            fields[field] = cell_text(cell)
    return fields


def _input(cell: object, value: object) -> object:
    if isinstance(value, dict) and list(value) == ["messages"]:
        value = value["messages"]
    if isinstance(value, list) and all(isinstance(turn, dict) and "role" in turn for turn in value):
        return value if value or not isinstance(cell, str) else str(cell)
    return cell_text(cell)


def _context(cell: Any, typed: bool) -> str | list[str]:
    if isinstance(cell, list):
        return [cell_text(passage) for passage in cell if not is_missing(passage)]
    passages = None if typed or not isinstance(cell, str) else list_in(cell)
    if isinstance(passages, list) and all(isinstance(passage, str) for passage in passages):
        return passages
    return cell_text(cell)


def _metadata(row: Row, cell: object, others: list[str]) -> dict[str, Any]:
    found = literal(cell) if isinstance(cell, str) and cell.lstrip().startswith("{") else cell
    metadata = dict(found) if isinstance(found, dict) else {} if is_blank(cell) else {"metadata": cell}
    for column in others:
        value = row.cells[column]
        if is_missing(value):
            continue
        key = (column[9:] if column[:9].casefold() == "metadata." else column).strip() or column
        if key in metadata and cell_name(metadata[key]) != cell_name(value):
            raise InputError(
                f"{row.place}: the metadata {quoted(key)} is given twice, as {quoted(metadata[key])} and "
                f"{quoted(value)}. Rename the column {quoted(column)}."
            )
        metadata.setdefault(key, value)
    return metadata
