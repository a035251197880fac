"""Keep an imported file's rows as they were, so that the scored sheet can give them back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.text import clean, clean_all
from judgeforge_core.files.items import ItemRow
from judgeforge_core.files.rows import Shown, Table
from judgeforge_core.services.catalog import masking
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.services.runs import ended, runs
from judgeforge_core.store import answers, datasets, uploads
from judgeforge_core.store.uploads import FileColumn, Upload, UploadRow

MOST_ROWS = 100_000  # a larger file is a log, which nobody edits or wants back as a sheet
_TEXTS = ("input", "output", "output_b", "reference", "context")
_lacking: Memo[int] = Memo(most=100, weigh=lambda _: 1)


class UploadWriter:
    """Writes within the import's transaction, after each batch's items are stored."""

    def __init__(self, dataset: Dataset, table: Table, fields: Mapping[str, str]) -> None:
        """`fields` are by column."""
        self._dataset, self._table, self._fields = dataset, table, fields
        self._id, self._size = uploads.start(dataset.id), 0
        self._rule = masking.in_storage(dataset)
        self._columns: dict[str, str] = {}  # the name under which each is stored
        for column in table.columns:
            self._note(column)

    def write(self, rows: Sequence[ItemRow]) -> None:
        first, self._size = self._size, self._size + len(rows)
        if self._size <= MOST_ROWS:
            uploads.add_rows(self._id, self._dataset.id, first, [(r.item.id or "", self._packed(r)) for r in rows])

    def finish(self) -> None:
        if self._size > MOST_ROWS:
            uploads.drop_rows(self._id)
        written = self._table.written
        columns = [
            FileColumn(name, self._masked(written.get(column, column)), self._fields.get(column, ""))
            for column, name in self._columns.items()
        ]
        uploads.set_columns(self._id, columns)

    def _note(self, column: str) -> None:
        if column not in self._columns:
            name = self._masked(column)
            while self._rule.is_on and name in self._columns.values():  # two spellings of one value
                name = f"{name}'"
            self._columns[column] = name

    def _masked(self, header: str) -> str:
        return Masker(self._rule, for_storage=True).value(clean(header))

    def _packed(self, row: ItemRow) -> dict[str, Any]:
        """A text that the item holds as it is becomes `true`. Every other cell is a list: its value, and its format."""
        packed: dict[str, Any] = {}
        for column, cell in row.cells.items():
            self._note(column)  # a key of JSON may first appear late
            field = self._fields.get(column)
            if isinstance(cell, Shown):
                packed[column] = [cell.value, cell.number_format, str(cell)]
            elif field in _TEXTS and cell is not None and cell == getattr(row.item, field):
                packed[column] = True
            elif cell is not None:
                packed[column] = [cell]
        if not self._rule.is_on:
            return dict(clean_all(packed))
        masker = Masker(self._rule, for_storage=True)
        # Under its header, which may tell a phone number or a password.
        masked = masker.value([{column: cell} for column, cell in packed.items()])
        names = [self._columns[column] for column in packed]
        return dict(clean_all({name: cell for name, own in zip(names, masked, strict=True) for cell in own.values()}))


def cells(upload: Upload, row: UploadRow, imported: Item, judged: Item) -> list[Any]:
    """Give a row as the file had it. A text that was edited before the run is given as the judge read it."""
    found = []
    for column in upload.columns:
        packed = row.cells.get(column.name)
        may_differ = imported is not judged and column.field in _TEXTS
        if packed is True or (may_differ and getattr(imported, column.field) != getattr(judged, column.field)):
            found.append(getattr(judged, column.field))
        elif packed and len(packed) > 1:
            value, number_format, text = packed
            found.append(Shown.of(text, value, number_format))
        else:
            found.append(packed[0] if packed else None)
    return found


def scored_by(run: Run) -> Upload | None:
    """Find the file that the dataset last got before the run. Live traffic has none."""
    is_live = datasets.by_id(run.dataset_id).kind == "live"
    return None if is_live else uploads.latest(run.dataset_id, run.created_at)


@dataclass(frozen=True)
class LatestFile:
    """What Score a file works on: the items of a dataset's last import, or else all of them."""

    upload: Upload | None
    selection: Selection
    others: int  # the dataset's items that the file does not have

    def missing_from(self, run: Run) -> int:
        """Count its items that are not in the run."""
        count = partial(runs.lacks, run, self.selection)
        return ended.kept(_lacking, self.upload and self.upload.id, run, count, reads_new_items=True)

    def latest_run(self, recent: Sequence[Run]) -> Run | None:
        """Find the newest of these runs that judged every row as it stands now."""
        later = (run for run in recent if not self.upload or run.created_at > self.upload.uploaded_at)
        whole = (run for run in later if not self.missing_from(run))
        return next((run for run in whole if not answers.any_changed(run)), None)


def latest_file(dataset: Dataset) -> LatestFile:
    upload = None if dataset.kind == "live" else uploads.latest(dataset.id)
    item_ids = uploads.item_ids(upload.id) if upload else []
    others = datasets.size(dataset.id) - len(item_ids) if upload else 0
    return LatestFile(upload, Selection(item_ids=tuple(item_ids)) if others else ALL, others)
