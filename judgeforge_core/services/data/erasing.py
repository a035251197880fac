"""Delete an item or a dataset for good: its texts, scores, reviews, calls, copies, and the prompts that quote it."""

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.quotes import quotes
from judgeforge_core.domain.text import name_key
from judgeforge_core.services import access
from judgeforge_core.services.data import sentences
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import conversations, datasets, erasing, feedback, items, problem_texts
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import of_revisions


def extent(dataset: Dataset, stored: StoredItem | None = None, *, with_copies: bool = False) -> str:
    """Say what would go, for the question that comes first. One item always takes its copies with it."""
    if stored:
        return sentences.item_extent(stored.name, copies(dataset, stored))
    return sentences.dataset_extent(dataset.name, datasets.size(dataset.id), copies(dataset), with_copies=with_copies)


def copies(dataset: Dataset, stored: StoredItem | None = None) -> str:
    """Say where the copies are, such as "3 copies in 'golden'". Empty when there are none."""
    found = items.copies(dataset.id, stored.id if stored else None)
    return sentences.copies(len(found), items.dataset_names(found))


@access.needs("administer")
def erase_item(stored: StoredItem) -> None:
    with db.transaction():
        db.lock("definitions")
        access.log("deletion", "Deleted an item", datasets.by_id(stored.dataset_id).name)
        _erase_items([stored.id, *items.copies(stored.dataset_id, stored.id)])


@access.needs("administer")
def erase_dataset(dataset: Dataset, *, with_copies: bool = False) -> None:
    with db.transaction():
        db.lock("definitions")
        if with_copies:
            _erase_items(items.copies(dataset.id))
        items.link_copies_past(dataset.id)
        # An example that was typed into lab.yaml does not say where it came from.
        unsourced = [example.item for example in erasing.every_example() if not example.dataset]
        only_here = items.held_only_by(dataset.id, unsourced)
        erasing.examples(
            lambda example: (
                name_key(example.dataset) == name_key(dataset.name) if example.dataset else example.item in only_here
            )
        )
        erasing.dataset(dataset.id)
        access.log("deletion", "Deleted a dataset and its copies" if with_copies else "Deleted a dataset", dataset.name)


def _erase_items(item_ids: list[int]) -> None:
    names = {dataset.id: name_key(dataset.name) for dataset in datasets.listing()}
    revisions = [revision for item_id in item_ids for revision in items.revisions(item_id)]
    origins = {(names[each.dataset_id], each.name) for each in revisions}
    sessions = {(names[each.dataset_id], each.item.session_id) for each in revisions if each.item.session_id}
    erasing.examples(
        lambda example: (
            (name_key(example.dataset or ""), example.item.id) in origins
            or (name_key(example.dataset or ""), example.item.session_id) in sessions
            or any(example.item.same_answer(each.item) for each in revisions)
        )
    )
    for dataset_id in {each.dataset_id for each in revisions}:
        _erase_quotes(dataset_id, [each for each in revisions if each.dataset_id == dataset_id])
    for item_id in item_ids:
        others = [each for each in conversations.turns_with(item_id) if each != item_id]
        erasing.item(item_id)
        if others:
            _judge_anew(others)


def _erase_quotes(dataset_id: int, revisions: list[StoredItem]) -> None:
    """Take what problems quote from these items out of them. Words that another item has too are not theirs."""
    written = problem_texts.every(dataset_id)
    if not written:
        return
    item_ids = list({each.id for each in revisions})
    sources = [given.comment for given in feedback.of_items(item_ids).values()]
    for item in (each.item for each in revisions):
        fields = (item.input_text, item.output, item.output_b, item.reference, item.context_text, item.steps_text)
        sources += [*filter(None, fields), *item.tags()]
    for quote in quotes(written, sources):
        if not problem_texts.is_in_other_items(dataset_id, quote, item_ids):
            problem_texts.take_out(dataset_id, quote)


def _judge_anew(turns: list[int]) -> None:
    """What a judge said of the whole conversation may quote the turn that is gone."""
    conversations.erase_verdicts(turns)
    last = items.by_id(turns[-1:])[turns[-1]]
    monitors.reopen_conversations(datasets.by_id(last.dataset_id), of_revisions([last.revision_id]))
