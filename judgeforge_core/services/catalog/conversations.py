"""Load a turn as a metric sees it: by itself, or with its whole conversation."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from judgeforge_core.domain.batches import by_size
from judgeforge_core.domain.conversations import joined
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services import access
from judgeforge_core.store import conversation_scores, conversations, item_batches, items


@access.needs("read", "label")
def as_seen_by(metric: Metric, stored: StoredItem) -> Item:
    return up_to(stored) if metric.scope == "conversation" else stored.item


def fit_for(metric: Metric, stored: Collection[StoredItem]) -> Iterator[StoredItem]:
    """Keep the items that have what the metric needs."""
    if metric.scope == "turn":
        return (each for each in stored if not metric.missing_field(each.item))
    lasts = only_last_turns(stored)
    return (last for last, whole in zip(lasts, each_up_to(lasts), strict=True) if not metric.missing_field(whole))


def up_to(stored: StoredItem) -> Item:
    """Give a turn with all that came before it in its session as its input, but for what has expired."""
    return next(each_up_to([stored]))


def each_up_to(stored: Collection[StoredItem]) -> Iterator[Item]:
    """Do as `up_to` for each. Turns are loaded in batches bounded by bytes, since each may repeat all the others."""
    in_sessions = [each.revision_id for each in stored if each.item.session_id]
    earlier = conversations.earlier_turns(in_sessions) if in_sessions else {}

    def before(last: StoredItem) -> list[int]:
        return earlier.get(last.revision_id, [])

    def all_before(lasts: Iterable[StoredItem]) -> list[int]:
        return [revision_id for last in lasts for revision_id in before(last)]

    sizes = item_batches.revision_sizes(all_before(stored)) if len(earlier) > 1 else {}
    for batch in by_size(stored, lambda last: sum(sizes.get(each, 0) for each in before(last))):
        turns = items.by_revision_id(wanted) if (wanted := all_before(batch)) else {}
        for last in batch:
            kept = [turns[each].item for each in before(last) if each in turns and not turns[each].item.is_expired]
            yield last.item if last.item.is_expired else joined([*kept, last.item])


def turns_with(stored: StoredItem) -> Sequence[int]:
    """List the items of a turn's session in order, itself among them."""
    return (stored.item.session_id and conversations.turns_with(stored.id)) or [stored.id]


def turn_names(stored: StoredItem) -> list[str]:
    """List the users' ids of the turns of its session, in order. Empty if it names none."""
    return conversations.turn_names(stored.id) if stored.item.session_id else []


def earlier_scored_turns(last: StoredItem) -> list[int]:
    """List the turns that hold a score of the conversation as it stood before it went on."""
    return conversation_scores.scored_as_a_whole([each for each in turns_with(last) if each != last.id])


def only_last_turns(stored: Collection[StoredItem]) -> list[StoredItem]:
    continued = conversations.last_turn_of([each.id for each in stored if each.item.session_id])
    return [each for each in stored if each.id not in continued]


def last_turn(stored: StoredItem) -> StoredItem:
    """Find the turn that holds the conversation's scores and labels."""
    return last_turns([stored])[stored.id]


def last_turns(stored: Collection[StoredItem]) -> dict[int, StoredItem]:
    """Do as `last_turn` for each of these, by its item."""
    in_sessions = {each.id for each in stored if each.item.session_id}
    last_of = conversations.last_turn_of(in_sessions) if in_sessions else {}
    loaded = items.by_id(set(last_of.values())) if last_of else {}
    return {each.id: loaded.get(last_of.get(each.id, each.id), each) for each in stored}
