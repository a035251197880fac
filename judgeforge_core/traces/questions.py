"""Find what the user asked, and the passages that the bot was given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from judgeforge_core.domain.messages import Message
from judgeforge_core.traces import payloads
from judgeforge_core.traces.call_ids import with_results_tied
from judgeforge_core.traces.operations import Operation

_SHORTEST_QUESTION = 12  # less is a value that a prompt is built around, such as a topic
_SHORTEST_CONTEXT = 60
_RETRIEVES = re.compile("retriev", re.I)


@dataclass(slots=True)
class Asked:
    messages: list[Message] = field(default_factory=list)  # up to the user's last turn
    after: list[Message] = field(default_factory=list)  # what the bot and its tools had said since
    wrapping: str = ""  # what a template put around the question, if that is enough to be a context

    @property
    def has_question(self) -> bool:
        """A prompt that is all instruction counts as one."""
        asking = [each for each in self.messages if each.role == "user"] or self.messages
        return bool(asking and asking[-1].text.strip())


def asked_of(
    call: Operation | None,
    calls: Sequence[Operation],
    frame: Operation | None,
    operations: Sequence[Operation],
    passages: Sequence[str],
) -> Asked:
    """Give the conversation as the model saw it, with the user's own words as its last turn."""
    own = _parted(frame.prompt if frame else [])
    if call is None:
        return own
    seen = _parted(with_results_tied(_thread(call, calls)))
    question = _question(own.messages)
    if not _question(seen.messages) and not _has_media(seen.messages):
        if question:
            system = [each for each in seen.messages if each.role == "system"]
            return Asked(_with_system(system, own.messages), seen.after or own.after)
        is_whole_prompt = not seen.after and all(each.role == "system" for each in seen.messages)
        return seen if is_whole_prompt else Asked()
    if question:
        return _with_question(seen, own.messages, bool(passages))
    last = _question(seen.messages)
    if any(passage in last for passage in passages):
        hints = [each for each in operations if each.kind == "retriever" or (each in calls and each is not call)]
        found = [text for each in hints if (text := _question(each.prompt)) and text != last and text in last]
        if found:
            return _reworded(seen, max(found, key=len))
    return seen


def passages_of(operations: Sequence[Operation], call: Operation | None) -> list[str]:
    """List the retrieved texts in rank order. A reranker has the last word on those that came before it."""
    passages: list[str] = []
    ranked: list[str] = []
    for each in operations:
        if each.kind in ("retriever", "reranker") and each.passages and not _is_inner(each):
            if each.kind == "reranker":
                ranked, passages = ranked + each.passages, []
            else:
                passages += each.passages
    return list(dict.fromkeys(ranked + passages or _undeclared(operations, call)))


def _is_inner(retriever: Operation) -> bool:
    return any(each.kind == "check" or (each.kind == "retriever" and each.passages) for each in retriever.ancestors)


def _undeclared(operations: Sequence[Operation], call: Operation | None) -> list[str]:
    """Find a retriever that is traced as a plain function: by its name, or since its list of texts is in the prompt."""
    for each in reversed(operations):
        if each.kind != "chain" or each.parent is None or (call and each in call.ancestors):
            continue
        is_named = _RETRIEVES.search(each.span.name)
        if not (isinstance(each.output, list) or (is_named and isinstance(each.output, dict))):
            continue
        if payloads.messages_in(each.output) or not each.passages:
            continue
        prompt = "\n".join(message.text for message in call.prompt) if call else ""
        if is_named or all(len(passage) > 20 and passage in prompt for passage in each.passages):
            return each.passages
    return []


def _thread(call: Operation, calls: Sequence[Operation]) -> list[Message]:
    """Give a call's messages. Where the provider kept the earlier ones, the calls before it have them."""
    messages = call.prompt
    for before in reversed(calls[: calls.index(call)]):
        if any(each.role == "user" for each in messages):
            break
        if any(each.calls for each in before.reply):
            messages = [*before.prompt, *before.reply, *(each for each in messages if each.role != "system")]
    return messages


def _parted(messages: list[Message]) -> Asked:
    """Part messages after the user's last. An instruction that follows it is still part of the input."""
    spoken = [place for place, each in enumerate(messages) if each.role not in ("assistant", "tool", "system")]
    if not spoken:
        after = payloads.last_turn(messages)
        return Asked(messages[: len(messages) - len(after)], after)
    end = spoken[-1] + 1
    while end < len(messages) and messages[end].role == "system":
        end += 1
    return Asked(messages[:end], [each for each in messages[end:] if each.role != "system"])


def _last_spoken(messages: Sequence[Message]) -> int | None:
    spoken = (p for p in reversed(range(len(messages))) if messages[p].role not in ("assistant", "tool", "system"))
    return next(spoken, None)


def _words(message: Message) -> str:
    return "\n".join(part for part in message.parts if isinstance(part, str)).strip()


def _question(messages: Sequence[Message]) -> str:
    place = _last_spoken(messages)
    return "" if place is None else _words(messages[place])


def _has_media(messages: Sequence[Message]) -> bool:
    place = _last_spoken(messages)
    return place is not None and not messages[place].is_blank


def _with_system(system: list[Message], messages: list[Message]) -> list[Message]:
    return messages if any(each.role == "system" for each in messages) else system + messages


def _with_question(seen: Asked, own: list[Message], has_passages: bool) -> Asked:
    question, last = _question(own), _question(seen.messages)
    if question == last:
        return seen
    is_sure = len(question) >= _SHORTEST_QUESTION and not _is_identifier(question)
    if question in last:
        return _reworded(seen, question) if is_sure or has_passages else seen
    for place in reversed(range(len(seen.messages))):
        message = seen.messages[place]
        if message.role == "user" and _words(message) == question:
            # The bot's code spoke as the user since: to hand over an observation, or to ask for a correction.
            since = [each for each in seen.messages[place + 1 :] if each.calls or each.role == "tool"]
            return Asked(seen.messages[: place + 1], since + seen.after)
    if not is_sure:
        return seen
    if len(own) > 1:
        return Asked(_with_system([each for each in seen.messages if each.role == "system"], own), seen.after)
    return _reworded(seen, question)


def _is_identifier(text: str) -> bool:
    return text.isascii() and len(text.split()) == 1


def _reworded(seen: Asked, question: str) -> Asked:
    messages, place = list(seen.messages), _last_spoken(seen.messages) or 0
    sent = _words(messages[place])
    media = [part for part in messages[place].parts if not isinstance(part, str)]
    messages[place] = replace(messages[place], parts=(question, *media))
    before, found, after = sent.rpartition(question)
    wrapping = (before + after).strip() if found else ""
    return Asked(messages, seen.after, wrapping if len(wrapping) >= _SHORTEST_CONTEXT else "")
