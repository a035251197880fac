import json
import random
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import pytest
from google.protobuf.json_format import MessageToJson
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from judgeforge_core.domain.errors import InputError
from judgeforge_core.traces.otlp import TOO_DEEP, read_logs, read_spans
from judgeforge_core.traces.spans import Span
from judgeforge_core.traces.turns import needed, read_trace
from tests.traces.captured import NAMES, bodies

IDS = {"traceId": "AB" * 16, "spanId": "cd" * 8}
KEYS = ["key", "value", "values", "stringValue", "intValue", "doubleValue", "arrayValue", "kvlistValue", "code", "name"]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
)


def request(*spans: dict[str, Any]) -> bytes:
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}], "unknown": 1}).encode()


def test_json_and_protobuf_give_the_same_spans() -> None:
    ((body, _),) = bodies("openinference_openai-remote", "/traces")
    spans = read_spans(body, is_json=False).spans
    assert sum(span.has_remote_parent for span in spans) == 1
    assert read_spans(MessageToJson(TracesData.FromString(body)).encode(), is_json=True).spans == spans


def test_odd_values_come_out_storable() -> None:
    deep: dict[str, Any] = {"intValue": 1}
    for _ in range(40):
        deep = {"arrayValue": {"values": [deep]}}
    values = {
        "n": {"intValue": "7"},
        "nan": {"doubleValue": "NaN"},
        "nul\0": {"stringValue": "a\0\ud800"},
        "deep": deep,
    }
    attributes = [{"key": key, "value": value} for key, value in values.items()]
    (span,) = read_spans(request(IDS | {"attributes": attributes, "endTimeUnixNano": "12"}), is_json=True).spans
    assert TOO_DEEP in json.dumps(span.attributes.pop("deep"))
    assert span.attributes == {"n": 7, "nan": None, "nul\ufffd": "a\ufffd\ufffd"}
    assert (span.trace_id, span.end_ns) == ("ab" * 16, 12)


def test_a_span_with_bad_ids_is_rejected_alone() -> None:
    bad = [{}, IDS | {"traceId": "0" * 32}, IDS | {"spanId": "xyz"}, IDS | {"parentSpanId": "12"}]
    batch = read_spans(request(*bad, IDS | {"parentSpanId": "0" * 16}), is_json=True)
    assert (batch.rejected, [span.is_root for span in batch.spans]) == (4, [True])


@pytest.mark.parametrize(
    ("body", "is_json"), [(b"\xff\xff", False), (b"{", True), (b"[]", True), (b"[" * 10**5, True)], ids=range(4)
)
def test_what_is_no_request_is_refused(body: bytes, is_json: bool) -> None:
    for read in (read_spans, read_logs):
        with pytest.raises(InputError):
            read(body, is_json=is_json)


def test_log_records_of_one_moment_keep_their_order() -> None:
    said = [("user", "yes"), ("assistant", "Sure?"), ("user", "yes")]
    events = [*((f"gen_ai.{role}.message", text) for role, text in said), ("gen_ai.choice", "Done.")]
    records = [IDS | {"timeUnixNano": "5", "eventName": name, "body": {"stringValue": text}} for name, text in events]
    body = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [*records, {"body": {}}]}]}]}).encode()
    batch = read_logs(body, is_json=True)
    spans = [Span(trace_id=each.trace_id, span_id=each.span_id, events=[each.event]) for each in batch.records]
    item = read_trace(spans[::-1] * 2).item
    assert item
    assert (item.input, item.output) == ([{"role": role, "content": text} for role, text in said], "Done.")
    assert batch.unattached == 1


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(st.sampled_from(["attributes", "events", "status", "name", "flags", "startTimeUnixNano"]), ANY_JSON)
)
def test_any_json_in_a_spans_fields_is_read(fields: dict[str, Any]) -> None:
    (span,) = read_spans(request(IDS | fields), is_json=True).spans
    json.dumps(asdict(span), allow_nan=False, ensure_ascii=False).encode()


def test_damaged_bytes_are_read_or_refused() -> None:
    dice = random.Random(16)
    for name in NAMES * 4:
        body, is_json = dice.choice(bodies(name, "/traces"))
        damaged = bytearray(body)
        for _ in range(3):
            damaged[dice.randrange(len(damaged))] = dice.randrange(128)
        with suppress(InputError):
            reading = read_trace(map(needed, read_spans(bytes(damaged), is_json=is_json).spans))
            assert "unknown shape (" not in reading.detail
