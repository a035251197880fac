"""The anchors that the default monitor takes from its own first items."""

from datetime import timedelta
from pathlib import Path

import pytest

from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import anchors, drift
from judgeforge_core.services.runs import monitors, queue
from judgeforge_core.settings import today
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring.monitored import work
from tests.services.monitoring.streams import today_is

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def judge(database, provider):
    build.metric(judge_instructions="Is it right?")
    build.rubric(DEFAULT_RUBRIC, "correct")
    return build.judge(provider)


def send(judge, numbers):
    build.send(*({"id": f"i{n}", "input": f"Question {n}", "output": f"Answer {n}"} for n in numbers))
    work(judge)


def checked(judge, provider, days_ahead):
    before = len(provider.asked)
    with today_is(today() + timedelta(days=days_ahead)):
        anchors.check_today()
        work(judge)
    return len(provider.asked) - before


def test_they_are_not_counted_among_the_items_that_wait(judge):
    send(judge, range(3))
    with today_is(today() + timedelta(days=1)):
        anchors.check_today()
    build.send({"input": "A new question", "output": "Its answer"})
    assert sorted(each.items_wait for each in queue.waiting()) == ["1 item waits", "3 items wait"]
    assert queue.backlog_of(datasets.get("live"), queue.waiting()).items == 1


def test_they_start_the_day_after_grow_with_the_traffic_and_rest_without_any(judge, provider):
    send(judge, range(3))
    assert [checked(judge, provider, day) for day in (0, 1)] == [0, 3]
    send(judge, range(3, 60))
    assert [checked(judge, provider, day) for day in (2, 8)] == [50, 0]


def test_they_leave_half_of_a_small_budget_to_the_traffic(judge, provider):
    send(judge, range(12))
    for day, (budget, expected) in enumerate([(14, 7), (6, 0)], 1):
        (monitor,) = monitors.listing()
        monitors.save(monitor.spec.changed(daily_calls=budget), monitor)
        assert checked(judge, provider, day) == expected
        assert anchors.daily_check(*monitors.listing()).cost.calls == expected


def test_switched_off_they_cost_nothing_and_an_upgrade_gives_them_to_a_stored_default(judge, provider):
    send(judge, range(6))
    monitors.switch_anchors_off(*monitors.listing())
    assert [(each.origin, each.spec.anchors) for each in monitors.listing()] == [("default", None)]
    assert checked(judge, provider, 1) == 0

    db.run("DROP TABLE audit_forecasts; ALTER TABLE monitors DROP COLUMN began_as_default")
    db.run((Path(__file__).parents[3] / "sql" / "021_audits.sql").read_text(encoding="utf-8"))
    assert [checked(judge, provider, day) for day in (0, 1)] == [0, 6]


@pytest.mark.parametrize("cause", ["product", "judge"])
def test_their_daily_checks_give_the_first_change_its_cause(judge, provider, cause):
    first = today() - timedelta(days=12)
    for number in range(11):
        day, is_after = first + timedelta(days=number), number >= 8
        output = "Bad" if is_after and cause == "product" else "Good"
        is_harsh = is_after and cause == "judge"
        provider.answer = lambda asked, is_harsh=is_harsh: asked.part("output") == "Good" and not is_harsh
        rows = ({"input": f"Q{number}-{n}", "output": output, "created_at": f"{day}T12:00Z"} for n in range(8))
        with today_is(day):
            if number == 1:  # eight anchors are enough here
                (monitor,) = monitors.listing()
                monitors.save(monitor.spec.changed(anchor_count=8), monitor)
            anchors.check_today()
            build.send(*rows)
            work(judge)
        with db.transaction():  # the database keeps the real time
            db.run("SET LOCAL session_replication_role = replica")
            db.run("UPDATE scores SET scored_at = %(at)s WHERE scored_at > %(at)s", at=f"{day}T13:00Z")

    (watch,) = drift.survey(datasets.get("live")).watches
    assert len(watch.anchors.days) == 10
    assert [(each.start, each.cause) for each in watch.findings] == [(first + timedelta(days=8), cause)]
