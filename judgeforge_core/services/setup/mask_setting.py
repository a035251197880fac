"""Change how a dataset is masked, and show what masking would do."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from judgeforge_core.domain.datasets import Dataset, Mask
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking, checked_patterns
from judgeforge_core.domain.messages import as_text
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import access
from judgeforge_core.services.catalog import explorer, masking, splits
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.store import datasets, items, unit_ids
from judgeforge_core.store import masking as mask_store
from judgeforge_core.store.masking import Change
from judgeforge_core.store.postgres import db

LOOKED_AT, SHOWN = 200, 3


@dataclass(frozen=True, kw_only=True)
class Sample:
    name: str
    fields: dict[str, tuple[str, str]]  # those that change: as they are, and masked


@dataclass(frozen=True, kw_only=True)
class Preview:
    looked_at: int
    changed: int
    samples: list[Sample]


def change(dataset: Dataset, mask: Mask | None, patterns: Sequence[str] | None = None) -> bool:
    """Set what is given. True if that changed something, which only an admin may."""
    with db.transaction():
        db.lock(f"masking:{dataset.id}")
        now = datasets.by_id(dataset.id)
        wanted = (mask or now.mask, now.mask_patterns if patterns is None else checked_patterns(patterns))
        is_new = wanted != (now.mask, now.mask_patterns)
        if is_new:
            access.require("administer")
            _switch(now, *wanted)
            access.log("edit", f"Set masking to {wanted[0]}", dataset.name)
        elif mask:
            masking.save(now, *wanted)
    return is_new


@access.needs("read")
def preview(dataset: Dataset, patterns: Sequence[str]) -> Preview:
    """Mask the newest items, and give the first few that change. Never a test item."""
    rule = Masking(patterns=checked_patterns(patterns))
    recent = explorer.find(dataset, Selection(), cap=LOOKED_AT).ids[:LOOKED_AT]
    stored = explorer.stored_items(sorted(splits.clear_of_test(dataset, recent)))
    pairs = [(stored[each].item, Masker(rule).item(stored[each].item)) for each in recent if each in stored]
    changed = [(item, masked) for item, masked in pairs if masked is not item]
    samples = [_sample(*pair) for pair in islice(changed, SHOWN)]
    return Preview(looked_at=len(pairs), changed=len(changed), samples=samples)


@access.needs("read")
def preview_text(text: str, patterns: Sequence[str]) -> str:
    return Masker(Masking(patterns=checked_patterns(patterns))).value(text)


def _sample(item: Item, masked: Item) -> Sample:
    before, after = item.model_dump(), masked.model_dump()
    fields = {name: (as_text(value), as_text(after[name])) for name, value in before.items() if value != after[name]}
    return Sample(name=item.id or "", fields=fields)


def _switch(dataset: Dataset, mask: Mask, patterns: tuple[str, ...]) -> None:
    """Save it, and mark the charts of each dataset whose judges now read something else.

    Judges get the same text under `judge` and `store`, so a change between them is none for the charts.
    """
    holders = mask_store.datasets_of(items.copies(dataset.id))
    before, examples = masking.own(dataset.id), _examples_as_sent()
    masking.save(dataset, mask, patterns)
    after = masking.own(dataset.id)
    reworded = [key for key, sent in _examples_as_sent().items() if sent != examples.get(key, sent)]
    changes = {judged: _change(before, after) for judged, _ in reworded}
    for holder in holders:
        own = masking.own(holder)
        changes[holder] = changes.get(holder) or _change(own | before, own | after)
    changes[dataset.id] = _change(before, after) if datasets.size(dataset.id, 1) else None
    for dataset_id, changed in changes.items():
        if changed:
            mask_store.note_switch(dataset_id, changed)
    if mask == "store":
        _mask_earlier_ids(datasets.by_id(dataset.id))


def _mask_earlier_ids(dataset: Dataset) -> None:
    """Give the stored items the tokens that later ones get, so that a user, conversation or group stays one."""
    rule = masking.in_storage(dataset)
    for field in unit_ids.FIELDS:
        stored = unit_ids.in_use(dataset.id, field)
        masked = {old: Masker(rule, for_storage=True).value({field: old}).popitem()[1] for old in stored}
        if personal := {old: new for old, new in masked.items() if new != old}:
            unit_ids.replace(dataset.id, field, personal)


def _change(before: Masking, after: Masking) -> Change | None:
    if before.is_on != after.is_on:
        return "on" if after.is_on else "off"
    return "patterns" if set(before.patterns) != set(after.patterns) else None


def _examples_as_sent() -> dict[tuple[int, int], Judge]:
    """Give each judge that has few-shot examples as it is sent, by a dataset that it has judged and its own id."""
    return {
        (dataset_id, judge.id): masking.with_masked_examples(judge.spec, masking.own(dataset_id))
        for judge in Catalog().every(Judge)
        if any(judge.spec.examples.values())
        for dataset_id in mask_store.datasets_judged_by(judge.version_id)
    }
