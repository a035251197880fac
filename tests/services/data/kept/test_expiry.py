"""`keep_days` removes old items' text from every table, and leaves every figure."""

import json
import sys
from datetime import UTC, datetime, timedelta

import pytest
from numpy.random import default_rng

from judgeforge_core import settings
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import Actor
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.expiry import ValueUse, holds_categories
from judgeforge_core.domain.items import EXPIRED
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.services.analysis.releases import head_to_head
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets, explorer, indexing
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import backups, curation, expiring, exports, ingest, traces
from judgeforge_core.services.monitoring.problems import board, evidence, notes, reading
from judgeforge_core.services.review import drawing, labelling
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import expiry_setting, lab_file
from judgeforge_core.store import anchors, answers, expiry, problems
from judgeforge_core.store.postgres import db
from tests import build
from tests.processes import until
from tests.services.scoring.checks import everything
from tests.store.recount import mismatches

OLD = datetime(2026, 3, 16, 12, tzinfo=UTC)
DAYS = Period(OLD.date(), OLD.date() + timedelta(days=6))


def row(n, mark="quokka7", **more):
    return {
        "id": f"i{n}",
        "input": f"Question {n} {mark}",
        "output": f"Answer {n} {mark}",
        "created_at": (OLD + timedelta(days=n % 7)).isoformat(),
    } | more


def marked(n):
    metadata = {"user_id": f"u{n // 2}", "session_id": f"s{n // 2}", "topic": ["billing", "returns"][n % 2]}
    metadata |= {
        "ticket": f"quokka7-{n}",
        "note": "quokka7",
        "extra": "quokka7",
        "customer": {"mail": "quokka7@example.test"},
    }
    return row(
        n,
        input=f"Question {n % 9} quokka7",  # twins count once in an interval
        output_b="Other quokka7",
        reference="Right quokka7",
        context=["Passage quokka7"],
        steps=[{"name": "find", "arguments": {"who": "quokka7"}, "result": "quokka7"}],
        tools=[{"name": "find", "description": "quokka7"}],
        metadata=metadata,
    )


def holding(mark="quokka7"):
    return sorted(name for name, rows in everything().items() if mark in str(rows).lower())


def expire(name="bot", days=30):
    with acting_as(Actor(name="Ada", role="admin", door="system")):
        expiry_setting.change(datasets.get(name), days)
    return expiring.expire_due()


def figures(api):
    asked = {
        "overview": {"days": 365},
        "agreement": {"metric": "correct"},
        "estimate": {"metric": "correct"},
        "drift": {"metric": "correct"},
        "problems": {},
        "report": {"week": "2026-03-16"},
    }
    found = {}
    for route, parameters in asked.items():
        reply = api.get(
            f"/api/{route}" if route == "problems" else f"/api/analytics/{route}",
            params={"dataset": "bot"} | parameters,
        )
        assert reply.status_code == 200, reply.text
        found[route] = _without_texts(reply.json())
    return found


def _without_texts(value):
    if isinstance(value, dict):
        texts = ("input", "output", "explanation", "definition", "question", "answer", "reason", "made")
        return {key: _without_texts(each) for key, each in value.items() if key not in texts}
    if isinstance(value, float):  # a sum's last digit depends on the order of its rows, which an update changes
        return round(value, 9)
    return [_without_texts(each) for each in value] if isinstance(value, list) else value


def test_a_marker_in_every_field_is_in_no_table_and_the_figures_stay(api, provider, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "default_rng", lambda: default_rng(20))
    for module in [each for name, each in sys.modules.items() if name.startswith("judgeforge_core.")]:
        # The periods must not move between two readings, nor leave the items behind as the years pass.
        if module is not settings and getattr(module, "today", None) is settings.today:
            monkeypatch.setattr(module, "today", lambda: DAYS.last + timedelta(days=60))
    build.judge(provider)
    build.metric("summary", "text")
    bot = build.items([marked(n) for n in range(28)], "bot")
    ingest.edit(bot, "i0", reference="Mended quokka7")
    build.send(row(28, output=None, error="Crashed on quokka7"), dataset="bot")
    provider.answer = lambda asked: json.dumps(
        {"explanation": "It says quokka7", "value": "1 quokka" not in asked.user}
    )
    build.run("bot")
    build.ratings(["About quokka7"], "bot", "summary", "writer", "judge", explanation="quokka7")
    plan = Catalog().plan(["model"], metrics=["correct"])
    labelling.draw_audit(bot, plan.metrics, 28, period=DAYS)
    audited = {f"i{n}": n % 5 > 0 for n in range(28)}
    build.ratings(audited, "bot", explanation="Saw quokka7", lane="audit")
    api.post("/api/feedback", json={"dataset": "bot", "item_id": "i1", "value": False, "comment": "Bad quokka7"})
    notes.write(explorer.item(bot, "i1"), "Names quokka7 #leak", "analyst")
    problem = notes.make_problem(bot, "leak", "Leaks", "Names the customer, as with quokka7.", "analyst")
    problems.sort(explorer.item(bot, "i2"), [problem.id], {problem.id: "Has quokka7"}, "model")
    board.comment(problem, "Wrote to quokka7", "analyst")
    indexing.index_waiting(lambda: False)
    before, spent = figures(api), everything()["call_totals"]
    assert (before["overview"]["last_day"], before["overview"]["scored"]) == ("2026-05-21", 28)
    assert {"revisions", "scores", "calls", "human_reviews", "feedback", "notes", "rollups"} <= set(holding())
    assert {"explanation_words", "problems", "problem_items", "upload_rows", "segments"} <= set(holding())

    assert expire() == 29

    assert holding() == []
    assert mismatches(bot.id) == 0
    assert figures(api) == before
    assert everything()["call_totals"] == spent
    shown = api.get("/api/items/i1", params={"dataset": "bot"}).json()
    assert (shown["expired"], shown["input"], shown["output"]) == (True, EXPIRED, EXPIRED)
    assert shown["metadata"] == {"user_id": "u0", "session_id": "s0", "topic": "returns"}
    assert shown["feedback"]["value"] is False
    assert [note.tags for note in notes.recent(bot, 5)] == [["leak"]]
    assert db.column("SELECT action FROM activity WHERE subject = 'bot' AND action ~ 'text of' ORDER BY id") == [
        "Set keep_days to 30, which removes the text of 29 items",
        "Removed the text of 29 expired items",
    ]
    db.run("TRUNCATE reports, unit_days")
    backups.backup(tmp_path / "all.zip")
    backups.restore(tmp_path / "all.zip", overwrite=True)
    assert figures(api) == before


def test_ingest_looks_for_resends_only_where_items_may_have_expired(database, monkeypatch):
    asked, named = [], expiry.named
    monkeypatch.setattr(expiry, "named", lambda *given: asked.append(given) or named(*given))
    build.send(row(0), dataset="bot")
    build.send(row(0), dataset="bot")
    assert asked == []
    assert expire() == 1
    expire(days=None)
    build.send(row(0), dataset="bot")
    assert holding() == []


def test_only_automatic_segments_that_are_plainly_categories_stay(database):
    def metadata(n):
        who = n % 10
        kept = {"user_id": f"u{who}", "topic": "abc"[n % 3], "language": "en", "queue": "xy"[n % 2]}
        return kept, {
            "paid_with": ["4111111111111111", "5555555555554444"][n % 2],
            "mobile": f"07911 12360{who % 3}",
            "depot": f"{who % 3} Quokka7 Road",
            "holder": f"Ann Quokka7{who}",
            "extra": "quokka7",
            "marker": "quokka7" if n < 30 else "wombat",
        }

    now = datetime.now(UTC).isoformat()
    rows = [row(n, metadata=metadata(n)[0] | metadata(n)[1]) for n in range(32)]
    for young in rows[30:]:
        young |= {"created_at": now}
    bot = build.items(rows, "bot")
    build.ratings([True] * 32, "bot", rater="model", rater_kind="judge")
    assert expiry_setting.kept_keys(bot) == ["language", "queue", "topic", "user_id"]
    assert expire() == 30
    assert explorer.item(bot, "i3").item.metadata == metadata(3)[0]
    assert holding("quokka73") == holding("2 quokka7 road") == holding("marker=quokka7") == []
    assert mismatches(bot.id) == 0


@pytest.mark.parametrize(
    ("key", "values", "people", "stays"),
    [
        ("kind", 25, 5, True),
        ("kind", 26, 5, False),
        ("topic", 40, 5, True),
        ("kind", 3, 1, False),
        ("plan", 2, 1, True),
        ("region", 20, 1, False),
        ("shipTo", 3, 5, False),
        ("customer", 3, 5, False),
    ],
)
def test_a_key_with_many_values_or_those_of_single_users_goes(key, values, people, stays):
    assert holds_categories(key, [ValueUse(9, people, OLD, OLD)] * values) is stays


def test_raw_spans_go_with_their_item(database):
    said = {"openinference.span.kind": "AGENT", "input.value": "Where?", "output.value": "Here.", "own": "quokka7"}
    nanoseconds = str(int(OLD.timestamp()) * 10**9)
    span = {"traceId": "ab" * 16, "spanId": "1" * 16, "startTimeUnixNano": nanoseconds, "endTimeUnixNano": nanoseconds}
    span["attributes"] = [{"key": key, "value": {"stringValue": value}} for key, value in said.items()]
    body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).encode()
    sender = traces.Sender(dataset="bot")
    traces.receive(traces.read_spans(body, sender, is_json=True), sender)
    assert db.value("SELECT count(*) FROM traces") == db.value("SELECT count(*) FROM trace_parts") == 1
    assert expire() == 1
    assert db.value("SELECT count(*) FROM traces") == db.value("SELECT count(*) FROM trace_parts") == 0
    assert holding() == []


def test_bad_days_in_a_lab_file_and_an_unknown_user_are_told_plainly(cli):
    for bad in ("0", "true", "1.5", "never"):
        with pytest.raises(InputError, match=r"keep_days: must be a whole number of days from 1 to 36500, or forever"):
            lab_file.apply_file(f"datasets: [{{name: bot, keep_days: {bad}}}]".encode())
    assert "nothing to delete" in cli("delete", "--where", "user_id=nobody", status=2)["error"]


def test_applying_the_setting_has_a_worker_remove_only_the_old_text(processes):
    young = row(1, "wombat", created_at=datetime.now(UTC).isoformat())
    build.send(row(0), young, dataset="bot")
    lab_file.apply_file(b"datasets:\n  - {name: bot, keep_days: 30}\n")
    assert db.value("SELECT count(*) FROM procrastinate_jobs WHERE task_name = 'expiry'") == 1
    processes.start("worker")
    until(lambda: not holding())
    assert holding("wombat") == ["revisions"]


def test_an_expired_item_is_not_judged_drawn_copied_or_grouped(provider):
    build.judge(provider)
    bot = build.items([row(n) for n in range(4)], "bot")
    plan = Catalog().plan(["model"], metrics=["correct"])
    build.run("bot", selection=Selection(limit=2))
    waiting = runs.launch(bot, plan, wake=False, fresh=True)
    reading.draw(bot, 2)
    labelling.draw_audit(bot, plan.metrics, 1, period=DAYS)
    assert labelling.audit_owed(bot) == 1
    expire()

    assert labelling.audit_owed(bot) == 0
    assert runs.status(waiting).state != "running"
    assert (reading.progress(bot).waiting, reading.draw(bot, 2)) == (0, 0)
    assert labelling.draw_audit(bot, plan.metrics, 4, period=DAYS) == 0
    assert evidence.population(bot, None, 4) is None
    assert anchors.anchor_candidates(bot.id, 4, first=True) == []
    assert len({each.input for each in answers.of_items([explorer.item(bot, f"i{n}").id for n in range(4)])}) == 4
    for refused in (
        lambda: runs.launch(bot, plan),
        lambda: curation.copy_to_golden(bot, ALL, "golden"),
        lambda: ingest.edit(bot, "i0", reference="Back"),
    ):
        with pytest.raises(InputError, match="has expired"):
            refused()


def test_resends_late_comments_and_exports_bring_no_text_back(api):
    bot = build.items([marked(n) for n in range(4)], "bot")
    expire()
    assert build.send(marked(0), dataset="bot").duplicates == 1
    assert holding() == []
    build.items([marked(n) for n in range(4)], "bot")
    api.post("/api/feedback", json={"dataset": "bot", "item_id": "i1", "value": True, "comment": "Late quokka7"})
    build.ratings([True], "bot", explanation="Late quokka7")
    expiring.expire_due()
    assert (holding(), datasets.size(bot)) == ([], 4)

    exported = list(exports.records(bot, "items"))
    assert all(explorer.item(build.items(exported, "moved"), f"i{n}").item.is_expired for n in (0, 3))
    whole = build.items([row(0, "wombat")], "whole")
    build.items(exported[:1], "whole")
    assert explorer.item(whole, "i0").item.output == "Answer 0 wombat"

    assert build.send(row(0, "wombat", created_at=datetime.now(UTC).isoformat()), dataset="bot").accepted == 1
    assert (expiring.expire_due(), explorer.item(bot, "i0").item.output) == (0, "Answer 0 wombat")


def test_golden_sets_and_anchors_stay_and_other_copies_follow(provider):
    build.judge(provider)
    bot = build.items([row(0), row(1, "wombat"), row(2, "numbat")], "bot")
    other = build.items([row(0, output="Another")], "other")
    pairs = head_to_head.make_pairs(Release(bot), Release(other))
    curation.copy_to_golden(bot, Selection(item_ids=(explorer.item(bot, "i1").id,)), "golden")
    lab = "monitors:\n  - {dataset: bot, rubric: plain, judge: model}\ndatasets:\n  - {name: golden, keep_days: 1}\n"
    build.rubric("plain", "correct")
    assert expiry_setting.GOLDEN in [each.note for each in lab_file.apply_file(lab.encode())]
    anchor = explorer.item(bot, "i2")
    monitor_id = db.value("SELECT id FROM monitors WHERE dataset_id = %(id)s", id=bot.id)
    anchors.freeze_anchors(monitor_id, {anchor.id: anchor.revision_id})

    assert (expiry_setting.would_expire(bot, 30), expire()) == (2, 2)

    assert explorer.item(bot, "i2") == anchor
    assert explorer.item(datasets.get("golden"), "i1").item.output == "Answer 1 wombat"
    assert [each["output"] for each in exports.records(pairs, "items")] == [EXPIRED]


@pytest.mark.parametrize("name", ["i0", "new"])
def test_a_pair_that_was_made_again_from_a_newer_answer_loses_only_the_old_one(name):
    now = datetime.now(UTC).isoformat()
    bot, other = (
        build.items([row(0)], "bot"),
        build.items([row(0, id="theirs", output="Another", created_at=now)], "other"),
    )
    head_to_head.make_pairs(Release(bot), Release(other))
    build.items([row(0, id=name, output="Newer", created_at=now)], "bot")
    pairs = head_to_head.make_pairs(Release(bot), Release(other))
    expire()
    assert [each["output"] for each in exports.records(pairs, "items")] == ["Newer"]
    assert holding("answer 0") == []


def test_a_late_arrival_waits_for_its_judge_and_a_future_date_does_not_keep_text(provider):
    build.judge(provider)
    build.send(row(0, created_at="2199-01-01T00:00:00Z"), dataset="bot")
    assert expire() == 0
    build.items([row(1), row(2)], "bot")
    assert expiring.expire_due() == 0
    build.run("bot", selection=Selection(limit=2))
    assert expiring.expire_due() == 1
    db.run("UPDATE revisions SET received_at = now() - interval '31 days'")
    assert (expiring.expire_due(), holding()) == (2, [])


def test_the_api_counts_first_and_refuses_bad_days(api):
    build.send(row(0), dataset="bot")
    address = "/api/datasets/expiry?dataset=bot"
    assert api.get(f"{address}&keep_days=30").json()["due"] == 1
    for bad in ({"keep_days": 0}, {"keep_days": True}, {}):
        assert api.put(address, json=bad).status_code == 422
    assert api.put(address, json={"keep_days": 30}).json()["expires"]
    assert [each["keep_days"] for each in api.get("/api/datasets").json()["data"] if each["name"] == "bot"] == [30]
    assert not api.put(address, json={"keep_days": None}).json()["expires"]
    assert expiring.expire_due() == 0
