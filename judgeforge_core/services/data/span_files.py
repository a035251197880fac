"""Read a file of spans as a table with one row for each turn, as if a bot had sent them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.files.columns import has_input_column
from judgeforge_core.files.labels import LabelColumn
from judgeforge_core.files.literals import json_in
from judgeforge_core.files.rows import Row, Table
from judgeforge_core.services.data import sentences
from judgeforge_core.store import items
from judgeforge_core.traces import exports
from judgeforge_core.traces.spans import Span
from judgeforge_core.traces.turns import needed, read_trace

# All of an export's columns, so that an answer which looks like JSON stays text.
COLUMNS = tuple(dict.fromkeys(("id", "input", "output", "context", "steps", *Item.model_fields)))
_SPAN_ID_COLUMNS = ("context.span_id", "span_id", "id")
_PYTHON_STARTS = ("{'", "[{'", "['")


@dataclass(frozen=True, kw_only=True)
class Turns(Table):
    """The turns of a file of spans."""

    source: Table
    span_ids: list[str]
    left_out: Counter[str]  # traces that made no item, by their lack, once all rows have been read


class SpanRows(Table):
    """A file of spans that the user wants read row by row."""


def as_rows(table: Table) -> Table:
    return SpanRows(**vars(table))


def holds_spans(table: Table) -> bool:
    return _source(table) is not None


def turns_in(table: Table) -> Table:
    """Give a `Turns` for a file of spans, and any other table as it is."""
    if (found := _source(table)) is None:
        return table
    source, read = found
    last_rows: dict[str, int] = {}
    span_ids: list[str] = []
    for number, spans in enumerate(_spans(source, read)):
        last_rows.update((span.trace_id, number) for span in spans)
        span_ids += (span.span_id for span in spans if span.span_id != span.trace_id)
    left_out: Counter[str] = Counter()

    def rows() -> Iterator[Row]:
        lacks: Counter[str] = Counter()
        for trace_id, spans in _traces(source, read, last_rows):
            reading = read_trace(spans)
            if reading.item:
                yield Row(f"trace {trace_id}", reading.item.model_dump(mode="json"))
            else:
                lacks[reading.lack or "unreadable"] += 1
        if lacks.total() == len(last_rows):
            raise InputError(f"No trace of the file holds a turn. {sentences.traces_left_out(lacks)}".strip())
        left_out.clear()
        left_out.update(lacks)

    return Turns(list(COLUMNS), rows, typed=True, source=source, span_ids=span_ids, left_out=left_out)


def to_import(dataset: Dataset, table: Table, mapping: Mapping[str, str], labels: Sequence[LabelColumn]) -> Table:
    """Choose between a file's turns and its rows.

    Whoever names one of its columns means its rows. A dataset that has those rows as items gets them again.
    """
    if not isinstance(table, Turns | SpanRows):
        names_a_column = labels or any(column.strip() for column in mapping.values())
        table = table if names_a_column else turns_in(table)
    if not isinstance(table, Turns):
        return table
    tags = [
        f"{column}={each}" for column in _SPAN_ID_COLUMNS if column in table.source.columns for each in table.span_ids
    ]
    if not tags or not items.has_any(dataset.id, names=table.span_ids, tags=tags):
        return table
    if has_input_column(table.source.columns):
        return table.source
    raise InputError(
        f"'{dataset.name}' has spans of this file as items of their own, and its turns would repeat them. Import it "
        "into another dataset, or choose the same columns as before."
    )


def left_out(table: Table) -> dict[str, int]:
    return dict(table.left_out) if isinstance(table, Turns) else {}


def _source(table: Table) -> tuple[Table, exports.Reader] | None:
    """A document with one trace is one row, whichever of its lists looks like rows."""
    for each in filter(None, (table.outer, table)):
        first = each.sample()[:1]
        if first and (read := exports.reader_for(first[0].cells)):
            return each, read
    return None


def _spans(table: Table, read: exports.Reader) -> Iterator[list[Span]]:
    for row in table.rows():
        try:
            yield read(row.cells if table.typed else {key: _parsed(key, cell) for key, cell in row.cells.items()})
        except InputError as error:
            raise InputError(f"{row.place}: {str(error).rstrip('.')}.") from None
        except RecursionError:
            raise InputError(f"{row.place}: nested too deeply.") from None


def _parsed(column: str, cell: Any) -> Any:
    """In a CSV, pandas writes a list or an object as Python does. What the bot took and gave stays its own text."""
    is_printed = isinstance(cell, str) and cell.startswith(_PYTHON_STARTS) and not column.endswith(".value")
    return json_in(cell) if is_printed else cell


def _traces(table: Table, read: exports.Reader, last_rows: Mapping[str, int]) -> Iterator[tuple[str, list[Span]]]:
    """Hand on each trace at its last row, so that only unfinished ones are in memory."""
    waiting: dict[str, list[Span]] = {}
    for number, spans in enumerate(_spans(table, read)):
        for span in spans:
            waiting.setdefault(span.trace_id, []).append(needed(span))
        for trace_id in dict.fromkeys(span.trace_id for span in spans):
            if last_rows[trace_id] == number:
                yield trace_id, waiting.pop(trace_id)
