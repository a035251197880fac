import pytest
from sklearn.metrics import cohen_kappa_score

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import agreement, scorecards
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.data import ingest
from tests import build

T, F = True, False


@pytest.fixture(autouse=True)
def golden(database):
    build.metric()
    rows = [{"id": f"i{n}", "input": f"Q {n}", "output": "A", "output_b": "B", "half": n // 5} for n in range(10)]
    return build.items(rows)


@pytest.fixture
def ask(cli):
    return lambda *more, **how: cli("agreement", "--dataset", "golden", "--metric", "correct", *more, **how)


def judged(values, rater="judge", **more):
    build.ratings(values, rater=rater, rater_kind="judge", **more)


def test_only_pairs_with_both_values_count_and_the_rest_is_reported(ask):
    build.ratings([T, T, T, T, F, F, T, F, "", None])
    judged({"i0": T, "i1": T, "i2": T, "i3": F, "i4": F, "i5": F, "i6": None, "i8": None, "i9": T})
    [card] = ask()["raters"]
    assert (card["n"], card["failed"], card["unrated"]) == (6, 1, 1)
    assert (card["labels"], card["confusion"]) == (["fail", "pass"], [[2, 0], [1, 3]])
    assert (card["accuracy"], card["kappa"]) == pytest.approx((5 / 6, 2 / 3))
    assert card["kappa_interval"][0] < card["kappa"] < card["kappa_interval"][1]
    assert "wrongly fails one good answer in four" in card["conclusion"]
    assert "kappa 0.6667" in ask(text=True)


def test_a_cell_opens_its_items(golden):
    build.ratings([T, T, F, F])
    judged([T, F, T, T])
    found = agreement.measure(golden, lookup.stored(Metric, "correct"))
    rows = scorecards.cell_rows(found.ratings, found.cards[0], 0, 1)
    assert [found.ratings.rows[row].item_id for row in rows] == ["i2", "i3"]


def test_kappa_on_one_shared_label_is_undefined_and_never_1(ask):
    build.ratings([T] * 10)
    judged([T] * 10)
    [card] = ask()["raters"]
    assert (card["n"], card["accuracy"], card["kappa"], card["kappa_interval"]) == (10, 1, None, None)
    assert card["undefined"] in ask(text=True)


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({"type": "boolean"}, T),
        ({"type": "numeric", "min": 1, "max": 5, "step": 1}, 3),
        ({"type": "numeric"}, 0.5),
        ({"type": "categorical", "categories": ["x", "y"]}, "x"),
        ({"type": "pairwise"}, "A"),
    ],
)
def test_a_judge_that_always_failed_has_no_figure(ask, cli, fields, label):
    build.metric(**fields)
    build.ratings([label] * 10)
    for order in ("AB", "BA") if fields["type"] == "pairwise" else ("AB",):
        judged([None] * 10, order=order)
    [card] = ask()["raters"]
    assert (card["n"], card["failed"]) == (0, 10)
    figures = ("accuracy", "kappa", "kappa_interval", "quadratic_kappa", "alpha", "position_agreement")
    assert {card.get(name) for name in figures} == {None}
    assert "failed on 10" in ask(text=True)
    assert "No judge" in cli("jury", "--dataset", "golden", "--metric", "correct", status=2)["error"]


def test_without_labels_judges_are_compared_with_each_other(ask):
    judged([T, F] * 5)
    judged([T, F] * 4 + [T, T], "other")
    assert "--against" in ask(status=2)["error"]
    assert [(each["name"], each["accuracy"]) for each in ask("--against", "JUDGE")["raters"]] == [("other", 0.9)]


def test_labels_without_a_judge_give_no_raters(ask):
    build.ratings([T, F])
    assert ask()["raters"] == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--against", "nobody"], "There are: "),
        (["--where", "half"], "="),
        (["--where", "half=7"], "No item"),
        (["--split", "train set"], "split"),
        (["--dataset", "nothing"], "no dataset"),
        (["--metric", "advice"], "text metric"),
    ],
)
def test_bad_input_says_what_to_fix(ask, options, said):
    build.metric("advice", "text")
    build.ratings([T, F])
    assert said in ask(*options, status=2)["error"]


def test_where_and_split_narrow_the_items(ask):
    build.ratings([T, F] * 5)
    judged([T, F, T, F, T] * 2)
    assert [ask("--where", f"half={half}")["raters"][0]["accuracy"] for half in (0, 1)] == [1, 0]
    assert [ask("--split", side)["raters"][0]["n"] for side in ("dev", "test")] == [5, 5]


def test_the_reference_is_the_majority_and_a_tie_is_no_label(ask):
    build.ratings([T, T, F], rater="ana")
    build.ratings([T, F, F], rater="ben")
    build.ratings([F], rater="cy")
    judged([T, T, T])
    found = ask()
    assert (found["labelled"], found["raters"][0]["confusion"]) == (2, [[0, 1], [0, 1]])
    assert "may be unreliable" in found["warning"]
    assert {each["name"]: each["n"] for each in ask("--against", "ana")["raters"]} == {"ben": 3, "cy": 1, "judge": 3}


def test_a_stepped_scale_takes_the_median_and_rounds_half_up(ask):
    build.metric(type="numeric", min=1, max=5, step=1)
    for rater, grades in {"ana": [1, 2, 5, 4, 3], "ben": [1, 3, 5, 1, 3], "cy": [5, None, 4, 4, 1]}.items():
        build.ratings(grades, rater=rater)
    judged([0.6, 2.5, 3.49, 4.5, 3, 9])
    [card] = ask()["raters"]
    wanted = cohen_kappa_score([1, 3, 5, 4, 3], [1, 3, 3, 5, 3], labels=range(1, 6), weights="quadratic")
    assert (card["n"], card["accuracy"], card["quadratic_kappa"]) == pytest.approx((5, 0.6, wanted))
    assert (card["labels"], 0 < card["alpha"] < 1) == (list("12345"), True)


def test_a_scale_without_steps_has_closeness_in_place_of_kappa(ask):
    build.metric(type="numeric")
    build.ratings([0.1, 0.5, 0.9, 0.3])
    judged([0.15, 0.5, 0.6, 0.35])
    [card] = ask()["raters"]
    assert (card["kappa"], card["accuracy"], card["confusion"]) == (None, None, [])
    assert (card["within_tolerance"], card["mean_abs_diff"]) == pytest.approx((0.75, 0.1))
    assert "alpha 0." in ask(text=True)


def test_where_true_is_bad_the_conclusion_follows(ask):
    build.metric(higher_is_better=False)
    build.ratings([T, T, T, F, F])
    judged([T, T, F, F, F])
    [card] = ask()["raters"]
    assert card["labels"] == ["no", "yes"]
    assert "wrongly passes one bad answer in three." in card["conclusion"]


def test_pairwise_accuracy_is_the_mean_of_both_orders(ask):
    build.metric(type="pairwise")
    build.ratings(list("AABBA"))
    judged([*"AAAB", None], order="AB")
    judged([*"ABBB", None], order="BA")
    [card] = ask()["raters"]
    assert (card["n"], card["failed"], card["accuracy"], card["accuracy_with_failures"]) == (4, 1, 0.75, 0.6)
    assert (card["position_agreement"], card["first_shown_rate"]) == (0.6, 0.75)
    assert "position agreement 60%" in ask(text=True)


def test_one_order_alone_has_no_position_figures(ask):
    build.metric(type="pairwise")
    build.ratings(list("AB"))
    judged(list("AA"))
    [card] = ask()["raters"]
    assert (card["accuracy"], card["position_agreement"], card["first_shown_rate"]) == (0.5, None, None)


def test_values_for_another_answer_or_scale_do_not_count(ask):
    build.ratings([T, F, T])
    judged([T, F, T])
    ingest.edit(datasets.get("golden"), "i0", output="Another answer")
    assert ask()["raters"][0]["n"] == 2
    build.metric(type="numeric", min=1, max=5, step=1)
    build.ratings([1, 2, 3])
    assert ask()["raters"] == []
