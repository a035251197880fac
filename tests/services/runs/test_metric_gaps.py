"""What a backfill offers after a rubric has changed, and that it pays for nothing twice."""

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.runs import Progress
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import backfills, monitors, runs
from judgeforge_core.services.setup import definitions
from tests import build
from tests.provider import Http
from tests.services.runs.live import edit, number, panel, send, values, watch, work


@pytest.fixture
def two(database, provider):
    build.judge(provider)
    build.rubric("two", build.metric().name, build.metric("polite").name)


@pytest.mark.parametrize("rater", ["model", "panel"])
def test_a_restored_metric_is_filled_in_alone_and_once(two, provider, rater):
    panel(provider)
    build.items([{"id": "earlier", "input": "Question 9", "output": "Yes"}], "live", kind="live")
    monitor = watch(rubric="two", **{"jury" if rater == "panel" else "judge": rater})
    for numbers, archived in (([0], True), ([1, 2], False)):
        send(numbers)
        work()
        definitions.set_archived(Metric, "polite", archived)
    assert (backfills.size(monitor, 10), backfills.gaps(monitor, 10)) == (1, {"correct": 0, "polite": 2})

    calls, estimate = len(provider.asked), backfills.cost(monitor, "Polite")
    backfills.start(monitor, "polite")
    with pytest.raises(InputError, match="No item is waiting"):
        backfills.start(monitor, "polite")
    work()
    assert [asked.names for asked in provider.asked[calls:]] == [["polite"]] * estimate.calls
    assert (estimate.items, values(rater, metric="polite").keys()) == (2, {"i0", "i1", "i2"})
    assert (backfills.size(monitor, 10), backfills.gaps(monitor, 10)) == (1, {"correct": 0, "polite": 0})


def test_a_new_metric_is_offered_for_the_sample_alone(two):
    monitor = watch(rubric="two", sample=0.5)
    send(20)
    work()
    build.metric("brief")
    edit(Rubric, "two", metrics=["correct", "polite", "brief"])
    assert 0 < backfills.gaps(monitor, 50)["brief"] == len(values()) < 20
    backfills.start(monitor, "brief")
    work()
    assert values(metric="brief").keys() == values().keys()


def test_a_conversation_metric_is_missing_once_for_each_conversation(two):
    watch(rubric="two")
    send(3, session_id="chat")
    work()
    build.metric("resolved", scope="conversation")
    edit(Rubric, "two", metrics=["correct", "polite", "resolved"])
    assert backfills.gaps(monitors.listing()[0], 10) == {"correct": 0, "polite": 0, "resolved": 1}


def test_a_metric_that_the_monitor_does_not_judge_is_refused(two):
    with pytest.raises(InputError, match="does not judge the metric 'polite'"):
        backfills.cost(watch(), "polite")


def test_one_metrics_backfill_hides_no_gap_of_another(two):
    monitor = watch(rubric="two")
    send(3)
    work()
    edit(Rubric, "two", metrics=["correct", "polite", build.metric("brief").name, build.metric("kind").name])
    backfills.start(monitor, "brief")
    assert backfills.gaps(monitor, 10) == {"correct": 0, "polite": 0, "brief": 0, "kind": 3}


def chats(numbers):
    build.send(*({"id": f"i{n}", "input": f"Question {n}", "output": "Yes", "session_id": n // 3} for n in numbers))
    work()
    return {int(name[1:]) for name in values()} & set(numbers)


def are_whole(drawn):
    return bool(drawn) and all(n // 3 * 3 + turn in drawn for n in drawn for turn in range(3))


def test_a_conversation_metric_that_comes_or_goes_draws_no_earlier_item_again(two):
    monitor = watch(rubric="two", sample=0.4)
    assert not are_whole(chats(range(45)))
    edit(Rubric, "two", metrics=["correct", "polite", build.metric("resolved", scope="conversation").name])
    for start, is_archived in ((45, False), (90, True), (135, False)):
        definitions.set_archived(Metric, "resolved", is_archived)
        assert (monitors.sweep(), backfills.size(monitor, 500)) == (0, 0)
        assert are_whole(chats(range(start, start + 45)))
    assert (monitors.sweep(), backfills.size(monitor, 500)) == (0, 0)


def test_a_monitor_that_begins_with_a_conversation_metric_backfills_whole_conversations(two):
    chats(range(45))
    edit(Rubric, "two", metrics=["correct", build.metric("resolved", scope="conversation").name])
    monitor = watch(rubric="two", sample=0.4)
    backfills.start(monitor)
    work()
    assert are_whole({int(name[1:]) for name in values()})
    definitions.set_archived(Metric, "resolved", True)
    assert backfills.size(monitor, 500) == 0


def test_a_cancelled_backfill_that_is_started_again_and_resumed_pays_once(two, provider):
    build.items(6, "live", kind="live")
    monitor = watch(rubric="two")
    first = backfills.start(monitor)
    runs.cancel(first)
    second = backfills.start(monitor)
    runs.resume(first)
    work()
    assert (len(provider.asked), runs.status(first).progress.ok, runs.status(second).progress.ok) == (6, 12, 12)


@pytest.mark.parametrize("trouble", [Http(400, "No"), "No idea."], ids=["rejected", "unreadable"])
def test_two_runs_of_the_same_items_both_end_when_a_request_fails(two, provider, trouble):
    dataset, plan = build.items(4), Catalog().plan(["model"], metrics=["correct"])
    provider.answer = lambda asked: trouble if number(asked) == 3 else None
    both = [runs.launch(dataset, plan, wake=False) for _ in range(2)]
    work()
    assert [runs.status(run).progress for run in both] == [Progress(ok=3, failed=1)] * 2
