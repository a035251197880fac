"""Choose the metadata keys that a dataset is broken down by, and keep their rollups in step with the choice."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from judgeforge_core.domain.datasets import Dataset, DatasetEntry
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.segments import (
    MAX_DECLARED_VALUES,
    MAX_KEYS_SEEN,
    MetadataKey,
    NotedTags,
    Segmentation,
    by_key,
)
from judgeforge_core.services import access
from judgeforge_core.store import datasets, segment_rebuild, segments
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs

# Up to this many items and scores, a rebuild is quick enough for a reader to wait for.
SMALL_DATASET = 20_000
READER_PATIENCE = 2.0
WORKER_PATIENCE = 10.0


def state(dataset: Dataset) -> Segmentation:
    """Read the dataset's segment keys.

    Rebuilds first where that is due, unless the dataset is large and a worker will see to it.
    """
    found = segments.state(dataset.id)
    if not found.needs_rebuild or db.in_transaction() or (jobs.heartbeats() and _is_large(dataset)):
        return found
    rebuild(dataset.id, READER_PATIENCE)
    return segments.state(dataset.id)


def tags(dataset: Dataset) -> dict[str, list[str]]:
    """List the `key=value` tags of each key that is counted in full."""
    return segments.tags(dataset.id, state(dataset).shown)


def require(dataset: Dataset, segment: str) -> None:
    """Raise `InputError` unless the dataset can be narrowed to this `key=value`."""
    key, found = segment.partition("=")[0], state(dataset)
    if key in found.being_counted:
        raise InputError(f"The scores of '{dataset.name}' are still being counted by that key. Try again in a minute.")
    if key not in found.shown:
        known = ", ".join(sorted(found.shown)) or "none"
        raise InputError(f"'{dataset.name}' is not broken down by that key. Its segment keys: {known}.")


def note(dataset: Dataset, item_tags: Iterable[str], already: NotedTags | None = None) -> None:
    """Record the keys and values of items, in the transaction that stores them. This never rebuilds."""
    seen = by_key(item_tags)
    changed = (already or segments.noted(dataset.id)).keys_with_news(seen) if seen else []
    if not changed:
        return
    before = segments.state(dataset.id)
    known = {key.name for key in before.keys}
    new = sorted(set(changed) - known)
    new = new[: max(MAX_KEYS_SEEN - len(known), 0)] + [key for key in before.declared or () if key in new]
    arrived = [
        MetadataKey(name=key, values=len(seen[key]), crowded=len(seen[key]) > MAX_DECLARED_VALUES) for key in set(new)
    ]
    # No stored item has a new key, so it can be counted from here on without a rebuild.
    tracking = replace(before, keys=[*before.keys, *arrived]).wanted.intersection(new) if before.surveyed else set()
    if noted := {key: seen[key] for key in changed if key in known or key in new}:
        segments.add(dataset.id, noted, tracking)


def declared(dataset: Dataset) -> DatasetEntry:
    """Give the dataset's entry for lab.yaml."""
    keys = segments.state(dataset.id).declared
    return DatasetEntry(name=dataset.name, segments="auto" if keys is None else tuple(keys))


@access.needs("edit")
def declare(dataset: Dataset, entry: DatasetEntry) -> bool:
    """Take the entry's keys, if it gives any. True if that changed something."""
    if entry.segments is None:
        return False
    keys = None if entry.segments == "auto" else list(entry.segments)
    with db.transaction():
        before = segments.state(dataset.id)
        if keys == before.declared:
            return False
        if crowded := before.crowded.intersection(keys or ()).difference(before.declared or ()):
            raise InputError(
                f"'{min(crowded)}' has over {MAX_DECLARED_VALUES} values in '{dataset.name}', which is too many for "
                "a segment. The Explorer can filter on it."
            )
        segments.declare(dataset.id, keys, survey_again=len(before.keys) >= MAX_KEYS_SEEN)
        _ask_worker(dataset.id)
        access.log("edit", "Chose the segments", dataset.name)
    return True


def queue_rebuilds() -> None:
    """Queue a job for each dataset that needs a rebuild, so that none waits for another."""
    for dataset in datasets.listing():
        _ask_worker(dataset.id)


@access.housekeeping()
def rebuild(dataset_id: int, patience: float = WORKER_PATIENCE) -> None:
    """Bring the rollups in step with the chosen keys.

    Outside any transaction. If the dataset is too busy, the rest is left to the next reader or sweep.
    """
    with suppress(ConflictError), segment_rebuild.alone(dataset_id, patience) as work:
        found = segments.state(dataset_id)
        if not found.needs_rebuild:
            return
        if not found.surveyed:
            seen = segments.survey(dataset_id, MAX_KEYS_SEEN, found.declared or ())
            work.step(lambda: segments.add(dataset_id, seen))
            work.step(lambda: segments.mark_surveyed(dataset_id, found.declared))
            found = segments.state(dataset_id)
        work.step(lambda: segments.track_only(dataset_id, found.wanted))
        work.outlast_scoring()
        if found.being_counted:
            work.count(found.being_counted)
            work.step(lambda: segments.mark_complete(dataset_id, found.being_counted))
        work.drop_unused()


def _ask_worker(dataset_id: int) -> None:
    if segments.state(dataset_id).needs_rebuild:
        jobs.defer("segments", f"segments:{dataset_id}", dataset_id=dataset_id)


def _is_large(dataset: Dataset) -> bool:
    many_items = datasets.size(dataset.id, SMALL_DATASET + 1) > SMALL_DATASET
    return many_items or segment_rebuild.has_more_scores(dataset.id, SMALL_DATASET)


def merge_keys(opened: list[str], chosen: list[str], declared: list[str]) -> list[str]:
    """Apply one person's change, from `opened` to `chosen`, so that what others declared meanwhile stays."""
    kept = [key for key in declared if key in chosen or key not in opened]
    return list(dict.fromkeys(kept + [key for key in chosen if key not in opened]))
