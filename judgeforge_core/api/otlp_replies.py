"""Answer an exporter as OTLP prescribes: in the encoding that it used."""

from collections.abc import Mapping

from fastapi.responses import JSONResponse, Response
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.concurrency import run_in_threadpool

from judgeforge_core.domain.text import clean
from judgeforge_core.domain.traces import Refusal
from judgeforge_core.services.data import trace_check
from judgeforge_core.services.data.trace_sentences import REFUSALS

JSON, PROTOBUF = "application/json", "application/x-protobuf"
_STATUSES: dict[Refusal, tuple[int, int]] = {
    "key": (401, code_pb2.UNAUTHENTICATED),
    "golden": (403, code_pb2.PERMISSION_DENIED),
    "address": (404, code_pb2.NOT_FOUND),
    "too_large": (413, code_pb2.RESOURCE_EXHAUSTED),
    "content_type": (415, code_pb2.INVALID_ARGUMENT),
    "undecodable": (400, code_pb2.INVALID_ARGUMENT),
}


def content_type(headers: Mapping[str, str]) -> str:
    given = headers.get("content-type", "").partition(";")[0].strip().lower()
    return PROTOBUF if given == "application/protobuf" else given


def success(headers: Mapping[str, str], rejected: Mapping[Refusal, int], counted_as: str) -> Response:
    """Answer 200, with a partial success if some were rejected. `counted_as` is the JSON key of their number."""
    number, message = sum(rejected.values()), " ".join(REFUSALS[reason] for reason in rejected)
    if content_type(headers) == JSON:
        return JSONResponse({"partialSuccess": {counted_as: str(number), "errorMessage": message}} if number else {})
    reply = ExportTraceServiceResponse()  # the same on the wire as the one for logs
    if number:
        reply.partial_success.rejected_spans, reply.partial_success.error_message = number, message
    return Response(reply.SerializeToString(), media_type=PROTOBUF)


async def refusal(headers: Mapping[str, str], reason: Refusal, message: str = "") -> Response:
    """Refuse for good, and note that for the check of traces."""
    await run_in_threadpool(trace_check.note_refusal, reason)
    return _failure(headers, *_STATUSES[reason], message or REFUSALS[reason])


def forbidden(headers: Mapping[str, str], message: str) -> Response:
    return _failure(headers, 403, code_pb2.PERMISSION_DENIED, message)


def try_again(headers: Mapping[str, str], message: str) -> Response:
    reply = _failure(headers, 503, code_pb2.UNAVAILABLE, message)
    reply.headers["Retry-After"] = "2"
    return reply


def _failure(headers: Mapping[str, str], status: int, code: int, message: str) -> Response:
    if content_type(headers) == PROTOBUF:
        return Response(Status(code=code, message=clean(message)).SerializeToString(), status, media_type=PROTOBUF)
    return JSONResponse({"code": code, "message": clean(message)}, status)
