"""Act on chosen items: judge them again, or copy them into a golden set."""

from dataclasses import replace
from itertools import count

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError, TooLargeError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import masked_writes, revising
from judgeforge_core.services.data.imports import Imported
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.store import conversations, item_batches, items, reviews
from judgeforge_core.store import datasets as dataset_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import choose, of_revisions

MAX_COPIED = 50_000
_ADDED = ("reference", "context")  # to a copy that lacks them


def usual_plan(dataset: Dataset) -> Plan | None:
    """Find how the dataset is judged: by its monitor, else as in its last run."""
    watched = [plan for monitor, plan in monitors.working(dataset) if monitor.spec.sample]
    return next(iter(watched or [run.plan for run in runs.recent(dataset, ["golden"], 1)]), None)


def plan_like(usual: Plan, rater: str) -> Plan:
    """Plan the same metrics in their present versions, by this judge or jury."""
    catalog = Catalog()
    metrics = [metric.name for metric in usual.metrics if catalog.find(Metric, metric.name)]
    return catalog.plan([rater], rubric=usual.rubric.name if usual.rubric else None, metrics=metrics)


def requeue(dataset: Dataset, plan: Plan, selection: Selection) -> Run:
    """Judge the items again.

    Asks afresh: a stored verdict would only repeat what is there. A jury reuses its members' verdicts.
    """
    trigger = "jury_request" if plan.jury else "manual_requeue"
    return runs.launch(dataset, plan, selection, purpose="requeue", trigger=trigger, fresh=not plan.jury)


@access.needs("edit")
def copy_to_golden(source: Dataset, selection: Selection, name: str) -> Imported:
    """Copy items with their labels, which become curated. An item that the set has gets only what is new."""
    revision_ids = choose(source.id, selection).with_text().some(MAX_COPIED + 1)
    if len(revision_ids) > MAX_COPIED:
        raise TooLargeError(f"At most {MAX_COPIED:,} items can be copied at once. Narrow the filter.")
    # A conversation's label was given to all of its turns.
    earlier = conversations.earlier_turns(conversations.labelled_as_a_whole(revision_ids))
    earlier_ids = [turn for turns in earlier.values() for turn in turns]
    readable = set(of_revisions(earlier_ids).with_text().some(len(earlier_ids)))
    partly_expired = {last for last, turns in earlier.items() if not readable.issuperset(turns)}
    wanted = set(revision_ids) - partly_expired
    revision_ids = list(wanted.union(*(turns for last, turns in earlier.items() if last in wanted)))
    if not revision_ids:
        why = "Their text has expired" if choose(source.id, selection).count(1) else "No item matches"
        raise InputError(f"{why}, so there is nothing to copy.")
    accepted = 0
    made: dict[int, int] = {}  # the copy of each original
    with db.transaction():
        target = datasets.ensure(name, "golden", simulated=source.simulated)
        if target.id == source.id or target.kind == "live" or target.simulated != source.simulated:
            raise InputError(f"'{target.name}' cannot take these items. Name another golden set, or a new one.")
        dataset_store.set_kind(target.id, "golden")
        target = masking.inherit(target, source)
        rule = masking.for_copies(target, source)
        for batch in item_batches.split_by_revision(sorted(revision_ids), int):
            originals = list(items.by_revision_id(batch).values())
            masked = masked_writes.items(target, rule, [each.item for each in originals])
            originals = [replace(each, item=item) for each, item in zip(originals, masked, strict=True)]
            names, fresh = _names_in(target, source, originals)
            accepted += len(revising.store(target, fresh, "file").made)
            copies = items.by_name(target.id, names.values())
            items.note_copies((original, copies[copy].id) for original, copy in names.items())
            made |= {original: copies[copy].id for original, copy in names.items()}
        parts = item_batches.split_items(made)
        labels = sum(_copy_labels({original: made[original] for original in part}, rule) for part in parts)
        if accepted or labels:
            copied = f"{wording.count(accepted, 'item')} and {wording.count(labels, 'label')}"
            access.log("edit", f"Copied {copied}", f"{source.name} to {target.name}")
    return Imported(dataset=target.name, accepted=accepted, duplicates=len(revision_ids) - accepted, labels=labels)


def _copy_labels(made: dict[int, int], rule: Masking) -> int:
    """Call it once all items are copied, since a conversation's label is tied to all of its turns."""
    copies = items.by_id(made.values())
    labels = reviews.standing_for(list(made)) if rule.is_on else []
    notes = {each.note: Masker(rule, for_storage=True).value(each.note) for each in labels}
    return reviews.copy({original: copies[copy] for original, copy in made.items()}, notes)


def _names_in(target: Dataset, source: Dataset, originals: list[StoredItem]) -> tuple[dict[int, str], list[Item]]:
    """Find each original's id in the target, and the items to store there. No other answer there is replaced.

    Two bots may both number their answers from 1, and one item may be copied with each answer that it has had.
    """
    names: dict[int, str] = {}
    fresh: list[Item] = []
    for attempt in count():
        wanted = {_name(source, each, attempt): each for each in originals if each.id not in names}
        if not wanted:
            break
        taken = items.by_name(target.id, wanted)
        for name, original in wanted.items():
            if name not in taken and name not in names.values():
                fresh.append(original.item.model_copy(update={"id": name, "split": original.split}))
                names[original.id] = name
            elif name in taken and taken[name].item.same_answer(original.item):
                names[original.id] = name
                copy = taken[name].item
                added = {field: getattr(original.item, field) for field in _ADDED if getattr(copy, field) is None}
                fresh.append(copy.model_copy(update=added))
    return names, fresh


def _name(source: Dataset, original: StoredItem, attempt: int) -> str:
    if not attempt:
        return original.name
    return f"{source.name}/{original.name}" if attempt == 1 else f"{source.name}/{original.name}/{attempt}"
