"""Messages as people and judges follow them: who said what, and each tool call together with its result."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from judgeforge_core.domain.encoded import decoded_parts
from judgeforge_core.domain.messages import Message, Part, Step, ToolCall, as_text, inlined, opened, text_of

Entry = Message | Step  # such a message has no calls, and is not a tool's

UNNAMED_TOOL = "tool"


def entries_of(messages: Iterable[Message]) -> list[Entry]:
    """Tie each result to its call: by id, else by the tool's name, else in order."""
    entries: list[Entry] = []
    waiting: dict[int, ToolCall] = {}  # by place
    for message in messages:
        if message.role != "tool":
            if message.text.strip() or not message.calls:
                entries.append(replace(message, calls=(), as_given=None) if message.calls else message)
            for call in message.calls:
                waiting[len(entries)] = call
                entries.append(Step(name=call.name, arguments=call.arguments, id=call.id))
        elif (place := _answered(message, waiting)) is not None:
            entries[place] = _step(waiting.pop(place), message)
        else:
            entries.append(_step(ToolCall(message.name or UNNAMED_TOOL, {}), message))
    return entries


def entries_of_steps(steps: Iterable[Step]) -> list[Entry]:
    """List the steps, each after what the bot said before it."""
    entries: list[Entry] = []
    for step in steps:
        if step.text:
            entries.append(Message("assistant", (step.text,)))
        entries.append(step)
    return entries


def messages_of(entries: Iterable[Entry]) -> list[Message]:
    """Write entries as messages again."""
    messages: list[Message] = []
    for entry in entries:
        if isinstance(entry, Message):
            messages.append(entry)
            continue
        messages.append(Message("assistant", calls=(ToolCall(entry.name, entry.arguments, entry.id),)))
        if (outcome := outcome_of(entry)) is not None:
            messages.append(Message("tool", (outcome,), name=entry.name, call_id=entry.id, is_error=entry.has_failed))
    return messages


def outcome_of(step: Step) -> str | None:
    """Give a step's error and result as text. None if neither was recorded."""
    error = step.error if step.has_failed and step.error is not True else None
    texts = dict.fromkeys(as_text(each) for each in (error, step.result) if each is not None)
    if not texts:
        return "" if step.has_failed else None
    return "\n".join(texts)


def parts_of(entry: Entry) -> list[Part]:
    """List all that an entry shows, with the images and files that its texts hold."""
    if isinstance(entry, Message):
        return opened(entry.parts)
    return [*decoded_parts(as_text(entry.arguments)), *decoded_parts(outcome_of(entry) or "")]


def plain_text(entries: Sequence[Entry]) -> str:
    """Write entries for a search or a short quote. A judge gets a form that text cannot forge."""
    return "\n\n".join(f"{_speaker(entry)}: {text_of(parts_of(entry))}" for entry in entries)


def _speaker(entry: Entry) -> str:
    return entry.role if isinstance(entry, Message) else entry.name


def _answered(result: Message, waiting: dict[int, ToolCall]) -> int | None:
    """Find the place of the call that a result answers."""
    if result.call_id and (same := [place for place, call in waiting.items() if call.id == result.call_id]):
        return _first_of_last_round(same)
    fitting = [
        place
        for place, call in waiting.items()
        if not (result.call_id and call.id) and result.name in (None, call.name)
    ]
    return _first_of_last_round(fitting, waiting) if fitting else None


def _first_of_last_round(places: list[int], waiting: Iterable[int] = ()) -> int:
    """Calls made together are answered in order, and one of an earlier round was left without a result."""
    together = {*places, *waiting}
    start = places[-1]
    while start - 1 in together:
        start -= 1
    return next(place for place in places if place >= start)


def _step(call: ToolCall, result: Message) -> Step:
    text = inlined(result.parts)
    return Step(
        name=call.name,
        arguments=call.arguments,
        result=None if result.is_error else text,
        error=(text or True) if result.is_error else None,
        id=call.id or result.call_id,
    )
