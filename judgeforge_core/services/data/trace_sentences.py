"""What the check of traces says, and what an exporter is told when it is refused."""

from datetime import datetime

from judgeforge_core import wording
from judgeforge_core.domain.traces import MAX_REQUEST_MB, MAX_TRACE_ENTRIES, MAX_TRACE_MB, Refusal
from judgeforge_core.store.traces import OutcomeCount

NO_WORKER = (
    "No worker is running, so nothing is judged, and a trace without its root span makes no item. "
    "Start `judgeforge worker`."
)
REFUSALS: dict[Refusal, str] = {
    "key": "The key is missing or wrong. Send the ingest key as X-API-Key, as a bearer token or as Basic's password. "
    "`judgeforge keys` prints it.",
    "address": "The address is wrong. Spans are posted to /v1/traces, which an exporter adds to "
    "OTEL_EXPORTER_OTLP_ENDPOINT by itself.",
    "content_type": "The content type or encoding is not one of OTLP over HTTP. Send application/x-protobuf or "
    "application/json, plain or gzip: set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf.",
    "too_large": f"The request is larger than the limit of {MAX_REQUEST_MB} MB, unpacked. Send smaller batches: set "
    "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=32.",
    "undecodable": "The body is not what its content type and encoding say. Look at any proxy on the way.",
    "bad_ids": "Some ids are not valid. A trace's id has 16 bytes and a span's 8, and neither is all zeros.",
    "golden": "The ingest key cannot add to a golden set that no monitor watches. Send to another dataset, or use "
    "ADMIN_API_KEY.",
    "trace_too_large": f"A trace is past the limit of {MAX_TRACE_ENTRIES:,} spans and log records, or "
    f"{MAX_TRACE_MB} MB. Start a new trace for each turn of the user.",
}
_SEND_TEXT = {
    "openinference": "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and their like",
    "traceloop": "set TRACELOOP_TRACE_CONTENT=true",
    "langfuse": "leave capture_input and capture_output on, and look at the client's mask",
    "mlflow": "look for a span processor that removes inputs and outputs",
    "pydantic_ai": "leave include_content on in its InstrumentationSettings",
    "vercel": "leave recordInputs and recordOutputs on",
}
_SEND_TEXT_BY_OTEL = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only. The older openai-v2 instrumentation takes "
    "true, and needs its logs exported too. For pydantic-ai leave include_content on, for OpenLLMetry "
    "TRACELOOP_TRACE_CONTENT, and for Vercel recordInputs and recordOutputs"
)


def arrived(*, traces: int, items: int, waiting: int) -> str:
    if not traces:
        return "No trace has arrived in the last hour."
    came = f"{wording.count(traces, 'trace')} arrived in the last hour, and made {wording.count(items, 'item')}."
    return f"{came} Waiting for more spans: {waiting:,}." if waiting else came


def refused(reason: Refusal, when: datetime) -> str:
    return f"An exporter was refused {wording.age(when)} ago. {REFUSALS[reason]}"


def without_item(latest: OutcomeCount, n: int, of: int) -> str:
    """Say why `n` of a dataset's traces made no item, going by the latest of them."""
    traces = f"{latest.dataset_name}: {wording.count(of, 'trace')}"
    match latest.outcome:
        case "no_text":
            fix = _SEND_TEXT.get(latest.convention, _SEND_TEXT_BY_OTEL)
            some = "none with text" if n == of else f"{n:,} without text, the last {wording.age(latest.last_at)} ago"
            return f"{traces}, {some}: {fix}."
        case "unreadable":
            return f"{traces}, {n:,} with messages that cannot be read: {latest.detail.rstrip('.')}."
        case "golden":
            return f"{traces}, {n:,} that the ingest key may not put into this golden set. Send to another dataset."
        case "only_tool_calls":
            return f"{traces}, {n:,} in which the model only calls tools. Trace the call that gives the answer too."
        case "no_spans":
            return f"{traces}, {n:,} with log records but no span. Export the traces to this server too."
        case _:
            return (
                f"{traces}, {n:,} without a call of a model. If this service has a bot, instrument its model's "
                "client before the first call."
            )


def no_monitor(dataset: str) -> str:
    return f"{dataset}: no monitor judges its items. Add one on the Monitors page."
