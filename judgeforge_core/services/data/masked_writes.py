"""Mask what is about to be written to a dataset with `mask: store`: items, rows of files, spans and feedback."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.text import name_key
from judgeforge_core.files.items import ItemRow
from judgeforge_core.services.catalog import masking
from judgeforge_core.store import items as item_store
from judgeforge_core.store import masking as mask_store
from judgeforge_core.traces.parts import Part
from judgeforge_core.traces.spans import Span


def items(dataset: Dataset, rule: Masking, given: Sequence[Item]) -> list[Item]:
    """Mask each. One that is stored under its real id, from before the masking, keeps that id."""
    if not rule.is_on:
        return list(given)
    names = {item.id: name for item in given if item.id and (name := rule.item_id(item.id)) != item.id}
    if names:
        names |= {real: there.name for real, there in item_store.by_name(dataset.id, names).items()}
    masked = (Masker(rule, for_storage=True).item(item) for item in given)
    return [item.model_copy(update={"id": names[item.id]}) if item.id in names else item for item in masked]


def rows(dataset: Dataset, rule: Masking, given: Iterator[ItemRow]) -> Iterator[ItemRow]:
    """Mask a file's rows as they are read, so that they can be told among the stored items."""
    if not rule.is_on:
        yield from given
        return
    for row in given:
        item, *plain = items(dataset, rule, [row.item, *row.plain])
        yield replace(row.as_item(item), plain=tuple(plain))


def part(rule: Masking, given: Part) -> Part:
    """Mask the spans together, since one may tell what a value in another is."""
    spans = [*given.spans.values(), *given.logs.values()]
    contents = Masker(rule, for_storage=True).value([_content(span) for span in spans])
    masked = iter(map(_with_content, spans, contents))
    return Part({key: next(masked) for key in given.spans}, {key: next(masked) for key in given.logs})


def _content(span: Span) -> list[Any]:
    events = [[event.name, event.attributes, event.body] for event in span.events]
    return [span.name, span.status_message, span.attributes, span.resource, events]


def _with_content(span: Span, content: list[Any]) -> Span:
    name, status, attributes, resource, of_events = content
    events = [
        replace(event, name=own[0], attributes=own[1], body=own[2])
        for event, own in zip(span.events, of_events, strict=True)
    ]
    return replace(span, name=name, status_message=status, attributes=attributes, resource=resource, events=events)


def feedback(given: Sequence[SentFeedback]) -> list[SentFeedback]:
    """Feedback on a trace that names no dataset, and has no item yet, is masked for each that it may go to."""
    rules = masking.stored_masked()
    if not rules:
        return list(given)
    holders = mask_store.holders([name for each in given for name in each.spellings])

    def masked(sent: SentFeedback) -> SentFeedback:
        held_by = {key for name in sent.spellings for key in holders.get(name, ())}
        homes = {name_key(sent.home)} if sent.home else held_by or set(rules)
        rule = masking.strictest(rules[key] for key in homes if key in rules)
        item_id = sent.item_id if sent.trace_id or homes & held_by else rule.item_id(sent.item_id)
        comment = Masker(rule, for_storage=True).value(sent.comment)
        return sent.model_copy(update={"item_id": item_id, "comment": comment})

    return [masked(each) for each in given]
