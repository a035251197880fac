"""Remove the text of the items that are past their dataset's `keep_days`, a batch at a time."""

import logging
from collections.abc import Callable, Sequence

from judgeforge_core import wording
from judgeforge_core.domain.actors import SYSTEM
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.expiry import Keeping
from judgeforge_core.domain.items import EXPIRED
from judgeforge_core.domain.notes import tags_in
from judgeforge_core.domain.quotes import quotes, split_error, whole
from judgeforge_core.services.catalog.feedback import catch_up
from judgeforge_core.store import activity, datasets, expired_texts, expiry, feedback, items, problem_texts
from judgeforge_core.store.postgres import db

log = logging.getLogger(__name__)
BATCH = 250


def expire_due(is_ending: Callable[[], bool] = lambda: False) -> int:
    """Work until nothing is due, and give the number of items that expired. The datasets take turns."""
    total = 0
    keepings: dict[int, Keeping] = {}
    failed: set[int] = set()
    has_more = True
    while has_more and not is_ending():
        has_more = _blank_late_texts()
        # Read anew for each batch, so that a setting that was taken back stops the work.
        for dataset in (each for each in datasets.listing() if each.id not in failed):
            try:
                count = _expire_batch(dataset, keepings)
            except Exception as error:  # one bot's trouble must not keep another's text
                log.warning("Expiry in '%s' stopped with %s, and will go on.", dataset.name, type(error).__name__)
                failed.add(dataset.id)
                continue
            if count is not None:
                total, has_more = total + count, True
    with db.transaction():
        for name, count in expiry.take_unlogged().items():
            activity.add(SYSTEM, "deletion", f"Removed the text of {wording.count(count, 'expired item')}", name)
    return total


def _expire_batch(dataset: Dataset, keepings: dict[int, Keeping]) -> int | None:
    """Give how many of the dataset's items expired whole, or None if there was nothing to do."""
    if not dataset.keep_days or dataset.kind == "golden":
        return None
    if not (due := expiry.due(dataset.id, dataset.keep_days, BATCH)):
        return None
    if dataset.id not in keepings:
        catch_up(dataset.id)  # so that the comments which wait for their item go with it
    with db.transaction():
        if not (revision_ids := expiry.take(due)):
            return None
        by_dataset: dict[int, list[StoredItem]] = {}
        for each in items.by_revision_id(revision_ids).values():
            by_dataset.setdefault(each.dataset_id, []).append(each)
        for dataset_id in by_dataset.keys() - keepings.keys():
            keepings[dataset_id] = expiry.keeping(dataset_id)
        counts = {each: _expire(each, revisions, keepings[each]) for each, revisions in by_dataset.items()}
    return counts.get(dataset.id, 0)


def _expire(dataset_id: int, revisions: Sequence[StoredItem], keeping: Keeping) -> int:
    sources = [given.comment for given in feedback.of_items([each.id for each in revisions]).values()]
    sources += expired_texts.blank_revisions(dataset_id, revisions, keeping)
    expired = expired_texts.blank_what_was_written([each.revision_id for each in revisions])
    for item in (each.item for each in revisions):
        fields = (item.input_text, item.output, item.output_b, item.reference, item.context_text, item.steps_text)
        sources += filter(None, fields)

    def reworded(errors: list[str]) -> dict[str, str]:
        parts = [split_error(error) for error in errors]
        found = _own_quotes(dataset_id, [said for _, said in parts], sources)
        return {own + said: own + EXPIRED for own, said in parts if any(quote in said for quote in found)}

    expired_texts.blank_other_calls(dataset_id, reworded)
    _take_out_of_problems(dataset_id, sources)
    expiry.add_unlogged(dataset_id, len(expired))
    return len(expired)


def _take_out_of_problems(dataset_id: int, sources: list[str]) -> None:
    written = problem_texts.every(dataset_id)
    # A note that lost a tag would leave its problem, and change that one's share.
    tags = " ".join({tag for text in written for tag in tags_in(text)})
    for quote in _own_quotes(dataset_id, [text for text in written if not text.startswith(EXPIRED)], sources):
        if quote.casefold() not in tags:
            db.lock("definitions")
            problem_texts.take_out(dataset_id, whole(quote))


def _own_quotes(dataset_id: int, texts: list[str], sources: list[str]) -> list[str]:
    """Find what the texts quote from the sources, unless an item that still has its text says the same."""
    found = quotes(texts, sources) if texts else []
    return [quote for quote in found if not problem_texts.is_in_other_items(dataset_id, quote)]


def _blank_late_texts() -> bool:
    with db.transaction():
        if revision_ids := expiry.take_late(BATCH):
            expired_texts.blank_what_was_written(revision_ids)
    return bool(revision_ids)
