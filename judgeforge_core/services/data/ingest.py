"""Take in what bots send and people type, and queue it for the monitors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from judgeforge_core.domain import beside
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import ForbiddenError, InputError, NotFoundError, validated
from judgeforge_core.domain.items import MAX_DEPTH, Item
from judgeforge_core.domain.monitors import LIVE
from judgeforge_core.services import access
from judgeforge_core.services.data import destinations, revising
from judgeforge_core.services.data.destinations import Destination
from judgeforge_core.services.runs import live, monitors
from judgeforge_core.services.setup.rearranging import rearranged
from judgeforge_core.store import items as item_store
from judgeforge_core.store.postgres import db, intake
from judgeforge_core.store.selection import of_revisions

Outcome = Literal["accepted", "duplicate", "refused"]


@dataclass(frozen=True)
class Incoming:
    item: Item
    dataset: str = LIVE
    jury: str | bool = False  # a jury's name, or true for the only one
    may_change_golden: bool = True  # false for the ingest key
    plain: Item | None = None  # its fields as they came, where more was read into them


@dataclass
class Counted:
    accepted: int
    duplicates: int
    refused: int = 0  # revisions that the ingest key may not make


def ingest(batch: Sequence[Incoming]) -> Counted:
    """Store the items and queue them for their monitors, in one transaction."""
    return count(ingest_each(batch))


def count(outcomes: Iterable[Outcome]) -> Counted:
    counted = Counter(outcomes)
    return Counted(counted["accepted"], counted["duplicate"], counted["refused"])


@access.needs("ingest")
def ingest_each(batch: Sequence[Incoming]) -> list[Outcome]:
    """Do as `ingest`, and tell what became of each item."""
    places: dict[tuple[str, bool], list[int]] = {}
    for place, incoming in enumerate(batch):
        places.setdefault((incoming.dataset, incoming.may_change_golden), []).append(place)
    outcomes: dict[int, Outcome] = {}

    def store() -> None:
        for (name, may_change_golden), mine in sorted(places.items()):
            destination = destinations.named(name)
            is_guarded = destination.dataset.kind != "live" and not may_change_golden
            outcomes.update(zip(mine, _take(destination, [batch[place] for place in mine], is_guarded), strict=True))

    intake.store(store, datasets=len(places))
    return [outcomes[place] for place in range(len(batch))]


def read_item(fields: dict[str, Any]) -> tuple[Item, Item | None]:
    """Read what a bot sent. Where more was read into it, also give it as it came, on which a made id rests."""
    try:
        gathered = beside.gathered(fields)
    except RecursionError:
        raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels") from None
    item, plain = Item.parse(gathered), None
    is_read_into = isinstance(fields.get("input"), list) or (gathered is not fields and gathered != fields)
    if is_read_into and (item.id or item.created_at):
        with suppress(InputError):
            plain = revising.completed(validated(Item, fields))
            item = item.model_copy(update={"id": plain.id})
    return item, plain


@access.needs("edit")
def add_one(dataset: str, item: Item) -> str:
    """Ingest one item, and give the id that it got."""
    named = revising.completed(item)
    with intake.transaction():
        if ingest([Incoming(named, dataset)]).accepted:
            access.log("edit", "Added an item", dataset)
    return named.id or ""


@access.needs("edit")
def edit(dataset: Dataset, name: str, **fields: object) -> bool:
    """Change fields of a stored item by hand. True if that made a revision, which its monitors then judge."""
    with db.transaction():
        found = item_store.by_name(dataset.id, [name], lock=True).get(name)
        if not found:
            raise NotFoundError(f"The dataset '{dataset.name}' has no item '{name}'.")
        if found.item.is_expired:
            raise InputError(f"The text of the item '{name}' has expired, so it cannot be edited.")
        edited = found.item.model_dump() | fields
        # Messages that the edit does not touch stay as they are, even one that cannot be read.
        item = Item.parse(edited) if fields.keys() & {"input", "output", "output_b"} else validated(Item, edited)
        made = revising.store(dataset, [item], "person").made
        if made:
            live.Watch(dataset).queue_new(of_revisions(made))
            access.log("edit", "Edited an item", dataset.name)
    return bool(made)


@access.needs("ingest")
def check_jury(jury: str | bool) -> None:
    """Raise `InputError` unless an item can ask for this jury."""
    try:
        with intake.transaction():
            monitors.jury_named(jury)
    except (NotFoundError, InputError) as error:
        raise InputError(f"jury: {error}") from None


def is_closed_to_bots(dataset: Dataset) -> bool:
    """Tell whether the ingest key may add nothing to it: it is a golden set that no monitor watches."""
    return dataset.kind == "golden" and all(each.origin == "jury" for each in monitors.listing(dataset))


def revision_rule(dataset: Dataset) -> revising.RevisionRule | None:
    """Give the rule for what the ingest key may revise. None lets it revise everything."""
    if dataset.kind == "live":
        return None
    is_closed = is_closed_to_bots(dataset)

    def may_revise(*, sent_by_bot: bool, labelled: bool) -> bool:
        if dataset.kind == "golden":
            return not is_closed and sent_by_bot and not labelled
        return sent_by_bot or not labelled

    return may_revise


def _as_stored(dataset: Dataset, batch: list[Incoming]) -> list[Item]:
    """Give the items. One that the dataset holds in a plainer reading is read so again, and thus stays a duplicate."""
    names = {incoming.plain.id or "" for incoming in batch if incoming.plain}
    stored = item_store.by_name(dataset.id, names) if names else {}
    return [_reading(incoming, stored.get(incoming.item.id or "")) for incoming in batch]


def _reading(incoming: Incoming, there: StoredItem | None) -> Item:
    item = incoming.item
    if not (incoming.plain and there) or item.digest() == there.item.digest():
        return item
    revisions = [each.item for each in item_store.revisions(there.id)] if there.revision > 1 else [there.item]
    forms = (rearranged(incoming.plain, from_file=False), incoming.plain)
    for earlier in reversed(revisions):  # a person may have edited it since
        for reading in (item, *forms):
            if reading.digest() == earlier.digest():
                return reading
    if item.same_answer(there.item):
        return item
    return next((form for form in forms if form.same_answer(there.item)), item)  # its labels stay


def _take(destination: Destination, batch: list[Incoming], is_guarded: bool) -> list[Outcome]:
    """In a guarded set a revision is refused by itself, so that the bot's new items still get in."""
    dataset = destination.dataset
    rule = revision_rule(dataset) if is_guarded else None
    stored = revising.store(dataset, _as_stored(dataset, batch), "bot", rule, destination.noted)
    if is_guarded and stored.made and is_closed_to_bots(dataset):
        raise ForbiddenError(
            f"'{dataset.name}' is a golden set that no monitor watches, so the ingest key cannot add to it. Send to "
            "another dataset, or use ADMIN_API_KEY."
        )
    for_jury: dict[str | bool, list[int]] = {}
    for incoming, revision_id in zip(batch, stored.revision_ids, strict=True):
        if revision_id is not None and incoming.jury:
            for_jury.setdefault(incoming.jury, []).append(revision_id)
    if stored.made:
        destination.watch.queue_new(of_revisions(stored.made))
    for jury, revision_ids in for_jury.items():
        monitors.queue_for_jury(dataset, jury, of_revisions(revision_ids))
    return [
        "refused" if place in stored.refused else "duplicate" if revision_id is None else "accepted"
        for place, revision_id in enumerate(stored.revision_ids)
    ]
