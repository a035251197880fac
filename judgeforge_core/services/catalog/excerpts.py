"""An item in a line or two, for lists and reports. Images and files are named."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from judgeforge_core import wording
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.messages import Message, text_of
from judgeforge_core.domain.text import shorten

_masker: ContextVar[Masker | None] = ContextVar("masker", default=None)


@contextmanager
def masked_by(masker: Masker) -> Iterator[None]:
    """Mask the excerpts that are made meanwhile. It must come before the cut, since half a value is not found."""
    token = _masker.set(masker)
    try:
        yield
    finally:
        _masker.reset(token)


def masked(text: str) -> str:
    """Give a text as it may be quoted now, for a caller that cuts it in its own way."""
    masker = _masker.get()
    return masker.value(text) if masker else text


def line(content: str, length: int) -> str:
    return shorten(masked(text_of([content])), length)


def opening(item: Item, length: int) -> str | None:
    """Give the user's first words, where they spoke more than once."""
    asked = _said_by(_masked_item(item), "user")
    return line(asked[0].text, length) if asked[1:] else None


def question(item: Item, length: int) -> str:
    return line(_masked_item(item).question, length)


def users_words(item: Item, length: int) -> str:
    """Give what the user said, turn by turn."""
    item = _masked_item(item)
    return line(" → ".join(line(message.text, length // 4) for message in _said_by(item, "user")), length)


def answer(item: Item, length: int) -> str:
    """Give the output, or else say how the turn ended."""
    item = _masked_item(item)
    if item.output is not None:
        return line(item.output, length)
    if item.bot_error:
        return line(f"(the bot failed) {item.bot_error}", length)
    if item.steps:
        return line(f"(none after {wording.count(len(item.steps), 'step')}, ending with {item.steps[-1].name})", length)
    if said := _said_by(item, "assistant"):
        return line(f"(none; the bot's last words were) {said[-1].text}", length)
    return "(none)"


def _masked_item(item: Item) -> Item:
    """Mask it whole, since a password that one field names may stand bare in another."""
    masker = _masker.get()
    return masker.item(item) if masker else item


def _said_by(item: Item, role: str) -> list[Message]:
    return [entry for entry in item.history if isinstance(entry, Message) and entry.role == role]
