"""Named API keys."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from judgeforge_core.services.setup import api_keys
from judgeforge_core.store.postgres import db
from tests.api import exporter
from tests.services.scoring.checks import everything

ITEM = {"id": "a", "input": "q", "output": "a"}
THUMB = {"item_id": "a", "value": True}
SCORE = {"traceId": "a", "name": "thumbs_up", "value": 1}
LANGFUSE = "/api/public/otel/v1/traces"


@pytest.fixture
def post(client, api):
    key = api("POST /keys", {"name": "shop bot", "role": "ingest", "dataset": "Shop"}, status=201)["key"]

    def send(path, body, dataset=None):
        named = {"X-JudgeForge-Dataset": dataset} if dataset else {}
        return client.post(path, json=body, headers={"X-API-Key": "", "Authorization": f"Bearer {key}"} | named)

    return send


def test_an_ingest_key_reaches_its_dataset_alone_however_another_is_named(post, api):
    other, spans = {"dataset": "other"}, exporter.request(exporter.turn(), service="other")
    api("POST /ingest", ITEM | other, status=202)
    for request in [
        ("/api/ingest", ITEM | other),
        ("/api/ingest", ITEM | {"dataset": "live"}),
        ("/api/ingest", {"items": [ITEM]} | other),
        ("/api/ingest", {"items": [ITEM, ITEM | other]}),
        ("/api/feedback", THUMB | other),
        ("/api/feedback", {"items": [THUMB]} | other),
        ("/api/feedback", [THUMB, THUMB | other]),
        ("/api/feedback", THUMB, "other"),
        ("/api/public/scores", SCORE, "other"),
        *((path, spans, "other") for path in ("/v1/traces", "/v1/logs", LANGFUSE)),
    ]:
        answer = post(*request)
        assert (answer.status_code, "'Shop'" in answer.text) == (403, True), request
    for request in [
        ("/api/ingest", ITEM),
        ("/api/ingest", {"items": [ITEM], "dataset": "shop"}),
        ("/api/feedback", THUMB),
        ("/api/public/scores", SCORE),
        ("/v1/traces", spans),
        (LANGFUSE, spans, "SHOP"),
    ]:
        assert post(*request).is_success, request
    counted = "SELECT d.name, count(*) FROM {} JOIN datasets d ON d.id = items.dataset_id GROUP BY 1"
    assert dict(db.rows(counted.format("items"))) == {"Shop": 2, "other": 1}
    assert dict(db.rows(counted.format("feedback f JOIN items ON items.id = f.item_id"))) == {"Shop": 1}


def test_requests_of_two_keys_that_arrive_together_keep_their_own_datasets(post, client):
    def send(number):
        item = ITEM | {"id": str(number)}
        return (post("/api/ingest", item) if number % 2 else client.post("/api/ingest", json=item)).status_code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(send, range(16))) == {202}
    sizes = db.rows("SELECT d.name, count(*) FROM items i JOIN datasets d ON d.id = i.dataset_id GROUP BY 1")
    assert dict(sizes) == {"Shop": 8, "live": 8}


def test_a_key_is_shown_once_notes_its_use_and_ends_when_it_is_revoked(client, cli):
    assert "dataset" in cli("api-keys", "add", "ci", "--role", "ingest", status=2)["error"]
    assert "dataset" in cli("api-keys", "add", "ci", "--role", "viewer", "--dataset", "live", status=2)["error"]
    key = cli("api-keys", "add", "ci", "--role", "viewer")["key"]
    assert "already" in cli("api-keys", "add", "CI", "--role", "admin", status=2)["error"]
    assert cli("api-keys", "list")[0]["last_used_at"] is None
    headers = {"X-API-Key": key}
    assert client.get("/api/metrics", headers=headers).status_code == 200
    (listed,) = cli("api-keys", "list")
    assert listed["last_used_at"]
    assert key.removeprefix(api_keys.PREFIX) not in str([listed, everything()])
    assert client.get("/api/metrics", headers=headers).status_code == 200
    cli("api-keys", "revoke", "ci")
    assert client.get("/api/metrics", headers=headers).status_code == 401
