"""OpenInference, of Arize and Phoenix."""

from functools import cached_property
from typing import Any

from judgeforge_core.domain.messages import Json, Message
from judgeforge_core.traces import payloads
from judgeforge_core.traces.conventions.base import Convention, Kind, Tokens, usage_in
from judgeforge_core.traces.payloads import count_in, decoded, is_unreadable, numbered, object_in
from judgeforge_core.traces.spans import Attributes

_KINDS: dict[str, Kind] = {
    "LLM": "model",
    "TOOL": "tool",
    "RETRIEVER": "retriever",
    "RERANKER": "reranker",
    "AGENT": "agent",
    "CHAIN": "chain",
    "GUARDRAIL": "check",
    "EVALUATOR": "check",
    "EMBEDDING": "embedding",
}


class OpenInference(Convention):
    NAME = "openinference"
    USED = (
        *("openinference.span.kind", "input.", "output.", "llm.input_messages", "llm.output_messages", "llm.prompts"),
        *("llm.tools", "llm.model_name", "llm.invocation_parameters", "llm.token_count.", "tool.name", "tool.id"),
        *("tool_call.id", "retrieval.documents", "reranker.output_documents"),
    )

    def kind(self) -> Kind | None:
        named = str(self.attributes.get("openinference.span.kind") or "UNKNOWN").upper()
        if named != "UNKNOWN":
            return _KINDS.get(named, "other")
        return "chain" if "input.value" in self.attributes or "output.value" in self.attributes else None

    @cached_property
    def input(self) -> Any:
        return self._value("input")

    @cached_property
    def output(self) -> Any:
        return self._value("output")

    def prompt(self) -> list[Message]:
        """Prefer the request itself, since the SDK keeps only 128 attributes, and each message takes several."""
        whole = payloads.prompt_in(self.input) if isinstance(self.input, dict | list) else []
        if _is_sound(whole):
            has_system = self.attributes.get("llm.input_messages.0.message.role") == "system"
            system = self._messages("input")[0].text if has_system and whole[0].role != "system" else None
            return payloads.with_system(system, whole)
        if self.span.dropped_attributes and not self._messages("output"):
            return whole  # the last messages went with the answer
        return self._messages("input") or payloads.prompt_in(self.attributes.get("llm.prompts")) or super().prompt()

    def reply(self) -> list[Message]:
        whole = payloads.reply_in(self.output)
        if isinstance(self.output, dict) and payloads.messages_in(self.output) and _is_sound(whole):
            return whole
        listed = self._messages("output")
        return listed if _is_sound(listed) else whole or listed

    def said_nothing(self) -> bool:
        if self.output is not None:
            return super().said_nothing()
        text = self.attributes.get("llm.output_messages.0.message.content")
        return isinstance(text, str) and not text.strip() and not self.span.dropped_attributes

    def tools(self) -> list[Json]:
        listed = payloads.tools_in([each.get("tool.json_schema") for each in numbered(self.attributes, "llm.tools")])
        if listed and not self.span.dropped_attributes:
            return listed
        return super().tools() or payloads.tools_in(self._parameters().get("tools")) or listed

    def passages(self) -> list[str]:
        listed = numbered(self.attributes, "reranker.output_documents") or numbered(
            self.attributes, "retrieval.documents"
        )
        texts = payloads.passages_in([_shown(each.get("document.content")) for each in listed])
        return texts if texts and not self.span.dropped_attributes else super().passages() or texts

    def tool_name(self) -> object:
        return self.attributes.get("tool.name")

    def call_id(self) -> object:
        return self.attributes.get("tool_call.id") or self.attributes.get("tool.id")

    def model(self) -> object:
        return (
            self.attributes.get("llm.model_name")
            or object_in(self.output).get("model")
            or self._parameters().get("model")
        )

    def tokens(self) -> Tokens:
        counts = (
            count_in(self.attributes, "llm.token_count.prompt"),
            count_in(self.attributes, "llm.token_count.completion"),
        )
        if counts == (None, None) and self.kind() == "model":
            return usage_in(object_in(self.output).get("usage"))
        return counts

    def _value(self, side: str) -> Any:
        is_json = self.attributes.get(f"{side}.mime_type") == "application/json"
        return decoded(self.attributes.get(f"{side}.value"), quoted=is_json)

    def _parameters(self) -> Json:
        return object_in(self.attributes.get("llm.invocation_parameters"))

    def _messages(self, side: str) -> list[Message]:
        role = "user" if side == "input" else "assistant"
        return payloads.messages_in(
            [_message(each, role) for each in numbered(self.attributes, f"llm.{side}_messages")]
        )


def _is_sound(messages: list[Message]) -> bool:
    return not all(each.is_blank for each in messages) and not any(map(is_unreadable, messages))


def _shown(value: object) -> object:
    return None if value == "__REDACTED__" else value


def _message(flat: Attributes, role: str) -> Json:
    calls = [
        {key: call.get(f"tool_call.function.{key}") for key in ("name", "arguments")} | {"id": call.get("tool_call.id")}
        for call in numbered(flat, "message.tool_calls")
    ]
    if name := flat.get("message.function_call_name"):
        calls.append({"name": name, "arguments": flat.get("message.function_call_arguments_json")})
    parts = [part for each in numbered(flat, "message.contents") if (part := _part(each))]
    answers = flat.get("message.tool_call_id")
    return {
        "role": "tool" if answers and not calls else flat.get("message.role") or role,
        "content": parts or _shown(flat.get("message.content")),
        "name": flat.get("message.name"),
        "tool_calls": calls,
        "tool_call_id": answers,
    }


def _part(flat: Attributes) -> Json | None:
    kind = flat.get("message_content.type") or "text"
    if kind == "image":
        return {"type": "image", "url": flat.get("message_content.image.image.url")}
    text = _shown(flat.get("message_content.text"))
    return {"type": kind, "text": text} if text or kind == "audio" else None
