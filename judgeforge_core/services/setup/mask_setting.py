"""Change how a dataset is masked, and show what masking would do."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from judgeforge_core.domain.datasets import Dataset, Mask
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking, checked_patterns
from judgeforge_core.domain.messages import as_text
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import access
from judgeforge_core.services.catalog import explorer, masking, splits
from judgeforge_core.store import datasets
from judgeforge_core.store import masking as mask_store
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
            _note_switch(now, *wanted)
            access.log("edit", f"Set masking to {wanted[0]}", dataset.name)
        if is_new or mask:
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


@access.needs("read")
def unmasked_copies(dataset: Dataset) -> list[str]:
    """Name the unmasked datasets that got copies of its items before it was masked."""
    since = max((each.changed_at for each in mask_store.switches(dataset.id) if each.change == "on"), default=None)
    return mask_store.unmasked_with_copies(dataset.id, since) if since and dataset.mask != "off" else []


def _sample(item: Item, masked: Item) -> Sample:
    before, after = item.model_dump(), masked.model_dump()
    fields = {name: (as_text(value), as_text(after[name])) for name, value in before.items() if value != after[name]}
    return Sample(name=item.id or "", fields=fields)


def _note_switch(dataset: Dataset, mask: Mask, patterns: tuple[str, ...]) -> None:
    """Judges get the same text under `judge` and `store`, so a change between them is none for the charts."""
    if not datasets.size(dataset.id, 1):
        return
    if (mask == "off") != (dataset.mask == "off"):
        mask_store.note_switch(dataset.id, "off" if mask == "off" else "on")
    elif mask != "off" and set(patterns) != set(dataset.mask_patterns):
        mask_store.note_switch(dataset.id, "patterns")
