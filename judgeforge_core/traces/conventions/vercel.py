"""Vercel's AI SDK up to version 6. Version 7 follows the GenAI conventions."""

from functools import cached_property
from typing import Any

from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.messages import Json, Message
from judgeforge_core.traces import payloads
from judgeforge_core.traces.conventions.base import Convention, Kind, Tokens, usage_in
from judgeforge_core.traces.payloads import decoded, under


class Vercel(Convention):
    NAME = "vercel"
    USED = (
        *("ai.operationId", "ai.prompt", "ai.response.text", "ai.response.object", "ai.response.toolCalls"),
        *("ai.response.model", "ai.model.id", "ai.toolCall.", "ai.usage.", "ai.telemetry.functionId"),
    )

    def kind(self) -> Kind | None:
        if "ai.operationId" not in self.attributes:
            return None
        operation = str(self.attributes["ai.operationId"])
        if operation == "ai.toolCall":
            return "tool"
        if not operation.startswith(("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")):
            return "embedding" if operation.startswith("ai.embed") else "other"
        return "model" if operation.endswith((".doGenerate", ".doStream")) else "agent"

    @cached_property
    def input(self) -> Any:
        keys = ("ai.toolCall.args", "ai.toolCall.input", "ai.prompt.messages", "ai.prompt")
        return decoded(first_of(self.attributes, *keys))

    @cached_property
    def output(self) -> Any:
        result = first_of(self.attributes, "ai.toolCall.result", "ai.toolCall.output")
        if result is not None:
            return decoded(result, quoted=True)
        # Beside calls, the text is what the bot said before them.
        return None if "ai.response.toolCalls" in self.attributes else self._text()

    def reply(self) -> list[Message]:
        calls = decoded(self.attributes.get("ai.response.toolCalls"))
        return payloads.messages_in([{"role": "assistant", "content": self._text(), "tool_calls": calls}])

    def said_nothing(self) -> bool:
        text = self.attributes.get("ai.response.text")
        return isinstance(text, str) and not text.strip()

    def tools(self) -> list[Json]:
        return payloads.tools_in(self.attributes.get("ai.prompt.tools"))

    def tool_name(self) -> object:
        return self.attributes.get("ai.toolCall.name")

    def call_id(self) -> object:
        return self.attributes.get("ai.toolCall.id")

    def model(self) -> object:
        return first_of(self.attributes, "ai.response.model", "ai.model.id")

    def tokens(self) -> Tokens:
        return usage_in(under(self.attributes, "ai.usage."))

    def _text(self) -> Any:
        return self.attributes.get("ai.response.text") or self.attributes.get("ai.response.object")
