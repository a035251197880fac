"""MLflow Tracing, whose every value is JSON."""

from functools import cached_property
from typing import Any

from judgeforge_core.domain.messages import Json, Message
from judgeforge_core.traces import payloads
from judgeforge_core.traces.conventions.base import Convention, Kind, Tokens, usage_in
from judgeforge_core.traces.payloads import decoded, object_in

_KINDS: dict[str, Kind] = {
    "CHAT_MODEL": "model",
    "LLM": "model",
    "TOOL": "tool",
    "RETRIEVER": "retriever",
    "RERANKER": "reranker",
    "AGENT": "agent",
    "GUARDRAIL": "check",
    "EVALUATOR": "check",
    "EMBEDDING": "embedding",
    "PARSER": "other",
    "MEMORY": "other",
}


class MLflow(Convention):
    NAME = "mlflow"
    USED = ("mlflow.spanType", "mlflow.spanInputs", "mlflow.spanOutputs", "mlflow.chat.", "mlflow.llm.model")

    def kind(self) -> Kind | None:
        if "mlflow.spanType" not in self.attributes and "mlflow.spanInputs" not in self.attributes:
            return None
        return _KINDS.get(str(self._value("spanType")), "chain")

    @cached_property
    def input(self) -> Any:
        return self._value("spanInputs")

    @cached_property
    def output(self) -> Any:
        return self._value("spanOutputs")

    def prompt(self) -> list[Message]:
        return super().prompt() or self._chat()[:-1]

    def reply(self) -> list[Message]:
        return super().reply() or payloads.last_turn(self._chat()[-1:])

    def tools(self) -> list[Json]:
        return payloads.tools_in(self._value("chat.tools")) or super().tools()

    def model(self) -> object:
        return self._value("llm.model") or object_in(self.output).get("model") or object_in(self.input).get("model")

    def tokens(self) -> Tokens:
        return usage_in(self._value("chat.tokenUsage"))

    def _value(self, name: str) -> Any:
        return decoded(self.attributes.get(f"mlflow.{name}"), quoted=True)

    def _chat(self) -> list[Message]:
        """Earlier releases also list the messages, with the reply as the last."""
        return payloads.messages_in(self._value("chat.messages")) if self.output else []
