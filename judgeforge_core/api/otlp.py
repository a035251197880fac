"""OTLP over HTTP, and the check of what it brought."""

import gzip
import io
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect

from judgeforge_core.api import lanes
from judgeforge_core.api import otlp_replies as replies
from judgeforge_core.api.otlp_replies import JSON, PROTOBUF
from judgeforge_core.domain.errors import CannotStoreError, ForbiddenError, InputError, TooLargeError, UserError
from judgeforge_core.domain.traces import MAX_REQUEST_MB
from judgeforge_core.schemas.traces import Exported, ExportFailure
from judgeforge_core.services import access
from judgeforge_core.services.data import trace_check, traces
from judgeforge_core.services.data.trace_check import TraceCheck
from judgeforge_core.services.data.traces import Arrivals, Received, Sender
from judgeforge_core.services.setup import api_keys, storage

log = logging.getLogger(__name__)
LANGFUSE_PATH = "/api/public/otel/v1/traces"
PATHS = frozenset({"/v1/traces", "/v1/logs", "/v1/metrics", LANGFUSE_PATH})
_ENCODINGS = ("", "identity", "gzip", "x-gzip", "deflate")
_DOCUMENTED: dict[str, Any] = {
    "openapi_extra": {
        "requestBody": {
            "content": {
                JSON: {"schema": {"type": "object"}},
                PROTOBUF: {"schema": {"type": "string", "format": "binary"}},
            }
        },
        "parameters": [{"name": "X-JudgeForge-Dataset", "in": "header", "schema": {"type": "string"}}],
    },
    "responses": {
        200: {"model": Exported, "description": "Stored, but for what `partialSuccess` counts"},
        "4XX": {"model": ExportFailure, "description": "Refused for good"},
        503: {"model": ExportFailure, "description": "Nothing was stored; send it again"},
    },
}
exporters = APIRouter(tags=["Traces"])
router = APIRouter(tags=["Traces"])


@exporters.post("/v1/traces", **_DOCUMENTED)
@exporters.post(LANGFUSE_PATH, include_in_schema=False)
async def export_traces(request: Request) -> Response:
    """Take spans in protobuf or JSON, plain or gzip. Each trace that holds a user's turn becomes one item."""
    return await _export(request, traces.read_spans, "rejectedSpans")


@exporters.post("/v1/logs", **_DOCUMENTED)
async def export_logs(request: Request) -> Response:
    """Take the log records in which some instrumentations send a span's messages."""
    return await _export(request, traces.read_logs, "rejectedLogRecords")


@exporters.post("/v1/metrics", **_DOCUMENTED)
async def export_metrics(request: Request) -> Response:
    """Accept metrics and drop them, so that an SDK which also exports those logs no errors."""
    return await _export(request, lambda *_, **__: Arrivals(), "rejectedDataPoints")


@router.get("/traces/check")
def check_traces(dataset: str | None = None) -> TraceCheck:
    """What exporters sent in the last hour, and what to fix."""
    return trace_check.check(dataset)


async def _export(request: Request, read: Callable[..., Arrivals], counted_as: str) -> Response:
    headers = request.headers
    kind, encoding = replies.content_type(headers), headers.get("content-encoding", "").strip().lower()
    if kind not in (JSON, PROTOBUF) or encoding not in _ENCODINGS:
        return await replies.refusal(headers, "content_type")
    try:
        dataset = api_keys.dataset_to_send_to(_dataset_asked_for(headers))
    except ForbiddenError as error:
        return replies.forbidden(headers, str(error))
    sender = Sender(dataset=dataset or "", may_change_golden=access.may("edit"))

    def decode(body: bytes) -> Arrivals:
        return read(_unpacked(body, encoding), sender, is_json=kind == JSON)

    def store(arrivals: Arrivals) -> Received:
        received = traces.receive(arrivals, sender)
        for reason in received.rejected:
            trace_check.note_refusal(reason)
        return received

    try:
        arrivals = await run_in_threadpool(decode, await request.body())
        received = await lanes.run(lanes.lane_of(arrivals.names.values()), lambda: store(arrivals))
    except (TooLargeError, HTTPException):  # the second is `Guard`'s, for a body without a length
        return await replies.refusal(headers, "too_large")
    except ClientDisconnect:
        return replies.try_again(headers, "The body was cut off.")
    except InputError as error:
        return await replies.refusal(headers, "undecodable", str(error))
    except UserError as error:
        if isinstance(error, CannotStoreError):
            storage.forget()
        return replies.try_again(headers, str(error))
    except Exception:  # an exporter drops its batch on a 500
        log.exception("An exporter's request could not be stored.")
        return replies.try_again(headers, "The request could not be stored. The server's log has the error.")
    if received.given and received.rejected["golden"] == received.given:
        return await replies.refusal(headers, "golden")
    return replies.success(headers, received.rejected, counted_as)


def _dataset_asked_for(headers: Headers) -> str:
    """Read a name in UTF-8 or Latin-1. Some clients can send one outside ASCII only in percent escapes."""
    name = headers.get("x-judgeforge-dataset", "")
    with suppress(UnicodeError):
        name = name.encode("latin-1").decode()
    with suppress(UnicodeError):
        if name.isascii() and not (unescaped := unquote(name, errors="strict")).isascii():
            return unescaped
    return name


def _unpacked(body: bytes, encoding: str) -> bytes:
    limit = MAX_REQUEST_MB * 2**20
    try:
        if encoding.endswith("gzip"):
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
        elif encoding == "deflate":
            inflater = zlib.decompressobj()
            body = inflater.decompress(body, limit + 1)
            if len(body) <= limit and not inflater.eof:
                raise EOFError
    except (OSError, EOFError, zlib.error):
        raise InputError(f"The body cannot be unpacked as {encoding}.") from None
    if len(body) > limit:
        raise TooLargeError
    return body
