"""Keep a golden set's test side out of tuning, and count each look at it."""

import hashlib
from collections.abc import Sequence
from contextvars import ContextVar

from judgeforge_core.domain import splits as rules
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Example
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.store import datasets, db, splits
from judgeforge_core.store.splits import Look

# Who is looking: each door sets its name, and a page adds its browser session.
_looker: ContextVar[tuple[str, str | None]] = ContextVar("looker", default=("API", None))


def enter_by(door: str, session: str | None = None) -> None:
    _looker.set((door, session))


def ensure(dataset: Dataset) -> None:
    """Give every labelled item a side. Sides are stored, so they hold as items are added."""
    if not splits.any_unassigned(dataset.id):
        return
    with db.transaction():
        db.lock(f"splits:{dataset.id}")
        splits.assign(rules.assign(members(dataset)))


def members(dataset: Dataset) -> list[rules.Member]:
    found = splits.members(dataset.id, only_labelled=dataset.kind != "golden")
    return [rules.Member(*row) for row in found]


def safe_to_learn_from(dataset: Dataset) -> set[int]:
    """The dev items, less those whose twin or group an imported split put on the test side."""
    ensure(dataset)
    everyone = members(dataset)
    family = rules.families(everyone)
    tested = {number for number, member in zip(family, everyone, strict=True) if member.split == "test"}
    return {m.id for number, m in zip(family, everyone, strict=True) if m.split == "dev" and number not in tested}


def refuse_test_items(examples: Sequence[Example]) -> None:
    if not examples:
        return
    for dataset in datasets.listing():
        ensure(dataset)
    for example in examples:
        item = example.item
        if twin := splits.test_item_like(db.as_json(item.input), item.output, item.output_b):
            raise InputError(
                f"The item '{twin.external_id}' is on the test side of '{twin.name}', so it cannot be a "
                "few-shot anchor. Choose a dev item."
            )


def count_look(dataset: Dataset, metric: Versioned[Metric], what: str, seen: object = None) -> None:
    """`seen` tells one set of figures from another, so that a page that redraws has looked once."""
    door, session = _looker.get()
    visit = session and hashlib.sha256(repr((session, dataset.id, metric.id, what, seen)).encode()).hexdigest()
    splits.add_look(dataset.id, metric.id, door, what, visit)


def looks(dataset: Dataset, metric: Versioned[Metric]) -> list[Look]:
    return splits.looks(dataset.id, metric.id)
