"""Keep what a person changed in an item when its sender sends it again."""

from typing import Any, Literal, TypedDict

from judgeforge_core.domain.items import Item

Author = Literal["bot", "file", "person"]
# Each one's changes outlast a repeat from those before it.
_RANKS: tuple[Author, ...] = ("bot", "file", "person")
_FIELDS = ("input", "output", "output_b", "reference", "context", "group", "split", "steps", "tools")
_METADATA = "metadata."


class Override(TypedDict):
    by: Author
    sent: Any  # the value that was there before


Overrides = dict[str, Override]  # by field, or by `metadata.KEY`


def merge(old: Item, overrides: Overrides, new: Item, author: Author, *, sent_by_bot: bool) -> tuple[Item, Overrides]:
    """Give the item as `author` leaves it, and its overrides. `sent_by_bot` tells where the stored item came from.

    A field that comes as its sender gave it before, or not at all, keeps the value that was put in its place. Under
    another input, a reference or context is of another question, and does not stay.
    """
    if author == "bot" and not sent_by_bot and old.reference is not None:
        overrides = {"reference": Override(by="file", sent=None)} | overrides
    is_same_question = new.input == old.input or ("input" in overrides and new.input == overrides["input"]["sent"])
    if not is_same_question and author != "person":
        return new, {}
    before, after = _fields(old), _fields(new)
    kept: dict[str, Any] = {}
    following: Overrides = {}
    for field in before | after | overrides:
        earlier, given, stored = overrides.get(field), after.get(field), before.get(field)
        if earlier and given == stored:
            following[field] = earlier
        elif earlier and _RANKS.index(author) < _RANKS.index(earlier["by"]) and _is_no_news(field, given, earlier):
            kept[field], following[field] = stored, earlier
        elif given != stored and (author == "person" or (author == "file" and sent_by_bot)):
            following[field] = Override(by=author, sent=earlier["sent"] if earlier else stored)
    return (_with(new, kept) if kept else new), following


def _is_no_news(field: str, given: object, earlier: Override) -> bool:
    """That a bot has given no answer is news."""
    return given == earlier["sent"] or (given in (None, "", []) and not field.startswith("output"))


def _fields(item: Item) -> dict[str, Any]:
    return {field: getattr(item, field) for field in _FIELDS} | {_METADATA + k: v for k, v in item.metadata.items()}


def _with(item: Item, values: dict[str, Any]) -> Item:
    keys = {field.removeprefix(_METADATA): value for field, value in values.items() if field.startswith(_METADATA)}
    metadata = {key: value for key, value in (item.metadata | keys).items() if value is not None or key not in keys}
    return item.model_copy(update={f: values[f] for f in _FIELDS if f in values} | {"metadata": metadata})
