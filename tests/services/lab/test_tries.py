"""Trying a prompt: what is sent, what becomes of the answers, and whose fault a failure is."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.testclient import TestClient

from judgeforge_core.api import app as api
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.tries import TryRequest
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import backups, erasing
from judgeforge_core.services.lab.tries import asking, bots, lifecycle, planning, work
from judgeforge_core.services.setup import connections, definitions
from judgeforge_core.store import item_batches, tries
from judgeforge_core.store.postgres import db
from tests import build
from tests.provider import DROP, HANG, Http, StandIn, Text

ROWS = [{"id": f"i{n}", "input": f"Q{n}", "output": f"A{n}", "reference": f"A{n}"} for n in range(6)]
KEY = "bot-secret-key"


@pytest.fixture(autouse=True)
def golden(database, monkeypatch):
    monkeypatch.setattr(work, "RETRY_SECONDS", 0)
    monkeypatch.setattr(asking, "SLOW_DOWN_SECONDS", 0)
    build.metric(requires_reference=True)
    definitions.save(Judge.parse(name="same", provider="exact-match"))
    return build.items(ROWS)


def request(**fields):
    return TryRequest.parse(**{"judge": "same", "metrics": ["correct"]} | fields)


def plain_bot(provider, **fields):
    provider.answer = lambda asked: Http(200, {"output": asked.body["input"].replace("Q", "A")})
    return request(bot={"address": provider.webhook_url, "format": "plain"} | fields)


def finish(started):
    work.carry_out(started.id, wake=False)
    for status in lifecycle.standing(lifecycle.get(started.id)).runs:
        build.complete(status.run)
    return lifecycle.standing(lifecycle.get(started.id))


def tried(wanted, key="", dataset="golden"):
    return finish(lifecycle.start(datasets.get(dataset), wanted, key, in_worker=False))


def version(now):
    return {each.name: each.item for each in item_batches.every(now.of.dataset_id)}


@pytest.mark.parametrize("kind", ["openai-compatible", "anthropic"])
def test_a_model_gets_prompt_turns_and_context_but_never_the_reference(provider, kind):
    turns = [("system", "Old prompt"), ("user", "Hi"), ("assistant", "Hello"), ("user", "Where?")]
    row = {"id": "c", "input": [{"role": role, "content": text} for role, text in turns], "output": "Old answer"}
    row |= {"context": ["It is in Lyon."], "reference": "Secret", "topic": "geo", "latency_ms": 9}
    source = build.items([row | {"steps": [{"name": "search"}]}], "chat")
    build.ratings({"c": True}, "chat")
    prices = {"input_price": 1, "output_price": 2}
    definitions.save(Judge.parse(name="model", provider=kind, base_url=provider.url, model="m", **prices))
    connections.set_key(Catalog().get(Judge, "model"), "model-key")
    provider.answer = lambda asked: Text("Lyon")
    wanted = request(model="model", system_prompt="Be brief.")
    assert planning.expected_cost(source, wanted).answering.cost > 0
    assert provider.requests == []
    now = tried(wanted, dataset="chat")
    (sent,) = provider.asked
    said = [turn["content"] for turn in sent.body["messages"] if turn["role"] != "system"]
    assert (sent.system, sent.schema) == ("Be brief.", None)
    assert said == ["Hi", "Hello", "<context>\nIt is in Lyon.\n</context>\n\nWhere?"]
    made = version(now)["c"]
    assert (made.output, made.reference, made.metadata, made.steps) == ("Lyon", "Secret", {"topic": "geo"}, None)
    assert (now.state, now.of.name, now.of.request.system_prompt) == ("finished", "chat try 1", "Be brief.")
    assert db.value("SELECT count(*) FROM human_reviews") == 1
    assert db.value("SELECT cost FROM calls WHERE purpose = 'answer'") == pytest.approx(140e-6)


def test_the_command_makes_a_version_whose_failures_count_against_it(provider, cli):
    faults = {"Q0": Http(500, "Boom"), "Q2": Http(200, {"output": " "}), "Q3": Http(404), "Q4": Http(200, "[1]")}
    provider.answer = lambda asked: (
        faults.get(asked.body["input"]) or Http(200, {"output": "A" + asked.body["input"][1]})
    )
    judged = ("--dataset", "golden", "--judge", "same", "--metric", "correct", "--bot", provider.webhook_url)
    assert cli("try", *judged, "--dry-run")["answering"]["unpriced"] == 6
    first = cli("try", *judged, "--bot-format", "plain", "--name", "v2")
    assert (first["state"], first["answered"], first["failed"]) == ("finished", 2, 4)
    assert first["link"].endswith(f"/releases?a_run={first['baseline_run']}&b_run={first['run']}")
    failed = explorer.item(datasets.get("v2"), "i0").item
    assert (failed.output, failed.metadata) == (None, {"error": "The bot answered HTTP 500: Boom.", "bot_error": True})
    assert sorted(cli("diff", first["baseline_run"], first["run"])["metrics"][0]["broken"]) == ["i0", "i2", "i3", "i4"]
    assert db.value("SELECT count(*) FROM calls WHERE purpose = 'answer'") == len(provider.requests)
    faults.clear()
    second = cli("try", *judged, "--baseline", "golden")  # the format is remembered
    assert (second["answered"], second["baseline_run"]) == (6, first["baseline_run"])
    third = cli("try", *judged, "--baseline", "v2", "--limit", 2)
    assert cli("diff", third["baseline_run"], third["run"])["metrics"][0]["fixed"] == ["i0"]
    assert Catalog().model_judges() == []


def test_a_slow_answer_fails_and_a_429_or_a_passing_error_does_not(provider):
    wanted = plain_bot(provider, timeout=0.5, max_in_flight=2)
    usual = provider.answer
    provider.script(Http(429, "", {"retry-after-ms": "1"}), DROP, Http(429))
    provider.answer = lambda asked: HANG if asked.body["input"] == "Q5" else usual(asked)
    made = version(tried(wanted))
    assert {name: item.bot_error for name, item in made.items() if item.bot_error} == {
        "i5": "No reply came within 0.5 s."
    }


@pytest.mark.parametrize("trouble", [Http(401, "No"), Http(503), Http(500), Http(429), Http(200, {"answer": "A"})])
def test_trouble_with_the_connection_stops_the_try_and_blames_no_question(provider, trouble):
    wanted = plain_bot(provider, max_in_flight=1)
    usual = provider.answer
    provider.answer = lambda asked: usual(asked) if len(provider.requests) <= 2 else trouble
    now = tried(wanted)
    assert (now.state, now.of.answered, now.of.failed, now.of.waiting, now.runs) == ("stopped", 2, 0, 4, [])
    assert len(provider.requests) <= 11
    provider.answer, before = usual, len(provider.requests)
    now = finish(lifecycle.resume(now.of, in_worker=False))
    assert (now.state, now.of.answered) == ("finished", 6)
    assert [each["input"] for each in provider.requests[before:]] == ["Q2", "Q3", "Q4", "Q5"]


@pytest.mark.parametrize(
    ("refused", "headers"),
    [({0}, {}), ({5}, {"retry-after": "3600"}), ({0, 1, 2, 4}, {}), ({0}, {"retry-after": "3600"})],
)
def test_a_question_that_always_gets_a_429_counts_as_unanswered(provider, monkeypatch, refused, headers):
    monkeypatch.setattr(asking, "LONGEST_WAIT", 0)
    wanted = plain_bot(provider, max_in_flight=2)
    usual = provider.answer
    provider.answer = lambda asked: Http(429, "No", headers) if int(asked.body["input"][1]) in refused else usual(asked)
    now = tried(wanted)
    assert (now.state, now.of.answered) == ("finished", 6 - len(refused))
    errors = {name: item.bot_error for name, item in version(now).items() if item.bot_error}
    assert errors == {f"i{n}": "The bot answered HTTP 429: No." for n in refused}


def test_one_questions_long_retry_after_holds_up_no_other(provider, monkeypatch):
    waits = []
    monkeypatch.setattr(asking.Asker, "wait", lambda self, seconds: waits.append(seconds))
    wanted = plain_bot(provider, max_in_flight=2)
    usual = provider.answer
    provider.answer = lambda a: Http(429, "No", {"retry-after": "3600"}) if a.body["input"] == "Q2" else usual(a)
    assert tried(wanted).of.answered == 5
    assert max(waits) < 10


def test_a_tight_rate_limit_blames_no_question(provider):
    wanted = plain_bot(provider, max_in_flight=1)
    usual = provider.answer
    provider.answer = lambda asked: Http(429) if len(provider.requests) % 6 else usual(asked)
    now = tried(wanted)
    assert (now.state, now.of.answered, now.of.failed) == ("finished", 6, 0)


def test_a_key_goes_only_to_its_address(provider, configure):
    client = TestClient(api.create(), headers={"X-API-Key": "admin-key"})
    provider.answer = lambda asked: (
        Text(f"Your key is {KEY}") if provider.headers[-1]["Authorization"] == f"Bearer {KEY}" else Http(401)
    )
    body = {"judge": "same", "metrics": ["correct"], "bot": {"address": provider.url}}
    started = client.post("/api/tries?dataset=golden", json=body | {"key": "wrong-key"}).json()
    assert "Check the key" in finish(lifecycle.get(started["id"])).sentence
    assert len(provider.requests) == 2
    assert client.post(f"/api/tries/{started['id']}/continue", json={"key": KEY}).status_code == 202
    assert version(finish(lifecycle.get(started["id"])))["i0"].output == "Your key is [key]"
    assert provider.requests[0] == {"messages": [{"role": "user", "content": "Q0"}]}
    stored = db.column("SELECT b::text FROM bots b UNION ALL SELECT t::text FROM tries t")
    assert KEY not in str(stored) + client.get("/api/bots").text + client.get("/api/tries").text
    with StandIn() as other:
        configure(JUDGE_API_KEY="from-environment", JUDGE_API_BASE=f"{other.url}/chat/completions")
        provider.answer = lambda asked: Http(307, "", {"Location": f"{other.url}/chat/completions"})
        assert "never follow a redirect" in tried(request(bot={"address": provider.url})).sentence
        assert other.visits == []
        assert tried(request(bot={"address": other.url})).state == "finished"
        assert not any("Authorization" in headers for headers in other.headers)
    with socket.socket() as closed:  # bound and not listening, so that no other test gets its port
        closed.bind(("127.0.0.1", 0))
        down = tried(request(bot={"address": f"http://127.0.0.1:{closed.getsockname()[1]}"}))
    assert (down.state, down.of.failed) == ("stopped", 0)
    client.delete("/api/bots", params={"address": provider.url})
    assert bots.find(provider.url) is None


def test_two_starts_make_one_try_which_outlives_its_worker_and_a_restore(provider, golden, tmp_path):
    wanted = plain_bot(provider)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: lifecycle.start(golden, wanted, KEY, in_worker=False), range(2))
    assert first.id == second.id
    with pytest.raises(ConflictError, match="This bot is answering"):
        lifecycle.start(golden, wanted.changed(limit=2), in_worker=False)
    ending = threading.Event()
    work.carry_out(first.id, ending.is_set, lambda _: ending.set())
    backups.backup(tmp_path / "backup")
    backups.restore(tmp_path / "backup", overwrite=True)
    assert (lifecycle.get(first.id).answered, tries.abandoned()) == (1, [first.id])
    work.carry_out(first.id, report=lambda _: lifecycle.cancel(first))
    assert lifecycle.standing(lifecycle.get(first.id)).state == "cancelled"
    assert finish(lifecycle.resume(first, in_worker=False)).state == "finished"
    assert sorted(each["input"] for each in provider.requests) == [row["input"] for row in ROWS]
    assert provider.headers[-1]["Authorization"] == f"Bearer {KEY}"


def test_erasing_reaches_answers_calls_and_waiting_questions(provider, golden):
    wanted = plain_bot(provider, max_in_flight=1)
    usual = provider.answer
    provider.answer = lambda asked: usual(asked) if len(provider.requests) <= 2 else Http(401, "Not Q2")
    now = tried(wanted)
    for name in ("i0", "i5"):
        erasing.erase_item(explorer.item(golden, name))
    left = lifecycle.get(now.of.id)
    assert (list(version(now)), left.waiting, left.detail) == (["i1"], 3, "")
    assert "A0" not in str(db.column("SELECT reply FROM calls"))
    erasing.erase_dataset(datasets.by_id(left.dataset_id))
    assert [db.value(f"SELECT count(*) FROM {table}") for table in ("calls", "tries", "try_questions")] == [0, 0, 0]


def test_what_cannot_work_is_refused_before_anything_is_stored(provider, golden, monkeypatch):
    wanted = plain_bot(provider)
    with pytest.raises(ConflictError, match="exists already"):
        lifecycle.start(golden, wanted.changed(name="GOLDEN"), in_worker=False)
    with pytest.raises(InputError, match="not a model"):
        lifecycle.start(golden, request(model="same", system_prompt="Hi"), in_worker=False)
    with pytest.raises(InputError, match="simulated"):
        lifecycle.start(datasets.ensure("demo", "live", simulated=True), wanted, in_worker=False)
    with pytest.raises(InputError, match="cannot judge"):
        lifecycle.start(golden, wanted.changed(metrics=[build.metric("kind").name]), in_worker=False)
    monkeypatch.setattr(planning, "MOST_QUESTIONS", 5)
    with pytest.raises(InputError, match="at most 5 questions"):
        lifecycle.start(golden, wanted, in_worker=False)
    assert (lifecycle.recent(None), bots.listing()) == ([], [])
    bare = build.items([{"input": "Q1", "reference": "A1"}], "bare")
    now = tried(wanted, dataset=bare.name)
    assert (now.state, now.comparison) == ("finished", None)
