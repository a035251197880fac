"""What every convention can say about a span."""

from functools import cached_property
from typing import Any, ClassVar, Literal

from judgeforge_core.domain.messages import Json, Message
from judgeforge_core.traces import payloads
from judgeforge_core.traces.spans import Span

# An agent or a chain is the bot's own code. A check is a guardrail or an evaluator, whose model calls answer nobody.
Kind = Literal["model", "tool", "retriever", "reranker", "agent", "chain", "check", "embedding", "other"]
Tokens = tuple[int | None, int | None]  # in and out


class Convention:
    """A span under one family of attribute names. By default all is found in its input and output."""

    NAME: ClassVar[str]
    USED: ClassVar[tuple[str, ...]]  # how the names of the attributes that it reads start

    def __init__(self, span: Span) -> None:
        self.span = span
        self.attributes = span.attributes

    def kind(self) -> Kind | None:
        """None if the span does not follow this convention."""
        raise NotImplementedError

    @cached_property
    def input(self) -> Any:
        return None

    @cached_property
    def output(self) -> Any:
        return None

    def prompt(self) -> list[Message]:
        return payloads.prompt_in(self.input)

    def reply(self) -> list[Message]:
        return payloads.reply_in(self.output)

    def said_nothing(self) -> bool:
        """Whether the model's reply was recorded, and is empty."""
        return payloads.is_empty_reply(self.output)

    def without_own(self, messages: list[Message]) -> list[Message]:
        """Drop the messages that the framework wrote in the user's name."""
        return messages

    def tools(self) -> list[Json]:
        request = self.input if isinstance(self.input, dict) else {}
        return payloads.tools_in(request.get("tools") or payloads.object_in(request.get("config")).get("tools"))

    def passages(self) -> list[str]:
        return payloads.passages_in(self.output)

    def tool_name(self) -> object:
        return None

    def call_id(self) -> object:
        return None

    def model(self) -> object:
        return None

    def tokens(self) -> Tokens:
        return None, None

    def error(self) -> str | None:
        """Why it failed, where the convention says so apart from the span's status."""
        return None


def usage_in(usage: object) -> Tokens:
    """Read an object of token counts, under any provider's names."""
    counts = payloads.object_in(usage)
    return (
        payloads.count_in(counts, "input_tokens", "prompt_tokens", "input", "inputTokens", "promptTokens"),
        payloads.count_in(counts, "output_tokens", "completion_tokens", "output", "outputTokens", "completionTokens"),
    )
