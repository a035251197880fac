"""Recognise the items that a dataset holds in a plain reading of their row, so that their labels stay with them."""

from collections.abc import Mapping
from dataclasses import replace

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.files.columns import header_key
from judgeforge_core.files.items import ItemReader, ItemRow, LabelColumn
from judgeforge_core.files.rows import Table
from judgeforge_core.services.setup.rearranging import rearranged
from judgeforge_core.store import items


def stored_forms(row: ItemRow) -> list[Item]:
    """List a row's plain readings, each also as an upgrade leaves it."""
    return [form for plain in row.plain for form in (plain, rearranged(plain, from_file=True))]


def recognised(dataset: Dataset, rows: list[ItemRow]) -> list[ItemRow]:
    """Mark each row whose item is stored in a plain reading, and give it that item's id."""
    names = {name for row in rows if row.plain for name in ids_of(row)}
    stored = items.by_name(dataset.id, names) if names else {}
    return [_recognised(row, stored) if row.plain else row for row in rows]


def ids_of(row: ItemRow) -> list[str]:
    return list(dict.fromkeys(each.id or "" for each in (row.item, *row.plain)))


def without_outer_key(
    dataset: Dataset | None, table: Table, mapping: Mapping[str, str], labels: list[LabelColumn]
) -> tuple[Table, Mapping[str, str]]:
    """Settle a choice of the input that names a key outside the rows, such as that of the object around them.

    A dataset that has the file's top level as its items gets that again. Any other gets the rows.
    """
    fields = {header_key(name): name for name in mapping}
    source = header_key(mapping.get(fields.get("input", ""), ""))
    if not table.outer or source in map(header_key, table.columns):
        return table, mapping
    if source not in map(header_key, table.outer.columns):
        return table, mapping
    try:
        first = next(ItemReader(table.outer, mapping, labels).rows(with_plain=True))
    except InputError:
        first = None
    holds_the_rows = source == header_key((table.rows_at or "").partition(".")[0])
    if not holds_the_rows or (dataset and first and items.by_name(dataset.id, ids_of(first))):
        return table.outer, mapping
    return table, {name: column for name, column in mapping.items() if name != fields["input"]}


def _recognised(row: ItemRow, stored: Mapping[str, StoredItem]) -> ItemRow:
    for there in (stored[name] for name in ids_of(row) if name in stored):
        named = row if there.name == row.item.id else row.as_item(row.item.model_copy(update={"id": there.name}))
        content = row.item.digest()
        if there.item.digest() == content:
            return named
        forms = {form.digest(): form for form in stored_forms(row)}
        if there.item.digest() in forms:
            return replace(named, same_answer_as=there.revision_id, is_reread=True)
        for earlier in reversed(items.revisions(there.id)[:-1]) if there.revision > 1 else ():
            if earlier.item.digest() == content:
                return named
            if form := forms.get(earlier.item.digest()):  # a better reading would pass for news, and undo an edit
                return row.as_item(form.model_copy(update={"id": there.name}))
        if named is row:
            is_same = any(form.same_answer(there.item) for form in forms.values())
            return replace(row, same_answer_as=there.revision_id) if is_same else row
    return row
