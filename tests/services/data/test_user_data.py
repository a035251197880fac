"""Erasing a user leaves nothing of theirs in any table, an export has all of it, and others' data stays."""

import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from judgeforge_core.domain import acting, whose
from judgeforge_core.domain.actors import Actor
from judgeforge_core.domain.errors import ForbiddenError, TooLargeError
from judgeforge_core.domain.judges import Example, Judge
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.tries import TryRequest
from judgeforge_core.services.catalog import datasets, explorer, indexing
from judgeforge_core.services.data import backup_download, backups, curation, ingest, user_data, user_export
from judgeforge_core.services.lab.tries import lifecycle, work
from judgeforge_core.services.monitoring import anchors
from judgeforge_core.services.monitoring.problems import board, notes
from judgeforge_core.store import alerts, items, problems
from judgeforge_core.store import masking as mask_store
from judgeforge_core.store.postgres import db
from tests import build
from tests.api import exporter
from tests.api.conftest import api, api_app, client  # noqa: F401
from tests.provider import Text
from tests.services.runs import live
from tests.services.scoring.checks import Barrier, everything
from tests.store import recount

ANN, BOB = "cust-4711", "cust-47110"
WHERE = [f"user_id={ANN}"]


def row(name, mark, **metadata):
    """An item with the mark, and the field's name, in every field."""
    return {
        "id": f"{mark}{name}",
        **{field: f"{mark}{field}1 {name}" for field in ("input", "output", "output_b", "reference", "context")},
        "steps": [{"name": "find", "arguments": {"q": f"{mark}arguments1"}, "result": f"{mark}result1"}],
        "tools": [{"name": f"{mark}tools1"}],
        "split": "dev",
        "group": f"{mark}group1",
        "metadata": {"city": f"{mark}city1", "long": f"{mark}long1 " * 40, **metadata},
    }


def traced(number, mark, **attributes):
    return exporter.span(1, "CHAIN", {"input.value": f"{mark}span1", **attributes}, trace=number)


def plant(client, api, mark, user, first_trace):  # noqa: F811
    """Give the user every kind of data."""
    session = f"{mark}session1"
    build.send(row("a", mark, user_id=user, session_id=session), row("unnamed", mark, session_id=session))
    build.send(row("edited", mark, user_id=user))
    bot = datasets.get("live")
    ingest.edit(bot, f"{mark}edited", metadata={})
    flat = {"id": f"{mark}file", "input": f"{mark}file1", "output": "-", "user_id": user, "cell": f"{mark}cell1"}
    build.items([flat], f"file{first_trace}")
    own = explorer.item(bot, f"{mark}a")
    build.ratings({own.name: True}, "live", rater="Rita Reviewer", explanation=f"{mark}label1")
    curation.copy_to_golden(bot, Selection(item_ids=(own.id, explorer.item(bot, f"{mark}unnamed").id)), "golden")
    notes.write(own, f"{mark}note1 #odd", "Rita Reviewer")
    api("POST /feedback", {"dataset": "live", "item_id": own.name, "comment": f"{mark}comment1"}, status=202)
    problem = board.create(bot, Description(name=f"Says {mark}output1", definition=f"To {mark}input1"), "analyst")
    problems.sort(own, [problem.id], {problem.id: f"{mark}reason1"}, "model")
    board.comment(problem, f"{user} wrote {mark}comment1 again", "analyst")
    alerts.add(f"{whose.alert_subject(bot.id, 'user_id', user)}:739000", bot.id, "One user", f"{mark}alert1", "")
    alerts.add(f"week:{first_trace}", None, "The week", f"live: {user} is unhappy", "")
    db.run(
        "INSERT INTO reports VALUES (%(id)s, date '2026-01-05' + 7 * %(n)s, '', %(content)s)",
        id=bot.id,
        n=first_trace,
        content=json.dumps({"next_steps": [f"Ask\n{user}."]}),
    )
    answered = traced(first_trace, mark, **{"output.value": f"{mark}said1", "user.id": user})
    waiting = exporter.model_call(first_trace + 1, f"{mark}waits1", **{"user.id": user})
    in_session = exporter.model_call(first_trace + 2, f"{mark}later1", **{"session.id": session})
    exporter.send(client, answered, exporter.model_call(first_trace, f"{mark}said1"), waiting, in_session)
    stray = traced(first_trace + 3, mark, **{"user.id": user, "openinference.span.kind": "TOOL"})
    exporter.send(client, stray, service="gateway")
    early = {"dataset": "live", "item_id": exporter.trace_id(first_trace + 1), "comment": f"{mark}early1"}
    api("POST /feedback", early, status=202)
    return Example(item=own.item, value=True, explanation=f"{mark}example1", dataset="live")


def echo(asked):
    """Judges and bots quote what they are sent."""
    marks = " ".join(re.findall(r"(?:zq|kept)input1", json.dumps(asked.body["messages"][-1])))
    return Text(json.dumps({"correct": {"explanation": f"It says {marks}", "value": True}}))


@pytest.fixture
def planted(client, api, provider):  # noqa: F811
    provider.answer = echo
    build.judge(provider)
    live.watch()
    examples = [plant(client, api, "zq", ANN, 10), plant(client, api, "kept", BOB, 20)]
    typed = Example(item={"input": "zqtyped1", "metadata": {"user_id": ANN}}, value=True)
    quoting = f"As {ANN} said zqoutput1, and {BOB} said keptoutput1."
    live.edit(Metric, "correct", judge_instructions=quoting, explanation=quoting)
    own = {"instructions": {"correct": f"Mind zqcomment1. {quoting}"}, "template": "Like zqcontext1: {metrics}"}
    live.edit(Judge, "model", examples={"correct": (*examples, typed)}, **own)
    live.watch(anchors="golden")
    anchors.check_today()
    live.work()
    asked = TryRequest.parse(model="model", system_prompt="Be brief.", judge="model", metrics=["correct"], name="try")
    work.carry_out(lifecycle.start(datasets.get("golden"), asked, in_worker=False).id, wake=False)
    indexing.index_waiting(lambda: False)


def holding(pattern):
    """Name the tables that have it, also inside bytes."""

    def readable(text):
        return text + "".join(bytes.fromhex(each).decode("latin-1") for each in re.findall(r"\\x((?:\w\w)+)", text))

    return {name for name, rows in everything().items() if any(re.search(pattern, readable(r), re.I) for r in rows)}


def export_of(user):
    return json.loads(user_export.document([f"user_id={user}"])) | {"exported_at": None}


def test_an_export_has_all_of_a_user_and_erasing_leaves_none_of_it_in_any_table(planted, client, api):  # noqa: F811
    of_ann = rf"zq[a-z]|{ANN}\b"
    assert holding(of_ann) >= {
        *("items", "revisions", "scores", "calls", "human_reviews", "notes", "feedback", "waiting_feedback"),
        *("problems", "problem_entries", "problem_items", "versions", "prompts", "reports", "alerts"),
        *("trace_parts", "segments", "rollups", "explanation_words"),
    }
    assert exporter.rows("anchors") and exporter.rows("upload_rows")
    exported = json.dumps(api("GET /export-user", where=WHERE))
    fields = "input output output_b reference context arguments result tools group city long file cell label note"
    for field in (*fields.split(), "comment", "reason", "span", "said", "waits", "later", "early", "example", "typed"):
        assert f"zq{field}1" in exported
    assert "It says zqinput1" in exported
    assert not re.search(f"kept[a-z]|{BOB}|Rita", exported)
    of_bob, bobs_tables = export_of(BOB), holding("kept[a-z]+1")

    with acting.acting_as(Actor(name="Ada", role="admin", door="page")):
        erased = user_data.erase(WHERE)

    assert erased.places == {"file10": 1, "golden": 2, "live": 4, "try": 2}
    assert holding(of_ann) == set()
    assert export_of(BOB) == of_bob
    assert holding("kept[a-z]+1") == bobs_tables - {"prompts"}
    assert holding(BOB) >= {"reports", "alerts", "problem_entries", "versions"}
    assert [recount.mismatches(each.id) for each in datasets.listing()] == [0] * len(datasets.listing())
    assert db.column("SELECT subject FROM activity WHERE kind = 'deletion'") == ["9 items in all datasets"]

    for number, service in ((10, None), (11, None), (12, None), (13, "gateway")):
        exporter.send(client, exporter.model_call(number, "zqlate1", 7), exporter.root(number), service=service)
        api("POST /feedback", {"dataset": service or "live", "item_id": f"{number:032x}", "comment": "zqc"}, status=202)
    exporter.later(200)
    assert holding(of_ann) == set()
    assert api("DELETE /items", where=WHERE) == {"deleted": 0, "datasets": {}, "traces": 0}


def test_an_id_matches_exactly_whatever_its_shape(cli):
    long = "x" * 400
    groups = [[12, "12", " 12 ", 12.0], [123], ["Ann Lee"], ["ann lee"], ["a=b"], ['Zoë "%'], [long], [f"{long}y"]]
    build.send(*({"input": "-", "id": repr(each)[-9:], "user_id": each} for group in groups for each in group))
    build.send({"input": "-", "order": 12}, {"input": "-", "shop": {"id": 7}})
    assert cli("delete", "--where", "user_id=12", status=2)["error"].startswith("This deletes 4 items (4 in 'live')")
    for group in groups:
        assert cli("delete", "--where", f"user_id={group[0]}", "--yes")["deleted"] == len(group)
    assert cli("delete", "--where", "shop.id=7", "--yes")["deleted"] == 1
    assert [each.item.metadata for each in exporter.stored()] == [{"order": 12}]


def test_a_condition_that_is_not_whole_deletes_nothing(cli, api):  # noqa: F811
    build.send({"input": "-", "user_id": ""}, {"input": "-", "user_id": "ann"})
    for where in ([""], ["user_id"], ["user_id= "], ["=ann"], ["metadata.=ann"], ["user_id=bob", "user_id=ann"]):
        cli("delete", "--dataset", "live", "--yes", *(f"--where={each}" for each in where), status=2)
        api("DELETE /items", where=where, status=422)
    cli("delete", "--yes", status=2)
    api("DELETE /items", dataset="live", status=422)
    api("DELETE /items", where="user_id=ann", split="test", status=422)
    api("DELETE /items", where="user_id=ann", dataset="", status=404)
    assert len(exporter.stored()) == 2


def test_other_users_turns_revisions_and_answers_stay_out(cli):
    turns = {"ann": "ann", "nobody": "anonymous", "bob": "bob"}
    build.send(*({"id": name, "input": f"{name} asks", "user_id": u, "session_id": "s"} for name, u in turns.items()))
    build.send({"id": "lost", "input": "-", "user_id": "ann", "session_id": "unknown"})
    build.send({"id": "stranger", "input": "-", "session_id": "unknown"})
    build.send({"id": "moved", "input": "-", "user_id": "ann"})
    build.send({"id": "moved", "input": "bob again", "user_id": "bob"})
    build.send({"id": "ann", "input": "-", "user_id": "ann", "session_id": "s"}, dataset="other")
    pairs = build.items([{"id": "pair", "input": "-", "output_b": "for bob", "user_id": "ann"}], "pairs")
    bot = datasets.get("live")
    items.note_copies((explorer.item(bot, name).id, explorer.item(pairs, "pair").id) for name in ("ann", "bob"))

    exported = cli("export-user", "--where", "user_id=ann", "--dataset", "live")
    assert [each["id"] for each in exported["items"]] == ["ann", "nobody", "lost", "moved"]
    assert "bob" not in json.dumps(exported)
    assert cli("delete", "--where", "user_id=ann", "--dataset", "live", "--yes")["datasets"] == {"live": 4, "pairs": 1}
    assert [each.name for each in exporter.stored()] == ["bob", "stranger"]
    assert len(exporter.stored("other")) == 1


def test_an_email_finds_its_pseudonym_in_items_and_spans(client):  # noqa: F811
    mask_store.note_stored_patterns(())
    rule = Masking(True, (), mask_store.ensure_key())
    stored_as = [Masker(rule, for_storage=True).value(f"{name}@example.test") for name in ("ann", "bob")]
    build.send(*({"input": "-", "user_id": each} for each in stored_as))
    by_ann = {"user.id": stored_as[0]}
    exporter.send(client, exporter.root(1), exporter.model_call(1, **by_ann), exporter.model_call(2, **by_ann))
    assert exporter.stored()[-1].item.metadata["user_id"] == stored_as[0]
    erased = user_data.erase(["user_id=ann@example.test"])
    assert (erased.items, erased.traces) == (2, 2)
    assert [each.item.metadata["user_id"] for each in exporter.stored()] == stored_as[1:] != ["bob@example.test"]


def test_a_short_id_leaves_numbers_in_peoples_words_alone(database):
    build.send({"input": "-", "user_id": 120, "latency_ms": 100})
    problem = board.create(datasets.get("live"), Description(name="Slow"), "analyst")
    board.comment(problem, "User 120 and user 1200 waited 120 s, 100% of the time", "analyst")
    user_data.erase(["user_id=120"])
    assert board.history(problem)[-1].text == "User [deleted] and user 1200 waited 120 s, 100% of the time"


def test_a_verdict_under_way_is_not_stored_and_other_bots_go_on(database, provider):
    build.judge(provider)
    live.watch()
    barrier = Barrier(provider, after=0)
    build.send(row("a", "zq", user_id=ANN))
    with ThreadPoolExecutor() as threads:
        judging = threads.submit(live.work)
        try:
            barrier.wait(1)
            with db.transaction():
                user_data.erase(WHERE)
                threads.submit(build.send, {"input": "-", "user_id": BOB}, dataset="other").result(60)
        finally:
            barrier.open()
        judging.result()
    assert (exporter.rows("scores"), exporter.rows("calls"), len(exporter.stored("other"))) == (0, 0, 1)


def test_a_downloaded_backup_restores_and_is_logged(client, tmp_path, monkeypatch):  # noqa: F811
    build.items(3)
    assert client.get("/api/backup", headers={"X-API-Key": "ingest-key"}).status_code == 403
    (tmp_path / "backup.zip").write_bytes(client.get("/api/backup").content)
    assert backups.restore(tmp_path / "backup.zip", overwrite=True)["items"] == 3
    with acting.acting_as(Actor(name="Ada", role="admin", door="page")):
        assert zipfile.ZipFile(io.BytesIO(backup_download.in_memory())).testzip() is None
    assert db.column("SELECT action FROM activity WHERE actor = 'Ada'") == ["Downloaded a backup"]
    monkeypatch.setattr(backup_download, "MOST_MB_FOR_A_PAGE", 0)
    with pytest.raises(TooLargeError, match="judgeforge backup FILE"):
        backup_download.in_memory()


def test_only_an_admin_finds_erases_or_exports():
    with acting.acting_as(Actor(name="Al", role="analyst", door="page")):
        for service in (user_data.find, user_data.erase, user_export.document):
            with pytest.raises(ForbiddenError):
                service(WHERE)
        with pytest.raises(ForbiddenError):
            backup_download.chunks()
