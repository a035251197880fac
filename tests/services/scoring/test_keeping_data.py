"""Backups, and deleting on purpose."""

import json
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date

import psycopg
import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.runs import Progress
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.data import backups, curation, erasing
from judgeforge_core.services.monitoring import anchors
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import alerts as alert_store
from judgeforge_core.store import reports as report_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_states
from tests import build
from tests.processes import until
from tests.provider import Value
from tests.services.scoring.checks import Barrier, assert_whole, everything, kept, launch
from tests.store import recount

SECRET = "quokka"
AWKWARD = 'tab\t new\nline \\N \\. "Ünïcödé" 🦘'


def tables_holding(word):
    return {name for name, rows in everything().items() if any(word in row for row in rows)}


@pytest.fixture
def history(database, provider):
    """Live traffic whose item `private` has been judged, reviewed, copied, anchored, quoted and reported."""
    provider.answer = lambda asked: Value(True, f"It says: {asked.part('output')}")
    build.metric()
    private = {"id": "private", "input": f"{SECRET}?", "output": f"{SECRET}!", "metadata": {"customer": SECRET}}
    others = [{"id": f"i{n}", "input": f"Q{n}", "output": AWKWARD, "metadata": {"customer": "acme"}} for n in range(3)]
    build.send(private, *others)
    build.send(private | {"reference": f"{SECRET}."})
    build.ratings({"private": True, "i0": False}, "live", explanation=AWKWARD)
    example = {"item": private, "value": True, "explanation": f"{SECRET} is right", "dataset": "live"}
    build.judge(provider, examples={"correct": [example]})
    build.judge(provider, "other")
    definitions.save(Jury.parse(name="panel", judges=["model", "other"]))
    build.run("live", ["panel"])
    live = datasets.get("live")
    curation.copy_to_golden(live, ALL, "golden")
    build.run()
    definitions.save(Rubric.parse(name="only", metrics=["correct"]))
    monitors.save(Monitor(rubric="only", judge="model", anchors="golden"))
    assert anchors.check_today() == 1
    report_store.store_report(
        live.id, date(2026, 1, 5), "basis", {"changes": [{"why": f"Mostly customer = {SECRET}."}]}
    )
    alert_store.add("drift", live.id, "A fall", f"Mostly customer={SECRET}.", "link")
    alert_store.add("week:1", None, "The week", f"live: It fell in customer={SECRET}.\nother: Steady.", "link")
    return live


def test_deleting_an_item_removes_its_text_from_every_table(history, cli):
    assert tables_holding(SECRET) >= {
        "revisions",
        "scores",
        "calls",
        "versions",
        "prompts",
        "segments",
        "reports",
        "alerts",
    }
    before = kept()
    assert "--yes" in cli("delete", "--dataset", "live", "--item", "private", status=2)["error"]
    assert kept() == before
    cli("delete", "--dataset", "live", "--item", "private", "--yes")
    assert tables_holding(SECRET) == set()
    assert_whole("live", per_item=3)
    assert_whole("golden")


def test_a_report_forgets_a_deleted_value_of_a_key_that_has_outgrown_its_segments(history, cli):
    build.send(*({"input": "q", "metadata": {"customer": f"c{n}"}} for n in range(60)))
    assert "customer" not in datasets.segments(history)
    cli("delete", "--dataset", "live", "--item", "private", "--yes")
    assert tables_holding(SECRET) == set()


def test_a_typed_few_shot_anchor_goes_with_the_last_dataset_that_has_its_text(database, provider, cli):
    build.metric()
    private, own = {"input": f"{SECRET}?", "output": "Yes."}, {"input": "Made up?", "output": "Yes."}
    build.send(private, dataset="first")
    build.send(private, dataset="second")
    build.judge(provider, examples={"correct": [{"item": item, "value": True} for item in (private, own)]})
    cli("delete", "--dataset", "first", "--yes")
    assert tables_holding(SECRET) == {"revisions", "versions"}
    cli("delete", "--dataset", "second", "--yes")
    assert (tables_holding(SECRET), tables_holding("Made up")) == (set(), {"versions"})


def test_a_judge_that_starts_during_a_deletion_does_not_store_the_deleted_text_in_its_prompt(history):
    build.items(2, "unrelated")
    run = launch("unrelated")
    with ThreadPoolExecutor() as pool, db.transaction():
        erasing.erase_dataset(history, with_copies=True)
        working = pool.submit(build.complete, run)
        wait([working], timeout=10)
    assert working.result().progress == Progress(ok=2)
    assert tables_holding(SECRET) == set()


def test_deleting_a_dataset_removes_its_text_from_every_table(history, cli):
    build.items(2, "unrelated")
    build.run("unrelated")
    cli("delete", "--dataset", "live", "--yes", "--with-copies")
    assert tables_holding(SECRET) == tables_holding("🦘") == set()
    assert [alert.body for alert in alert_store.alerts(10)] == ["other: Steady."]
    assert_whole("unrelated")
    assert recount.mismatches(datasets.get("golden").id) == 0
    upkeep.sweep()


@pytest.mark.parametrize(("what", "left"), [(("--item", "i3"), 9), ((), 0)])
def test_a_verdict_under_way_does_not_bring_a_deleted_text_back(lab, provider, cli, what, left):
    barrier, run = Barrier(provider, 2), launch()
    with ThreadPoolExecutor() as pool:
        working = pool.submit(build.complete, run)
        barrier.wait(4)
        cli("delete", "--dataset", "golden", *what, "--yes")
        barrier.open()
    assert working.result().progress == Progress(ok=left)
    assert db.value("SELECT count(*) FROM calls") == left
    assert recount.mismatches(lab.id) == 0


def test_a_backup_moves_everything_to_a_user_who_only_owns_a_schema(history, cli, configure, new_database, tmp_path):
    cli("backup", "all.zip")
    before, target, user = kept(), new_database(empty=True), f"user_{uuid.uuid4().hex}"
    assert (tmp_path / "all.zip").stat().st_mode & 0o077 == 0
    with psycopg.connect(target, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {user}; CREATE SCHEMA judgeforge AUTHORIZATION {user}")
    configure(DATABASE_URL=f"{target}?options=-c%20role%3D{user}")
    db.engine().dispose()
    cli("list", "datasets")
    cli("restore", "all.zip")
    assert kept() == before
    assert build.run("live", ["panel"], fresh=True).progress == Progress(ok=4)
    assert_whole("live", per_item=3)


def test_restore_overwrites_only_when_asked_and_gives_out_no_id_twice(lab, cli):
    build.run()
    last_call = db.value("SELECT max(id) FROM calls")
    db.run("DELETE FROM calls WHERE id = %(id)s", id=last_call)
    cli("backup", "all.zip")
    saved = kept()
    build.items(3, "later")
    now = kept()
    assert "--overwrite" in cli("restore", "all.zip", status=2)["error"]
    assert kept() == now
    cli("restore", "all.zip", "--overwrite")
    assert kept() == saved
    build.run(fresh=True)
    assert last_call not in db.column("SELECT id FROM calls")


def test_restore_outlasts_a_deadlock_with_a_reader(lab, database, cli, tmp_path):
    cli("backup", "all.zip")
    tables = ", ".join(f"judgeforge.{name}" for name in everything())
    waits = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'rollups'::regclass"
    with ThreadPoolExecutor() as pool, psycopg.connect(database) as reader:
        reader.execute("SET deadlock_timeout = '1min'")  # so that the restore is the one to notice
        reader.execute("SELECT FROM judgeforge.rollups")
        restored = pool.submit(backups.restore, tmp_path / "all.zip", overwrite=True)
        until(lambda: db.value(waits))
        reader.execute(f"LOCK TABLE {tables} IN ACCESS SHARE MODE")
        reader.rollback()
        assert restored.result()["items"] > 0


def test_restore_does_not_lose_a_pasted_key_unasked(configure, cli):
    configure(JUDGE_API_BASE="http://127.0.0.1:9/v1", JUDGE_MODEL="any")
    cli("backup", "all.zip")
    cli("restore", "all.zip")
    judge_states.set_key(lookup.stored(Judge, "default").id, "http://127.0.0.1:9/v1", "pasted")
    assert "--overwrite" in cli("restore", "all.zip", status=2)["error"]


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in (members | {name: change(members[name])}).items():
            archive.writestr(each, content)
    return path.read_bytes()


def test_a_damaged_or_newer_backup_changes_nothing(lab, cli, tmp_path):
    build.run()
    path = tmp_path / "all.zip"
    cli("backup", path)
    whole, middle = path.read_bytes(), path.stat().st_size // 3

    def newer(text):
        return json.dumps(json.loads(text) | {"migrations": ["999_later.sql"]})

    damages = [
        ("damaged", lambda: b""),
        ("damaged", lambda: whole[:middle]),
        ("damaged", lambda: whole[:middle] + bytes(200) + whole[middle + 200 :]),
        ("damaged", lambda: rewritten(path, "calls.tsv", lambda text: text.partition(b"\n")[2])),
        ("damaged", lambda: rewritten(path, "items.tsv", lambda text: text * 2)),
        ("damaged", lambda: rewritten(path, "items.tsv", lambda text: b"nonsense\n")),
        ("damaged", lambda: rewritten(path, "manifest.json", lambda text: b"[]")),
        ("newer", lambda: rewritten(path, "manifest.json", newer)),
    ]
    build.items(3, "later")
    before = everything()
    for word, damage in damages:
        path.write_bytes(whole)
        path.write_bytes(damage())
        assert word in cli("restore", path, "--overwrite", status=2)["error"]
        assert everything() == before


def test_backup_replaces_only_a_backup(database, cli, tmp_path):
    (tmp_path / "notes.txt").write_text("Mine.")
    cli("backup", "notes.txt", status=2)
    assert (tmp_path / "notes.txt").read_text() == "Mine."
    assert cli("backup", "all.zip") == cli("backup", "all.zip")
    cli("backup", "nowhere/all.zip", status=2)
    cli("restore", "missing.zip", status=2)


def test_a_newer_schema_is_refused(cli):
    db.run("INSERT INTO migrations (name) VALUES ('999_later.sql')")
    assert "newer JudgeForge" in cli("list", "datasets", status=2)["error"]
