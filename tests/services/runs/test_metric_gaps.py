"""A backfill fills in a metric on the items that were judged without it."""

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.runs import backfills, monitors
from judgeforge_core.services.setup import definitions
from tests import build
from tests.services.runs.live import edit, panel, send, values, watch, work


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
