from datetime import UTC, datetime, timedelta

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs import queue, unwatched
from judgeforge_core.services.setup import definitions
from tests import build
from tests.services.runs.live import BAD_KEY, backlog, number, panel, send, values, watch, work


@pytest.fixture(autouse=True)
def monitor(database, provider):
    build.judge(provider)
    return watch()


def test_without_a_worker_it_says_so_with_the_oldest_wait():
    send(3)
    [waiting] = queue.waiting()
    assert (waiting.judge, waiting.items, queue.workers()) == ("model", 3, {})
    assert "No worker is running" in waiting.reason
    assert datetime.now(UTC) - waiting.oldest < timedelta(hours=1)


def test_a_paused_judge_is_named_with_its_last_error(provider):
    provider.answer = lambda asked: BAD_KEY
    send(3)
    work()
    [waiting], [trouble] = queue.waiting(), queue.troubles()
    assert waiting.reason == f"The judge is paused. {trouble.reason}"
    assert (trouble.judge, bool(trouble.paused_at)) == ("model", True)
    assert "key" in trouble.last_error
    assert queue.call_log(datasets.get("live"), only_errors=True)


def test_a_missing_key_is_the_reason():
    definitions.save(Judge.parse(name="hosted", provider="openai", model="any"))
    watch(dataset="bot", judge="hosted")
    send(1, "bot")
    work()
    assert "OPENAI_API_KEY" in queue.waiting()[0].reason


def test_a_monitor_that_is_switched_off_holds_its_items(provider):
    send(2)
    watch(enabled=False)
    work()
    assert ([each.reason for each in queue.waiting()], provider.asked) == (["The monitor is switched off."], [])


def test_an_item_waits_once_for_a_whole_jury(provider):
    panel(provider)
    watch(dataset="bot", jury="panel")
    send(4, "bot")
    assert (len(queue.waiting()), backlog("bot"), backlog("live")) == (3, 4, 0)


def test_failures_are_grouped_by_reason_and_retried(provider):
    provider.answer = lambda asked: "I cannot say." if number(asked) < 2 else True
    send(3)
    work()
    live = datasets.get("live")
    [failed] = queue.failures(live)
    assert (failed.judge, failed.n, failed.retryable) == ("model", 2, True)
    assert {call.item_id for call in queue.call_log(live, "cannot say")} == {"i0", "i1"}
    provider.answer = lambda asked: False
    assert queue.retry(live, "model", failed.failure) == 2
    work()
    assert (queue.failures(live), values()) == ([], {"i0": False, "i1": False, "i2": True})


def test_items_outside_a_filter_or_sample_are_counted_unless_they_were_judged(monkeypatch):
    watch(dataset="bot", where={"topic": "billing"}, sample=0.5)
    send(10, "bot", topic="other")
    send(range(10, 50), "bot", topic="billing")
    build.ratings({"i0": True}, "bot", rater="model", rater_kind="judge")
    [found] = unwatched.of_dataset(datasets.get("bot"))
    assert (found.looked_at, found.outside_filter, found.outside_sample) == (50, 9, 40 - backlog("bot"))
    monkeypatch.setattr(unwatched, "LOOKED_AT", 40)
    [newest] = unwatched.of_dataset(datasets.get("bot"))
    assert (newest.has_older, newest.outside_filter, newest.outside_sample) == (True, 0, found.outside_sample)
    assert unwatched.of_dataset(datasets.get("live")) == []
