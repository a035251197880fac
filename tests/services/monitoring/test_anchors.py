"""Anchors that a monitor really judges."""

from datetime import timedelta

import pytest

from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import anchors, drift
from judgeforge_core.services.runs import runs
from judgeforge_core.settings import today
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring.monitored import monitor, work
from tests.services.monitoring.streams import anchor_items, today_is, traffic

pytestmark = pytest.mark.usefixtures("database")


def check(judge, days_ahead=0):
    with today_is(today() + timedelta(days=days_ahead)):
        started = anchors.check_today()
        work(judge)
    return started


def backdate(days):
    """As if everything so far had been judged so many days earlier."""
    with db.transaction():
        db.run("SET LOCAL session_replication_role = replica")
        db.run("UPDATE scores SET scored_at = scored_at - make_interval(days => %(days)s)", days=days)
        db.run("UPDATE call_totals SET hour = hour - make_interval(days => %(days)s)", days=days)


def test_anchors_are_judged_afresh_once_a_day_and_leave_current_scores_alone(provider, cli):
    build.items(anchor_items(8), "golden")
    judge = monitor(provider, anchors="golden", anchor_count=5)
    build.run()
    provider.answer = lambda _: False
    assert [check(judge), check(judge), check(judge, 1)] == [1, 0, 1]
    inputs = [asked.part("input") for asked in provider.asked[8:]]
    assert len(inputs) == 10
    assert len(set(inputs)) == 5
    assert cli("estimate", "--dataset", "golden")["estimates"][0]["raw"] == 1


def test_an_anchor_stays_as_it_was_when_its_item_is_edited_or_the_set_grows(provider):
    build.items(anchor_items(5), "golden")
    judge = monitor(provider, anchors="golden", anchor_count=5)
    check(judge)
    build.items([item | {"output": "Edited"} for item in anchor_items(30)], "golden")
    check(judge, 1)
    assert sorted(asked.user for asked in provider.asked[5:]) == sorted(asked.user for asked in provider.asked[:5])


def test_anchors_keep_to_the_budget_and_an_unfinished_check_is_not_carried_over(provider):
    golden = build.items(anchor_items(10), "golden")
    judge = monitor(provider, anchors="golden", daily_calls=4)
    check(judge)
    assert len(provider.asked) == 4
    check(judge, 1)
    assert len(provider.asked) == 8
    assert [run.cancelled for run in runs.recent(golden, ["anchor"], 5)] == [False, True]


def test_a_monitor_can_anchor_on_its_own_first_items_as_they_come(provider):
    judge = monitor(provider, anchors="live", anchor_count=3)
    assert check(judge) == 0
    build.send(*traffic([1] * 6))
    work(judge)
    upkeep.sweep()
    work(judge)
    assert sorted(asked.part("output") for asked in provider.asked[6:]) == [f"Answer {n}-0" for n in range(3)]


def test_a_monitor_that_is_off_judges_no_anchors(provider):
    build.items(anchor_items(5), "golden")
    assert check(monitor(provider, anchors="golden", enabled=False)) == 0
    assert not provider.asked


def test_a_silent_model_swap_is_put_down_to_the_judge_and_marked(provider, cli):
    build.items([item | {"input": f"Question {n}"} for n, item in enumerate(anchor_items(20))], "golden")
    judge = monitor(provider, anchors="golden")
    items = traffic([20] * 14, first=today() - timedelta(days=13))
    for turn, (model, passes, part) in enumerate((("m-1", 18, items[:200]), ("m-2", 6, items[200:]))):
        provider.model = model
        provider.answer = lambda asked, passes=passes: int(asked.part("input").split()[1]) < passes
        build.send(*part)
        check(judge, turn)
        backdate(3)
    (change,) = cli("drift", "--dataset", "live")["changes"]
    assert (change["cause"], change["start"]) == ("judge", str(today() - timedelta(days=3)))
    (marker,) = drift.survey(datasets.get("live")).watches[0].markers
    assert (marker.kind, str(marker.day)) == ("model", change["start"])
    assert "m-2" in change["evidence"]


def test_an_edit_of_the_judge_and_a_switch_of_its_model_are_marked(provider):
    judge = monitor(provider)
    items = traffic([2] * 3, first=today() - timedelta(days=2))
    for number, fields in enumerate(({}, {"max_tokens": 777}, {"max_tokens": 777, "model": "other"})):
        build.judge(provider, **fields)
        build.send(*items[2 * number : 2 * number + 2])
        work(judge)
    found = drift.survey(datasets.get("live")).watches[0].markers
    assert [((today() - marker.day).days, marker.kind) for marker in found] == [(1, "prompt"), (0, "model")]
