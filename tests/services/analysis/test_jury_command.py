import numpy as np
import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import jury_choice, jury_insight, jury_members
from judgeforge_core.services.catalog import lookup
from tests import build

N = 200


@pytest.fixture(autouse=True)
def golden(database):
    build.metric()
    return build.items(N)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def ask(cli):
    return lambda *more, **how: cli("jury", "--dataset", "golden", "--metric", "correct", *more, **how)


def record(labels=None, **judges):
    if labels is not None:
        build.ratings(labels.tolist())
    for name, values in judges.items():
        build.ratings(values.tolist(), rater=name, rater_kind="judge")


def test_weak_judges_that_fail_together_sink_the_vote(ask, rng):
    truth, hard = rng.random(N) < 0.5, rng.random(N) < 0.4
    record(truth, good=truth ^ (rng.random(N) < 0.05), **dict.fromkeys(("x", "y", "z", "w"), truth ^ hard))
    found = ask()
    assert (found["recommended"], found["best_single"]["name"]) == ("best_single", "good")
    assert found["vote"]["kappa"] < 0.4 < 0.8 < found["best_single"]["kappa"]
    assert found["effective_votes"] < 2
    assert ask() == found


def test_independent_judges_make_a_jury_worth_its_cost(ask, rng):
    truth = rng.random(N) < 0.5
    record(truth, **{name: truth ^ (rng.random(N) < 0.2) for name in "abcde"})
    found = ask()
    assert found["recommended"] != "best_single"
    assert found["effective_votes"] > 4


def test_calibration_mends_harsh_judges(ask, rng):
    build.metric(type="numeric", min=1, max=5, step=1)
    truth = rng.integers(1, 6, N)
    record(truth, **{name: np.clip(0.5 + truth / 2 + rng.normal(0, 0.4, N), 1, 5) for name in "abc"})
    found = ask()
    assert found["recommended"] == "calibrated"
    assert found["calibrated"]["kappa"] > found["best_single"]["kappa"] + 0.2


def test_pure_noise_stays_near_zero_and_is_not_praised(ask, rng):
    build.metric(type="numeric", min=1, max=5, step=1)
    record(rng.integers(1, 6, N), **{name: rng.integers(1, 6, N) for name in "abcdef"})
    found = ask()
    assert all(abs(found[option]["kappa"]) < 0.15 for option in ("best_single", "vote", "calibrated"))
    assert "better than guessing" in found["conclusion"]


def test_one_judge_is_its_own_best(ask, rng):
    truth = rng.random(N) < 0.5
    record(truth, only=truth ^ (rng.random(N) < 0.1))
    found = ask()
    assert (found["recommended"], found["effective_votes"], found["loss_without"]) == ("best_single", 1, {})
    assert "Use only alone" in ask(text=True)


@pytest.mark.parametrize("labels", [None, np.array([True, False] * 5), np.ones(N, bool)])
def test_too_few_labels_give_null_and_say_what_to_do(ask, rng, labels):
    record(labels, a=rng.random(N) < 0.5, b=rng.random(N) < 0.5)
    found = ask()
    assert [found[option]["kappa"] for option in ("best_single", "vote", "calibrated")] == [None] * 3
    assert found["recommended"] is None
    assert "label" in ask(text=True)


def test_a_scale_without_steps_is_read_in_tenths(ask, rng):
    build.metric(type="numeric")
    truth = rng.random(N)
    record(truth, **{name: np.clip(truth + rng.normal(0, 0.1, N), 0, 1) for name in "ab"})
    assert ask()["vote"]["kappa"] > 0.9


def test_a_judge_recorded_in_one_order_is_not_marked_down_for_the_other(ask):
    build.metric(type="pairwise")
    truth = ["A", "B"] * (N // 2)
    build.ratings(truth)
    build.ratings(truth, rater="once", rater_kind="judge")
    for order in ("AB", "BA"):
        build.ratings([order[0]] * N, rater="biased", rater_kind="judge", order=order)
    best = ask()["best_single"]
    assert (best["name"], best["kappa"], best["n"]) == ("once", 1, 2 * N)


def test_members_and_reference_can_be_named(ask, rng):
    truth = rng.random(N) < 0.5
    record(truth, a=truth, b=truth, c=~truth)
    assert ask("--judge", "a", "--judge", "A", "--judge", "c")["vote"]["judges"] == ["a", "c"]
    assert ask("--against", "a")["vote"]["judges"] == ["b", "c"]
    assert "no judge" in ask("--judge", "person", status=2)["error"]


@pytest.mark.parametrize(("higher_is_better", "word"), [(True, "harsher"), (False, "more lenient")])
def test_without_labels_the_member_that_breaks_out_is_named(golden, rng, higher_is_better, word):
    build.metric(type="numeric", min=1, max=5, step=1, higher_is_better=higher_is_better)
    grades = rng.integers(3, 6, N)
    record(a=grades, b=grades, c=grades, low=np.where(np.arange(N) == 9, 1, grades - (np.arange(N) > 9)))
    rated = jury_choice.load(golden, lookup.stored(Metric, "correct"))
    members = jury_members.find(rated).present
    assert f"low keeps breaking out: it is {word}" in jury_insight.insight(rated, members).finding
    rows = jury_insight.splitting_rows(rated, members)
    assert (rows[0], len(rows)) == (9, N - 9)
    assert [pair.kappa == 1 for pair in jury_insight.pairs(rated, members, rated.reference())].count(True) == 3


def test_when_all_scatter_the_wording_is_blamed(golden, rng):
    record(**{name: rng.random(N) < 0.5 for name in "abcd"})
    rated = jury_choice.load(golden, lookup.stored(Metric, "correct"))
    assert "wording" in jury_insight.insight(rated, jury_members.find(rated).present).finding


def test_the_cheapest_judge_is_chosen_by_todays_prices(ask, provider):
    build.ratings([True, False] * 30)
    provider.answer = lambda asked: int(asked.part("output").split()[-1]) % 2 == 0
    for name, price in (("dear", 10), ("cheap", 1)):
        build.judge(provider, name, input_price=price, output_price=0)
    build.run(raters=("dear", "cheap"))
    assert "Use cheap alone" in ask(text=True)
    build.judge(provider, "cheap", input_price=500, output_price=0)
    assert "Use dear alone" in ask(text=True)
