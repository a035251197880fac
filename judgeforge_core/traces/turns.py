"""Make the user's turn of a trace's spans."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.messages import from_json
from judgeforge_core.traces.spans import Reading, Span


def read_trace(spans: Iterable[Span]) -> Reading:
    """Read one trace, whatever the order of its spans and however often each came. Never raises."""
    ordered = sorted(spans, key=lambda span: (span.start_ns, span.span_id))
    calls = [span for span in ordered if span.attributes.get("openinference.span.kind") == "LLM"]
    if not calls:
        return Reading(lack="no_model_call")
    given = calls[-1].attributes
    if "input.value" not in given:
        return Reading(lack="no_text", convention="openinference")
    fields = {key: from_json(str(given.get(f"{key}.value", "null"))) for key in ("input", "output")}
    started = datetime.fromtimestamp(ordered[0].start_ns / 1e9, UTC)
    try:
        item = Item.parse(fields | {"id": ordered[0].trace_id, "created_at": started})
    except InputError as error:
        return Reading(lack="unreadable", detail=str(error), convention="openinference")
    if item.output is None:
        return Reading(lack="only_tool_calls", convention="openinference")
    return Reading(item=item, convention="openinference")


def needed(span: Span) -> Span:
    """Drop what no reading uses."""
    return replace(span, attributes={k: v for k, v in span.attributes.items() if not k.startswith("http.")})
