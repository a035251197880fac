"""Traceloop's OpenLLMetry: workflows, agents, tasks and tools. Its model calls follow the GenAI conventions."""

from functools import cached_property
from typing import Any

from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.traces.conventions.base import Convention, Kind
from judgeforge_core.traces.payloads import decoded

_KINDS: dict[str, Kind] = {"workflow": "chain", "task": "chain", "agent": "agent", "tool": "tool"}


class Traceloop(Convention):
    NAME = "traceloop"
    USED = ("traceloop.span.kind", "traceloop.entity.name", "traceloop.entity.input", "traceloop.entity.output")

    def kind(self) -> Kind | None:
        named = self.attributes.get("traceloop.span.kind")
        return None if named is None else _KINDS.get(str(named), "other")

    @cached_property
    def input(self) -> Any:
        return _unwrapped(self.attributes.get("traceloop.entity.input"), "inputs", "input_str", "query")

    @cached_property
    def output(self) -> Any:
        return _unwrapped(self.attributes.get("traceloop.entity.output"), "outputs", "output")

    def tool_name(self) -> object:
        return self.attributes.get("traceloop.entity.name")

    def call_id(self) -> object:
        return self.attributes.get("traceloop.association.properties.lc_tool_call_id")


def _unwrapped(text: object, *keys: str) -> Any:
    """LangChain's values stand beside the callback's `kwargs`."""
    value = decoded(text, quoted=True)
    if isinstance(value, dict) and "kwargs" in value and any(key in value for key in keys):
        return first_of(value, *keys)
    return value
