"""Langfuse's SDKs."""

from functools import cached_property
from typing import Any

from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.messages import Json, Message, as_text
from judgeforge_core.traces import payloads
from judgeforge_core.traces.conventions.base import Convention, Kind, Tokens, usage_in
from judgeforge_core.traces.payloads import decoded, object_in

PREFIX = "langfuse.observation."
APP_ROOT = "langfuse.internal.is_app_root"  # its parent, such as a web server's span, is not exported
_KINDS: dict[str, Kind] = {
    "generation": "model",
    "tool": "tool",
    "retriever": "retriever",
    "agent": "agent",
    "span": "chain",
    "chain": "chain",
    "guardrail": "check",
    "evaluator": "check",
    "embedding": "embedding",
}


class Langfuse(Convention):
    NAME = "langfuse"
    USED = (
        *(
            PREFIX + key
            for key in ("type", "input", "output", "model.name", "usage_details", "level", "status_message")
        ),
        *("langfuse.trace.input", "langfuse.trace.output", APP_ROOT),
    )

    def kind(self) -> Kind | None:
        if named := self.attributes.get(PREFIX + "type"):
            return _KINDS.get(str(named).lower(), "other")
        return "chain" if PREFIX + "input" in self.attributes or "langfuse.trace.input" in self.attributes else None

    @cached_property
    def input(self) -> Any:
        return self._value("input")

    @cached_property
    def output(self) -> Any:
        return self._value("output")

    def prompt(self) -> list[Message]:
        if isinstance(self.input, list) and self._listed_tools():
            return payloads.prompt_in([each for each in self.input if not _is_definition(each)])
        return super().prompt()

    def reply(self) -> list[Message]:
        """A streamed answer is bare text, also where that text is JSON."""
        is_data = isinstance(self.output, dict | list) and self.output
        return super().reply() or ([Message("assistant", (as_text(self.output),))] if is_data else [])

    def said_nothing(self) -> bool:
        """Its OpenAI client drops a refusal's text, and leaves a content of null."""
        is_dropped = object_in(self.output).get("content", "") is None
        return self.attributes.get(PREFIX + "output") == "" or (super().said_nothing() and not is_dropped)

    def tools(self) -> list[Json]:
        return super().tools() or self._listed_tools()

    def model(self) -> object:
        return self.attributes.get(PREFIX + "model.name")

    def tokens(self) -> Tokens:
        return usage_in(self.attributes.get(PREFIX + "usage_details"))

    def error(self) -> str | None:
        if self.attributes.get(PREFIX + "level") != "ERROR":
            return None
        return str(self.attributes.get(PREFIX + "status_message") or "failed")

    def _value(self, side: str) -> Any:
        own, of_trace = PREFIX + side, f"langfuse.trace.{side}"
        keys = (of_trace, own) if self.kind() in ("chain", "agent") else (own,)
        return decoded(first_of(self.attributes, *keys))

    def _listed_tools(self) -> list[Json]:
        listed = self.input if isinstance(self.input, list) else []
        return [each["content"] for each in listed if _is_definition(each)]


def _is_definition(message: object) -> bool:
    """Its LangChain handler appends each tool on offer to the messages, as if the tool had spoken."""
    if not isinstance(message, dict) or message.get("role") != "tool" or "tool_call_id" in message:
        return False
    content = message.get("content")
    return isinstance(content, dict) and bool(object_in(content).keys() & {"function", "input_schema", "parameters"})
