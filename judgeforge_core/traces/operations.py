"""A trace as a tree of operations: its spans, each read by the conventions that it follows."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from judgeforge_core.domain.messages import Attachment, Json, Message, inlined
from judgeforge_core.traces import payloads
from judgeforge_core.traces.conventions.base import Convention, Kind, Tokens
from judgeforge_core.traces.conventions.genai import GenAI
from judgeforge_core.traces.conventions.langfuse import Langfuse
from judgeforge_core.traces.conventions.mlflow import MLflow
from judgeforge_core.traces.conventions.openinference import OpenInference
from judgeforge_core.traces.conventions.pydantic_ai import PydanticAI
from judgeforge_core.traces.conventions.traceloop import Traceloop
from judgeforge_core.traces.conventions.vercel import Vercel
from judgeforge_core.traces.payloads import Cut, text_in
from judgeforge_core.traces.spans import Span

# Where a span follows several, the first that has a thing gives it.
CONVENTIONS: tuple[type[Convention], ...] = (Vercel, Traceloop, Langfuse, MLflow, PydanticAI, GenAI, OpenInference)
MAX_ERROR_CHARACTERS = 2000

_MAX_DEPTH = 100
_VAGUE: tuple[Kind, ...] = ("other", "chain")
_TRACEBACK = re.compile(r"Traceback \(most recent call last\)|\n\s+at .*:\d+")


class Operation:
    """What one span did. Its texts are read only when they are asked for, as most spans only repeat another's."""

    def __init__(self, span: Span) -> None:
        self.span = span
        self.parent: Operation | None = None
        found = [(view, kind) for each in CONVENTIONS if (kind := (view := each(span)).kind())]
        self._views = [view for view, _ in found]
        kinds = [kind for _, kind in found]
        self.kind: Kind = next((kind for kind in kinds if kind not in _VAGUE), "chain" if "chain" in kinds else "other")
        self.convention = self._views[0].NAME if found else ""

    @cached_property
    def ancestors(self) -> list["Operation"]:
        """From the parent upwards."""
        found: dict[Operation, None] = {}
        above = self.parent
        while above and above is not self and above not in found and len(found) < _MAX_DEPTH:
            found[above] = None
            above = above.parent
        return list(found)

    @cached_property
    def is_aside(self) -> bool:
        """Whether it works for a tool, a retriever or a check, and so does not speak to the user."""
        return any(each.kind in ("tool", "retriever", "reranker", "check") for each in self.ancestors)

    @cached_property
    def input(self) -> Any:
        return next((view.input for view in self._views if view.input is not None), None)

    @cached_property
    def output(self) -> Any:
        return next((view.output for view in self._views if view.output is not None), None)

    @property
    def is_cut(self) -> bool:
        return isinstance(self.input, Cut) or isinstance(self.output, Cut)

    @cached_property
    def prompt(self) -> list[Message]:
        """What a model was sent, or what the bot's own code was asked."""
        messages = self._given_prompt()
        for view in self._views:
            messages = view.without_own(messages)
        return messages

    def _given_prompt(self) -> list[Message]:
        if self.kind == "model":
            return _first_with_text(view.prompt() for view in self._views)
        if payloads.messages_in(self.input) and self.kind == "agent":
            return _first_with_text(view.prompt() for view in self._views)  # with the system prompt beside them
        return _first_with_text([payloads.asked_in(self.input)])

    @cached_property
    def reply(self) -> list[Message]:
        if self.kind == "model":
            return _first_with_text(view.reply() for view in self._views)
        return _first_with_text([payloads.answered_in(self.output)])

    @cached_property
    def answer(self) -> str:
        """What it said after its last tool call."""
        said: list[str] = []
        for message in self.reply:
            if message.calls or message.role == "tool" or payloads.is_unreadable(message):
                said = []
            elif any(not isinstance(part, Attachment) for part in message.parts):
                said.append(inlined(message.parts))
        return "\n\n".join(text for text in said if text.strip())

    @property
    def said_nothing(self) -> bool:
        """Whether it ended without a word or a call. A reply that is hidden, dropped or yet to come is not that."""
        return bool(self.prompt) and not self.reply and any(view.said_nothing() for view in self._views)

    @cached_property
    def tools(self) -> list[Json]:
        return next(filter(None, (view.tools() for view in self._views)), [])

    @cached_property
    def passages(self) -> list[str]:
        return next(filter(None, (view.passages() for view in self._views)), [])

    @property
    def tool_name(self) -> str:
        return _first_text(view.tool_name() for view in self._views) or self.span.name.removeprefix("execute_tool ")

    @property
    def call_id(self) -> str | None:
        return _first_text(view.call_id() for view in self._views)

    @property
    def model(self) -> str | None:
        return _first_text(view.model() for view in self._views)

    @cached_property
    def tokens(self) -> Tokens:
        return next((found for view in self._views if (found := view.tokens()) != (None, None)), (None, None))

    @cached_property
    def error(self) -> str | None:
        """Why it failed. An exception that was only recorded is no failure."""
        span = self.span
        own = _first_text(view.error() for view in self._views)
        if not span.is_error and not own:
            return None
        raised = [event.attributes for event in reversed(span.events) if event.name == "exception"]
        messages = [*(each.get("exception.message") for each in raised), span.status_message, own]
        kinds = [span.attributes.get("error.type"), *(each.get("exception.type") for each in raised)]
        return _first_text(without_stack(each) for each in (*messages, *kinds) if isinstance(each, str)) or "failed"


def operations_of(spans: Iterable[Span]) -> list[Operation]:
    """Build the tree, in the order in which its spans started. Spans with one id are one."""
    copies: dict[str, list[Span]] = {}
    for span in spans:
        copies.setdefault(span.span_id, []).append(span)
    by_id = {span_id: Operation(_merged(same)) for span_id, same in copies.items()}
    for operation in by_id.values():
        operation.parent = by_id.get(operation.span.parent_id)
    return sorted(by_id.values(), key=lambda each: (each.span.start_ns, -each.span.end_ns, each.span.span_id))


def without_stack(message: str) -> str:
    return _TRACEBACK.split(message, maxsplit=1)[0].strip()[:MAX_ERROR_CHARACTERS]


def _merged(copies: list[Span]) -> Span:
    """Join a span, its repeats, and the bare spans that carry its log records."""
    if len(copies) == 1 and len(copies[0].events) < 2:
        return copies[0]
    if len(copies) > 1:
        copies = sorted(copies, key=lambda each: (each.end_ns, len(each.attributes), repr(each)), reverse=True)
    events = {}
    for span in copies:
        for event in span.events:
            content = json.dumps([event.attributes, event.body], sort_keys=True, default=str)
            events[event.time_ns, event.name, content] = event
    return replace(copies[0], events=sorted(events.values(), key=lambda event: event.time_ns))


def _first_with_text(readings: Iterable[list[Message]]) -> list[Message]:
    return next((messages for messages in readings if not all(each.is_blank for each in messages)), [])


def _first_text(values: Iterable[object]) -> str | None:
    return next(filter(None, map(text_in, values)), None)
