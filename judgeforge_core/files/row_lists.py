"""Find the list of a JSON document that holds its rows."""

from collections.abc import Iterator
from typing import Any

from judgeforge_core.domain import doors
from judgeforge_core.files.columns import has_input_column, has_rating_columns, header_key, known_fields
from judgeforge_core.files.message_cells import are_conversations
from judgeforge_core.files.paths import split, value_at
from judgeforge_core.files.rows import ChoiceError, listed, quoted

_WRAPPERS = {"items", "ratings", "data", "rows", "records", "results", "examples", "scores", "reviews"}
_DEPTH = 4

Document = dict[str, Any]


class RowsError(ChoiceError):
    """The user has to choose one of `lists`."""

    def __init__(self, what: str, lists: list[str]) -> None:
        choose = doors.worded(
            "Choose the one that holds the rows, with --rows PATH.",
            api="Choose the one that holds the rows, with rows=PATH.",
            python="Load the file, and pass the list that holds the rows.",
        )
        by_option = choose if lists else f"Leave out {doors.option('rows')}."
        super().__init__(what, by_option=by_option, on_page="Choose one under 'List that holds the rows'.")
        self.lists = lists


def lists_in(document: Document) -> list[str]:
    """List the paths of the lists of objects, but for those of messages."""
    return [path for path, records in _lists(document) if not _are_messages(records)]


def chosen(document: Document, path: str, place: str = "") -> list[Any]:
    records = value_at(document, split(path))
    if isinstance(records, list):
        return records
    lists = lists_in(document)
    what = f"{place}: there is no list" if place else "The file has no list"
    raise RowsError(f"{what} {quoted(path)}." + (f" Its lists are {listed(lists)}." if lists else ""), lists)


def found(document: Document) -> tuple[str | None, list[Any]]:
    """Give the rows, and their list's path. A document may be a single row, which has none."""
    keys = _top_level_lists(document)
    if len(keys) == 1 and document[keys[0]] and known_fields(list(document[keys[0]][0])):
        return keys[0], document[keys[0]]
    if not keys and (has_input_column(document) or has_rating_columns(document)):
        return None, [document]
    lists = {path: records for path, records in _lists(document) if not _are_messages(records)}
    best = [path for path, records in lists.items() if _is_item(records[0])]
    has_no_rows = not keys or "annotations" in keys  # as one task of Label Studio
    if not best and (_is_item(document) or (has_no_rows and _holds_an_item(document))):
        return None, [document]
    best = best or [path for path, records in lists.items() if _holds_an_item(records[0])] or keys
    if len(best) > 1:
        raise RowsError(f"The file holds several lists: {listed(best)}.", list(dict.fromkeys([*best, *lists])))
    return (best[0], lists.get(best[0]) or document[best[0]]) if best else (None, [document])


def at_top_level(document: Document) -> list[Document] | None:
    """Give the rows that a document has if nothing deeper is looked at. None where that settles nothing."""
    keys = _top_level_lists(document)
    records = document[keys[0]] if keys else [document]
    return records if len(keys) <= 1 and all(isinstance(each, dict) for each in records) else None


def _top_level_lists(document: Document) -> list[str]:
    lists = [
        key
        for key, value in document.items()
        if isinstance(value, list) and (isinstance(value[0], dict) if value else header_key(key) in _WRAPPERS)
    ]
    known = [key for key in lists if document[key] and known_fields(list(document[key][0]))]
    named = [key for key in known if header_key(key) in _WRAPPERS]
    if not named and (has_input_column(document) or has_rating_columns(document)):
        return []
    return known or lists


def _lists(holder: Document, prefix: str = "", depth: int = _DEPTH) -> Iterator[tuple[str, list[Any]]]:
    for key, value in holder.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield prefix + key, value
        elif isinstance(value, dict) and depth > 1:
            yield from _lists(value, f"{prefix}{key}.", depth - 1)


def _is_item(record: Document) -> bool:
    lists = (value for value in record.values() if isinstance(value, list) and value)
    return bool(known_fields(list(record))) or any(_are_messages(each) for each in lists)


def _are_messages(values: list[Any]) -> bool:
    """Messages themselves, and not rows that each hold some."""
    return are_conversations([values[:5]]) and not (isinstance(values[0], dict) and _holds_an_item(values[0]))


def _holds_an_item(record: Document) -> bool:
    return _is_item(record) or any(isinstance(value, dict) and _is_item(value) for value in record.values())
