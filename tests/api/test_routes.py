import io
import re

import openpyxl
import pytest

from judgeforge_core.services.runs import runs
from tests import build
from tests.provider import Http

G = {"dataset": "golden"}
KEY = "sk-made-up-0123456789abcdef"
RUN = G | {"judges": ["code-exact-match"], "metrics": ["correctness"]}
SENDING = {"/api/ingest", "/api/feedback", "/api/public/scores", "/api/public/otel/v1/traces"}
SENDING |= {"/v1/traces", "/v1/logs", "/v1/metrics"}


def test_every_route_needs_the_admin_key_but_health_and_ingest(client, api_app):
    paths = api_app.openapi()["paths"]
    assert paths.keys() > {"/api/health", "/api/ingest"}
    for path, methods in paths.items():
        for method in methods:
            statuses = [
                client.request(method, re.sub(r"{\w+}", "1", path), headers={"X-API-Key": key}).status_code
                for key in ("", "admin-ke", "ingest-key")
            ]
            if path == "/api/health":
                assert statuses == [200, 200, 200]
            elif path in SENDING:
                assert statuses[:2] == [401, 401] and statuses[2] not in (401, 403), path
            else:
                assert statuses == [401, 401, 403], (method, path)


def test_the_docs_page_loads_only_its_own_assets(client):
    page = client.get("/docs", headers={"X-API-Key": ""}).text
    assets = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)
    assert len(assets) >= 3
    assert "://" not in page
    assert all(client.get(asset).status_code == 200 for asset in assets)
    assert '"validatorUrl": null' in page


@pytest.mark.parametrize(
    ("kind", "spec", "edit"),
    [
        ("metrics", {"type": "numeric"}, {"max": 10}),
        ("rubrics", {"metrics": ["tone"]}, {"description": "New"}),
        ("judges", {"provider": "token-overlap"}, {"threshold": 0.9}),
        ("juries", {"judges": ["code-contains", "code-overlap"]}, {"quorum": 1}),
    ],
)
def test_a_definition_is_saved_read_edited_and_archived(api, kind, spec, edit):
    assert api(f"POST /{kind}", spec | {"name": "a/b"}, based_on=0)["change"] == "created"
    read = api(f"GET /{kind}/A/B")
    assert api(f"POST /{kind}", read)["change"] == "unchanged"
    assert api(f"POST /{kind}", read | edit, based_on=1)["version"] == 2
    api(f"POST /{kind}", read, based_on=1, status=409)
    assert "typo" in api(f"POST /{kind}", read | {"typo": 1}, status=422)["detail"]
    api(f"DELETE /{kind}/a/b", status=204)
    assert [len(api(f"GET /{kind}/a/b")["versions"]), api(f"GET /{kind}", archived=True)["data"][-1]["archived"]] == [
        2,
        1,
    ]
    assert "a/b" not in [each["name"] for each in api(f"GET /{kind}")["data"]]
    api(f"GET /{kind}/nothing", status=404)


def test_a_new_metric_names_the_monitors_that_will_judge_it_unless_that_is_declined(api):
    api("POST /monitors", {"name": "shop", "judge": "code-contains"})
    api("POST /monitors", {"name": "frozen", "judge": "code-overlap", "pinned": True})
    joined = {"rubric": "default", "monitors": ["shop"]}
    saved = api("POST /metrics", {"name": "brief", "type": "boolean"})
    assert saved["joined"] == joined
    assert api("POST /metrics", saved)["joined"] is None
    assert api("POST /metrics", {"name": "aside", "type": "boolean"}, join_default=False)["joined"] is None
    assert api("POST /apply", {"metrics": [{"name": "kind", "type": "boolean"}]})[0]["joined"] == joined
    assert [each["metric"] for each in api("GET /rubrics/default")["metrics"]][-2:] == ["brief", "kind"]


def test_a_lab_is_applied_as_yaml_or_json_and_given_back(api, client):
    assert api("POST /apply", "metrics: [{name: m, type: boolean}]")[0]["change"] == "created"
    metric = {"name": "m", "type": "boolean", "explanation": "🙂"}
    assert api("POST /apply", {"metrics": [metric]})[0]["version"] == 2
    assert "both named" in api("POST /apply", {"metrics": [metric, metric]}, status=422)["detail"]
    assert {each["change"] for each in api("POST /apply", client.get("/api/lab").text)} == {"unchanged"}


def test_a_judges_key_can_be_set_and_never_read(api, client, provider):
    spec = {"name": "j", "provider": "openai-compatible", "base_url": provider.url, "model": "m"}
    shown = [api("POST /judges", spec | {"api_key": KEY}, status=422), api("POST /judges", spec)]
    shown += [api("PUT /judges/j/key", {"key": f"{KEY} x"}, status=422), api("PUT /judges/j/key", {"key": KEY})]
    assert shown[-1] == {"address": provider.url, "key_source": "pasted", "problem": None}
    assert api("POST /judges/j/test")["value"] is True
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert api("GET /judges/j/models") == provider.models
    provider.script(Http(401, {"error": {"message": f"Incorrect key {KEY}"}}))
    shown += [api("POST /judges/j/test", status=422), api("POST /judges/j/resume"), api("GET /judges/j")]
    assert KEY not in str([*shown, api("GET /judges"), api("GET /queue"), client.get("/api/lab").text])
    api("DELETE /judges/j/key", status=204)
    assert api("GET /judges/j/connection")["key_source"] is None
    api("PUT /judges/code-contains/key", {"key": KEY}, status=422)
    assert api("POST /judges/code-contains/test")["value"] is True


def test_a_monitor_backfills_only_when_the_cost_is_accepted(api):
    build.send({"input": "q", "output": "a"})
    assert api("POST /monitors", {"name": "watch", "judge": "code-contains"})["change"] == "created"
    assert api("POST /monitors", api("GET /monitors")["data"][0])["change"] == "unchanged"
    assert "run" not in api("POST /monitors/backfill", name="watch")
    assert api("POST /monitors/backfill", name="watch", metric="correctness")["estimate"]["items"] == 0
    assert api("POST /monitors/backfill", name="watch", accept_cost=True)["run"]
    api("DELETE /monitors", name="watch", status=204)
    assert api("GET /monitors")["data"] == []


def test_pages_hold_everything_once(api, golden):
    api("POST /runs", RUN, status=202)
    for path, size in {"items": 12, "scores": 48, "reviews": 12, "metrics": 19, "runs": 2, "datasets": 1}.items():
        limit = max(1, size // 4)
        pages = [api(f"GET /{path}", **G, limit=limit)]
        while pages[-1]["next"] is not None:
            pages.append(api(f"GET /{path}", **G, limit=limit, after=pages[-1]["next"]))
        whole = api(f"GET /{path}", **G)["data"]
        assert [each for page in pages for each in page["data"]] == whole
        assert len(whole) == size
        assert pages[-1]["data"]
    api("GET /items", **G, limit=1001, status=422)


def test_items_are_filtered_edited_labelled_copied_and_deleted(api, golden):
    def ids(**query):
        return [item["id"] for item in api("GET /items", **G | query)["data"]]

    assert ids(q="question 3") == ["i3"]
    assert ids(metric="correctness", judge="code-contains", at_least=1, where="bot=shop") == [
        f"i{n}" for n in range(0, 12, 2)
    ]
    edited = api("PATCH /items/i1", {"reference": "no"}, **G)
    assert (edited["revision"], edited["reference"], edited["output"]) == (2, "no", "no")
    assert api("PATCH /items/i1", {"reference": "no"}, **G)["change"] == "unchanged"
    api("PATCH /items/i1", {"id": "other"}, **G, status=422)
    review = {"item_id": "i1", "metric": "correctness", "rater": "Ann", "value": "Pass"}
    assert api("POST /reviews", review, **G, status=201) == {"value": True}
    api("POST /reviews", review | {"value": "maybe"}, **G, status=422)
    assert api("POST /items/copy", {"to": "few", "items": ["i1"]}, **G)["labels"] == 2
    api("POST /items/copy", {"to": "few", "items": []}, **G, status=422)
    assert ids(dataset="few") == ["i1"]
    api("DELETE /items/i0", **G, status=204)
    api("GET /items/i0", **G, status=404)
    api("DELETE /datasets", **G, status=204)
    api("GET /items", **G, status=404)


def test_a_run_is_estimated_steered_requeued_and_downloaded(api, client, golden, provider):
    build.judge(provider)
    wanted = RUN | {"judges": ["model"], "limit": 3}
    assert api("POST /runs/estimate", wanted)["calls"] == 3
    run = api("POST /runs", wanted, status=202)["run"]
    assert api(f"POST /runs/{run}/cancel")["state"] == "cancelled"
    api(f"POST /runs/{run}/resume")
    build.complete(runs.get(run))
    assert api(f"POST /runs/{run}/retry").items() >= {"ok": 3, "state": "finished"}.items()
    build.complete(runs.get(api("POST /requeue", wanted | {"items": ["i0"]}, status=202)["run"]))
    assert api("GET /scores", **G, item_id="i0", current=True)["data"][-1]["pending_trigger"] == "manual_requeue"
    assert len(api("GET /calls", **G)) == len(provider.asked) == 4
    assert openpyxl.load_workbook(io.BytesIO(client.get(f"/api/runs/{run}/sheet").content))["Data"].max_row == 13
    api("GET /runs/999", status=404)


def test_analytics_give_what_the_commands_give(api, client, cli, golden):
    options, query = ("--dataset", "golden", "--metric", "correctness"), G | {"metric": "correctness"}
    for name, key in {"agreement": "raters", "estimate": "estimates", "drift": "changes"}.items():
        assert api(f"GET /analytics/{name}", **query)[key] == cli(name, *options)[key]
    compared = api("GET /analytics/compare", **query, a="a", b="b")
    assert compared["interval"] == cli("compare", "a", "b", *options)["interval"]
    assert api("GET /analytics/jury", **query)["vote"] == cli("jury", *options)["vote"]
    assert api("GET /analytics/overview", **G, judge="code-contains")["metrics"][0]["n"] == 12
    assert api(f"GET /analytics/runs/{golden}")
    assert api("POST /analytics/release-notes", {"text": "v2", "day": "2026-01-02"}, **G, status=201)
    for kind, media in {"json": "application/json", "html": "text/html", "markdown": "text/plain"}.items():
        assert client.get("/api/analytics/report", params={"format": kind}).headers["content-type"].startswith(media)


def test_files_take_the_options_of_the_commands(api, client):
    text = "Nr;Frage;output;Ann;date\n1;Köln?;Ja;pass;01/02/2026\n".encode("cp1252")
    options = G | {"filename": "a.csv", "map": ["id=Nr", "input=Frage"], "label": "Ann=correctness"}
    api("POST /import", text, **options, status=422)
    assert api("POST /import", text, **options, encoding="cp1252", day_first=True)["labels"] == 1
    assert "filename" in api("POST /import", text, **G, status=422)["detail"]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name in ("One", "Two"):
        sheet = book.create_sheet(name)
        sheet.append(["item_id", "metric", "rater", "rater_kind", "value"])
        sheet.append([1, "right", name, "judge", "yes"])
    book.save(file)
    query = G | {"sheet": "two", "as": "right=correctness"}
    assert client.post("/api/import-ratings", params=query, files={"file": ("r.xlsx", file)}).json()["accepted"] == 1
    assert client.get("/api/export", params=G | {"part": "scores"}).json()["rater"] == "Two"
    exported = client.get("/api/export", params=G | {"part": "items", "format": "csv"}).text
    assert exported.splitlines()[1].startswith("1,Köln?,Ja,,,,2026-02-01T00:00:00")


def test_a_code_judges_rule_is_checked_saved_and_tested(api):
    api("POST /judges", {"name": "r", "provider": "json-schema", "json_schema": {"type": "text"}}, status=422)
    api("POST /judges", {"name": "r", "provider": "expected-tools", "expected_tools": ["search"]})
    assert api("POST /judges", api("GET /judges/r"))["change"] == "unchanged"
    assert "search was not called" in str(api("POST /judges/r/test"))


def test_a_wrong_request_is_told_in_plain_words(client):
    def told(path, **body):
        return client.post(path, headers={"Content-Type": "application/json"}, **body).json()["detail"]

    assert told("/api/runs", json=RUN | {"judges": [[]]}) == "judges[0]: must be text"
    assert told("/api/ingest", json={"items": [{"output": "a"}]}) == "items[0].input: is missing"
    for path in ("/api/runs", "/api/ingest"):
        assert told(path, content='{"a" 1}').endswith("at character 6, a colon is missing after the name.")
