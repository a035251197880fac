"""Read a table's rows as items, with the labels that stand beside them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import ValidationError

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError, describe
from judgeforge_core.domain.items import MAX_DEPTH, Item
from judgeforge_core.domain.ratings import Rating
from judgeforge_core.files.columns import ITEM_HEADERS, Layout
from judgeforge_core.files.item_fields import FieldReader, Fields
from judgeforge_core.files.item_ids import ItemIds
from judgeforge_core.files.labels import LabelColumn, LabelReader
from judgeforge_core.files.mapping import Chosen, by_headers, check, chosen_paths, place
from judgeforge_core.files.paths import Path
from judgeforge_core.files.plain_fields import EmptyInputError, plain_fields
from judgeforge_core.files.rows import ChoiceError, Row, Table, quoted

__all__ = ["ItemReader", "ItemRow", "LabelColumn", "read_items"]

_ROWS_A_STEP = 32
A = TypeVar("A")
B = TypeVar("B")


@dataclass(frozen=True, slots=True)
class ItemRow:
    place: str
    item: Item
    ratings: list[Rating]
    cells: dict[str, Any]
    has_made_id: bool
    plain: tuple[Item, ...] = ()  # as a dataset may hold it from a plain reading, each with its id
    same_answer_as: int | None = None  # the stored revision that has this answer, read plainly
    is_reread: bool = False  # and so is all the rest of that revision

    def as_item(self, item: Item) -> "ItemRow":
        ratings = [replace(rating, item_id=item.id or "", answer=item) for rating in self.ratings]
        return replace(self, item=item, ratings=ratings)


def read_items(
    table: Table,
    mapping: Mapping[str, str] | None = None,
    labels: Sequence[LabelColumn] = (),
    *,
    day_first: bool | None = None,
) -> Iterator[ItemRow]:
    """Read each row as an item."""
    return ItemReader(table, mapping, labels, day_first=day_first).rows()


class ItemReader:
    """A fault in the columns is raised at once, and one in a row when that row is reached."""

    def __init__(
        self,
        table: Table,
        mapping: Mapping[str, str] | None = None,
        labels: Sequence[LabelColumn] = (),
        *,
        day_first: bool | None = None,
        skip_empty: bool = False,
    ) -> None:
        self._table, self._skip_empty = table, skip_empty
        self._labels = [LabelReader(table, label) for label in labels]
        self.label_paths = [label.path for label in self._labels]
        chosen = chosen_paths(table, mapping)
        self.placement = place(table, chosen, self.label_paths)
        check(table, self.placement)
        for label in self._labels:
            label.settle_numbers(self.placement)
        self._fields = FieldReader(table, self.placement, self.label_paths, day_first)
        self.left_out = 0  # by the last call of `rows`, so far

        mappings = self._plain_mappings(chosen)
        taken = {path.column for path in self.label_paths if not path.keys}
        self._plain_layouts = [Layout(ITEM_HEADERS, set(table.columns), each, taken) for each in mappings]
        self._is_mapped_plainly = mappings == [self._fields.mapping]
        # A plain reading knows nothing of these choices, and would give rows that they tell apart the same id.
        self._makes_plain_ids = not any(
            path and (path.keys or name not in ITEM_HEADERS.fields) for name, path in chosen.items()
        )

    def rows(self, *, with_plain: bool = False) -> Iterator[ItemRow]:
        """Read the file from its top. `with_plain` fills `ItemRow.plain`, for a dataset that has items."""
        self.left_out = 0
        with ExitStack() as stack:
            ids, *plain_ids = (stack.enter_context(closing(ItemIds())) for _ in range(1 + len(self._plain_layouts)))

            def identified(row: Row, read: tuple[Fields, Item]) -> ItemRow:
                fields, item = read
                is_plain = fields.is_plain and self._is_mapped_plainly and _is_only_text(item)
                readings = [] if is_plain else self._plain_readings(row, item, every=with_plain)
                has_made_id = not item.id
                if has_made_id and self._makes_plain_ids and any(readings):
                    item = item.model_copy(update={"id": ids.identified(row.place, next(filter(None, readings))).id})
                else:
                    item = ids.identified(row.place, item)
                plain = _with_ids(row.place, readings, plain_ids) if with_plain and readings else ()
                ratings = [rating for label in self._labels for rating in label.ratings(row, item)]
                return ItemRow(row.place, item, ratings, row.cells, has_made_id, plain)

            fields = _step(((row, row) for row in self._table.rows()), lambda row, _: self._read(row))
            items = _step(((row, each) for row, each in fields if each), _with_item)
            yield from (each for _, each in _step(items, identified))

    def _read(self, row: Row) -> Fields | None:
        try:
            return self._fields.read(row)
        except EmptyInputError:
            if not self._skip_empty:
                raise
            self.left_out += 1
            return None

    def _plain_mappings(self, chosen: Chosen) -> list[dict[str, str]]:
        """List how the columns may have been mapped for a plain reading: by their headers, or by hand as now."""
        source = self.placement.paths["input"]
        whole: Chosen = {"input": source and Path(source.column)}
        kept = {name: path for name, path in chosen.items() if not (path and path.keys)}
        placed = {name: path for name, path in self.placement.paths.items() if not (path and path.keys)}
        mappings: list[dict[str, str]] = []
        for by_hand in (kept, kept | whole, placed | whole):
            fitting = {name: path for name, path in by_hand.items() if name in ITEM_HEADERS.fields}
            paths = by_headers(self._table, fitting, self.label_paths)
            mapping = {name: str(path or "") for name, path in paths.items()}
            if mapping.get("input") and mapping not in mappings:
                mappings.append(mapping)
        return mappings

    def _plain_readings(self, row: Row, item: Item, *, every: bool) -> list[Item | None]:
        """Read a row by each plain layout, or as far as its id needs. None where that reading refuses it."""
        readings: list[Item | None] = []
        for layout in self._plain_layouts:
            if not every and (item.id or any(readings)):
                break
            try:
                fields = plain_fields(row, layout, self._fields.dates, typed=self._table.typed)
                readings.append(Item.model_validate(fields))
            except (InputError, ValidationError):
                readings.append(None)
        return readings


def _with_ids(place: str, readings: list[Item | None], ids: list[ItemIds]) -> tuple[Item, ...]:
    pairs = zip(readings, ids, strict=True)
    return tuple(each if each.id else counter.identified(place, each) for each, counter in pairs if each)


def _is_only_text(item: Item) -> bool:
    """An upgrade may have rearranged any other item where it is stored."""
    return isinstance(item.input, str) and not item.input.startswith(("[", "{"))


def _with_item(row: Row, fields: Fields) -> tuple[Fields, Item]:
    try:
        return fields, fields.item()
    except InputError as error:
        raise InputError(f"{row.place}: {str(error).removesuffix('.')}.") from None


def _step(given: Iterator[tuple[Row, A]], work: Callable[[Row, A], B]) -> Iterator[tuple[Row, B]]:
    """Do one step for many rows running, which is a third quicker than every step for each row in turn.

    A fault is raised after the rows before it are handed on, so the file's first fault is the one reported.
    """
    done: list[tuple[Row, B]] = []
    try:
        for row, value in given:
            try:
                done.append((row, work(row, value)))
            except ValidationError as error:
                raise _explained(row, error) from None
            except RecursionError:
                raise InputError(f"{row.place}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
            if len(done) == _ROWS_A_STEP:
                yield from done
                done.clear()
    except InputError:
        yield from done
        raise
    yield from done


def _explained(row: Row, error: ValidationError) -> InputError:
    problem = error.errors()[0]
    if problem["loc"] != ("split",):
        return InputError(f"{row.place}: {describe(error)}.")
    return ChoiceError(
        f"{row.place}: the split {quoted(problem['input'])} is neither dev nor test.",
        by_option=f"Correct it, or leave the column unmapped ({doors.mapping('split', '')}).",
        on_page="Correct it, or choose no column under Split.",
    )
