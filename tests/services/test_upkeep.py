"""Upkeep passes over a bot that has not changed, and over no other."""

from datetime import timedelta

import pytest

from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import drift_alerts, markers
from judgeforge_core.settings import today
from judgeforge_core.store import items
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.runs.live import send, watch, work


@pytest.fixture
def bots(database, provider):
    build.judge(provider)
    for name in ("shop", "help"):
        send(2, name)
        watch(dataset=name, audit_size=0)


def reviewed():
    """Do the upkeep, and name the bots that it reviewed."""
    names = []

    def start(part, dataset_id):
        if part == "review":
            names.append(datasets.by_id(dataset_id).name)
        upkeep.do_part(part, dataset_id)

    upkeep.sweep()
    upkeep.review(start)
    return sorted(names)


def test_each_kind_of_change_is_noticed_once_and_only_for_its_bot(bots, monkeypatch):
    shop = datasets.get("shop")
    assert reviewed() == ["help", "shop"]
    changes = {
        "a late item": lambda: send([7], "shop", created_at=f"{today() - timedelta(days=90)}T10:00:00Z"),
        "its score": work,
        "a label": lambda: build.ratings({"i7": False}, "shop"),
        "an edited item": lambda: send([7], "shop", output="Another answer"),
        "a release note": lambda: markers.add_release_note(shop, today(), "New index"),
        "an edited monitor": lambda: watch(dataset="shop", audit_size=0, sample=0.5),
        "a deleted item": lambda: erasing.erase_item(items.by_name(shop.id, ["i0"])["i0"]),
    }
    for what, change in changes.items():
        assert reviewed() == [], f"before {what}"
        change()
        assert reviewed() == ["shop"], what
    build.metric(judge_instructions="Be strict.")
    assert reviewed() == ["help", "shop"]
    monkeypatch.setattr(upkeep, "today", lambda: today() + timedelta(days=1))
    assert reviewed() == ["help", "shop"]
    assert reviewed() == []
    assert db.value("SELECT count(*) FROM dataset_changes") == 2


def test_a_bot_stays_due_if_its_review_fails_or_it_changes_meanwhile(bots, monkeypatch):
    def disturbed(dataset):
        if dataset.name == "shop":
            raise ZeroDivisionError
        send([9], "help")

    with monkeypatch.context() as patch:
        patch.setitem(upkeep._BOT_PARTS, "review", [disturbed, drift_alerts.notice_drift])
        assert reviewed() == ["help", "shop"]
    assert reviewed() == ["help", "shop"]
    assert reviewed() == []
