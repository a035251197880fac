"""The real analysis of the demo, which is loaded once."""

from datetime import date, timedelta

import pytest

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services import upkeep
from judgeforge_core.services.analysis import call_prices, jury_members, load_ratings
from judgeforge_core.services.analysis.releases import changed_answers, choices, diff, history
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.data import revising
from judgeforge_core.services.demo import cast, demo, removal, simulation, stage
from judgeforge_core.services.lab import experiments
from judgeforge_core.services.monitoring import alerts, drift, drift_details
from judgeforge_core.services.monitoring.problems import standings
from judgeforge_core.services.setup import definitions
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


def changes(cli):
    return cli("drift", "--dataset", stage.TRAFFIC, "--judge", "sim-large", "--metric", "sim-correct")["changes"]


def test_the_fix_and_the_bad_release_are_found_and_put_down_to_the_product(cli, loaded):
    found = changes(cli)
    assert [change["cause"] for change in found] == ["product", "product"]
    assert ages(found[1], loaded)[0] == simulation.REGRESSION
    bot = datasets.get(stage.TRAFFIC)
    finding = drift.survey(bot, "sim-correct", "sim-large").watches[0].findings[-1]
    assert drift_details.where(bot, finding).tags == (f"topic={simulation.BROKEN_TOPIC}",)


def test_last_weeks_report_shows_the_regression_on_any_weekday(cli, loaded):
    (bot,) = cli("report", "--week", loaded[1] - timedelta(days=7))["bots"]
    assert bot["simulated"]
    assert "sim-correct" in [change["metric"] for change in bot["changes"]]
    assert {"would say" in line["corrected"] for line in bot["metrics"]} == {True}
    # The scores depend on a day's age alone, so the same ages hold on whatever day it is loaded.
    change = changes(cli)[-1]
    for day in (date(2025, 3, 3) + timedelta(days=weekday) for weekday in range(7)):
        start, detected = (day - timedelta(days=age) for age in ages(change, loaded))
        week = Period.week_of(day - timedelta(days=7))
        assert start <= week.last
        assert detected >= week.first


def test_one_problem_is_open_and_the_other_is_measured_as_fixed(database):
    still_open, fixed = standings.of_dataset(datasets.get(stage.TRAFFIC))
    assert (still_open.problem.status, still_open.size.share > 0.1) == ("open", True)
    assert (fixed.problem.status, fixed.fix.verdict, fixed.fix.is_blind) == ("fixed", "fixed", False)


def test_the_prompt_experiment_has_a_winner_and_the_judges_have_prices(database):
    golden, metric = datasets.get(stage.GOLDEN), lookup.stored(Metric, "sim-correct")
    (judge,) = experiments.recorded_with_variants(golden, lookup.Catalog())
    experiment = experiments.Experiment(golden, judge, metric)
    board = experiment.leaderboard(experiment.ratings(experiment.variants(), experiment.side("dev")))
    assert [entry.card.name for entry in board] == [cast.CHECKING, experiments.IN_USE, cast.STRICT]
    members = jury_members.find(load_ratings.load(golden, metric)).present
    assert [call_prices.of_usual_call(each) for each in members] == [0.008, 0.001, 0.0002]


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
    assert [(each.dataset.name, each.dataset.simulated) for each in (a, b)] == [(name, True) for name in stage.VERSIONS]
    found = diff.of_releases(a, b)
    broken, fixed = (changed_answers.changed(found, direction) for direction in ("broken", "fixed"))
    assert (found.verdict, len(broken), bool(fixed)) == ("worse", 15, True)
    assert len(history.History(b.dataset).versions("sim-correct", "sim-large")) == 2
    for shown in changed_answers.load(broken, found.b, found.a):
        assert "last year's policy" in shown.after.stored.item.context_text
        assert "last year's policy" in shown.after.scores["sim-correct"].explanation


def demo_definitions():
    return db.column("SELECT name FROM definitions WHERE name LIKE 'sim-%%' ORDER BY name")


def test_removing_takes_all_of_it_but_what_someone_relies_on(database):
    with db.rehearsal():
        definitions.save(Rubric.parse(name="mine", metrics=["sim-grounded"]))
        definitions.save(lookup.stored(Judge, "sim-small").spec.changed(call_price=1))
        revising.store(datasets.ensure("own", "file"), [Item(id="1", input="Hello", output="Hi")], "file")
        kept = removal.remove()
        assert sorted(kept.definitions) == demo_definitions() == ["sim-grounded", "sim-small"]
        assert kept.summary.startswith("The demo is removed, but for what you edited or use: sim-")
        assert [each.name for each in datasets.listing()] == ["own"]
        left = ("scores", "monitors", "problems", "reports", "alerts", "human_reviews", "runs", "feedback")
        assert [db.value(f"SELECT count(*) FROM {table}") for table in left] == [0] * len(left)


def test_a_removal_that_keeps_a_dataset_names_it_and_the_way_on(database):
    with db.rehearsal():
        revising.store(datasets.get("support-golden"), [Item(id="mine", input="Hello", output="Hi")], "file")
        summary = removal.remove().summary
    assert summary.startswith("Only part of the demo is removed. You added to or built on support-golden, which you")
