"""Each backup here was written by a released schema, with simulated data. It must open, whole, for good.

The `schema-` backups hold the same datasets. `schema-006.json` has what their exports held at first: the number of
rows, and the last ones in full.
"""

import json
from pathlib import Path

import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.catalog import datasets, explorer, lookup, splits
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.monitoring import drift
from judgeforge_core.store import alerts as alert_store
from judgeforge_core.store import reviews, tunings
from judgeforge_core.store.postgres import migrations
from tests import build
from tests.services.runs.live import send, values, work
from tests.store import recount

BACKUPS = sorted(Path(__file__).parent.glob("schema-*.zip"))


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_it_opens_through_every_later_migration_and_takes_new_work(cli, provider, backup):
    cli("restore", backup)
    assert migrations.applied() >= migrations.known().keys()
    for dataset, then in json.loads(backup.with_name("schema-006.json").read_text(encoding="utf-8")).items():
        for part, count in then.pop("counts").items():
            now = cli("export", part, "--dataset", dataset)
            assert len(now) == count
            assert all(old.items() <= new.items() for old, new in zip(then[part][::-1], now[::-1], strict=False))
        assert recount.mismatches(datasets.get(dataset).id) == 0
    old = next(score for score in cli("export", "scores", "--dataset", "golden") if score["current"] and score["value"])
    found = explorer.find(datasets.get("golden"), Selection(words=old["explanation"], words_in=("explanations",)))
    assert explorer.item(datasets.get("golden"), old["item_id"]).id in found.ids

    raters = cli("agreement", "--dataset", "golden", "--metric", "correct")["raters"]
    assert [(each["name"], each["n"], each["failed"]) for each in raters] == [
        ("first", 44, 0),
        ("pair", 44, 0),
        ("second", 43, 1),
    ]
    build.judge(provider)
    assert build.run().progress.ok == 44


def test_tunings_looks_alerts_and_the_origin_of_copies_are_kept(cli):
    cli("restore", Path(__file__).with_name("lab-006.zip"))
    golden = datasets.get("golden")
    assert tunings.latest(golden.id, "correct", "model").outcome["proposal"] == "model@tuning 1, proposal 1"
    assert len(splits.looks(golden, lookup.stored(Metric, "correct"))) == 1
    assert [alert.title for alert in alert_store.alerts(10)] == ["A simulated alert"]
    assert len(cli("export", "items", "--dataset", "copied")) == 1
    cli("delete", "--dataset", "live", "--yes", "--with-copies")
    assert cli("export", "items", "--dataset", "copied") == []


def test_code_judges_get_a_new_version_that_the_chart_marks(cli):
    cli("restore", Path(__file__).with_name("signs-006.zip"))
    assert {judge["version"] for judge in cli("list", "judges")["judges"]} == {2}
    assert cli("list", "juries")["juries"][0]["version"] == 2
    raters = cli("agreement", "--dataset", "live", "--metric", "correctness")["raters"]
    assert [(each["n"], each["basis"]["outdated"]) for each in raters] == [(2, True)] * 3

    send([9], output="-$40", reference="$40", created_at="2026-06-02T12:00Z")
    work()
    assert values("code-exact-match", metric="correctness") == {f"i{n}": n != 9 for n in (0, 1, 2, 3, 9)}
    (watch,) = drift.survey(datasets.get("live"), judge="code-exact-match").watches
    assert [(str(marker.day), marker.kind) for marker in watch.markers] == [("2026-06-02", "prompt")]
    assert Catalog().plan(["code-exact-match@1"], metrics=["correctness"]).judges[0].version == 2


def test_disputed_labels_that_were_promoted_get_their_lane_back(cli):
    cli("restore", Path(__file__).with_name("signs-006.zip"))
    for dataset in ("promoted", "promoted again"):
        lanes = {each["item_id"]: each["lane"] for each in cli("export", "reviews", "--dataset", dataset)}
        assert lanes == {"i0": "curated", "i1": "curated", "i2": "disputed"}


def test_files_that_were_imported_before_add_nothing(cli):
    cli("restore", Path(__file__).with_name("labels-006.zip"))
    files = Path(__file__).with_name("files")
    for name, label in (("sheet.csv", "Verdict"), ("numbers.jsonl", "human"), ("lists.csv", None)):
        done = cli(
            "import", files / name, "--dataset", "sheet", *(["--label", f"{label}=correctness"] if label else [])
        )
        assert (done["accepted"], done["labels"]) == (0, 0), name
    assert cli("import-ratings", files / "ratings.csv", "--dataset", "bot")["accepted"] == 0


def test_earlier_labels_come_back_and_earlier_edits_outlast_a_resend(cli):
    cli("restore", Path(__file__).with_name("labels-006.zip"))
    standing = reviews.standing(datasets.get("bot").id, lookup.stored(Metric, "stars"))
    assert [(label.item_id, label.value) for label in standing] == [("back", 4)]
    assert build.send({"id": "edited", "input": "r", "output": "a"}, dataset="bot").duplicates == 1
    build.send({"id": "twice", "input": "s", "output": "a"}, dataset="bot")
    assert explorer.item(datasets.get("bot"), "twice").item.reference == "Added by hand"


def test_the_present_schema_has_its_backup():
    assert BACKUPS[-1].stem == f"schema-{max(migrations.known())[:3]}"
