"""Recognise the rows of an edited sheet that has no ids.

An id is made from a row's whole content, so a changed comment would make a second item of the same answer.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.files.items import ItemRow
from judgeforge_core.services.data import rereading, revising
from judgeforge_core.services.data.uploads import MOST_ROWS
from judgeforge_core.store import items, reviews

_REMARKS = ("comment", "note", "remark", "reason", "explanation", "feedback")


@dataclass(frozen=True, slots=True, kw_only=True)
class _Row:
    name: str
    ids: list[str]  # its own, and those of its plain readings
    answers: list[bytes]  # likewise
    content: bytes
    time: float | None
    outputs: set[str]  # their MD5s
    has_labels: bool


def earlier_ids(dataset: Dataset, rows: Iterator[ItemRow]) -> dict[str, str]:
    """Map a row's made id to the item that it edits: one with the same answer, which no other row stands for.

    The same answer may also be another event, in the next day's log. So there must be a sign of an edit: a label on
    either side, or a file that is mostly unchanged.
    """
    made, constant = _survey(rows)
    if not made:
        return {}
    stored = items.with_made_ids(dataset.id, list({output for row in made for output in row.outputs}))
    names, known = {name for row in made for name in row.ids}, {each.name for each in stored}
    free: dict[bytes, list[StoredItem]] = {}
    for each in (each for each in stored if each.name not in names):
        free.setdefault(_answer(each.item), []).append(each)
    unknown = [row for row in made if known.isdisjoint(row.ids)]
    waiting = [row for row in unknown if any(answer in free for answer in row.answers)]
    if not waiting:
        return {}

    found: dict[str, str] = {}

    def alike(row: _Row) -> Iterator[StoredItem]:
        return (each for answer in row.answers for each in free.get(answer, ()))

    def take(row: _Row, fitting: Iterator[StoredItem]) -> None:
        if match := next((each for each in fitting if row.time in (None, _time(each.item))), None):
            found[row.name] = match.name
            free[_answer(match.item)].remove(match)

    for row in waiting:  # edited in an earlier import, and unchanged since
        take(row, (each for each in alike(row) if each.item.digest() == row.content))
    is_mostly_known = len(made) - len(unknown) + len(found) >= len(made) / 2
    labelled = {label.item_pk for label in reviews.standing_for([e.id for some in free.values() for e in some])}
    for row in (row for row in waiting if row.name not in found):
        edits = (each for each in alike(row) if row.has_labels or is_mostly_known or each.id in labelled)
        take(row, (each for each in edits if not _is_of_another_source(each.item, constant)))
    return found


def renamed(row: ItemRow, earlier: dict[str, str]) -> ItemRow:
    """Give a row the id of the item that it edits."""
    name = earlier.get(row.item.id or "") if row.has_made_id else None
    return row.as_item(row.item.model_copy(update={"id": name})) if name else row


def _survey(rows: Iterator[ItemRow]) -> tuple[list[_Row], dict[str, object]]:
    """Read the rows without an id, and the metadata that all of them share. A log has too many to be a sheet."""
    made: list[_Row] = []
    constant: dict[str, object] = {}
    for row in islice(rows, MOST_ROWS + 1):
        if not row.has_made_id:
            continue
        item = revising.completed(row.item)
        constant = {k: v for k, v in (constant if made else item.metadata).items() if item.metadata.get(k) == v}
        forms = [item, *rereading.stored_forms(row)]
        made.append(
            _Row(
                name=item.id or "",
                ids=rereading.ids_of(row),
                answers=[_answer(form) for form in forms],
                content=item.digest(),
                time=_time(item),
                outputs={hashlib.md5((f.output or "").encode(), usedforsecurity=False).hexdigest() for f in forms},
                has_labels=bool(row.ratings),
            )
        )
    if len(made) > MOST_ROWS:
        return [], {}
    return made, constant if len(made) > 1 else {}


def _is_of_another_source(item: Item, constant: dict[str, object]) -> bool:
    """Whether it differs in what the whole file shares, such as the bot's name. Two bots may answer alike."""
    about_source = (key for key in constant if not any(word in key.casefold() for word in _REMARKS))
    return any(item.metadata.get(key, constant[key]) != constant[key] for key in about_source)


def _answer(item: Item) -> bytes:
    answer: list[object] = [item.input, item.output, item.output_b, item.context]
    if item.steps:
        answer.append(item.model_dump(include={"steps"}))
    return hashlib.sha256(json.dumps(answer).encode()).digest()


def _time(item: Item) -> float | None:
    return item.created_at.timestamp() if item.created_at else None
