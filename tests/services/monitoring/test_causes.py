"""One imported history of 90 days, in which each recorded judge lives through another story."""

import random
from datetime import date

import pytest

from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import drift
from tests.services.monitoring.streams import (
    anchor_items,
    anchor_ratings,
    command,
    day,
    passing,
    rated,
    shared_database,
    traffic,
    written,
)

DAYS, CHANGE = 90, 55
# Fewer days than the traffic has, as when the anchors came later.
ANCHOR_DAYS = range(35, 75)
LAB = """
metrics:
  - {name: correct, type: boolean}
  - {name: grade, type: numeric, min: 1, max: 5, step: 1}
  - {name: mood, type: categorical, categories: [friendly, neutral, rude]}
"""


def anchors_passing(before, after):
    return lambda number, place: place < 50 * (before if number < CHANGE else after)


def stories():
    """By metric and judge: the traffic's values and the anchors'."""
    chance, still = random.Random(1), anchors_passing(0.86, 0.86)

    def grade(number, _):
        return chance.choices(range(1, 6), (1, 1, 3, 8, 7) if number < CHANGE else (3, 3, 5, 6, 3))[0]

    def mood(number, _):
        return chance.choices(("friendly", "neutral", "rude"), (60, 35, 5) if number < CHANGE else (45, 30, 25))[0]

    return {
        ("correct", "steady"): (passing(0.85, seed=1), still),
        ("correct", "product"): (passing(0.85, 0.62, CHANGE, seed=2), still),
        ("correct", "judge"): (passing(0.85, 0.62, CHANGE, seed=3), anchors_passing(0.86, 0.62)),
        ("correct", "both"): (passing(0.85, 0.35, CHANGE, seed=4), anchors_passing(0.86, 0.74)),
        ("correct", "hiding"): (passing(0.85, seed=5), anchors_passing(0.7, 0.9)),
        ("grade", "product"): (grade, lambda _, place: 1 + place % 5),
        ("mood", "judge"): (mood, lambda number, place: "rude" if place < (2, 12)[number >= CHANGE] else "neutral"),
    }


@pytest.fixture(scope="module")
def history(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with shared_database(cluster, folder) as url:
        (folder / "lab.yaml").write_text(LAB)
        command("apply", folder / "lab.yaml")
        items = traffic([40] * DAYS, channel=lambda _, place: ("chat", "email")[place % 2])
        scores, checks = [], []
        for (metric, judge), (of_traffic, of_anchors) in stories().items():
            scores += rated(items, of_traffic, metric, judge)
            checks += anchor_ratings(ANCHOR_DAYS, of_anchors, metric, judge)
        for dataset, rows, ratings in (("bot", items, scores), ("frozen", anchor_items(), checks)):
            command("import", written(folder, rows), "--dataset", dataset)
            assert command("import-ratings", written(folder, ratings), "--dataset", dataset)["accepted"] == len(ratings)
        yield url


@pytest.fixture
def new_database(history):
    return lambda name: history


def changes(cli, *options):
    return cli("drift", "--dataset", "bot", "--anchors", "frozen", *options)["changes"]


@pytest.mark.parametrize("cause", ["product", "judge", "both"])
def test_a_fall_is_one_change_with_its_cause(cli, cause):
    (change,) = changes(cli, "--metric", "correct", "--judge", cause)
    start, detected = (date.fromisoformat(change[key]) for key in ("start", "detected"))
    assert (change["metric"], change["judge"], change["cause"]) == ("correct", cause, cause)
    assert abs((start - day(CHANGE)).days) <= 2
    assert start <= detected <= day(CHANGE + 7)
    assert change["before"] == pytest.approx(0.85, abs=0.03)
    assert change["after"] == pytest.approx(0.35 if cause == "both" else 0.62, abs=0.03)
    assert "The 50 anchors" in change["evidence"]


def test_a_steady_bot_has_no_change_and_says_what_could_show(cli):
    found = cli("drift", "--dataset", "bot", "--anchors", "frozen", "--judge", "steady")
    assert found["changes"] == found["anchor_changes"] == []
    assert 0.08 < found["series"][0]["smallest_detectable_fall"] < 0.2
    assert "would show within a week" in cli("drift", "--dataset", "bot", "--judge", "steady", text=True)


def test_without_anchors_every_cause_is_unknown(cli):
    found = cli("drift", "--dataset", "bot")["changes"]
    assert [change["cause"] for change in found] == ["unknown"] * 5


def test_traffic_is_not_its_own_anchor_set(cli):
    (change,) = cli("drift", "--dataset", "bot", "--anchors", "bot", "--judge", "both")["changes"]
    assert change["cause"] == "unknown"


def test_a_mean_changes_on_its_own_scale(cli):
    (change,) = changes(cli, "--metric", "grade")
    assert change["cause"] == "product"
    assert (change["before"], change["after"]) == pytest.approx((3.95, 3.15), abs=0.1)


def test_a_shift_between_categories_is_one_change(cli):
    (change,) = changes(cli, "--metric", "mood")
    assert (change["cause"], change["category"]) == ("judge", "rude")
    assert (change["before"], change["after"]) == pytest.approx((0.05, 0.25), abs=0.03)


def test_anchors_reveal_a_judge_change_that_the_traffic_hides(cli):
    found = cli("drift", "--dataset", "bot", "--anchors", "frozen", "--judge", "hiding")
    assert found["changes"] == []
    assert [move["start"] for move in found["anchor_changes"]] == [str(day(CHANGE))]


def test_the_anchors_confusion_matrix_counts_who_moved(database):
    (watch,) = drift.survey(datasets.get("bot"), "correct", "judge", datasets.get("frozen")).watches
    start = day(CHANGE).toordinal()
    matrix = watch.anchors.transitions(range(start - 10, start), range(start, start + 10))
    assert matrix == (["fail", "pass"], [[7, 0], [12, 31]])


@pytest.mark.parametrize("option", ["--dataset", "--anchors", "--metric", "--judge"])
def test_an_unknown_name_is_an_error(cli, option):
    assert "nothing" in cli("drift", "--dataset", "bot", option, "nothing", status=2)["error"]
