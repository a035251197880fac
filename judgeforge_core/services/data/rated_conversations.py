"""Which turn a file's rating of a conversation goes to, and whether its rater saw the conversation as it is now."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime, time

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.ratings import Rating
from judgeforge_core.services.catalog import conversations
from judgeforge_core.settings import zone
from judgeforge_core.store import conversations as conversation_store
from judgeforge_core.store import items, reviews
from judgeforge_core.store.conversations import Conversation
from judgeforge_core.store.reviews import NewLabel


@dataclass
class TurnsInSheet:
    """The users' ids of the turns that stand beside a sheet's labels."""

    every: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)  # a person's later edit stands in place of the sheet's text

    def note(self, dataset_id: int, in_sheet: Mapping[str, Item]) -> None:
        """Call it after these rows are stored."""
        self.every |= in_sheet.keys()
        self.edited -= in_sheet.keys()
        for name, now in items.by_name(dataset_id, in_sheet.keys()).items():
            if not (now.item.is_expired or now.item.same_answer(in_sheet[name])):
                self.edited.add(name)


class RatedConversations:
    """Looks up the conversations of all the named turns at once."""

    def __init__(self, named: Collection[StoredItem], sheet: TurnsInSheet) -> None:
        self._sheet = sheet
        self._last_turns = conversations.last_turns(named)
        self._by_last_turn = conversation_store.ending_with({last.id for last in self._last_turns.values()})

    def rated_turn(self, rating: Rating, named: StoredItem) -> StoredItem:
        """A conversation's rating goes to its last turn, unless it is known to be from before that one."""
        last = named if rating.names_its_turn else self._last_turns[named.id]
        when, first, then = _at_the_latest(rating), named.item.created_at, last.item.created_at
        is_from_between = when and first and then and first <= when < then
        return named if last.id == named.id or is_from_between else last

    def digest(self, turn: StoredItem) -> str | None:
        """Give the digest of the conversation that ends with this turn. None if it went on."""
        found = self._by_last_turn.get(turn.id)
        return found.digest if found else None

    def is_of_an_earlier_state(self, rating: Rating, turn: StoredItem) -> bool:
        """Tell whether a sheet stops short of the last turn, or its texts or a rating's time precede an edit."""
        conversation = self._conversation_of(turn)
        if rating.answer:
            stops_short = turn.item.id not in self._sheet.every and not conversation.has_just_got_an_answer
            return stops_short or not self._sheet.edited.isdisjoint(conversation.turn_names)
        when = _at_the_latest(rating)
        return bool(when and conversation.edited_at and when < conversation.edited_at)

    def may_be_a_repeat(self, rating: Rating, turn: StoredItem) -> bool:
        """Tell whether nothing in the file shows that its rater saw the conversation's latest change."""
        conversation = self._conversation_of(turn)
        if rating.answer:
            return not (self._sheet.every.issuperset(conversation.turn_names) or conversation.has_just_got_an_answer)
        return not rating.rated_at

    def _conversation_of(self, turn: StoredItem) -> Conversation:
        return self._by_last_turn[self._last_turns.get(turn.id, turn).id]


class Doubted:
    """The labels that may be a file's rows from before their conversation changed."""

    def __init__(self) -> None:
        self._naming_last_turn: dict[bytes | None, NewLabel] = {}
        self._others: list[NewLabel] = []
        self._without_texts: dict[bytes | None, int] = {}  # each one's last turn

    def add(self, label: NewLabel, *, names_last_turn: bool, in_sheet: bool) -> None:
        if not in_sheet:
            self._without_texts[label["fingerprint"]] = label["item_id"]
        if names_last_turn:
            self._naming_last_turn[label["fingerprint"]] = label
        else:
            self._others.append(label)

    def repeats(self) -> set[bytes]:
        """Give their fingerprints. A row that names the last turn repeats none from before that turn came."""
        others = [label for label in self._others if label["fingerprint"] not in self._naming_last_turn]
        at_last_turn = reviews.imported_before(list(self._naming_last_turn.values()), at_any_turn=False)
        return at_last_turn | reviews.imported_before(others, at_any_turn=True)

    def count_without_last_turn(self, repeats: Set[bytes]) -> int:
        """Count the labels that go to a last turn which no row names, though their rater may not have seen it."""
        named = {label["item_id"] for label in self._naming_last_turn.values()}
        return sum(turn not in named and mark not in repeats for mark, turn in self._without_texts.items())


def in_order_of_turns(ratings: Sequence[Rating], known: Mapping[str, StoredItem]) -> list[Rating]:
    """Of the ratings that a file gives to several turns of a conversation, the latest turn's must count."""

    def place(rating: Rating) -> tuple[float, int]:
        named = known.get(rating.item_id)
        return (named.item.created_at.timestamp(), named.id) if named and named.item.created_at else (0, 0)

    return sorted(ratings, key=place)


def given_at(rating: Rating) -> datetime | None:
    when = rating.rated_at
    return when.replace(tzinfo=zone()) if when and when.tzinfo is None else when


def _at_the_latest(rating: Rating) -> datetime | None:
    """A date alone stands for its whole day."""
    when = given_at(rating)
    return datetime.combine(when, time.max, when.tzinfo) if when and when.time() == time.min else when
