"""Requests as an exporter makes them, and the time that passes between them."""

import json
from datetime import timedelta

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.store import item_batches
from judgeforge_core.store.postgres import db

PROTOBUF = {"Content-Type": "application/x-protobuf"}
INGEST_KEY = {"X-API-Key": "ingest-key"}
QUESTION, ANSWER, PASSAGE = "Do you ship to Norway?", "Yes, in 3 to 5 days.", "Parcels take 3 to 5 days."


def trace_id(number):
    return f"{number:032x}"


def span(number, kind, attributes, *, trace=1, parent=1, failed=False):
    """Span 1 is the root."""
    start = 1_790_000_000 * 10**9 + number * 10**6
    return {
        "traceId": trace_id(trace),
        "spanId": f"{number:016x}",
        "parentSpanId": "" if number == 1 else f"{parent:016x}",
        "name": kind.lower(),
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + (10**9 if number == 1 else 10**5)),
        "status": {"code": 2, "message": "The model is overloaded."} if failed else {},
        "attributes": pairs({"openinference.span.kind": kind} | attributes),
    }


def pairs(attributes):
    return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]


def root(trace=1, answer=ANSWER):
    return span(1, "CHAIN", {"input.value": QUESTION, "output.value": answer}, trace=trace)


def retrieval(trace=1):
    return span(2, "RETRIEVER", {"retrieval.documents.0.document.content": PASSAGE}, trace=trace)


def model_call(trace=1, answer=ANSWER, number=3, **more):
    """Without an answer, it failed."""
    asked = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": QUESTION}
    said = {"llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": answer}
    return span(number, "LLM", asked | (said if answer else {}) | more, trace=trace, failed=not answer)


def turn(trace=1):
    return [retrieval(trace), model_call(trace), root(trace)]


def request(spans, service=None):
    resource = {"attributes": pairs({} if service is None else {"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def as_protobuf(spans):
    message = ExportTraceServiceRequest()
    listed = message.resource_spans.add().scope_spans.add().spans
    for each in spans:
        ids = [bytes.fromhex(each[key]) for key in ("traceId", "spanId", "parentSpanId")]
        added = listed.add(trace_id=ids[0], span_id=ids[1], parent_span_id=ids[2])
        for pair in each["attributes"]:
            added.attributes.add(key=pair["key"]).value.string_value = pair["value"]["stringValue"]
    return message.SerializeToString()


def send(client, *spans, dataset=None, service=None, status=200, key="ingest-key"):
    headers = {"X-API-Key": key, "Content-Type": "application/json"}
    if dataset:
        headers["X-JudgeForge-Dataset"] = dataset
    answer = client.post("/v1/traces", content=json.dumps(request(spans, service)), headers=headers)
    assert answer.status_code == status, answer.text
    return answer.json()


def later(seconds):
    """Let so much time pass for the traces, and do the worker's look at them."""
    db.run("UPDATE traces SET heard_at = heard_at - %(by)s, due_at = due_at - %(by)s", by=timedelta(seconds=seconds))
    while upkeep.settle_quiet_traces():
        pass


def stored(dataset="live"):
    found = datasets.find(dataset)
    return list(item_batches.every(found.id)) if found else []


def rows(table):
    return db.value(f"SELECT count(*) FROM {table}")
