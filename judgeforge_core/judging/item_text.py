"""The user message of a prompt: an item's parts, in tags that no text in them can forge."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from judgeforge_core.domain.encoded import decoded_parts
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.messages import Attachment, Image, Message, Part, Step, as_text, opened
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.transcripts import Entry, entries_of_steps, outcome_of
from judgeforge_core.domain.verdicts import Order

PARTS = {
    "context": "the source material that was available for the answer",
    "tools": "the tools that the assistant was offered",
    "input": "the question, task or conversation",
    "steps": "the tool calls that the assistant made for its answer, in order, each with its result",
    "conversation": "the whole conversation that you judge, with each tool call and its result",
    "reference": "an answer that is known to be right",
    "output": "the answer that you judge",
    "output_a": "answer A",
    "output_b": "answer B; which answer comes first means nothing",
}
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # what every provider takes

_INNER_TAGS = ("turn", "call", "arguments", "result", "error", "passage", "image")
_OWN_TAG = re.compile(
    rf"<(?=[\s/\u200b-\u200f\u2060\ufeff]*item_(?:{'|'.join([*PARTS, *_INNER_TAGS])})\b)", re.IGNORECASE
)
_NOT_IN_A_NAME = re.compile(r"[^\w .@-]+")


@dataclass(frozen=True, slots=True)
class ItemText:
    text: str
    images: tuple[Image, ...] = ()  # in the order of their numbers in the text
    unseen: str | None = None  # names the first thing in the item that a judge cannot be shown


def parts_for(metrics: Sequence[Metric]) -> list[str]:
    """List the parts that these metrics may see, in the prompt's order."""
    context = ["context"] if all(metric.sees_context for metric in metrics) else []
    reference = ["reference"] if all(metric.sees_reference for metric in metrics) else []
    with_steps = all(metric.sees_steps for metric in metrics)
    if all(metric.scope == "conversation" for metric in metrics):
        return [*context, *(["tools"] if with_steps else []), "conversation", *reference]
    asked = ["tools", "input", "steps"] if with_steps else ["input"]
    answers = ["output_a", "output_b"] if all(metric.type == "pairwise" for metric in metrics) else ["output"]
    return [*context, *asked, *reference, *answers]


def item_text(item: Item, metrics: Sequence[Metric], order: Order = "AB") -> ItemText:
    """Write the parts of an item that these metrics may see."""
    parts = parts_for(metrics)
    writer = _Writer(item, parts, order)
    text = "\n\n".join(f"<item_{part}>\n{writer.part(part)}\n</item_{part}>" for part in parts)
    return ItemText(text, tuple(writer.images), writer.unseen)


def escaped(text: str) -> str:
    return _OWN_TAG.sub("&lt;", text)


class _Writer:
    """Writes one item's parts, and collects the images in them."""

    def __init__(self, item: Item, parts: list[str], order: Order) -> None:
        self.images: list[Image] = []
        self.unseen: str | None = None
        self._item, self._has_steps_part = item, "steps" in parts
        self._is_plain = isinstance(item.input, str) and not (self._has_steps_part or "conversation" in parts)
        first, second = (item.output, item.output_b) if order == "AB" else (item.output_b, item.output)
        self._texts = {"reference": item.reference, "output": item.output, "output_a": first, "output_b": second}

    def part(self, name: str) -> str:
        item = self._item
        steps = entries_of_steps(item.steps or ())
        if name == "context":
            return self._context()
        if name == "tools":
            return "\n".join(escaped(as_text(tool)) for tool in item.tools or ()) or "(not recorded)"
        if name == "steps":
            return self._entries(steps) or ("(not recorded)" if item.steps is None else "(no tool was called)")
        if name == "conversation":
            return self._entries([*item.history, *steps, *item.reply])
        if name != "input":
            return self._text(self._texts[name] or "")
        if isinstance(item.input, str):
            return self._text(item.input)
        return self._entries(item.history if self._has_steps_part else [*item.history, *steps])

    def _context(self) -> str:
        if self._is_plain or not isinstance(self._item.context, list):
            return self._text(self._item.context_text)
        numbered = enumerate(self._item.context, start=1)
        return "\n".join(f'<item_passage rank="{rank}">{self._text(text)}</item_passage>' for rank, text in numbered)

    def _entries(self, entries: Iterable[Entry]) -> str:
        return "\n".join(self._call(entry) if isinstance(entry, Step) else self._turn(entry) for entry in entries)

    def _turn(self, message: Message) -> str:
        speaker = _name(message.role) + (f" ({_name(message.name)})" if message.name else "")
        return f"<item_turn>{speaker}: {self._shown(message.parts)}</item_turn>"

    def _call(self, step: Step) -> str:
        call_id = f" id={_quoted(step.id)}" if step.id else ""
        outcome, tag = outcome_of(step), "item_error" if step.has_failed else "item_result"
        lines = [
            f"<item_call tool={_quoted(step.name)}{call_id}>",
            f"<item_arguments>{self._shown(decoded_parts(as_text(step.arguments)))}</item_arguments>",
            "(no result was recorded)" if outcome is None else f"<{tag}>{self._shown(decoded_parts(outcome))}</{tag}>",
            "</item_call>",
        ]
        return "\n".join(lines)

    def _text(self, text: str) -> str:
        return escaped(text) if self._is_plain else self._shown([text])

    def _shown(self, parts: Iterable[Part]) -> str:
        return "\n".join(escaped(part) if isinstance(part, str) else self._media(part) for part in opened(parts))

    def _media(self, part: Image | Attachment) -> str:
        if isinstance(part, Image) and part.media_type in IMAGE_TYPES:
            self.images.append(part)
            return f'<item_image number="{len(self.images)}"/>'
        kind = part.kind if isinstance(part, Attachment) else _unusable(part)
        self.unseen = self.unseen or kind
        return f"[{kind}]"


def _unusable(image: Image) -> str:
    if image.url.startswith("data:"):
        return "an image that is not a whole PNG, JPEG, GIF or WebP"
    return "the address of an image, which is never fetched"


def _name(text: str) -> str:
    return _NOT_IN_A_NAME.sub("_", shorten(text, 60))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("<", "&lt;").replace(">", "&gt;")
