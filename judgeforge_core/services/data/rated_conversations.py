"""The conversations that a file's ratings are about, looked up for all of them at once."""

from collections.abc import Collection
from datetime import datetime, time

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.services.catalog import conversations
from judgeforge_core.store import conversations as conversation_store
from judgeforge_core.store.conversations import Conversation


class RatedConversations:
    def __init__(self, named: Collection[StoredItem]) -> None:
        self._last_turns = conversations.last_turns(named)
        self._by_last_turn = conversation_store.ending_with({last.id for last in self._last_turns.values()})

    def rated_turn(self, named: StoredItem, when: datetime | None) -> StoredItem:
        """A conversation's rating goes to its last turn, unless it is known to be from before that one."""
        last = self._last_turns[named.id]
        first, then = named.item.created_at, last.item.created_at
        if when and when.time() == time.min:  # a date alone stands for its whole day
            when = datetime.combine(when, time.max, when.tzinfo)
        is_from_between = when and first and then and first <= when < then
        return named if last.id == named.id or is_from_between else last

    def digest(self, turn: StoredItem) -> str | None:
        """Give the digest of the conversation that ends with this turn. None if it went on."""
        found = self._by_last_turn.get(turn.id)
        return found.digest if found else None

    def is_partly_in(self, turn: StoredItem, names_in_file: set[str]) -> bool:
        """Tell whether a file holds only a part of this turn's conversation, and one that was there already."""
        found = self._conversation_of(turn)
        return not (names_in_file.issuperset(found.turn_names) or found.has_just_got_an_answer)

    def has_any_of(self, turn: StoredItem, names: set[str]) -> bool:
        return not names.isdisjoint(self._conversation_of(turn).turn_names)

    def _conversation_of(self, turn: StoredItem) -> Conversation:
        return self._by_last_turn[self._last_turns.get(turn.id, turn).id]
