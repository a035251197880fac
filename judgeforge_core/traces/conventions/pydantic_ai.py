"""pydantic-ai: the GenAI conventions, with the whole run on the agent's span."""

import re
from functools import cached_property
from typing import Any

from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.messages import Message
from judgeforge_core.traces.conventions.base import Kind
from judgeforge_core.traces.conventions.genai import MESSAGE_EVENTS, GenAI
from judgeforge_core.traces.payloads import decoded, object_in, with_system
from judgeforge_core.traces.spans import Event

_RUN = ("pydantic_ai.all_messages", "final_result", "all_messages_events")
_RETRY = re.compile(
    r"<pyai:retry_feedback>|\n\nFix the errors and try again\.$|^Plain text responses are not permitted"
    r"|^Please (return text|call a tool|include your response in a tool call)"
    r"( or (call a tool|include your response in a tool call))?\.$"
)


class PydanticAI(GenAI):
    NAME = "pydantic_ai"
    USED = (*_RUN, "tool_arguments", "tool_response", "events")

    def kind(self) -> Kind | None:
        if any(key in self.attributes for key in _RUN):
            return "agent"
        return super().kind() if self.span.scope == "pydantic-ai" else None

    @cached_property
    def input(self) -> Any:
        return decoded(first_of(self.attributes, "pydantic_ai.all_messages", "tool_arguments"))

    @cached_property
    def output(self) -> Any:
        return decoded(first_of(self.attributes, "final_result", "tool_response"))

    def without_own(self, messages: list[Message]) -> list[Message]:
        """A request to try again goes, with the reply that it turns down."""
        kept: list[Message] = []
        for message in messages:
            if message.role in ("user", "system") and _RETRY.search(message.text):
                spoken = [place for place, each in enumerate(kept) if each.role != "system"]
                if spoken:
                    last = kept[spoken[-1]]
                    del kept[spoken[-1] if last.role == "assistant" and not last.calls else spoken[-1] + 1 :]
                    continue
            kept.append(message)
        instructions = decoded(self.attributes.get("gen_ai.system_instructions"))
        return with_system(instructions, kept) if len(kept) < len(messages) else messages

    def message_events(self) -> list[Event]:
        """Its first format lists the events in one attribute."""
        listed = decoded(self.attributes.get("events"))
        bodies = map(object_in, listed) if isinstance(listed, list) else ()
        events = [Event(name=str(body.get("event.name")), body=body) for body in bodies]
        return [event for event in events if event.name in MESSAGE_EVENTS]
