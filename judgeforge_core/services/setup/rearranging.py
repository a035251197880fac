"""Bring items whose messages were stored as they came into the shape of a turn.

Each revision is changed in place, so that its labels and scores stay with it. What it held is kept beside it.
"""

from contextlib import suppress

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.message_shapes import holds_messages
from judgeforge_core.domain.messages import from_json
from judgeforge_core.domain.turns import are_steps, are_tools
from judgeforge_core.store import items, rearranging

BATCH = 200


def rearrange_all() -> None:
    rearranging.mark_judged_conversations()
    found = rearranging.candidates()
    ids = list(found)
    for start in range(0, len(ids), BATCH):
        changed = {}
        for revision_id, stored in items.by_revision_id(ids[start : start + BATCH]).items():
            if (turn := rearranged(stored.item, from_file=found[revision_id])) != stored.item:
                changed[revision_id] = items.encode(turn)
        rearranging.replace(changed)


def rearranged(item: Item, *, from_file: bool) -> Item:
    """Read a stored item as it would be read if it came now. One with an unreadable message stays as it is."""
    fields = item.model_dump()
    for name, fits in (("steps", are_steps), ("tools", are_tools)):
        if name not in fields and fits(item.metadata.get(name)):
            fields[name] = fields["metadata"].pop(name)
    if from_file:
        fields |= _messages_in_texts(item)
    with suppress(InputError):
        return Item.parse(fields)
    return item


def _messages_in_texts(item: Item) -> dict[str, object]:
    """A file's messages that were not in OpenAI's shape were stored as their JSON text."""
    texts = {name: text for name in ("input", "output", "output_b") if isinstance(text := getattr(item, name), str)}
    values = {name: from_json(text) for name, text in texts.items() if text.startswith(("[", "{"))}
    found = {name: value for name, value in values.items() if holds_messages(value)}
    return found if "input" in found or "input" not in texts else {}
