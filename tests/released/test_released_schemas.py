"""Each backup here was written by a released schema, with simulated data. It must open, whole, for good.

Beside each `schema-` backup lies what its exports held then: the number of rows, and the last ones in full.
"""

import json
from pathlib import Path

import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services import catalog, datasets, splits
from judgeforge_core.store import migrations, rollups, tunings, watching
from tests import build

BACKUPS = sorted(Path(__file__).parent.glob("schema-*.zip"))


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_it_opens_through_every_later_migration_and_takes_new_work(cli, provider, backup):
    cli("restore", backup)
    assert migrations.applied() >= migrations.known().keys()
    for dataset, then in json.loads(backup.with_suffix(".json").read_text(encoding="utf-8")).items():
        for part, count in then.pop("counts").items():
            now = cli("export", part, "--dataset", dataset)
            assert len(now) == count
            assert all(old.items() <= new.items() for old, new in zip(then[part][::-1], now[::-1], strict=False))
        assert rollups.mismatches(datasets.get(dataset).id) == 0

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
    assert len(splits.looks(golden, catalog.stored(Metric, "correct"))) == 1
    assert [alert.title for alert in watching.alerts(10)] == ["A simulated alert"]
    assert len(cli("export", "items", "--dataset", "copied")) == 1
    cli("delete", "--dataset", "live", "--yes")
    assert cli("export", "items", "--dataset", "copied") == []


def test_the_present_schema_has_its_backup():
    assert BACKUPS[-1].stem == f"schema-{max(migrations.known())[:3]}"
