import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import jury_choice
from judgeforge_core.services.catalog import datasets, lookup, splits
from judgeforge_core.services.setup import definitions
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.runs.live import edit, number, panel, send, values, watch, work


@pytest.fixture(autouse=True)
def lenient_panel(database, provider):
    """Item n deserves 1 + n % 3, and both members give two grades more. The test side's labels are all wrong."""
    build.metric("grade", "numeric", min=1, max=5, step=1)
    definitions.save(Rubric.parse(name="graded", metrics=["grade"]))
    sides = ["dev"] * 30 + ["test"] * 12
    build.items([{"id": f"i{n}", "input": f"Question {n}", "output": "A", "split": s} for n, s in enumerate(sides)])
    build.ratings([1 + n % 3 for n in range(30)] + [5] * 12, metric="grade")
    provider.answer = lambda asked: 3 + number(asked) % 3
    panel(provider, "ab")
    build.run(raters=["panel"], metrics=["grade"])


def calibrate():
    return jury_choice.calibrate(lookup.stored(Jury, "panel"), datasets.get("golden"), lookup.stored(Metric, "grade"))


def live_grades(jury="panel"):
    watch(rubric="graded", jury=jury)
    send(range(300, 303))
    work()
    return [value for _, value in sorted(values(jury, metric="grade").items())]


def problem():
    return jury_choice.calibration_problems(lookup.stored(Jury, "panel")).get("grade")


def test_it_is_learnt_from_dev_labels_stored_as_data_and_used_on_live_traffic():
    stored = calibrate().stored
    assert (stored.version, stored.model.n, calibrate().stored.version) == (1, 30, 2)
    assert db.value("SELECT json_typeof(model) FROM calibrations LIMIT 1") == "object"
    assert splits.looks(datasets.get("golden"), lookup.stored(Metric, "grade")) == []
    assert live_grades() == [1, 2, 3]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda: edit(Judge, "b", model="newer"), "the judge b"),
        (lambda: edit(Jury, "panel", judges=["a"]), "the judge b"),
        (lambda: edit(Metric, "grade", judge_instructions="Be strict."), "the metric grade"),
    ],
)
def test_it_goes_stale_visibly_and_the_jury_then_gives_no_verdict(change, named):
    calibrate()
    change()
    assert f"stale: {named} changed" in problem()
    assert live_grades() == [None] * 3
    assert {"stale" in score["explanation"] for score in build.scores("live") if score["rater"] == "panel"} == {True}


def test_learning_again_gives_the_live_items_their_verdicts_with_no_further_call(provider, cli):
    calibrate()
    edit(Judge, "b", model="newer")
    assert live_grades() == [None] * 3
    build.run(raters=["b"], metrics=["grade"])
    calls = len(provider.asked)
    calibrate()
    assert (sorted(values("panel", metric="grade").values()), len(provider.asked)) == ([1, 2, 3], calls)
    (level,) = cli("estimate", "--dataset", "live", "--judge", "panel")["estimates"]
    assert (level["n"], level["failed"], level["basis"]["outdated"]) == (3, 0, False)


def test_a_jury_that_is_set_to_a_calibration_it_never_learnt_gives_no_verdict():
    edit(Jury, "panel", strategies={"grade": "calibrated"})
    assert live_grades() == [None] * 3
    assert {score["failure"] for score in build.scores("live") if score["rater"] == "panel"} == {"no_calibration"}


def test_a_new_limit_or_price_changes_nothing():
    edit(Judge, "a", max_in_flight=2)
    calibrate()
    edit(Judge, "b", input_price=1, output_price=1, instructions={"tone": "For another metric."})
    assert problem() is None


def test_it_is_not_learnt_again_from_an_earlier_versions_scores():
    calibrate()
    edit(Judge, "b", model="newer")
    with pytest.raises(InputError, match="present version of b"):
        calibrate()
    build.run(raters=["b"], metrics=["grade"], selection=Selection(limit=2))
    with pytest.raises(InputError, match="needs 20"):
        calibrate()
    build.run(raters=["panel"], metrics=["grade"])
    assert calibrate().problem is None


def test_the_recommendation_is_saved_as_a_working_jury_and_overwrites_no_other_rater(cli):
    ask = ("jury", "--dataset", "golden", "--metric", "grade", "--split", "dev", "--save")
    assert "other members" in cli(*ask, "panel", status=2)["error"]
    assert "'a'" in cli(*ask, "a", status=2)["error"]
    best = cli(*ask, "chosen")["recommended_option"]
    assert (best["method"], len(best["judges"])) == ("calibrated", 1)
    assert live_grades("chosen") == [1, 2, 3]


def test_a_recommendation_changes_a_jury_of_its_name_only_when_told_to(cli):
    ask = ("jury", "--dataset", "golden", "--metric", "grade", "--split", "dev", "--save", "chosen")
    assert cli(*ask)["saved"] == cli(*ask)["saved"] == "chosen"
    voting = definitions.save(lookup.stored(Jury, "chosen").spec.changed(strategies={"grade": "mean"})).stored
    assert "another way (mean)" in cli(*ask, status=2)["error"]
    definitions.set_archived(Jury, "chosen", True)
    assert "archived" in cli(*ask, status=2)["error"]
    assert lookup.stored(Jury, "chosen").version == voting.version
    cli(*ask, "--replace")
    assert live_grades("chosen") == [1, 2, 3]


def test_a_calibrated_jury_gets_its_test_figure_beside_the_whole(cli):
    calibrate()
    build.run(raters=["panel"], metrics=["grade"])
    raters = {each["name"]: each for each in cli("agreement", "--dataset", "golden", "--metric", "grade")["raters"]}
    assert (raters["panel"]["test"]["n"], raters["panel"]["test"]["accuracy"], raters["a"]["test"]) == (12, 0, None)
