"""Join the turns of one session into the conversation that they make."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.messages import Message, Step, as_text, in_openai_shape
from judgeforge_core.domain.transcripts import Entry, entries_of_steps, messages_of


def joined(turns: Sequence[Item]) -> Item:
    """Give the last turn, with all that came before it as its input.

    A turn may repeat all of the history, some of it or none. What an earlier turn has is told once.
    """
    if len(turns) == 1:
        return turns[0]
    told: list[Entry] = []
    for turn in turns[:-1]:
        told = [*_with_input_of(turn, told), *entries_of_steps(turn.steps or ()), *turn.reply]
    last = turns[-1]
    passages = dict.fromkeys(passage for turn in turns for passage in turn.passages)
    return last.model_copy(
        update={
            "input": [in_openai_shape(message) for message in messages_of(_with_input_of(last, told))],
            "context": list(passages) or None,
            "reference": next((turn.reference for turn in reversed(turns) if turn.reference), None),
            "tools": next((turn.tools for turn in reversed(turns) if turn.tools), None),
        }
    )


def _with_input_of(turn: Item, told: list[Entry]) -> list[Entry]:
    if not told:
        return turn.history
    # The system prompt comes again with each turn, often with that turn's passages in it.
    spoken = [entry for entry in turn.history if not _is_system(entry)]
    system = [entry for entry in turn.history if _is_system(entry)]
    if system and any(map(_is_system, told)):
        system = []
    return [*system, *_merged(told, spoken[:-1]), *spoken[-1:]]


def _merged(told: list[Entry], repeated: list[Entry]) -> list[Entry]:
    """Add what only the repeated history has, such as a turn that was never sent, each in its place."""
    if not repeated:
        return told
    # From the end, since a history that is cut keeps its last messages.
    told, repeated = told[::-1], repeated[::-1]
    matcher = SequenceMatcher(None, list(map(_key, told)), list(map(_key, repeated)), autojunk=False)
    merged: list[Entry] = []
    for kind, a, b, c, d in matcher.get_opcodes():
        if kind in ("insert", "replace"):
            merged += _not_retold(repeated[c:d], told[a:b])
        merged += told[a:b]
    return merged[::-1]


def _not_retold(repeated: list[Entry], told: list[Entry]) -> list[Entry]:
    """A history may shorten or reformat a message. One in the same place by the same speaker is that message."""
    speakers = [entry.role for entry in told if isinstance(entry, Message)]
    news = []
    for entry in reversed(repeated):
        if isinstance(entry, Message) and entry.role in speakers:
            speakers.remove(entry.role)
        else:
            news.append(entry)
    return news[::-1]


def _key(entry: Entry) -> Hashable:
    if isinstance(entry, Step):
        return ("step", entry.name, as_text(entry.arguments))
    return (entry.role, entry.text.strip())


def _is_system(entry: Entry) -> bool:
    return isinstance(entry, Message) and entry.role == "system"
