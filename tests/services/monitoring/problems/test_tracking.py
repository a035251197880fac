"""Tracking a problem: its metric, its monitor, its labels and its cost."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.analysis import load_ratings, run_reports
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.monitoring.problems import board, standings, tracking
from judgeforge_core.services.runs import backfills, monitors, runs
from judgeforge_core.services.runs.requests import calls_of
from judgeforge_core.services.setup import definitions, lab_file
from judgeforge_core.store import reviews
from judgeforge_core.store.queue import ledger
from judgeforge_core.worker import foreground
from tests import build
from tests.provider import Value

METRIC = "invented_return_period"


def rows(count, prefix="i", every=5):
    said = ["You have 90 days." if n % every == 0 else "See the policy." for n in range(count)]
    return [{"id": f"{prefix}{n}", "input": f"Question {prefix}{n}", "output": said[n]} for n in range(count)]


@pytest.fixture
def bot(database, provider):
    provider.answer = lambda asked: Value("90 days" in asked.part("output")) if asked.names == [METRIC] else None
    build.judge(provider)
    return build.items(rows(20), "bot")


def make(bot):
    return board.create(bot, Description(name="Invented return period", definition="It names a period."), "analyst")


def work():
    for run_id in sorted({pair.run_id for pair in ledger.pending_pairs()}):
        asyncio.run(foreground.work_on(runs.get(run_id)))


def labels(dataset):
    found = reviews.standing(dataset.id, Catalog().get(Metric, METRIC))
    return {(each.item_id, each.rater, each.value) for each in found}


def watch(**fields):
    build.metric("polite")
    monitors.save(Monitor.parse(dataset="bot", rubric=build.rubric("own", "polite"), **{"judge": "model"} | fields))


def test_with_no_monitor_one_is_made_that_judges_only_this_and_within_the_cost_shown(bot, provider):
    problem, default = make(bot), Catalog().get(Rubric, "default")
    with pytest.raises(InputError, match="Name a judge"):
        tracking.track(bot, problem, "analyst")
    assert tracking.judges_to_choose(bot, problem) == ["model"]
    assert tracking.offer(bot, problem, "model").cost.calls == 20
    assert not Catalog().find(Metric, METRIC)
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda name: tracking.track(bot, problem, name, "model"), ["analyst", "bob"])
    work()
    assert (first.metric_id, len(provider.asked)) == (second.metric_id, 20)
    assert standings.of_problem(bot, first).size.share == 0.2
    assert Catalog().get(Rubric, "default") == default
    build.send({"input": "New", "output": "Yes", "context": "The policy", "reference": "No"}, dataset="bot")
    work()
    assert [(a.names, a.part("context"), a.part("reference")) for a in provider.asked[20:]] == [
        ([METRIC], "The policy", "No")
    ]
    assert not lab_file.present().monitors


@pytest.mark.parametrize("kind", ["plain", "pinned", "jury"])
def test_it_is_judged_beside_the_rubric_in_a_call_of_its_own(bot, provider, kind):
    if kind == "jury":
        build.judge(provider, "second")
        definitions.save(Jury.parse(name="both", judges=["model", "second"]))
    watch(**{"judge": None, "jury": "both"} if kind == "jury" else {"pinned": kind == "pinned"})
    problem = tracking.track(bot, make(bot), "analyst")
    monitors.save(monitors.listing(bot)[0].spec.changed(daily_calls=900))
    board.edit(problem, problem.description.changed(definition="It names a wrong period."), "analyst")
    ((monitor, plan),) = monitors.working(bot)
    assert [[(m.name, m.version) for m in group] for group, _ in calls_of(plan)] == [[("polite", 1)], [(METRIC, 2)]]
    assert list(plan.weighing.metrics) == ["polite"]
    work()
    assert backfills.size(monitor, 100) == 20
    assert len(tracking.offer(bot, board.get(bot, problem.id)).sample) == 20


def test_it_stays_on_the_default_monitor_and_on_the_one_that_replaces_that(bot):
    build.send(*rows(3))
    live = datasets.get("live")
    problem = tracking.track(live, make(live), "analyst")
    assert [(each.origin, each.tracked) for each in monitors.listing(live)] == [("default", (METRIC,))]
    monitors.save(Monitor(name="mine", judge="model"))
    assert tracking.state(live, problem).monitor == "mine"


def test_peoples_words_become_labels_and_a_scorecard_but_tilt_no_rate(bot, monkeypatch):
    monkeypatch.setattr(tracking, "SAMPLE", 10)
    problem, seen = make(bot), [explorer.item(bot, f"i{n}") for n in (0, 5, 10, 15, 1)]
    board.decide(problem, seen[:4], True, "analyst")
    problem = tracking.track(bot, problem, "bob", "model")
    board.decide(problem, seen[4:], False, "")
    board.decide(problem, seen[:1], None, "bob")
    work()
    wanted = {("i5", "analyst", True), ("i10", "analyst", True), ("i15", "analyst", True), ("i1", "anonymous", False)}
    assert labels(bot) == wanted
    assert standings.of_problem(bot, problem).size.n == 10
    run = runs.get(tracking.state(bot, problem).scorecard_run)
    (judge,) = run_reports.ratings_of(run, Catalog().get(Metric, METRIC)).judges
    assert sorted(judge.values) == [False, True, True, True]
    assert load_ratings.load(bot, Catalog().get(Metric, METRIC)).judges[0].values == judge.values
    board.copy_examples(problem, "gold")
    assert labels(datasets.get("gold")) == wanted


@pytest.mark.parametrize("stop", [tracking.untrack, board.dismiss])
def test_stopping_ends_the_spending_and_tracking_again_reuses_the_metric(bot, provider, stop):
    watch()
    problem = tracking.track(bot, make(bot), "analyst")
    build.send(*rows(2, "a"), dataset="bot")
    stop(problem, "analyst")
    build.send(*rows(1, "b"), dataset="bot")
    work()
    assert [each.names for each in provider.asked] == [["polite"]] * 3
    board.reopen(problem, "analyst")
    assert tracking.track(bot, problem, "analyst").metric_id == problem.metric_id


def test_its_name_takes_no_other_metrics(bot):
    other = build.metric(METRIC)
    problem = tracking.track(bot, make(bot), "analyst", "model")
    assert (tracking.state(bot, problem).metric, Catalog().get(Metric, METRIC)) == (f"{METRIC}_2", other)
    tracking.untrack(problem, "analyst")
    assert not monitors.listing(bot)
