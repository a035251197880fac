"""Import a file of items or of ratings. A bad row refuses the whole file."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TypeVar

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, DatasetKind
from judgeforge_core.domain.errors import InputError, ReplacesLabelsError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import assignments, clean, name_key, shorten
from judgeforge_core.files.items import ItemReader, LabelColumn
from judgeforge_core.files.ratings import read_ratings
from judgeforge_core.files.tables import Table
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import (
    edited_rows,
    masked_writes,
    protection,
    rereading,
    revising,
    sentences,
    span_files,
)
from judgeforge_core.services.data.ratings import RatingWriter
from judgeforge_core.services.data.uploads import UploadWriter
from judgeforge_core.store import datasets as dataset_store
from judgeforge_core.store import expiry
from judgeforge_core.store.postgres import db, intake

BATCH = 1000
ITEMS_A_PIECE = 32  # few, since one item may hold a megabyte
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Imported:
    dataset: str
    accepted: int
    duplicates: int
    labels: int = 0  # new ones, from label columns
    failed: int = 0  # judges' ratings that hold no usable value
    revised: int = 0  # of the accepted items, those that the dataset had with other content
    labelled_replaced: int = 0  # of those, the ones whose answer had labels
    without_output: int = 0  # of all rows
    open_conversations: int = 0  # of those, the ones that a conversation metric can judge
    left_out: int = 0  # rows without an input
    reread: int = 0  # of the duplicates, those whose stored item now has a better reading of the row
    traces_left_out: dict[str, int] = dataclasses.field(
        default_factory=dict
    )  # of a file of spans, by why they made no item
    labels_kept: int = 0  # earlier ones that still count, though the file has an empty cell for them
    stored_masked: bool = False  # the dataset has `mask: store`
    keep_days: int | None = None  # after which the dataset's items lose their text
    past_keep_days: int = 0  # its items that are older, and have yet to lose it
    outdated: int = 0  # ratings that were given to an earlier answer, conversation or scale
    outdated_unless_new: int = 0  # of those, the ones that were taken for such since they repeat an earlier label
    of_earlier_turns: int = 0  # undated labels that name an earlier turn, and count for the whole conversation

    @property
    def remarks(self) -> str:
        """What the counts of new and known rows leave unsaid."""
        return sentences.import_remarks(self)


@access.needs("edit")
def import_items(
    table: Table,
    name: str,
    *,
    mapping: Mapping[str, str] | None = None,
    labels: Sequence[LabelColumn] = (),
    day_first: bool | None = None,
    kind: DatasetKind = "file",
    replace_labelled: bool = False,
    skip_empty: bool = False,
) -> Imported:
    """Store a file's items and labels. Nothing is judged until someone asks."""
    accepted = total = revised = reread = without_output = open_conversations = 0
    unlabelled: list[str] = []
    with intake.transaction():
        is_new, dataset = not datasets.find(name), datasets.ensure(name, kind)
        labels = with_types(labels)
        table = span_files.to_import(dataset, table, mapping or {}, labels)
        table, mapping = rereading.without_outer_key(dataset, table, mapping or {}, labels)
        reader = ItemReader(table, mapping, labels, day_first=day_first, skip_empty=skip_empty)
        fields = {column: field for field, column in reversed(reader.placement.names.items())}
        has_items = bool(datasets.size(dataset, 1))
        has_ids = "id" in fields.values()
        read = partial(masked_writes.rows, dataset, masking.in_storage(dataset))
        may_edit = has_items and not has_ids
        earlier = edited_rows.earlier_ids(dataset, read(reader.rows(with_plain=True))) if may_edit else {}
        writer, upload = RatingWriter(dataset), UploadWriter(dataset, table, fields)
        named = (edited_rows.renamed(row, earlier) for row in read(reader.rows(with_plain=has_items)))
        pieces = (rereading.recognised(dataset, piece) for piece in batches(named, ITEMS_A_PIECE))
        filled: set[str] = set()
        for rows, stored in revising.store_file(dataset, pieces):
            accepted += len(stored.made) - stored.reread
            total += len(rows)
            revised += stored.revised - stored.reread
            reread += stored.reread
            unanswered = [row.item for row in rows if row.item.output is None]
            without_output += len(unanswered)
            open_conversations += sum(map(is_open_conversation, unanswered))
            filled |= {field for field in ("output", "steps", "tools") if any(getattr(r.item, field) for r in rows)}
            unlabelled += stored.unlabelled
            upload.write(rows)
            writer.write([rating for row in rows for rating in row.ratings])
            writer.note_turns(rows, labels)
            if has_items and labels:
                writer.note_empty_cells(rows, labels)
        if not total:
            raise InputError("No row of the file has an input." if reader.left_out else "The file holds no items.")
        keep_days = protection.of_name(name).keep_days
        too_old = expiry.count_old(dataset.id, keep_days) if keep_days else 0
        if is_new and keep_days and too_old:  # nobody could see the setting, since there was no dataset
            raise InputError(sentences.too_old_for_name(dataset.name, keep_days, too_old))
        if unlabelled and not replace_labelled:
            raise ReplacesLabelsError(
                f"The file would replace {wording.count(len(unlabelled), 'labelled answer')} of '{dataset.name}', such "
                f"as that of the item '{shorten(unlabelled[0], 60)}'. Their labels would stop counting."
            )
        writer.finish()
        upload.finish()
        _note_headers(dataset, table, reader, filled)
        if accepted or reread or writer.accepted:
            added = f"{wording.count(accepted, 'item')} and {wording.count(writer.accepted, 'label')}"
            access.log("edit", f"Imported {added}", dataset.name)
    db.refresh_statistics(accepted)
    return Imported(
        dataset=dataset.name,
        accepted=accepted,
        duplicates=total - accepted,
        labels=writer.accepted,
        revised=revised,
        labelled_replaced=len(unlabelled),
        without_output=without_output,
        open_conversations=open_conversations,
        left_out=reader.left_out,
        reread=reread,
        labels_kept=writer.kept,
        outdated=writer.outdated,
        outdated_unless_new=writer.outdated_unless_new,
        stored_masked=dataset.mask == "store",
        keep_days=keep_days,
        past_keep_days=too_old,
        traces_left_out=span_files.left_out(table),
    )


@access.needs("edit")
def import_ratings(
    table: Table, name: str, *, metrics: Mapping[str, str] | None = None, day_first: bool | None = None
) -> Imported:
    """Store a file's ratings. `metrics` gives the metric for a name in the file, where they differ."""
    renamed = {name_key(theirs): ours for theirs, ours in (metrics or {}).items()}
    with intake.transaction():
        writer = RatingWriter(datasets.get(name))
        for ratings in batches(read_ratings(table, day_first=day_first)):
            writer.write([replace(r, metric=renamed.get(name_key(r.metric), r.metric)) for r in ratings])
        # An export without this column may have been imported when undos were passed over, and must add nothing now.
        writer.finish(only_new_undos="scale_replaced" not in table.columns)
        if writer.accepted:
            access.log("edit", f"Imported {wording.count(writer.accepted, 'rating')}", writer.dataset.name)
    db.refresh_statistics(writer.accepted)
    return Imported(
        dataset=writer.dataset.name,
        accepted=writer.accepted,
        duplicates=writer.duplicates,
        failed=writer.failed,
        outdated=writer.outdated,
        of_earlier_turns=writer.of_earlier_turns,
        outdated_unless_new=writer.outdated_unless_new,
    )


def is_open_conversation(item: Item) -> bool:
    """Tell an item that has no output, and that a conversation metric can judge all the same."""
    if item.output is not None:
        return False
    return bool(item.steps) or (isinstance(item.input, list) and any(m["role"] == "assistant" for m in item.input))


def with_types(labels: Sequence[LabelColumn]) -> list[LabelColumn]:
    pairwise = {name_key(each.name) for each in Catalog().every(Metric) if each.spec.type == "pairwise"}
    return [replace(label, is_pairwise=name_key(label.metric) in pairwise) for label in labels]


def may_take_ids_from(column: str, target: Dataset | None) -> bool:
    """Tell whether a column's ids cannot replace or double items that the dataset named in another way."""
    return not (target and dataset_store.size(target.id, 1)) or dataset_store.headers(target.id).get(column) == "id"


def _note_headers(dataset: Dataset, table: Table, reader: ItemReader, filled: set[str]) -> None:
    """A sheet of all the dataset's items needs the columns of all its files, and what was read out of them."""
    placement = reader.placement
    gone = {*map(str, reader.label_paths), placement.task_input}
    names = {f: c for f, c in placement.names.items() if f in filled or f not in ("steps", "tools")}
    headers = {clean(column): "" for column in table.columns if column not in gone}
    headers |= {clean(column): field for field, column in names.items()}
    for field in ("input", *sorted(filled)):
        if field not in headers.values():
            headers[f"{field} (of the messages)" if field in headers else field] = field
    mask = Masker(masking.in_storage(dataset), for_storage=True).value
    headers = {mask(column): field for column, field in headers.items()}
    earlier = dataset_store.headers(dataset.id)
    kept = {c: f for c, f in earlier.items() if c not in headers and not (f and f in headers.values())}
    dataset_store.set_headers(dataset.id, headers | kept)


def label_columns(option: str, given: Sequence[str] | None) -> list[LabelColumn]:
    """Read options that are written COLUMN=METRIC. The column's header names the person."""
    return [LabelColumn(column, metric, column) for column, metric in assignments(option, given).items()]


def batches(things: Iterator[T], size: int = BATCH) -> Iterator[list[T]]:
    while batch := list(islice(things, size)):
        yield batch
