"""Keep a golden set's test side out of tuning, and count each look at it."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar

from judgeforge_core.domain import splits as rules
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import CannotStoreError, InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Example, Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.store import datasets, definitions, splits, stamps
from judgeforge_core.store.postgres import db
from judgeforge_core.store.splits import HeldOutItem, Look

# A set's unlabelled items get their family's side too, unless it is mostly traffic with a few labels.
MOST_UNLABELLED = 20_000
DIGESTS_AT_ONCE = 200
MOST_KEPT_IDS = 200_000
_dev_sides: Memo[frozenset[int]] = Memo(MOST_KEPT_IDS, len)
# Who is looking: each door sets its name, and a page adds its browser session.
_looker: ContextVar[tuple[str, str | None]] = ContextVar("looker", default=("API", None))


def enter_by(door: str, session: str | None = None) -> None:
    """Name the door, and the browser session, under which looks at the test side are counted."""
    _looker.set((door, session))


def ensure(dataset: Dataset) -> None:
    """Give every labelled item a side. Sides are stored, so they hold as items are added."""
    lacking = splits.lacking(dataset.id)
    if lacking.digests:
        _store_digests(dataset)
    if not lacking.sides:
        return
    with access.housekeeping(), db.transaction():
        db.lock(f"splits:{dataset.id}")
        shown = [e for judge in definitions.current(Judge) for each in judge.spec.examples.values() for e in each]
        splits.assign(rules.assign(_members(dataset), examples=answers_of(shown)))


def _store_digests(dataset: Dataset) -> None:
    """Store what tells twins apart for the items that have sides, so that no later load reads their texts."""
    if db.in_transaction():  # it would hold their locks for as long as that lasts
        return
    waiting = splits.without_digests(dataset.id, only_labelled=not _is_split_whole(dataset))
    with access.housekeeping(), suppress(CannotStoreError):
        for start in range(0, len(waiting), DIGESTS_AT_ONCE):
            splits.store_digests(waiting[start : start + DIGESTS_AT_ONCE])


def has_sides(dataset: Dataset) -> bool:
    return splits.any_assigned(dataset.id)


def safe_to_learn_from(dataset: Dataset) -> set[int]:
    """Find the dev items, less those whose twin or group an imported split put on the test side."""
    ensure(dataset)
    is_whole = _is_split_whole(dataset)
    if is_whole:  # unlabelled items may have come since
        _store_digests(dataset)

    def find() -> frozenset[int]:
        return frozenset(member.id for member in rules.clear_of_test(_members(dataset)) if member.split == "dev")

    return set(_dev_sides.get(dataset.id, lambda: stamps.of_sides(dataset.id, only_labelled=not is_whole), find))


def dev_answers(dataset: Dataset) -> set[str]:
    """Find the answers of the labelled dev items, as the rows of a ratings table have them."""
    ensure(dataset)
    return {row.answer for row in splits.members(dataset.id, only_labelled=True) if row.split == "dev"}


def clear_of_test(dataset: Dataset, item_ids: Sequence[int]) -> set[int]:
    """Keep those of the items, labelled or not, that are neither test items nor in a family with one."""
    ensure(dataset)
    return {member.id for member in rules.clear_of_test(_members(dataset, item_ids))} & set(item_ids)


def answers_of(examples: Sequence[Example]) -> set[str]:
    """Give the examples' answers as a ratings table has them, so that each is known by its text, not its id."""
    return set(splits.answers_of([example.item for example in examples]))


def refuse_test_items(examples: Sequence[Example]) -> None:
    for example, twin in zip(examples, test_twins([each.item for each in examples]), strict=True):
        if twin:
            same = (
                f", which has the same text as '{example.item.id}',"
                if example.item.id not in (None, twin.external_id)
                else ""
            )
            raise InputError(
                f"The item '{twin.external_id}'{same} is on the test side of '{twin.dataset}', so it cannot be a "
                "few-shot anchor. Choose an item that no dataset tests on."
            )


def without_test_items(examples: Sequence[Example]) -> list[Example]:
    """Drop the examples that are test items. A dev item of one golden set can be a test item of another."""
    twins = test_twins([example.item for example in examples])
    return [example for example, twin in zip(examples, twins, strict=True) if not twin]


def test_twins(items: Sequence[Item]) -> list[HeldOutItem | None]:
    """Find, for each item, a test item of any dataset with the same text."""
    answers = splits.answers_of(items)
    twins = _on_test_side(answers)
    return [twins.get(answer) for answer in answers]


def without_test_twins(item_ids: Sequence[int]) -> list[int]:
    """Keep the stored items whose text no dataset tests on."""
    answers = splits.answers_of_stored(item_ids)
    twins = _on_test_side(list(answers.values()))
    return [item_id for item_id, answer in answers.items() if answer not in twins]


def _on_test_side(answers: list[str]) -> dict[str, HeldOutItem]:
    if not answers:
        return {}
    for dataset in datasets.listing():
        ensure(dataset)
    return splits.on_test_side(answers)


@access.housekeeping()
def count_look(dataset: Dataset, metric: Versioned[Metric], what: str, seen: object = None) -> None:
    """Record a look at the test side.

    `seen` tells one set of figures from another, so that a page that redraws has looked once.
    """
    door, session = _looker.get()
    visit = session and hashlib.sha256(repr((session, dataset.id, metric.id, what, seen)).encode()).hexdigest()
    splits.add_look(dataset.id, metric.id, door, what, visit)


def looks(dataset: Dataset, metric: Versioned[Metric]) -> list[Look]:
    return splits.looks(dataset.id, metric.id)


def _members(dataset: Dataset, also: Sequence[int] = ()) -> list[rules.Member]:
    found = splits.members(dataset.id, only_labelled=not _is_split_whole(dataset), also=also)
    return [rules.Member(*row) for row in found]


def _is_split_whole(dataset: Dataset) -> bool:
    return dataset.kind == "golden" and datasets.size(dataset.id, MOST_UNLABELLED) < MOST_UNLABELLED
