"""Spans a second that become queryable: as items here, and as spans in a Phoenix server. Needs Linux's `unshare`.

python -m bench.traces PATH/TO/phoenix
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import rig

SPANS_PER_TRACE, TRACES_PER_REQUEST, REQUESTS = 4, 125, 6
ROUNDS = 3
PHOENIX_URL = "http://127.0.0.1:6006"
NO_TELEMETRY = {
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "DO_NOT_TRACK": "true",
}
IsListed = Callable[[str, Span], bool]


def main(phoenix: str) -> None:
    rounds = [(_in_own_network(phoenix), _in_own_process()) for _ in range(ROUNDS)]
    theirs, ours = (statistics.median(side) for side in zip(*rounds, strict=True))
    measured = f"{ours:,.0f}/s against Phoenix's {theirs:,.0f}/s: {ours / theirs:.1f} times"
    rig.report("Spans queryable as items", measured)


def _in_own_process() -> float:
    return float(subprocess.check_output([sys.executable, "-m", "bench.traces", "--ours"], cwd=rig.ROOT))


def _in_own_network(phoenix: str) -> float:
    """Phoenix's gRPC port listens on every interface, whatever PHOENIX_HOST says."""
    unshare = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
    inside = [sys.executable, "-m", "bench.traces", "--phoenix", str(Path(phoenix).absolute())]
    command = [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *inside]
    return float(subprocess.check_output(command, cwd=rig.ROOT))


def _ours() -> float:
    with tempfile.TemporaryDirectory() as home, rig.own_postgres(Path(home)), rig.server() as (url, _):
        from judgeforge_core.store.postgres import db
        from judgeforge_core.store.queue import jobs

        _until(lambda: bool(jobs.heartbeats()))
        rate = _rate(
            url, lambda name, span: "3 to 5 days" in _call(f"{url}/api/items/{span.trace_id.hex()}?dataset={name}")
        )
        whole = db.value("SELECT count(*) FROM revisions WHERE context IS NOT NULL AND steps IS NOT NULL")
        assert whole == REQUESTS * TRACES_PER_REQUEST + 1, whole
        return rate


def _phoenix(program: str) -> float:
    def is_listed(name: str, span: Span) -> bool:
        return span.span_id.hex() in _call(f"{PHOENIX_URL}/v1/projects/{name}/spans?trace_id={span.trace_id.hex()}")

    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PHOENIX_WORKING_DIR": home, "PHOENIX_HOST": "127.0.0.1", **NO_TELEMETRY}
        with subprocess.Popen(
            [program, "serve"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            try:
                _until(lambda: bool(_call(f"{PHOENIX_URL}/healthz")))
                return _rate(PHOENIX_URL, is_listed)
            finally:
                server.kill()


def _rate(url: str, is_listed: IsListed) -> float:
    _seconds_until_listed(url, "warm", [request_body("warm", 1)], is_listed)
    seconds = _seconds_until_listed(url, "bench", [request_body("bench") for _ in range(REQUESTS)], is_listed)
    return REQUESTS * TRACES_PER_REQUEST * SPANS_PER_TRACE / seconds


def _seconds_until_listed(url: str, name: str, bodies: list[bytes], is_listed: IsListed) -> float:
    last = ExportTraceServiceRequest.FromString(bodies[-1]).resource_spans[0].scope_spans[0].spans[-1]
    began = time.monotonic()
    for body in bodies:
        _call(f"{url}/v1/traces", body)
    _until(lambda: is_listed(name, last))
    return time.monotonic() - began


def _until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 240
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The server did not start, or did not list the spans.")
        time.sleep(0.5)


def _call(url: str, body: bytes | None = None) -> str:
    request = urllib.request.Request(url, body, {"content-type": "application/x-protobuf", "x-api-key": rig.KEY})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
            return str(response.read().decode())
    except OSError:
        return ""


def request_body(name: str, traces: int = TRACES_PER_REQUEST) -> bytes:
    """Small RAG turns in OpenInference's names."""
    request = ExportTraceServiceRequest()
    resource = request.resource_spans.add()
    for key in ("openinference.project.name", "service.name"):
        resource.resource.attributes.add(key=key).value.string_value = name
    spans = resource.scope_spans.add().spans
    for _ in range(traces):
        trace, root, now = os.urandom(16), os.urandom(8), time.time_ns()
        question, answer = f"Where is order {trace.hex()[:8]}?", "It arrives in 3 to 5 days."
        texts = {"input.value": question, "output.value": answer}
        steps = {
            "RETRIEVER": {
                "input.value": question,
                "retrieval.documents.0.document.content": "Parcels take 3 to 5 days.",
            },
            "TOOL": {"tool.name": "track", "input.value": "{}", "output.value": "shipped"},
            "LLM": {
                "llm.input_messages.0.message.role": "user",
                "llm.input_messages.0.message.content": question,
                "llm.output_messages.0.message.role": "assistant",
                "llm.output_messages.0.message.content": answer,
            },
            "CHAIN": texts,
        }
        for place, (kind, attributes) in enumerate(steps.items(), 1):
            is_root = kind == "CHAIN"
            span = spans.add(
                trace_id=trace,
                span_id=root if is_root else os.urandom(8),
                parent_span_id=b"" if is_root else root,
                name=kind.lower(),
                start_time_unix_nano=now if is_root else now + place * 1000,
                end_time_unix_nano=now + place * 1000 + 500,
            )
            for key, text in {"openinference.span.kind": kind, **attributes}.items():
                span.attributes.add(key=key).value.string_value = text
    return request.SerializeToString()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--ours"]:
            print(_ours())
        case ["--phoenix", program]:
            print(_phoenix(program))
        case [program]:
            main(program)
        case _:
            sys.exit(__doc__)
