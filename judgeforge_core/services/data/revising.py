"""Store items. One that comes again changes nothing, and one that comes changed adds a revision."""

import hashlib
import uuid
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import Protocol

from judgeforge_core.domain import acting
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.expiry import answer_digest
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.overrides import Author, merge
from judgeforge_core.domain.segments import NotedTags
from judgeforge_core.files.items import ItemRow
from judgeforge_core.services.catalog import masking, segments
from judgeforge_core.services.data import masked_writes
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import zone
from judgeforge_core.store import conversation_scores, conversations, datasets, expired_texts, expiry, reviews, scores
from judgeforge_core.store import items as item_store
from judgeforge_core.store.items import Encoded, Revision
from judgeforge_core.store.queue import ledger
from judgeforge_core.store.selection import of_revisions

BATCH_BYTES = 1_000_000
BATCHES_AHEAD = 12  # enough to go on reading while Postgres merges new words into its index


@dataclass
class Stored:
    revision_ids: list[int | None]  # for each item given, in order: the revision that it made, if any
    revised: int = 0
    reread: int = 0  # of the revisions, those that only read the same row better
    refused: set[int] = field(default_factory=set)  # the places of revisions that were not allowed
    unlabelled: list[str] = field(default_factory=list)  # the items whose labelled answer was replaced

    @property
    def made(self) -> list[int]:
        return [each for each in self.revision_ids if each is not None]


class RevisionRule(Protocol):
    """Says whether a stored item may be revised."""

    def __call__(self, *, sent_by_bot: bool, labelled: bool) -> bool: ...


def store(
    dataset: Dataset,
    given: Sequence[Item],
    author: Author,
    may_revise: RevisionRule | None = None,
    noted: NotedTags | None = None,
) -> Stored:
    """Store items within the caller's transaction. An id that comes twice is taken in order."""
    return _store(dataset, encode(dataset, masking.in_storage(dataset), given), author, may_revise, noted=noted)


def store_file(dataset: Dataset, pieces: Iterator[list[ItemRow]]) -> Iterator[tuple[list[ItemRow], Stored]]:
    """Join the pieces into batches, and give each once it is stored. Reads ahead."""
    rule = masking.in_storage(dataset)

    @acting.acting_as(acting.current())  # on its own thread
    def read() -> tuple[list[ItemRow], list[Encoded]]:
        taken, encoded, size = [], [], 0
        while size < BATCH_BYTES and (some := next(pieces, [])):
            taken += some
            encoded += (more := encode(dataset, rule, [row.item for row in some]))
            size += sum(len(each.json) for each in more)
        return taken, encoded

    with item_store.in_bulk(), ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(copy_context().run, read) for _ in range(BATCHES_AHEAD))
        while (batch := coming.popleft().result())[0]:
            coming.append(reader.submit(copy_context().run, read))
            rows = batch[0]
            # Read anew, since items may expire during a long import.
            stored = _store(datasets.by_id(dataset.id), batch[1], "file", None, {row.same_answer_as for row in rows})
            stored.reread = sum(row.is_reread for row, made in zip(rows, stored.revision_ids, strict=True) if made)
            yield rows, stored


def completed(item: Item) -> Item:
    """Give it a zone and an id. With neither id nor time, equal items are separate events."""
    changes: dict[str, object] = {}
    when = item.created_at
    if when and when.tzinfo is None:
        when = changes["created_at"] = when.replace(tzinfo=zone())
    if item.id is None:
        same = when and hashlib.sha256(item.digest() + str(when.timestamp()).encode()).hexdigest()
        changes["id"] = (same or uuid.uuid4().hex)[:20]
    return item.model_copy(update=changes) if changes else item


def encode(dataset: Dataset, rule: Masking, given: Sequence[Item]) -> list[Encoded]:
    """Every item that is written passes here. A made id rests on the real content, so two customers stay apart."""
    return [item_store.encode(item) for item in masked_writes.items(dataset, rule, list(map(completed, given)))]


def _store(
    dataset: Dataset,
    given: Sequence[Encoded],
    author: Author,
    may_revise: RevisionRule | None,
    same_answers: Collection[int | None] = (),
    noted: NotedTags | None = None,
) -> Stored:
    """`same_answers` names the stored revisions whose answer is the given one, in another reading."""
    result, monitored = Stored([None] * len(given)), author != "file"
    resent = _resent_after_expiry(dataset, given)
    tags = {tag for place, each in enumerate(given) if place not in resent for tag in each.tags}
    segments.note(dataset, tags, noted)
    for places in _rounds(given, resent):
        made = item_store.add_new(dataset.id, [given[place] for place in places.values()], monitored)
        new_turns = [revision_id for name, revision_id in made.items() if given[places[name]].item.session_id]
        if new_turns and (late := conversation_scores.come_late(new_turns)):
            conversation_scores.retire_scores(late)
        # An export's row of an expired item is stored as one, and never replaces an item that is there.
        textless = {name for name, place in places.items() if given[place].item.is_expired}
        if new_textless := [made[name] for name in textless if name in made]:
            expired_texts.mark(new_textless)
            expiry.note_expired(dataset.id)
        known = {name: given[place] for name, place in places.items() if name not in made and name not in textless}
        changes = _changes(dataset, known, author, same_answers) if known else []
        labelled = labelled_among([change.old for change in changes])
        if may_revise:
            barred = [c for c in changes if not may_revise(sent_by_bot=c.sent_by_bot, labelled=c.old.id in labelled)]
            result.refused |= {places[change.old.name] for change in barred}
            changes = [change for change in changes if places[change.old.name] not in result.refused]
        if changes:
            result.revised += len(changes)
            replaced = (c.old for c in changes if not c.keeps_answer)
            result.unlabelled += [old.name for old in replaced if old.id in labelled]
            revision_ids = item_store.add_revisions(dataset.id, changes, monitored)
            made |= {change.old.name: each for change, each in zip(changes, revision_ids, strict=True)}
            if monitored:
                ledger.drop_superseded(revision_ids)
            if revised_again := [made[change.old.name] for change in changes if change.old.revision > 1]:
                scores.bring_back(revised_again)
            _follow_conversations(dataset, changes, revision_ids, monitored=monitored)
        for name, revision_id in made.items():
            result.revision_ids[places[name]] = revision_id
    return result


def labelled_among(stored: Sequence[StoredItem]) -> set[int]:
    """Pick the items that have a label, or whose conversation has."""
    own = {label.item_pk for label in reviews.standing_for([each.id for each in stored])} if stored else set()
    in_sessions = [each.id for each in stored if each.item.session_id]
    return own.union(conversations.in_labelled_conversations(in_sessions)) if in_sessions else own


def _follow_conversations(
    dataset: Dataset, changes: Sequence[Revision], new_ids: Sequence[int], *, monitored: bool
) -> None:
    """A conversation whose turn was replaced or moved is no longer the one that was judged, or is that again."""
    altered = [(c.old.revision_id, new) for c, new in zip(changes, new_ids, strict=True) if _alters_conversation(c)]
    if altered:
        before, after = map(list, zip(*altered, strict=True))
        conversation_scores.retire_scores(before + after)
        conversation_scores.bring_scores_back(before + after)
        if monitored:
            monitors.reopen_conversations(dataset, of_revisions(before))


def _alters_conversation(change: Revision) -> bool:
    old, new = change.old.item, change.new.item
    is_moved = old.session_id != new.session_id or new.created_at not in (None, old.created_at)
    return bool(old.session_id or new.session_id) and (is_moved or not change.keeps_answer)


def _resent_after_expiry(dataset: Dataset, given: Sequence[Encoded]) -> set[int]:
    """Find the places of the items that only repeat an expired answer. Their text stays out."""
    if not dataset.has_expiry:
        return set()
    earlier: dict[str, list[expiry.Expired]] = {}
    for found in expiry.named(dataset.id, [each.name for each in given]):
        earlier.setdefault(found.name, []).append(found)

    def repeats(item: Item, old: expiry.Expired) -> bool:
        is_same_time = not item.created_at or item.created_at.timestamp() == old.created_at.timestamp()
        return is_same_time and old.digest == answer_digest(item)

    return {place for place, each in enumerate(given) if any(repeats(each.item, e) for e in earlier.get(each.name, ()))}


def _rounds(given: Sequence[Encoded], left_out: Collection[int]) -> list[dict[str, int]]:
    """The places by id, so that no round has an id twice."""
    rounds: list[dict[str, int]] = []
    seen: dict[str, int] = {}
    for place, each in enumerate(given):
        if place in left_out:
            continue
        turn = seen[each.name] = seen.get(each.name, -1) + 1
        if turn == len(rounds):
            rounds.append({})
        rounds[turn][each.name] = place
    return rounds


def _changes(
    dataset: Dataset, given: dict[str, Encoded], author: Author, same_answers: Collection[int | None]
) -> list[Revision]:
    """Lock the known items, and work out the revision of each one that differs."""
    known = item_store.by_name(dataset.id, given.keys(), lock=True)
    differing = [old for name, old in known.items() if not _same(old, given[name].item)]
    # An item from before `mask: store` is compared, and merged, as it would be stored now.
    rule = masking.in_storage(dataset)
    masked = masked_writes.items(dataset, rule, [old.item for old in differing])
    differing = [replace(old, item=item) for old, item in zip(differing, masked, strict=True)]
    histories = item_store.histories([old.id for old in differing]) if differing else {}
    changes = []
    for old in differing:
        new, history = given[old.name], histories[old.id]
        if old.item.is_expired:  # nothing is left to merge with
            digests = [each.digest for each in expiry.named(dataset.id, [old.name]) if each.latest]
            changes.append(Revision(old, new, {}, history.sent_by_bot, answer_digest(new.item) in digests))
            continue
        earlier = Masker(rule, for_storage=True).value(history.overrides)
        item, overrides = merge(old.item, earlier, new.item, author, sent_by_bot=history.sent_by_bot)
        if not _same(old, item):
            encoded = new if item is new.item else item_store.encode(item)
            keeps_answer = item.same_answer(old.item) or (
                old.revision_id in same_answers and item.same_answer(new.item)
            )
            changes.append(Revision(old, encoded, overrides, history.sent_by_bot, keeps_answer))
    return changes


def _same(old: StoredItem, new: Item) -> bool:
    """An export holds the time and split that JudgeForge gave the item, so those make no difference."""
    if new.created_at and old.item.created_at and new.created_at.timestamp() != old.item.created_at.timestamp():
        return False
    if new.split == old.split:
        new = new.model_copy(update={"split": old.item.split})
    return new.digest() == old.item.digest()
