"""OpenTelemetry's GenAI conventions: today's attributes, their log events, and the two older ways to send messages."""

from functools import cached_property
from typing import Any, ClassVar

from judgeforge_core.domain.message_parts import first_of, is_known_part
from judgeforge_core.domain.messages import Json, Message
from judgeforge_core.traces import payloads
from judgeforge_core.traces.conventions.base import Convention, Kind, Tokens, usage_in
from judgeforge_core.traces.payloads import decoded, numbered, object_in, under
from judgeforge_core.traces.spans import Attributes, Event, Span

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "text_completion", "completion", "generate_content", "responses"), "model"),
    **dict.fromkeys(("retrieval", "retrieve", "retriever", "vector_db_retrieve"), "retriever"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
    **dict.fromkeys(("invoke_workflow", "execute_task", "agent_step", "chain"), "chain"),
    **dict.fromkeys(("embeddings", "embedding"), "embedding"),
    "execute_tool": "tool",
}
_ROLE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_DETAILS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
MESSAGE_EVENTS = frozenset((*_ROLE_EVENTS, _CHOICE))
DETAIL_EVENTS = frozenset(_DETAILS)


class GenAI(Convention):
    NAME = "otel_genai"
    USED: ClassVar[tuple[str, ...]] = (
        *("gen_ai.operation.name", "gen_ai.input.", "gen_ai.output.messages", "gen_ai.system_instructions"),
        *("gen_ai.tool.definitions", "gen_ai.tool.name", "gen_ai.tool.call.", "gen_ai.retrieval.", "gen_ai.usage."),
        *("gen_ai.request.model", "gen_ai.response.model", "gen_ai.prompt", "gen_ai.completion", "gen_ai.agent.name"),
        *("llm.request.type", "llm.request.functions"),
    )

    def __init__(self, span: Span) -> None:
        super().__init__(span)
        for event in span.events:
            if event.name in DETAIL_EVENTS:
                self.attributes = object_in(event.body) | event.attributes | self.attributes

    def kind(self) -> Kind | None:
        if named := first_of(self.attributes, "gen_ai.operation.name", "llm.request.type"):
            return _KINDS.get(str(named).lower(), "other")
        if "gen_ai.tool.name" in self.attributes:
            return "tool"
        marks = ("gen_ai.request.model", "gen_ai.input.messages", "gen_ai.prompt", "gen_ai.prompt.0.content")
        has_events = any(event.name in MESSAGE_EVENTS for event in self.span.events)
        return "model" if has_events or any(key in self.attributes for key in marks) else None

    @cached_property
    def input(self) -> Any:
        keys = ("gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "gen_ai.input.messages", "gen_ai.prompt")
        return decoded(first_of(self.attributes, *keys))

    @cached_property
    def output(self) -> Any:
        keys = ("gen_ai.tool.call.result", "gen_ai.retrieval.documents", "gen_ai.output.messages", "gen_ai.completion")
        return decoded(first_of(self.attributes, *keys))

    def prompt(self) -> list[Message]:
        messages = super().prompt() or self._flattened("gen_ai.prompt", "user") or self._logged_prompt()
        return payloads.with_system(decoded(self.attributes.get("gen_ai.system_instructions")), messages)

    def reply(self) -> list[Message]:
        choices = self.output if isinstance(self.output, list) else []
        are_alternatives = len(choices) > 1 and all(map(_is_whole_answer, choices))
        given = payloads.reply_in(choices[:1]) if are_alternatives else super().reply()
        return given or self._flattened("gen_ai.completion", "assistant") or self._logged_reply()

    def said_nothing(self) -> bool:
        older = self._flattened("gen_ai.completion", "assistant") or self._logged_reply()
        is_whole = bool(older) and not self.span.dropped_attributes
        return super().said_nothing() or (is_whole and all(each.is_blank for each in older))

    def tools(self) -> list[Json]:
        older = numbered(self.attributes, "llm.request.functions")
        listed = [each | {"parameters": object_in(each.get("parameters"))} for each in older]
        return payloads.tools_in(self.attributes.get("gen_ai.tool.definitions") or listed)

    def tool_name(self) -> object:
        return self.attributes.get("gen_ai.tool.name")

    def call_id(self) -> object:
        return self.attributes.get("gen_ai.tool.call.id")

    def model(self) -> object:
        return self.attributes.get("gen_ai.response.model") or self.attributes.get("gen_ai.request.model")

    def tokens(self) -> Tokens:
        return usage_in(under(self.attributes, "gen_ai.usage."))

    def message_events(self) -> list[Event]:
        return [event for event in self.span.events if event.name in MESSAGE_EVENTS]

    def _flattened(self, prefix: str, role: str) -> list[Message]:
        return payloads.messages_in([_unflattened(each, role) for each in numbered(self.attributes, prefix)])

    def _logged_prompt(self) -> list[Message]:
        events = [event for event in self.message_events() if event.name != _CHOICE]
        return payloads.messages_in([_said(_body(event), _ROLE_EVENTS[event.name]) for event in events])

    def _logged_reply(self) -> list[Message]:
        choices = [_body(event) for event in self.message_events() if event.name == _CHOICE]
        first = [each for each in choices if not each.get("index")][:1]
        said = [object_in(each.get("message")) or {"content": each.get("message")} | each for each in first]
        return payloads.messages_in([_said(each, "assistant") for each in said])


def _is_whole_answer(choice: object) -> bool:
    """The Responses API's reasoning and its own tools are listed as messages too, and each says that it stopped."""
    said = payloads.messages_in([choice])
    is_text = any(each.text.strip() for each in said) and not any(each.calls or each.role == "tool" for each in said)
    return is_text and object_in(choice).get("finish_reason") == "stop"


def _body(event: Event) -> Json:
    """A log record has the message as its body, and a span's event among its attributes."""
    body = event.attributes.get("gen_ai.event.content") if event.body is None else event.body
    if body is None:
        return event.attributes
    return object_in(body) or {"content": body}


def _said(body: Json, role: str) -> Json:
    message = {"role": role, "content": _content(body.get("content")), "tool_calls": body.get("tool_calls")}
    return message | {"tool_call_id": body.get("id")} if role == "tool" else message


def _content(content: object) -> object:
    """An attribute has a message's parts as JSON text."""
    parts = decoded(content)
    are_parts = isinstance(parts, list) and parts and all(isinstance(p, dict) and is_known_part(p) for p in parts)
    return parts if are_parts else content


def _unflattened(flat: Attributes, role: str) -> Json:
    calls = numbered(flat, "tool_calls") or [call for call in [under(flat, "function_call.")] if call]
    return {
        "role": flat.get("role") or role,
        "content": _content(flat.get("content")),
        "tool_calls": [call | under(call, "function.") for call in calls],
        "tool_call_id": flat.get("tool_call_id"),
    }
