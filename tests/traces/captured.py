"""What instrumented bots really sent, as spans."""

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

from judgeforge_core.traces.otlp import read_logs, read_spans
from judgeforge_core.traces.spans import Span

CAPTURES = Path(__file__).parent / "captures"
EXPORTS = Path(__file__).parent / "exports"
NAMES = sorted(folder.name for folder in CAPTURES.iterdir() if folder.is_dir())


def expected(name: str) -> dict[str, Any]:
    return dict(json.loads((CAPTURES / name / "expected.json").read_text(encoding="utf-8")))


def bodies(name: str, path: str) -> list[tuple[bytes, bool]]:
    """List the requests to a path, unpacked, each with whether it is JSON."""
    files = [CAPTURES / name / each["file"] for each in expected(name)["requests"] if each["path"].endswith(path)]
    packed = [(file.read_bytes(), file.suffix == ".json") for file in files]
    return [(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body, is_json) for body, is_json in packed]


@cache
def traces(name: str) -> list[list[Span]]:
    """List a capture's traces as they started. Each log record is a bare span of its own."""
    spans = [span for body, is_json in bodies(name, "/traces") for span in read_spans(body, is_json=is_json).spans]
    spans.sort(key=lambda span: span.start_ns)
    for body, is_json in bodies(name, "/logs"):
        records = read_logs(body, is_json=is_json).records
        spans += [Span(trace_id=each.trace_id, span_id=each.span_id, events=[each.event]) for each in records]
    by_trace: dict[str, list[Span]] = {}
    for span in spans:
        by_trace.setdefault(span.trace_id, []).append(span)
    return list(by_trace.values())
