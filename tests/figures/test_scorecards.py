"""Scorecards, juries and the lab, after an edit, a promotion or a run in part."""

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import validation
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.data import curation
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions
from tests import build
from tests.figures.marked import ON, item, labelled, left_out
from tests.services.lab.scripted import experiment, measure, variant
from tests.services.runs.live import BAD_KEY, edit, panel

pytestmark = pytest.mark.usefixtures("model")


@pytest.fixture
def card(cli):
    def of(name="model", dataset="golden"):
        raters = cli("agreement", "--dataset", dataset, "--metric", "correct")["raters"]
        return next(each for each in raters if each["name"] == name)

    return of


def test_not_asked_is_not_a_guess(cli, model):
    labelled(150)
    build.judge(model, "kind")
    build.run(raters=["kind"])
    build.run(selection=Selection(limit=60))
    found = cli("jury", *ON)
    assert [found["best_single"][key] for key in ("name", "kappa", "n", "no_verdict")] == ["model", 1, 60, 0]
    assert left_out(found) == {"not_judged": 90}


def test_members_that_cannot_be_compared_are_named_with_the_reason(cli, model):
    labelled(40)
    for name in ("broken", "begun", "paused", "kind"):
        build.judge(model, name)
    answer = model.answer
    model.answer = lambda asked: BAD_KEY if asked.model == "paused" else answer(asked)
    build.run(raters=["begun"], selection=Selection(limit=3))
    build.run(raters=["model", "kind", "broken", "paused"])
    found = cli("jury", *ON)
    assert (found["vote"]["judges"], found["vote"]["n"]) == (["kind", "model"], 40)
    reasons = {"broken": "failed on all 40", "begun": "3 labelled items", "paused": "paused"}
    assert {name: words in found["missing"][name] for name, words in reasons.items()} == dict.fromkeys(
        found["missing"], True
    )
    assert "broken is left out" in cli("jury", *ON, text=True)
    assert list(cli("jury", *ON, "--judge", "model", "--judge", "paused")["missing"]) == ["paused"]


def test_an_edited_judge_is_not_recommended_or_saved_on_its_earlier_scores(cli, model):
    labelled(40)
    build.run()
    edit(Judge, "model", timeout=9, instructions={"tone": "For another metric."})
    assert cli("jury", *ON)["best_single"]["kappa"] == 1
    edit(Judge, "model", model="kind")
    assert "earlier version" in cli("jury", *ON, "--save", "chosen", status=2)["error"]
    assert lookup.Catalog().find(Jury, "chosen") is None


@pytest.mark.parametrize(
    "change",
    [lambda: edit(Judge, "model", model="kind"), lambda: edit(Metric, "correct", judge_instructions="Is it kind?")],
)
@pytest.mark.parametrize("rater", ["model", "panel"])
def test_a_scorecard_is_of_one_version_and_says_when_that_is_not_in_use(card, model, change, rater):
    labelled(40)
    panel(model, ["model"])
    build.run(raters=[rater])
    assert not card(rater)["basis"]["outdated"]
    change()
    assert (card(rater)["kappa"], card(rater)["basis"]["outdated"]) == (1, True)
    assert card(rater)["conclusion"].startswith("These scores are from an earlier version")
    build.run(raters=[rater], selection=Selection(limit=10))
    assert (card(rater)["n"], card(rater)["basis"]["outdated"]) == (10, False)
    assert left_out(card(rater)) == {"other_version": 30}


@pytest.mark.parametrize(("items", "said"), [(2, "inconclusive so far"), (30, "worse than guessing")])
def test_a_judge_that_says_the_opposite_is_told_so_once_that_is_clear(cli, items, said):
    labelled(items)
    build.ratings([n % 2 == 1 for n in range(items)], rater="model", rater_kind="judge")
    assert said in cli("agreement", *ON, text=True)


def test_verdicts_that_are_imported_again_for_a_new_version_count_whole(card):
    labelled(10)
    build.ratings([True] * 10, rater="model", rater_kind="judge")
    edit(Judge, "model", model="newer")
    assert build.ratings([True] * 10, rater="model", rater_kind="judge").accepted == 0
    assert build.ratings([n % 2 == 0 for n in range(10)], rater="model", rater_kind="judge").accepted == 10
    assert (card()["n"], card()["kappa"]) == (10, 1)


def test_a_tuned_judge_loses_only_the_labels_that_it_learnt_from(card, cli, model):
    golden = labelled(40)
    labelled(40, "unrelated")
    build.run("unrelated")
    experiment().promote(variant())
    curation.copy_to_golden(golden, Selection(), "copied")
    panel(model, ["model"])
    for name, n in {"golden": 20, "unrelated": 40, "copied": 20}.items():
        run = build.run(name, raters=["panel"]).run.id
        for rater in ("model", "panel"):
            found = card(rater, name)
            assert ((found["test"] or found)["n"], found["n"]) == (n, 40)
            assert f"of {n} answers" in found["conclusion"]
        assert cli("jury", "--dataset", name, "--metric", "correct")["best_single"]["n"] == n
        assert cli("gate", "--run", run, "--min-kappa", 0.9)["checks"][-1]["basis"]["n"] == n
        compared = cli("compare", "model", "panel", "--dataset", name, "--metric", "correct")
        assert (compared["test"] or compared)["n"] == n


def test_a_prompt_that_was_written_by_hand_learnt_from_the_sets_that_were_there(card):
    labelled(40)
    edit(Judge, "model", instructions={"correct": "Look for the word good."})
    labelled(40, "later")
    build.run()
    build.run("later")
    assert (card()["test"]["n"], card(dataset="later")["test"]) == (20, None)


def test_the_lab_shows_no_figure_of_a_request_that_the_monitor_no_longer_sends():
    labelled(20)
    assert [entry.card.n for entry in experiment().leaderboard(measure([experiment().judge], "test"))] == [10]
    build.metric("polite")
    definitions.save_alone(Rubric.parse(name="both", metrics=["correct", "polite"]))
    monitors.save(Monitor(rubric="both", judge="model"))
    assert experiment().leaderboard(experiment().ratings([experiment().judge], experiment().side("test"))) == []


def test_the_final_label_is_the_reference_at_every_door(cli, card):
    labelled(8, rater="gold")
    for rater in ("first", "second"):
        build.ratings([True] * 6 + [False] * 2, rater=rater)
    build.run()
    assert (cli("agreement", *ON)["against"], card()["kappa"]) == ("gold", 1)
    assert cli("gate", "--dataset", "golden", "--min-kappa", 1)["passed"]


def test_disputed_labels_stay_out_of_kappa_in_a_golden_set(cli, card):
    build.send(*(item(n, n % 2 == 0) for n in range(30)))
    build.ratings({f"i{n}": n % 2 == 0 for n in range(20)}, "live", lane="audit")
    build.ratings({f"i{n}": n % 2 == 1 for n in range(20, 30)}, "live", lane="disputed")
    curation.copy_to_golden(datasets.get("live"), Selection(labelled=True), "golden")
    build.run()
    assert (card()["n"], card()["kappa"], cli("agreement", *ON)["disputed"]) == (20, 1, 10)
    assert cli("agreement", *ON, "--lane", "disputed")["raters"][0]["kappa"] == -1
    assert len(experiment().side("test").item_ids) == 20


def test_validation_belongs_to_a_judges_version_and_a_metric(model):
    labelled(40)
    build.run()
    build.judge(model, "other")
    sheet = build.items(5, "sheet")

    def found(judge):
        return validation.find(lookup.stored(Judge, judge), lookup.stored(Metric, "correct"), sheet, 5).sentence

    assert "on golden against your reviewers, kappa 1.00" in found("model")
    assert found("other") == ""
    edit(Judge, "model", max_in_flight=2)
    assert found("model")
    edit(Judge, "model", model="kind")
    assert found("model") == ""


def test_undoing_an_edit_brings_the_scores_back(card):
    labelled(40)
    build.run()
    edit(Judge, "model", model="kind")
    build.run()
    edit(Judge, "model", model="model")
    found = card()
    assert (found["n"], found["kappa"], found["basis"]["outdated"]) == (40, 1, False)
