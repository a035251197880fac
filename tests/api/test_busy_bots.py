"""What ingest does while something long goes on: an import, a deletion or a restore."""

import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from judgeforge_core.domain.items import Item
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import backups, erasing, ingest, protection
from judgeforge_core.services.data.protection import Protection
from judgeforge_core.services.setup import lab_file
from judgeforge_core.store import deleted_datasets
from judgeforge_core.store.postgres import db
from tests.api import exporter
from tests.api.test_trace_items import turn


def send(client, door, bot, number=1):
    path, body = {
        "item": ("/api/ingest", {"id": f"n{number}", "input": "Hello", "output": "Hi", "dataset": bot}),
        "batch": ("/api/ingest", {"items": [{"input": "Hello " * 4000}], "dataset": bot}),
        "trace": ("/v1/traces", exporter.request(turn(number))),
        "feedback": ("/api/feedback", {"item_id": "n1", "value": True}),
        "score": ("/api/public/scores", [{"traceId": "a" * 32, "name": "thumbs_up", "value": 1}]),
        "file": (f"/api/import?dataset={bot}&filename=a.json", [{"input": "Hello", "output": "Hi"}]),
    }[door]
    return client.post(path, json=body, headers={"X-JudgeForge-Dataset": bot})


@contextmanager
def in_open_transaction(work):
    """Do `work` on another thread, and commit it after the block."""
    done, may_commit = threading.Event(), threading.Event()

    def hold():
        with db.transaction():
            work()
            done.set()
            may_commit.wait(60)

    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(hold)
        try:
            assert done.wait(60)
            yield
        finally:
            may_commit.set()
        held.result()


def wait_for_blocked(sessions):
    sql = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    while db.value(sql) < sessions:
        time.sleep(0.01)


def test_a_bot_is_served_while_another_bots_requests_wait(client):
    def begin_import():
        ingest.ingest([ingest.Incoming(Item(input="Hello"), "busy")])

    mixed = {"items": [{"id": "both", "input": "Hello", "dataset": bot} for bot in ("another", "busy")]}
    with ThreadPoolExecutor(80) as pool:
        with in_open_transaction(begin_import):
            waiting = [pool.submit(send, client, ("item", "batch", "trace")[n % 3], "busy", n + 1) for n in range(70)]
            waiting.append(pool.submit(client.post, "/api/ingest", json=mixed))
            wait_for_blocked(4)
            for door in ("item", "batch", "trace", "feedback", "score"):
                assert send(client, door, "another").is_success
            assert not any(request.done() for request in waiting)
        assert all(request.result().is_success for request in waiting)
    assert datasets.size(datasets.get("busy")) == 72


def test_no_door_acknowledges_what_a_restore_discards(client, tmp_path, monkeypatch):
    send(client, "item", "shop")
    backups.backup(tmp_path / "all.zip")
    answers = []

    def send_while_the_file_is_checked(_):
        answers.extend(
            send(client, door, "shop", 2) for door in ("item", "batch", "trace", "feedback", "score", "file")
        )

    with ThreadPoolExecutor(1) as pool:
        # On another thread, which is outside the restore's transaction.
        monkeypatch.setattr(
            zipfile.ZipFile, "testzip", lambda _: pool.submit(send_while_the_file_is_checked, _).result()
        )
        backups.restore(tmp_path / "all.zip", overwrite=True)
    assert [(answer.status_code, "retry-after" in answer.headers) for answer in answers] == [(503, True)] * 6
    assert send(client, "item", "shop", 2).json()["accepted"] == 1


def test_what_came_while_a_restore_was_starting_is_kept_under_the_restored_masking(client, tmp_path, cli):
    send(client, "item", "shop", 1)
    client.put("/api/datasets/masking?dataset=shop", json={"mask": "store"}).raise_for_status()
    backups.backup(tmp_path / "all.zip")
    client.put("/api/datasets/masking?dataset=shop", json={"mask": "off"}).raise_for_status()
    send(client, "item", "shop", 2)
    send(client, "trace", "shop", 2)
    began = time.monotonic()
    sent = [
        {"id": "late", "input": "Write to kim@example.com", "dataset": "shop"},
        {"id": "first", "input": "Hello", "dataset": "new bot"},
    ]
    client.post("/api/ingest", json={"items": sent}).raise_for_status()
    send(client, "trace", "shop", 3)
    for name in ("n1", "late", "later"):
        thumb = {"dataset": "shop", "item_id": name, "value": False, "comment": "No"}
        client.post("/api/feedback", json=thumb).raise_for_status()
    before = {item["id"] for item in cli("export", "items", "--dataset", "shop")}
    backups.restore(tmp_path / "all.zip", overwrite=True, began=began)
    client.post("/api/ingest", json={"id": "later", "input": "Hello", "dataset": "shop"})
    now = {item["id"]: item["input"] for item in cli("export", "items", "--dataset", "shop")}
    assert before ^ now.keys() == {"n2", turn(2)[0]["traceId"], "later"}
    assert now["late"].startswith("Write to <EMAIL")
    assert datasets.size(datasets.get("new bot")) == 1
    thumbs = {each["item_id"]: each["comment"] for each in cli("export", "feedback", "--dataset", "shop")}
    assert thumbs == {"n1": "No", "late": "No", "later": "No"}


def test_a_restore_weakens_no_masking_and_has_the_backups_expiry(database, tmp_path):
    lab_file.apply_file(b"datasets: [{name: shop, mask_patterns: ['A-[0-9]+']}, {name: open, mask: 'off'}]")
    backups.backup(tmp_path / "all.zip")
    later = (
        b"datasets: [{name: Shop, mask: store, mask_patterns: ['B-[0-9]+'], keep_days: 1}, {name: New, mask: store}]"
    )
    lab_file.apply_file(later)
    backups.restore(tmp_path / "all.zip", overwrite=True)
    assert [protection.of_name(name) for name in ("shop", "new", "open")] == [
        Protection(mask="store", patterns=("B-[0-9]+", "A-[0-9]+")),
        Protection(mask="store"),
        Protection(),
    ]


def test_a_restore_puts_back_every_index_and_key(database, tmp_path):
    sql = """
        SELECT indexdef FROM pg_indexes WHERE schemaname = 'judgeforge'
        UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = 'judgeforge'::regnamespace ORDER BY 1
    """
    before = db.column(sql)
    backups.backup(tmp_path / "all.zip")
    backups.restore(tmp_path / "all.zip")
    assert db.column(sql) == before


@pytest.mark.parametrize("is_superuser", [True, False])
def test_a_deletion_that_is_cut_off_shows_nothing_and_is_finished_later(client, api, golden, monkeypatch, is_superuser):
    [dataset] = datasets.listing()
    purge_batch = deleted_datasets.purge_batch

    def cut_off_after_a_batch(dataset_id):
        purge_batch(dataset_id)
        raise KeyboardInterrupt

    monkeypatch.setattr(deleted_datasets, "BATCH", 5)
    if not is_superuser:
        monkeypatch.setattr(deleted_datasets, "_switch_triggers_off", lambda: False)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(deleted_datasets, "purge_batch", cut_off_after_a_batch)
        erasing.erase_dataset(dataset)
    assert (datasets.size(dataset), datasets.listing()) == (7, [])
    api(f"GET /runs/{golden}", status=404)
    assert send(client, "item", dataset.name).json()["accepted"] == 1

    upkeep.expire_and_delete(lambda: False)
    tables = ("datasets", "items", "revisions", "scores", "current_scores", "human_reviews", "runs", "rollups")
    assert [db.value(f"SELECT count(*) FROM {table}") for table in tables] == [1, 1, 1, 0, 0, 0, 0, 0]
    assert datasets.size(datasets.get(dataset.name)) == 1


def test_every_key_that_leads_to_an_item_is_one_that_a_purge_can_follow(database):
    keys, parents = deleted_datasets.references(), ["items"]
    for parent in parents:
        own = [key for key in keys if key.parent == parent]
        assert all(key.cascades and key.parent_column == "id" for key in own), own
        parents += [key.child for key in own]
    assert "review_steps" in parents
