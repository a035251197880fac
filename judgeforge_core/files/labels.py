"""Read the labels that stand beside a row's item: in a cell, or as Label Studio's annotations."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.ratings import RaterKind, Rating
from judgeforge_core.files.columns import find_column, header_key
from judgeforge_core.files.literals import json_in
from judgeforge_core.files.mapping import Placement
from judgeforge_core.files.paths import Path, find_path
from judgeforge_core.files.rows import ChoiceError, Row, Table, cell_name, cell_text, listed, quoted, raw_value

_NUMBERED = {"1": "A", "2": "B", "0": "tie", "1.5": "tie"}  # as AlpacaEval writes a preference
_VALUE_KEYS = ("choices", "rating", "number", "selected", "taxonomy")  # of Label Studio's controls
_SIDES = {"left": "A", "right": "B"}
_ANNOTATIONS = "annotations"


@dataclass(frozen=True)
class LabelColumn:
    column: str
    metric: str
    rater: str
    rater_kind: RaterKind = "human"
    is_pairwise: bool = False


class LabelReader:
    """Reads one column of labels."""

    def __init__(self, table: Table, label: LabelColumn) -> None:
        self._table, self._label = table, label
        self._numbers: dict[str, str] = {}
        column, _, control = label.column.partition(".")
        is_annotations = header_key(column) == _ANNOTATIONS and not control.partition(".")[0].lstrip("-").isdigit()
        controls = controls_in(table) if is_annotations else []
        self.path = find_path(table, column if controls else label.column)
        self._control = self._chosen_control(controls, control) if controls else None

    def settle_numbers(self, placement: Placement) -> None:
        """Take 1, 2 and 0 for A, B and tie, unless the file may count its answers from 0."""
        if not self._label.is_pairwise or self._control:
            return
        seen = {_number(self.path.read(row.cells)) for row in self._table.rows()}
        names = placement.names
        are_numbered = names.get("output", "").endswith("1") and names.get("output_b", "").endswith("2")
        signs = (are_numbered, "2" in seen, "0" not in seen or header_key(self.path.name) == "preference")
        self._numbers = _NUMBERED if sum(signs) >= 2 else {}

    def ratings(self, row: Row, item: Item) -> list[Rating]:
        label, cell = self._label, self.path.read(row.cells)
        if (value := raw_value(cell)) is None:
            return []
        rating = Rating(
            item_id=item.id or "",
            metric=label.metric,
            rater=label.rater,
            rater_kind=label.rater_kind,
            value=self._numbers.get(_number(value), value) if self._numbers else value,
            place=row.place,
            answer=item,
        )
        return list(self._annotated(rating, cell)) if self._control else [rating]

    def _annotated(self, rating: Rating, cell: object) -> Iterator[Rating]:
        for annotation in _annotations(cell):
            results = _results(annotation)
            notes = [text for _, value in results if isinstance(value.get("text"), list) for text in value["text"]]
            for control, value in results:
                if control == self._control and (given := raw_value(_value(value))) is not None:
                    yield replace(
                        rating,
                        value=given,
                        rater=_annotator(annotation.get("completed_by")) or rating.rater,
                        explanation="\n".join(map(cell_text, notes)),
                        rated_at=_time(annotation.get("updated_at") or annotation.get("created_at")),
                    )

    def _chosen_control(self, controls: list[str], wanted: str) -> str:
        if not wanted and len(controls) == 1:
            return controls[0]
        with suppress(InputError):
            return find_column(wanted or self._label.metric, controls)
        lacking = f"have no field {quoted(wanted)}, only" if wanted else "have several fields:"
        raise ChoiceError(
            f"The annotations {lacking} {listed(controls)}.",
            by_option=f"Choose one, as in {doors.label(f'{_ANNOTATIONS}.{controls[0]}')}.",
            on_page=f"Choose one as the column of labels, such as {_ANNOTATIONS}.{controls[0]}.",
        )


def controls_in(table: Table) -> list[str]:
    """List the fields that the annotations of a Label Studio export give a label in."""
    if _ANNOTATIONS not in table.columns:
        return []
    annotations = (each for row in table.rows() for each in _annotations(row.cells.get(_ANNOTATIONS), cancelled=True))
    results = (result for annotation in annotations for result in _results(annotation))
    return list(dict.fromkeys(control for control, value in results if not value.keys().isdisjoint(_VALUE_KEYS)))


def written_values(table: Table, label: LabelColumn) -> Iterator[object]:
    """Give a column's labels as they are written, up to any fault, which the real reading reports."""
    any_item = Item(input="?")
    with suppress(InputError):
        reader = LabelReader(table, label)
        for row in table.rows():
            yield from (rating.value for rating in reader.ratings(row, any_item))


def label_paths(table: Table) -> list[Path]:
    """List the fields of annotations that a user has to choose between."""
    controls = controls_in(table)
    return [Path(_ANNOTATIONS, (control,)) for control in controls] if len(controls) > 1 else []


def _annotations(cell: object, *, cancelled: bool = False) -> list[dict[str, Any]]:
    given = json_in(cell)
    found = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    return [each for each in found if cancelled or not (each.get("was_cancelled") or each.get("skipped"))]


def _results(annotation: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    given = annotation.get("result")
    found = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    return [(cell_name(each.get("from_name")), each["value"]) for each in found if isinstance(each.get("value"), dict)]


def _value(result: dict[str, Any]) -> object:
    if isinstance(side := result.get("selected"), str):
        return _SIDES.get(side)
    value = next((result[key] for key in _VALUE_KEYS if key in result), None)
    while isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    return value


def _annotator(given: object) -> str:
    if isinstance(given, dict):
        given = given.get("email") or given.get("id")
    name = cell_name(given)
    return f"annotator {name}" if name.isdigit() else name


def _time(given: object) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(str(given))
        return moment if 1970 <= moment.year <= 2200 else None
    return None


def _number(value: object) -> str:
    return cell_name(value).removesuffix(".0")
