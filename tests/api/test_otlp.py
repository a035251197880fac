"""The routes that exporters post to."""

import base64
import gzip
import json
import random
import zlib

import httpx2
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.testclient import TestClient

from judgeforge_core.api import guard, otlp
from judgeforge_core.domain.errors import ConflictError, UnavailableError
from judgeforge_core.domain.items import NO_QUESTION
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import trace_check, traces
from judgeforge_core.store import traces as trace_store
from judgeforge_core.store.queue import jobs
from tests import build
from tests.api import exporter
from tests.api.exporter import ANSWER, INGEST_KEY, PROTOBUF, later, model_call, root, rows, send, stored, trace_id, turn
from tests.services.runs import live
from tests.traces.captured import CAPTURES, NAMES, expected


@pytest.fixture(autouse=True)
def no_refusal_is_remembered():
    trace_check._noted_at.clear()


def captured(name):
    """Each request's path, body and headers, without its key."""
    for each in expected(name)["requests"]:
        if not each["path"].endswith("scores"):
            body = (CAPTURES / name / each["file"]).read_bytes()
            headers = {key: value for key, value in each["headers"].items() if key.startswith("content-")}
            yield each["path"], gzip.compress(body) if "content-encoding" in headers else body, headers


def problems(api, **query):
    return {each["kind"]: each["advice"] for each in api("GET /traces/check", **query)["problems"]}


@pytest.mark.parametrize("order", [1, -1])
def test_every_capture_gives_its_turns_once_in_either_order_and_sent_twice(client, order):
    for name in NAMES:
        for path, body, headers in list(captured(name))[::order] * 2:
            answer = client.post(path, content=body, headers=headers | INGEST_KEY | {"X-JudgeForge-Dataset": name})
            assert (answer.status_code, answer.headers["content-type"]) == (200, headers["content-type"]), name
            assert answer.content in (b"", b"{}")
    later(31)
    for name in NAMES:
        truth = expected(name)
        absent = truth["absent_from_capture"]
        found = sorted(stored(name), key=lambda each: each.item.created_at)
        turns = [] if "output" in absent else truth["turns"]
        assert [(each.revision, each.item.question, each.item.output) for each in found] == [
            (1, NO_QUESTION if "input" in absent else each["input"], each["output"]) for each in turns
        ], name
        assert [len(each.item.steps or []) for each in found] == [len(each["tool_calls"]) for each in turns], name


def test_the_key_comes_in_three_forms_and_opens_nothing_else(api_app, database):
    basic = "Basic " + base64.b64encode(b"pk:ingest-key").decode()
    with TestClient(api_app) as web:
        for path in otlp.PATHS:
            for key in (INGEST_KEY, {"Authorization": "bearer ingest-key"}, {"Authorization": basic}):
                assert web.post(path, json={}, headers=key).json() == {}
            for wrong in ("", "Bearer other", "Basic ***", "Basic " + base64.b64encode(b"ingest-key:").decode()):
                refused = web.post(path, content=b"", headers=PROTOBUF | {"Authorization": wrong})
                assert (refused.status_code, Status.FromString(refused.content).code) == (401, 16)
        assert web.post("/api/ingest", json={"input": "a"}, headers={"Authorization": basic}).status_code == 202
        assert web.get("/api/traces/check", headers=INGEST_KEY).status_code == 403
        assert web.get("/api/datasets", headers={"Authorization": "Bearer admin-key"}).status_code == 401


def test_the_dataset_is_the_header_else_the_service_else_live(client):
    services = ["shop", "unknown_service:python", None, " ", "a\nb\0", "x" * 500 + "1", "x" * 500 + "2", "SHOP"]
    groups = [exporter.request(turn(n), service)["resourceSpans"][0] for n, service in enumerate(services, 1)]
    groups += exporter.request([exporter.span(1, "", {}, trace=99)], "gateway")["resourceSpans"]
    assert client.post("/v1/traces", json={"resourceSpans": groups}).json() == {}
    for header in (b"asked", "Büro".encode(), "Büro".encode("latin-1"), b"B%C3%BCro", b"100%25"):
        body = exporter.request(turn(), "shop")
        assert client.post("/v1/traces", json=body, headers={"X-JudgeForge-Dataset": header}).status_code == 200
    sizes = [(each.name[:10], datasets.size(each)) for each in datasets.listing()]
    long = ("x" * 10, 1)
    assert sizes == [("100%25", 1), ("a b\ufffd", 1), ("asked", 1), ("Büro", 1), ("live", 3), ("shop", 2), long, long]


def test_a_body_may_be_packed_or_chunked_and_is_limited_once_unpacked(client, api, monkeypatch):
    def post(content, encoding="identity"):
        return client.post("/v1/traces", content=content, headers=PROTOBUF | {"Content-Encoding": encoding})

    bodies = [exporter.as_protobuf(turn(number)) for number in (1, 2, 3)]
    assert post(gzip.compress(bodies[0][:50]) + gzip.compress(bodies[0][50:]), "GZIP").status_code == 200
    assert post(zlib.compress(bodies[1]), "deflate").status_code == 200
    assert post(iter([bodies[2][:9], bodies[2][9:]])).status_code == 200
    assert [each.item.output for each in stored()] == [ANSWER] * 3

    for module in (otlp, guard):
        monkeypatch.setattr(module, "MAX_REQUEST_MB", 1)
    large = bytes(2**20 + 1)
    too_large = [
        post(gzip.compress(large), "gzip"),
        post(zlib.compress(large), "deflate"),
        post(large),
        post(iter([large])),
    ]
    broken = [post(b"\xff\xff"), post(bodies[0], "gzip"), post(zlib.compress(bodies[0])[:-9], "deflate")]
    for status, answers in ((413, too_large), (400, broken), (415, [post(b"", "br")])):
        assert [(each.status_code, bool(Status.FromString(each.content).message)) for each in answers] == [
            (status, True)
        ] * len(answers)
    assert client.post("/v1/traces", content="{}", headers={"Content-Type": "text/plain"}).status_code == 415
    assert client.post("/v1/logs", json=[]).json()["code"] == 3
    assert client.post("/v1/traces/v1/traces", json={}).status_code == 404
    assert problems(api).keys() >= {"too_large", "undecodable", "content_type", "address"}


def test_spans_that_cannot_be_kept_are_counted_and_the_rest_is_stored(client, monkeypatch):
    spans = [*turn(), root() | {"traceId": "00" * 16}]
    assert send(client, *spans)["partialSuccess"]["rejectedSpans"] == "1"
    answer = client.post("/v1/traces", content=exporter.as_protobuf(spans), headers=PROTOBUF)
    assert ExportTraceServiceResponse.FromString(answer.content).partial_success.rejected_spans == 1

    monkeypatch.setattr(traces, "MAX_TRACE_ENTRIES", 2)
    endless = [model_call(trace=2, number=number) for number in (2, 3, 4)]
    assert "new trace for each turn" in send(client, *endless, *turn(3))["partialSuccess"]["errorMessage"]
    assert ([each.name for each in stored()], rows("traces")) == ([trace_id(1), trace_id(3)], 2)


@pytest.mark.parametrize("error", [UnavailableError("Away."), ConflictError("In the way."), KeyError("a bug")])
def test_trouble_in_storing_asks_for_the_batch_again_and_keeps_none_of_it(client, monkeypatch, error):
    def fail(_):
        raise error

    with monkeypatch.context() as patched:
        patched.setattr(trace_store, "save", fail)
        answer = client.post("/v1/traces", json=exporter.request(turn()))
    assert (answer.status_code, answer.headers["retry-after"], answer.json()["code"]) == (503, "2", 14)
    assert (rows("traces"), rows("items")) == (0, 0)
    send(client, *turn())
    assert len(stored()) == 1


def test_the_ingest_key_adds_to_a_golden_set_only_while_it_is_watched(client, provider):
    build.items([{"id": trace_id(9), "input": "Mine", "output": "Kept"}])
    build.ratings({trace_id(9): True}, metric="correctness")
    assert datasets.get("golden").kind == "golden"
    assert "golden set" in send(client, *turn(), dataset="golden", status=403)["message"]
    groups = [exporter.request(turn(), name)["resourceSpans"][0] for name in ("golden", "shop")]
    mixed = client.post("/v1/traces", json={"resourceSpans": groups}, headers=INGEST_KEY)
    assert (mixed.json()["partialSuccess"]["rejectedSpans"], len(stored("shop"))) == ("3", 1)
    send(client, *turn(2), dataset="golden", key="admin-key")

    build.judge(provider)
    live.watch(dataset="golden")
    send(client, root(3), *turn(9), dataset="golden")
    build.ratings({trace_id(3): True})
    send(client, *turn(3), dataset="golden")
    later(9)
    found = [(each.name, each.revision, each.item.output) for each in stored("golden")]
    assert found == [(trace_id(9), 1, "Kept"), (trace_id(2), 1, ANSWER), (trace_id(3), 1, ANSWER)]
    assert stored("golden")[2].item.context is None


def test_the_check_says_what_arrived_and_what_to_fix(client, api, monkeypatch):
    assert api("GET /traces/check")["summary"] == "No trace has arrived in the last hour."
    for path, body, headers in captured("otel_openai_default-chat"):
        client.post(path, content=body, headers=headers)
    send(client, *turn(), model_call(trace=2), dataset="shop")
    send(client, exporter.span(1, "", {}), service="gateway")
    send(client, key="wrong", status=401)
    found = problems(api)
    assert found.keys() == {"no_worker", "key", "no_text", "no_monitor", "no_model_call"}
    assert found["no_text"].startswith(
        "helpdesk: 1 trace, none with text: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"
    )
    (shop,) = api("GET /traces/check", dataset="Shop")["arrived"]
    assert (shop["traces"], shop["items"], shop["waiting"]) == (2, 1, 1)
    monkeypatch.setattr(jobs, "heartbeats", lambda: {1: None})
    later(3601)
    assert problems(api).keys() == {"key"}


@pytest.mark.parametrize("seed", range(2))
def test_no_damaged_request_gets_a_server_error_or_gives_an_empty_item(client, seed, caplog):
    dice = random.Random(seed)
    odd = [None, "", "\0\ud800", -1, 2**70, 1e999, True, [], {}, [[]], {"stringValue": "\0"}, "f" * 32, "9" * 5000]

    def damaged(value):
        if dice.random() < 0.01:
            return dice.choice(odd)
        if isinstance(value, dict):
            return {key: damaged(each) for key, each in value.items()}
        return [damaged(each) for each in value] if isinstance(value, list) else value

    statuses = []
    for number, (path, body, headers) in enumerate([each for name in NAMES for each in captured(name)] * 2):
        changed = bytearray(
            gzip.decompress(body) if headers.pop("content-encoding", None) or body[:2] == b"\x1f\x8b" else body
        )
        if "json" in headers["content-type"]:
            changed = json.dumps(damaged(json.loads(changed))).encode()
        else:
            for _ in range(dice.randint(1, 6)):
                changed[dice.randrange(len(changed))] = dice.choice([0, 34, 123, dice.randrange(256)])
        to = {"X-JudgeForge-Dataset": f"d{number // 100}"}
        statuses.append(client.post(path, content=bytes(changed), headers=headers | to).status_code)
    later(31)
    assert set(statuses) == {200, 400}
    found = [each.item for dataset in datasets.listing() for each in stored(dataset.name)]
    assert len(found) > 20
    assert all(item.question.strip() and (item.output or item.bot_error).strip() for item in found)
    assert [record.getMessage() for record in caplog.records if record.exc_info] == []


def test_a_server_with_a_password_takes_chunked_spans_by_their_key(database, processes):
    server = processes.serve("--no-worker", APP_PASSWORD="open sesame")
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as web:
        for number, path in enumerate(("/v1/traces", otlp.LANGFUSE_PATH), 1):
            body = exporter.as_protobuf(turn(number))
            assert web.post(path, content=body, headers=PROTOBUF).status_code == 401
            assert web.post(path, content=iter([body[:9], body[9:]]), headers=PROTOBUF | INGEST_KEY).status_code == 200
        assert [web.get(path).status_code for path in ("/v1/traces", "/v1/other", "/v1", "/v1x")] == [
            401,
            401,
            404,
            401,
        ]
    assert len(stored()) == 2
