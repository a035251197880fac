"""The real analysis of the demo, which is loaded once."""

from datetime import date, timedelta

import pytest

from judgeforge_core.domain.periods import Period
from judgeforge_core.services import upkeep
from judgeforge_core.services.analysis.releases import changed_answers, choices, diff, history, reports
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.demo import demo, simulation
from judgeforge_core.services.monitoring import alerts, drift, drift_details
from judgeforge_core.settings import today
from judgeforge_core.store.postgres import db
from tests.services.monitoring.streams import shared_database


@pytest.fixture(scope="module")
def loaded(cluster, tmp_path_factory):
    with shared_database(cluster, tmp_path_factory.mktemp("demo")) as url:
        demo.load()
        yield url, today()


@pytest.fixture
def new_database(loaded):
    return lambda name: loaded[0]


def ages(change, loaded):
    return [(loaded[1] - date.fromisoformat(change[key])).days for key in ("start", "detected")]


def test_exactly_the_three_planted_events_are_found(cli, loaded):
    found = cli("drift", "--dataset", simulation.TRAFFIC, "--judge", simulation.JURY)
    assert [(change["metric"], change["cause"]) for change in found["changes"]] == [
        ("sim-helpful", "definition"),
        ("sim-grounded", "judge"),
        ("sim-resolved", "product"),
    ]
    planted = [simulation.METRIC_EDIT, simulation.JUDGE_CHANGE, simulation.REGRESSION]
    assert [ages(change, loaded)[0] for change in found["changes"]] == pytest.approx(planted, abs=1)
    assert found["anchor_changes"] == []


def test_the_regression_is_traced_to_its_segment(database):
    bot = datasets.get(simulation.TRAFFIC)
    (finding,) = drift.survey(bot, "sim-resolved", simulation.JURY).watches[0].findings
    assert drift_details.where(bot, finding).tags == (f"topic={simulation.BROKEN_TOPIC}",)


def test_last_weeks_report_shows_the_regression_on_any_weekday(cli, loaded):
    (bot,) = cli("report", "--week", loaded[1] - timedelta(days=7))["bots"]
    assert bot["simulated"]
    assert [change["metric"] for change in bot["changes"]] == ["sim-resolved"]
    assert {"would say" in line["corrected"] for line in bot["metrics"]} == {True}
    # The scores depend on a day's age alone, so the same ages hold on whatever day it is loaded.
    (change,) = cli("drift", "--dataset", simulation.TRAFFIC, "--judge", "sim-jury", "--metric", "sim-resolved")[
        "changes"
    ]
    for day in (date(2025, 3, 3) + timedelta(days=weekday) for weekday in range(7)):
        start, detected = (day - timedelta(days=age) for age in ages(change, loaded))
        week = Period.week_of(day - timedelta(days=7))
        assert start <= week.last
        assert detected >= week.first


def test_loading_again_adds_nothing_and_nothing_calls_a_model_or_raises_an_alert(database):
    def sizes():
        return [db.value(f"SELECT count(*) FROM {table}") for table in ("versions", "revisions", "scores", "run_items")]

    before = sizes()
    demo.load()
    upkeep.sweep()
    upkeep.review()
    assert sizes() == before
    assert db.value("SELECT count(*) FROM calls") == 0
    assert alerts.recent() == []


def test_releases_opens_on_a_simulated_version_that_broke_more_than_it_fixed(database):
    a, b = choices.latest_two(choices.offered())
    assert [(each.dataset.name, each.dataset.simulated) for each in (a, b)] == [
        ("simulated-v1", True),
        ("simulated-v2", True),
    ]
    found = diff.of_releases(a, b)
    broken, fixed = (changed_answers.changed(found, direction) for direction in ("broken", "fixed"))
    assert (found.verdict, len(broken), len(fixed)) == ("worse", 12, 3)
    assert len(history.History(b.dataset).versions("sim-correct", "sim-judge-a")) == 2
    assert "is not yet validated on sim" in reports.export(a, b, found, None)
    for shown in changed_answers.load(broken + fixed, found.b, found.a):
        for side in (shown.before, shown.after):
            item, score = side.stored.item, side.scores["sim-correct"]
            assert score.value == (item.reference in item.output)
            assert item.reference in score.explanation and "simulated" in score.explanation
