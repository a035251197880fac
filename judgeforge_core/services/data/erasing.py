"""Delete an item or a dataset for good: its texts, scores, reviews, calls, copies, and the prompts that quote it."""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Example
from judgeforge_core.domain.quotes import literal_quotes, quotes, whole
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.whose import USER, pairs, values_of
from judgeforge_core.services import access
from judgeforge_core.services.catalog import masking
from judgeforge_core.services.data import sentences
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import (
    conversation_scores,
    conversations,
    datasets,
    deleted_datasets,
    erasing,
    feedback,
    instruction_texts,
    items,
    problem_texts,
)
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import of_revisions

TURN_SECONDS = 5
_SMALL_NUMBER = re.compile(r"-?\d{1,5}(\.\d+)?")


def extent(dataset: Dataset, stored: StoredItem | None = None, *, with_copies: bool = False) -> str:
    """Say what would go, for the question that comes first. One item always takes its copies with it."""
    if stored:
        return sentences.item_extent(stored.name, copies(dataset, stored))
    return sentences.dataset_extent(dataset.name, datasets.size(dataset.id), copies(dataset), with_copies=with_copies)


def consequences(dataset: Dataset) -> str:
    """Say what its deletion means for monitors, and for what is sent to its name afterwards. It may be empty."""
    others = (each.spec for each in monitors.listing() if each.dataset_id != dataset.id)
    anchored = [each.dataset for each in others if name_key(each.anchors or "") == name_key(dataset.name)]
    return wording.sentences(
        sentences.MONITORS_GO if monitors.listing(dataset) else "",
        sentences.anchors_lost(anchored),
        sentences.PROTECTION_STAYS if datasets.is_protected(dataset.id) else "",
    )


def copies(dataset: Dataset, stored: StoredItem | None = None) -> str:
    """Say where the copies are, such as "3 copies in 'golden'". Empty when there are none."""
    found = items.copies(dataset.id, stored.id if stored else None)
    return sentences.copies(len(found), items.dataset_names(found))


@access.needs("administer")
def erase_item(stored: StoredItem) -> None:
    with db.transaction():
        db.lock("definitions")
        erase_items([stored.id, *items.copies(stored.dataset_id, stored.id)])
        access.log("deletion", "Deleted an item", datasets.by_id(stored.dataset_id).name)


@access.needs("administer")
def erase_dataset(dataset: Dataset, *, with_copies: bool = False) -> None:
    """Hide the dataset at once, then delete its rows. If that is cut off, a worker finishes it."""
    _hide(dataset, with_copies=with_copies)
    _purge(dataset.id)


def finish_deletions() -> None:
    for dataset_id in deleted_datasets.hidden():
        _purge(dataset_id)


def continue_deletions(is_ending: Callable[[], bool]) -> None:
    """Spend a few seconds on the deletions that are not finished."""
    until = time.monotonic() + TURN_SECONDS
    for dataset_id in deleted_datasets.hidden():
        _purge(dataset_id, lambda: is_ending() or time.monotonic() > until)


def _purge(dataset_id: int, should_stop: Callable[[], bool] = lambda: False) -> None:
    while not should_stop():
        try:
            if not deleted_datasets.purge_batch(dataset_id):
                return
        except ConflictError:  # a deadlock with a verdict that was under way
            if db.in_transaction():
                raise


def _hide(dataset: Dataset, *, with_copies: bool) -> None:
    with db.transaction():
        # Before the lock that every edit needs, since this may wait for an import.
        if not erasing.hold_dataset(dataset.id):
            return
        db.lock("definitions")
        if with_copies:
            erase_items(items.copies(dataset.id))
        items.link_copies_past(dataset.id)
        # An example that was typed into lab.yaml does not say where it came from.
        unsourced = [example.item for example in erasing.every_example() if not example.dataset]
        only_here = items.held_only_by(dataset.id, unsourced)
        erasing.examples(
            lambda example: (
                name_key(example.dataset) == name_key(dataset.name) if example.dataset else example.item in only_here
            )
        )
        datasets.keep_protection(dataset.id)
        erasing.dataset(dataset.id, dataset.name)
        access.log("deletion", "Deleted a dataset and its copies" if with_copies else "Deleted a dataset", dataset.name)


def _sessions_of(example: Example) -> list[tuple[str, str]]:
    """An example from before `mask: store` has the real id of a conversation whose turns now have a token."""
    forms = masking.stored_forms(example.item.session_id) if example.item.session_id else []
    return [(name_key(example.dataset or ""), form) for form in forms]


def erase_items(item_ids: list[int], *, is_one_users: bool = False) -> None:
    """Within a transaction that holds the definitions. With `is_one_users`, the caller sees to the user's id."""
    names = {dataset.id: name_key(dataset.name) for dataset in datasets.listing(with_deleted=True)}
    revisions = items.revisions_of(item_ids)
    origins = {(names[each.dataset_id], each.name) for each in revisions}
    sessions = {(names[each.dataset_id], each.item.session_id) for each in revisions if each.item.session_id}
    erasing.examples(
        lambda example: (
            (name_key(example.dataset or ""), example.item.id) in origins
            or not sessions.isdisjoint(_sessions_of(example))
            or any(example.item.same_answer(each.item) for each in revisions)
        )
    )
    comments = {item_id: given.comment for item_id, given in feedback.of_items(item_ids).items()}
    sources: dict[int, set[str]] = defaultdict(set)
    for each in revisions:
        sources[each.dataset_id].update(_texts(each.item, with_user=not is_one_users), [comments.get(each.id, "")])
    others = conversations.other_turns(item_ids)
    arrived = instruction_texts.first_arrival(item_ids)
    erasing.items(item_ids)
    if arrived:
        _erase_from_instructions(list(set().union(*sources.values())), arrived)
    for dataset_id, texts in sources.items():
        _erase_quotes(dataset_id, list(texts))
    if others:
        _judge_anew(others)


def _texts(item: Item, *, with_user: bool) -> list[str]:
    """List what a problem may quote. Small numbers in the metadata, such as token counts, are nobody's words."""
    fields = (item.input_text, item.output, item.output_b, item.reference, item.context_text, item.steps_text)
    skipped = set() if with_user else values_of(item.metadata, USER)
    kept = [(key, value) for key, value in pairs(item.metadata) if value not in skipped]
    return [*filter(None, fields), *(f"{key}={value}" for key, value in kept if not _SMALL_NUMBER.fullmatch(value))]


def _erase_quotes(dataset_id: int, sources: list[str]) -> None:
    """Take what problems quote from deleted items out of them. Words that another item has too are not theirs."""
    if written := problem_texts.every(dataset_id):
        for quote in quotes(written, sources):
            if not problem_texts.is_in_other_items(dataset_id, quote):
                problem_texts.take_out(dataset_id, whole(quote))


def _erase_from_instructions(sources: list[str], arrived: datetime) -> None:
    """Words that stood in instructions before the items came are no quote of them, nor are those of another item."""
    written = instruction_texts.every()
    earlier = "\n".join(text for text, when in written.items() if when < arrived)
    if later := [text for text, when in written.items() if when >= arrived]:
        found = [quote for quote in map(whole, literal_quotes(later, sources)) if not re.search(quote.pattern, earlier)]
        instruction_texts.take_out([each for each in found if not problem_texts.is_in_other_items(None, each.text)])


def _judge_anew(turns: list[int]) -> None:
    """What a judge said of the whole conversation may quote the turn that is gone."""
    conversation_scores.erase_verdicts(turns)
    by_dataset: dict[int, list[int]] = defaultdict(list)
    for turn in items.by_id(turns).values():
        by_dataset[turn.dataset_id].append(turn.revision_id)
    for dataset_id, revision_ids in by_dataset.items():
        monitors.reopen_conversations(datasets.by_id(dataset_id), of_revisions(revision_ids))
