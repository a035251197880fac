"""Name the rows of an evaluation that have no id, so that a new answer revises its question's item."""

import hashlib
import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Item
from judgeforge_core.store import evaluations, items

# What tells equal inputs apart, the surest first.
_KEYS: tuple[Callable[[Item], object], ...] = (
    lambda item: (item.reference, item.context, item.output),
    lambda item: (item.reference, item.context),
    lambda item: item.reference,
    lambda item: item.context,
    lambda item: None,
)


def named(dataset: Dataset, given: Sequence[Item]) -> list[Item]:
    """Give each row without an id that of a stored item with its input, or else one made from the input."""
    names = {place: item.id for place, item in enumerate(given) if item.id}
    if len(names) < len(given):
        names |= _of_stored(dataset, given)
        names |= _made(dataset, given, names)
    return [item.model_copy(update={"id": names[place]}) for place, item in enumerate(given)]


def _of_stored(dataset: Dataset, given: Sequence[Item]) -> dict[int, str]:
    """No item is given to two rows, nor one that a row names itself."""
    waiting = {place: item for place, item in enumerate(given) if not item.id}
    stored = items.by_id(evaluations.items_asking(dataset.id, [item.input for item in waiting.values()]))
    taken = {item.id for item in given}
    found: dict[int, str] = {}
    for key in _KEYS:
        free: defaultdict[str, deque[str]] = defaultdict(deque)
        for _, each in sorted(stored.items()):
            if each.name not in taken:
                free[_question(each.item, key(each.item))].append(each.name)
        for place, item in list(waiting.items()):
            if alike := free.get(_question(item, key(item))):
                found[place] = alike.popleft()
                taken.add(found[place])
                del waiting[place]
    return found


def _made(dataset: Dataset, given: Sequence[Item], names: dict[int, str]) -> dict[int, str]:
    """Make ids that neither another row nor the dataset has."""
    waiting = [place for place in range(len(given)) if place not in names]
    taken, times = set(names.values()), Counter[str]()
    made: dict[int, str] = {}
    while waiting:
        for place in waiting:
            stem = hashlib.sha256(_question(given[place]).encode()).hexdigest()[:16]
            times[stem] += 1
            made[place] = stem if times[stem] == 1 else f"{stem}-{times[stem]}"
        taken |= items.by_name(dataset.id, [made[place] for place in waiting]).keys()
        waiting = [place for place in waiting if made[place] in taken]
    return made


def _question(item: Item, more: object = None) -> str:
    return json.dumps([item.input, item.session_id, more], sort_keys=True)
