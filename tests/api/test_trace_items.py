"""One turn is one item and is paid for once, however its spans arrive."""

import itertools
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.report import as_html, as_markdown
from judgeforge_core.services import links, upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import backups, erasing, ingest, revising, traces
from judgeforge_core.services.monitoring import weekly
from judgeforge_core.services.runs import backfills, monitors
from judgeforge_core.store.postgres import db
from tests import build
from tests.api import exporter
from tests.api.exporter import ANSWER, PASSAGE, later, model_call, root, rows, send, stored, trace_id, turn
from tests.processes import until
from tests.services.runs import live

A_DAY = 86_401


@pytest.fixture
def monitor(client, provider):
    build.judge(provider)
    return live.watch()


def judge():
    monitors.sweep()
    live.work()


def test_spans_that_come_seconds_apart_in_any_order_are_one_revision_and_one_call(client, monitor, provider):
    orders = list(itertools.permutations(range(3)))
    for step in range(3):
        for number, order in enumerate(orders, 1):
            send(client, turn(number)[order[step]])
        later(6)
        judge()
        assert (provider.asked, backfills.size(monitor, 100)) == ([], 0)
    later(3)
    assert rows("run_items") == len(orders)
    judge()
    assert [(each.revision, each.item.output, each.item.passages) for each in stored()] == [(1, ANSWER, [PASSAGE])] * 6
    assert len(live.values()) == rows("scores") == len(orders)


def test_a_trace_without_its_root_is_shown_after_ten_seconds_and_judged_after_thirty(client, monitor, provider):
    send(client, model_call(1), model_call(2, "A draft"))
    later(9)
    assert stored() == []
    later(2)
    judge()
    assert ([each.item.output for each in stored()], provider.asked) == ([ANSWER, "A draft"], [])
    send(client, model_call(2, "The last word", number=4), root(2, "The last word"))
    later(20)
    judge()
    assert [each.revision for each in stored()] == [1, 1]
    assert sorted(asked.part("output") for asked in provider.asked) == ["The last word", ANSWER]


def test_a_draft_is_withdrawn_when_the_turn_goes_on_with_a_tool(client, monitor):
    send(client, model_call(answer=None))
    later(11)
    assert stored()[0].item.bot_error
    call = "llm.output_messages.0.message.tool_calls.0.tool_call.function"
    retried = model_call(answer="x", number=4, **{f"{call}.name": "track", f"{call}.arguments": "{}"})
    retried["attributes"] = [each for each in retried["attributes"] if each["value"]["stringValue"] != "x"]
    send(client, retried)
    later(60)
    assert (stored(), rows("run_items")) == ([], 0)
    send(client, model_call(number=5), root())
    assert [(each.revision, each.item.output) for each in stored()] == [(1, ANSWER)]


def test_late_spans_make_one_revision_which_is_free_if_the_judge_is_asked_the_same(client, monitor, provider):
    send(client, *turn())
    later(9)
    judge()
    send(client, exporter.span(7, "", {"user.id": "u1"}))
    send(client, exporter.span(8, "", {"session.id": "s1"}))
    later(9)
    judge()
    (found,) = stored()
    assert (found.revision, found.item.session_id, rows("scores"), len(provider.asked)) == (2, "s1", 2, 1)


def test_what_a_person_labelled_or_edited_is_not_amended_under_them(client, monitor):
    send(client, root(1), root(2))
    build.ratings({trace_id(1): True}, dataset="live")
    ingest.edit(datasets.get("live"), trace_id(2), output="Corrected", reference="Mine")
    send(client, *turn(1), *turn(2))
    assert [each.item.context for each in stored()] == [None, None]
    later(9)
    assert [(each.revision, each.item.output, each.item.reference, each.item.passages) for each in stored()] == [
        (2, ANSWER, None, [PASSAGE]),
        (3, "Corrected", "Mine", [PASSAGE]),
    ]
    assert rows("run_items") == 2


def test_a_repeat_or_straggler_changes_nothing_after_an_edit_a_deletion_or_expiry(client, monitor):
    everything = [span for number in (1, 2, 3, 4) for span in turn(number)]
    send(client, *everything)
    later(9)
    ingest.edit(datasets.get("live"), trace_id(2), output="Corrected")
    erasing.erase_item(stored()[2])
    assert rows("trace_parts") == 3
    before = stored()
    send(client, *everything)
    later(A_DAY)
    assert stored() == before

    upkeep.review()
    assert (rows("traces"), rows("trace_parts")) == (0, 0)
    erasing.erase_item(before.pop())
    send(client, model_call(1, "Only a part", number=9))
    send(client, *everything)
    later(60)
    assert (stored(), rows("traces")) == (before, 0)


def test_a_deleted_dataset_takes_its_spans_with_it(client):
    send(client, *turn(), model_call(2), dataset="shop")
    send(client, *turn(), dataset="other")
    erasing.erase_dataset(datasets.get("shop"))
    later(60)
    assert ([each.name for each in datasets.listing()], rows("trace_parts")) == (["other"], 1)


def test_spans_outlast_expiry_and_enter_a_backup_only_while_they_are_pending(client, monitor, configure, tmp_path):
    send(client, *turn(1), *turn(4))
    later(9)
    erasing.erase_item(stored()[1])
    send(client, *turn(2), model_call(3))
    backups.backup(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert json.loads(archive.read("manifest.json"))["rows"]["trace_parts"] == 2
    backups.restore(tmp_path / "backup.zip", overwrite=True)
    configure(JUDGEFORGE_SPAN_RETENTION_HOURS=1e-9)
    traces.expire()
    send(client, *turn(4))
    later(31)
    judge()
    assert live.values().keys() == {trace_id(number) for number in (1, 2, 3)}


def test_requests_and_workers_at_once_on_the_same_traces_lose_and_double_nothing(client, monitor):
    numbers = range(1, 31)
    start = threading.Barrier(8)

    def take_part(place):
        start.wait()
        if place >= 6:
            return [upkeep.settle_quiet_traces() for _ in range(10)]
        spans = [turn(number)[place % 3] for number in numbers][:: 1 if place < 3 else -1]
        body, sender = json.dumps(exporter.request(spans)).encode(), traces.Sender()
        return traces.receive(traces.read_spans(body, sender, is_json=True), sender)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(take_part, range(8)))
        list(pool.map(later, [9]))
    assert [(each.revision, each.item.passages) for each in stored()] == [(1, [PASSAGE])] * len(numbers)
    assert (rows("trace_parts"), rows("run_items")) == (3 * len(numbers), len(numbers))


def test_a_worker_that_starts_later_finishes_what_waited_for_it(client, monitor, provider, processes):
    send(client, *turn(1), model_call(2, "Without a root"))
    db.run("UPDATE traces SET heard_at = heard_at - interval '1 hour', due_at = due_at - interval '1 hour'")
    processes.start("worker")
    until(lambda: len(live.values()) == 2, about="for both scores")
    assert len(provider.asked) == 2


def test_an_item_that_cannot_be_stored_holds_up_no_other(client, api, monkeypatch):
    store = revising.store

    def choosy(dataset, given, *more):
        if any(item.id == trace_id(2) for item in given):
            raise InputError("A value cannot be stored")
        return store(dataset, given, *more)

    monkeypatch.setattr(revising, "store", choosy)
    send(client, *turn(1), *turn(2), *turn(3))
    later(9)
    assert sorted(each.name for each in stored()) == [trace_id(1), trace_id(3)]
    assert "1 with messages that cannot be read: A value cannot be stored" in str(api("GET /traces/check"))


def test_failed_turns_are_counted_as_the_bots_errors_and_are_not_paid_for(client, api, monitor, provider):
    send(client, *turn(1), *turn(2), model_call(3, answer=None, number=1))
    later(9)
    judge()
    assert all(asked.part("output") == ANSWER for asked in provider.asked)
    report = weekly.of_week(stored()[0].item.created_at.date())
    for render in (as_html, as_markdown):
        assert "The bot failed on 1 of 3 turns" in render(report, links.url)
        assert "where=bot_error%3Dtrue" in render(report, links.url)
    assert weekly.of_week(date(2020, 1, 1)).bots[0].bot_errors is None
    assert api("GET /analytics/overview", dataset="live")["bot_errors"] is None
    build.send({"input": "Hello?", "error": "Timeout", "bot_error": True})
    assert api("GET /analytics/overview", dataset="live")["bot_errors"]["failed"] == 1


def test_a_slow_turn_is_shown_but_not_paid_for_while_its_root_is_likely_to_come(client, monitor, provider):
    send(client, model_call(1, "norway shipping") | {"name": "rewrite_query"})
    later(11)
    assert len(stored()) == 1
    later(40)
    judge()
    send(client, model_call(1, number=4), root(1), *turn(2), *turn(3))
    later(9)
    send(client, model_call(4, "A draft"), model_call(5, "Its root is lost"))
    later(50)
    judge()
    send(client, model_call(4, number=4), root(4))
    later(71)
    judge()
    assert [each.revision for each in stored()] == [1] * 5
    assert {asked.part("output") for asked in provider.asked} == {ANSWER, "Its root is lost"}


def test_a_service_that_never_sends_roots_is_judged_after_thirty_seconds(client, monitor):
    for number, name in enumerate(["llm", "router"], 1):
        send(client, model_call(number) | {"name": name})
        later(31)
        assert rows("run_items") == number


def test_a_root_that_overtook_its_children_waits_for_them(client, monitor):
    send(client, root(1), root(2))
    later(13)
    assert (len(stored()), rows("run_items")) == (2, 0)
    send(client, *turn(1))
    later(9)
    assert ([each.revision for each in stored()], rows("run_items")) == ([1, 1], 2)


def test_failed_turns_are_no_items_while_all_answers_are_hidden(client):
    hidden = model_call(1, "__REDACTED__", number=1)
    send(client, hidden, model_call(2, answer=None, number=1))
    send(client, model_call(3, answer=None, number=1))
    assert stored() == []
    send(client, *turn(4))
    send(client, model_call(5, answer=None, number=1))
    assert [each.name for each in stored()] == [trace_id(4), trace_id(5)]


def test_feedback_for_a_deleted_traces_item_does_not_wait(client):
    send(client, *turn())
    erasing.erase_item(stored()[0])
    for number, named in itertools.product((1, 2), ({}, {"dataset": "live"})):
        body = {"item_id": trace_id(number), "value": True, **named}
        assert client.post("/api/feedback", json=body, headers=exporter.INGEST_KEY).status_code == 202
    assert db.column("SELECT DISTINCT id_key FROM waiting_feedback") == [trace_id(2)]
