"""Every route, with each role and the ingest key. A new route fails here until the table says who may use it."""

import json

import pytest
from starlette.testclient import TestClient

from judgeforge_core.api import app
from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import NOBODY
from judgeforge_core.domain.discovery import Allowance
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.replacements import TrialRequest
from judgeforge_core.domain.selection import ALL
from judgeforge_core.domain.tries import TryRequest
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.lab.replacing import trying
from judgeforge_core.services.lab.tries import lifecycle
from judgeforge_core.services.monitoring.problems import discovery, evidence
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import api_keys
from judgeforge_core.settings import today
from judgeforge_core.store import rounds, samples
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import choose
from tests import build
from tests.roles.lab import HOUSEKEEPING, PLANTED, changed_since, tables
from tests.services.runs.live import edit

WHO = {
    "anyone": {"admin", "analyst", "viewer", "labeller", "ingest", "named ingest"},
    "read": {"admin", "analyst", "viewer"},
    "label": {"admin", "analyst", "labeller"},
    "ingest": {"admin", "analyst", "ingest", "named ingest"},
    "edit": {"admin", "analyst"},
    "administer": {"admin"},
}
ROW = '{"id": "new", "input": "PLANTED", "output": "yes", "reference": "yes"}'
RUN = '{"dataset": "golden", "judges": ["code-contains"], "metrics": ["correctness"]}'
TRY = '{"model": "model", "system_prompt": "Be kind.", "judge": "code-contains", "metrics": ["correctness"]}'
SCORED = "dataset=evaluated&judge=code-contains&metric=correctness"
# Who may, the route, and a request's query and body. They are sent in this order.
ROUTES = f"""
anyone GET /api/health
ingest POST /api/ingest | | {ROW}
ingest POST /api/feedback | | {{"item_id": "t2", "value": true}}
ingest POST /api/public/scores | | []
ingest POST /v1/traces | | {{}}
ingest POST /v1/logs | | {{}}
ingest POST /v1/metrics | | {{}}
read GET /api/traces/check
read GET /api/judges/{{name}}/connection
edit PUT /api/judges/{{name}}/key | | {{"key": "PLANTED"}}
edit DELETE /api/judges/{{name}}/key
edit PUT /api/judges/{{name}}/secret-header | | {{"header": "X-Team", "value": "PLANTED"}}
edit POST /api/judges/{{name}}/resume
edit GET /api/judges/{{name}}/models
edit POST /api/judges/{{name}}/test
read GET /api/metrics
edit POST /api/metrics | | {{"name": "new", "type": "boolean"}}
read GET /api/metrics/{{name}}
read GET /api/rubrics
edit POST /api/rubrics | | {{"name": "new", "metrics": ["tone"]}}
read GET /api/rubrics/{{name}}
read GET /api/judges
edit POST /api/judges | | {{"name": "new", "provider": "contains"}}
read GET /api/judges/{{name}}
read GET /api/juries
edit POST /api/juries | | {{"name": "pair", "judges": ["code-contains", "code-overlap"]}}
read GET /api/juries/{{name}}
read GET /api/monitors
edit POST /api/monitors | | {{"name": "new", "dataset": "next", "judge": "code-overlap"}}
edit POST /api/monitors/backfill | name=watch&accept_cost=true
edit DELETE /api/monitors | name=watch
edit POST /api/apply | | {{"metrics": [{{"name": "applied", "type": "boolean"}}]}}
edit GET /api/lab
read GET /api/datasets
read GET /api/items | dataset=live&q=yes
read GET /api/items/{{item_id}} | dataset=live
edit PATCH /api/items/{{item_id}} | dataset=live | {{"context": "PLANTED"}}
edit POST /api/items/copy | dataset=live | {{"to": "copies"}}
read GET /api/scores | dataset=live
read GET /api/calls | dataset=golden
read GET /api/reviews | dataset=golden
label POST /api/reviews | dataset=golden | {{"item_id": "open0", "metric": "correctness", "rater": "A", "value": true}}
edit POST /api/import | dataset=imported&filename=a.jsonl | {ROW}
edit POST /api/import-ratings | dataset=next&filename=a.jsonl | {{"item_id": "i1", "metric": "correctness", \
"rater": "A", "rater_kind": "human", "value": true}}
edit GET /api/export | dataset=golden&part=items
edit GET /api/runs/{{run_id}}/sheet
read POST /api/runs/estimate | | {RUN}
edit POST /api/runs | | {RUN}
read GET /api/runs
edit POST /api/requeue | | {RUN}
read GET /api/runs/{{run_id}}
edit POST /api/runs/{{run_id}}/{{action}}
read GET /api/queue
read GET /api/diff | a=1&b=2&judge=code-contains
read POST /api/gate | | {{"run": 1, "metric": "correctness", "judge": "code-contains", "threshold": 0.1}}
read GET /api/analytics/overview | dataset=live
read GET /api/analytics/runs/{{run_id}}
read GET /api/analytics/agreement | dataset=next&metric=correctness
read GET /api/analytics/certificates | dataset=next
read GET /api/analytics/cascade | dataset=next&metric=correctness&final=model
read GET /api/analytics/jury | dataset=next&metric=correctness
read GET /api/analytics/compare | dataset=next&metric=correctness&a=model&b=code-contains
read GET /api/analytics/estimate | dataset=live
edit POST /api/analytics/same-meaning | metric=tone
edit DELETE /api/analytics/same-meaning | metric=tone
read GET /api/analytics/drift | dataset=live
edit POST /api/analytics/release-notes | dataset=live | {{"text": "PLANTED again"}}
read GET /api/analytics/report
read GET /api/notes | dataset=live
edit POST /api/notes | dataset=live | {{"item_id": "t2", "text": "PLANTED"}}
edit DELETE /api/notes | dataset=live&item_id=t2
read GET /api/problems/weak-spots | dataset=live&metric=correctness
read GET /api/problems | dataset=live
edit POST /api/problems | dataset=live | {{"name": "PLANTED anew"}}
read GET /api/problems/{{problem_id}}
edit PATCH /api/problems/{{problem_id}} | | {{"owner": "PLANTED"}}
edit POST /api/problems/{{problem_id}}/comments | | {{"text": "PLANTED"}}
edit DELETE /api/problems/{{problem_id}}/comments/{{comment_id}}
edit POST /api/problems/{{problem_id}}/examples | | {{"items": ["t2"], "belongs": true}}
edit POST /api/problems/{{problem_id}}/examples/copy
edit POST /api/problems/{{problem_id}}/merge | into=1
edit DELETE /api/problems/{{problem_id}}/merge
edit POST /api/problems/{{problem_id}}/split | | {{"name": "PLANTED apart", "items": ["t2"]}}
read GET /api/problems/{{problem_id}}/track | judge=model
edit POST /api/problems/{{problem_id}}/track | judge=model
edit DELETE /api/problems/{{problem_id}}/track
read GET /api/problems/{{problem_id}}/fix
edit POST /api/problems/{{problem_id}}/fix | | {{"note": "PLANTED anew"}}
edit PATCH /api/problems/{{problem_id}}/fix | | {{"note": "PLANTED twice"}}
edit DELETE /api/problems/{{problem_id}}/fix
read POST /api/discovery/estimate | dataset=live | {{"judge": "model"}}
read GET /api/discovery/rounds | dataset=live
read GET /api/discovery/rounds/{{round_id}}
edit POST /api/discovery/rounds/{{round_id}}/stop
edit POST /api/discovery/rounds/{{round_id}}/continue
edit POST /api/discovery/rounds/{{round_id}}/discard
edit POST /api/discovery/rounds/{{round_id}}/restore
edit POST /api/discovery/rounds/{{round_id}}/keep
edit POST /api/discovery/rounds | dataset=live | {{"judge": "model"}}
read GET /api/discovery/schedule | dataset=live
edit PUT /api/discovery/schedule | dataset=live | {{"judge": "model"}}
edit DELETE /api/discovery/schedule | dataset=live
edit POST /api/evaluations | {SCORED}&filename=a.jsonl | {ROW}
edit POST /api/evaluations/questions | {SCORED}&filename=a.jsonl | {ROW}
edit POST /api/evaluations/answers | {SCORED} | {{"answers": [{{"question": {{"input": "PLANTED"}}, "returned": "a"}}]}}
read GET /api/score-table | dataset=golden
read GET /api/runs/{{run_id}}/score-table
read POST /api/tries/estimate | dataset=next | {TRY}
edit POST /api/tries | dataset=next | {TRY}
read GET /api/tries
read GET /api/tries/{{try_id}}
edit POST /api/tries/{{try_id}}/cancel
edit POST /api/tries/{{try_id}}/continue
read POST /api/replacements/estimate | monitor=swap | {{"candidate": "code-overlap"}}
edit POST /api/replacements | monitor=swap | {{"candidate": "code-overlap", "golden": false, "items": 1}}
read GET /api/replacements | monitor=swap
read GET /api/replacements/{{replacement_id}}
read GET /api/replacements/{{replacement_id}}/more | items=1
read GET /api/replacements/{{replacement_id}}/history
edit POST /api/replacements/{{replacement_id}}/switch
edit POST /api/replacements/{{replacement_id}}/undo
edit POST /api/replacements/{{replacement_id}}/more | items=1
read GET /api/bots
edit PUT /api/bots | | {{"address": "https://bot.example/v1?token=PLANTED"}}
edit DELETE /api/bots | address=https://bot.example/v1%3Ftoken%3DPLANTED
edit DELETE /api/judges/{{name}}/secret-header | header=X-Team
edit DELETE /api/juries/{{name}}
edit DELETE /api/judges/{{name}}
edit DELETE /api/rubrics/{{name}}
edit DELETE /api/metrics/{{name}}
administer GET /api/accounts
administer POST /api/accounts | | {{"name": "Bo", "role": "viewer", "password": "PLANTED PLANTED"}}
administer PUT /api/accounts/{{name}}/role | | {{"role": "analyst"}}
administer PUT /api/accounts/{{name}}/password | | {{"password": "PLANTED again"}}
administer DELETE /api/accounts/{{name}}
administer GET /api/keys
administer POST /api/keys | | {{"name": "spare", "role": "analyst"}}
administer DELETE /api/keys/{{name}}
read GET /api/datasets/expiry | dataset=live
administer PUT /api/datasets/expiry | dataset=live | {{"keep_days": 400}}
administer PUT /api/datasets/masking | dataset=next | {{"mask": "judge"}}
administer GET /api/activity
administer GET /api/reviewers
administer PUT /api/reviewers/tie | name=Ana | {{"account": "Bo"}}
administer DELETE /api/reviewers/tie | name=Ana
administer GET /api/backup
administer GET /api/export-user | where=user_id=u5
administer DELETE /api/items | where=user_id=u5
administer DELETE /api/items/{{item_id}} | dataset=live
administer DELETE /api/datasets | dataset=next
"""
NAMES = {
    "metrics": "tone",
    "rubrics": "default",
    "judges": "model",
    "juries": "panel",
    "accounts": "Bo",
    "keys": "spare",
}


def requests():
    for line in ROUTES.strip().splitlines():
        route, query, body = (part.strip() for part in f"{line}||".split("|")[:3])
        yield *route.split(), query, body


@pytest.fixture(scope="module")
def api_app():
    return app.create()


@pytest.fixture
def send(api_app, lab):
    live = build.items([{"id": "unjudged", "input": PLANTED, "output": "yes", "reference": "yes"}], "live")
    edit(Judge, "model", secret_headers=["X-Team"])
    edit(Metric, "tone", judge_instructions="Is it kind?")
    round_id = discovery.start(live, Allowance(judge="model"), "Ana", in_worker=True).id
    sample_id = evidence.draw(live, Period.ending(today(), 28), choose(live.id, ALL), 5)
    samples.cover(sample_id, [lab.problem])
    rounds.note_sample(round_id, sample_id)
    try_id = lifecycle.start(datasets.get("golden"), TryRequest.parse(**json.loads(TRY)), in_worker=True).id
    ids = {"run_id": lab.runs[0], "problem_id": lab.problem, "round_id": round_id, "try_id": try_id}
    monitors.save(Monitor(name="swap", rubric=build.rubric("swap", "correctness"), judge="code-contains", sample=0))
    trial = trying.start(monitors.get("swap"), TrialRequest(candidate="code-overlap", golden=False, items=1))
    build.complete(trial.run)
    ids |= {"replacement_id": trial.id, "item_id": "t3", "action": "cancel", "comment_id": 1}

    keys = {role: api_keys.add(role, role)[1] for role in ("admin", "analyst", "labeller", "viewer")}
    keys |= {"ingest": "ingest-key", "named ingest": api_keys.add("bot", "ingest", "live")[1]}

    def as_role(role, method, path, query="", body=""):
        address = path.format(name=NAMES.get(path.split("/")[2]), **ids)
        headers = {"X-API-Key": keys[role], "Content-Type": "application/json"}
        with acting.acting_as(NOBODY):  # as in the web process
            return client.request(method, f"{address}?{query}", content=body, headers=headers)

    client = TestClient(api_app)
    return as_role


def test_the_table_has_every_route(api_app):
    routes = {(method.upper(), path) for path, methods in api_app.openapi()["paths"].items() for method in methods}
    assert routes == {(method, path) for _, method, path, _, _ in requests()}


def test_each_route_is_open_to_its_roles_alone_and_a_refusal_changes_nothing(send):
    before = tables()
    for right, *request in requests():
        for role in sorted(WHO["anyone"] - WHO[right]):
            answer = send(role, *request)
            assert answer.status_code == 403, (role, request, answer.text)
            assert PLANTED not in answer.text
    assert not changed_since(before)

    for right, *request in requests():
        if "viewer" in WHO[right]:
            answer = send("viewer", *request)
            assert answer.is_success, (request, answer.text)
    assert changed_since(before) <= HOUSEKEEPING

    for right, *request in requests():
        # The admin comes last, and may find the thing done.
        first, *later = (send(role, *request) for role in sorted(WHO[right] - {"viewer"}, reverse=True))
        assert first.is_success, (request, first.text)
        for answer in later:
            assert answer.is_success or answer.status_code in (404, 409, 422), (request, answer.text)

    logged = db.rows("SELECT actor, kind, action, subject FROM activity ORDER BY id")
    assert PLANTED not in str(logged)
    assert {entry.actor for entry in logged} == {"key: analyst", "key: admin"}
    for once in ("Saved a metric", "Edited an item", "Erased a judge's key", "Scheduled weekly discovery"):
        assert [entry.actor for entry in logged if entry.action == once] == ["key: analyst"]
    assert ("key: analyst", "export", "Exported the items", "golden") in logged
    assert ("key: admin", "deletion", "Deleted a dataset", "next") in logged


def test_a_labeller_labels_only_what_is_queued_and_learns_no_names(send):
    def label(dataset, item, metric="correctness"):
        body = json.dumps({"item_id": item, "metric": metric, "rater": "A", "value": True})
        answer = send("labeller", "POST", "/api/reviews", f"dataset={dataset}", body)
        return answer.status_code, answer.text

    assert label("golden", "open1")[0] == 201
    others = [("golden", "i1"), ("golden", "none"), ("live", "t1"), ("liv", "t1"), ("golden", "open1", "tone")]
    (refusal,) = {label(*each) for each in others}
    assert refusal[0] == 403
