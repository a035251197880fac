import numpy as np
import pytest

from judgeforge_core.services.analysis import comparison
from tests import build
from tests.services.lab.scripted import RULE, golden, row


def compare(cli, a, b, *more, metric="correct", dataset="golden", **options):
    return cli("compare", a, b, "--dataset", dataset, "--metric", metric, *more, **options)


def said(name, values, **more):
    build.ratings(values, rater=name, rater_kind="judge", **more)


def test_on_nq301_gpt4_beats_exact_match_but_not_davinci(cli, reference_data):
    build.metric()
    folder = reference_data / "nq301-passfail"
    cli("import", folder / "items.jsonl", "--dataset", "golden")
    cli("import-ratings", folder / "ratings.jsonl", "--dataset", "golden")
    for against in ([], ["--against", "gold"]):
        clear = compare(cli, "exact-match", "gpt-4", *against)
        assert clear["verdict"] == "better" and clear["p_value"] < 1e-10
        assert clear["accuracy_difference"] == pytest.approx(0.8479 - 0.6548, abs=0.005)
        assert compare(cli, "gpt-4", "exact-match", *against)["verdict"] == "worse"
        close = compare(cli, "text-davinci-003", "gpt-4", *against)
        assert close["verdict"] == "inconclusive" and close["more_labels"] > 0
        assert close["interval"][0] < 0 < close["interval"][1]
    assert clear["n"] == close["n"] == 1486


def test_the_document_is_b_minus_a_with_mcnemars_test(cli):
    build.metric()
    golden(40)
    said("a", [n % 2 == 0 if n >= 10 else n % 2 == 1 for n in range(40)])
    said("b", [n % 2 == 0 for n in range(39)] + [True])
    found = compare(cli, "a", "b")
    assert (found["n"], found["fixed"], found["broken"], found["verdict"]) == (40, 10, 1, "better")
    assert found["accuracy_difference"] == pytest.approx(9 / 40)
    assert found["p_value"] == pytest.approx(2 * 12 / 2**11)
    assert 0 < found["interval"][0] < 9 / 40 < found["interval"][1]
    same = compare(cli, "a", "A")
    assert (same["accuracy_difference"], same["p_value"], same["verdict"]) == (0, 1, "inconclusive")


@pytest.mark.slow
def test_two_equally_good_noisy_judges_are_seldom_called_different(database):
    trials, size, random = 100, 60, np.random.default_rng(7)
    metric, dataset = build.metric(), golden(size)
    right = np.arange(size) % 2 == 0
    results = []
    for trial in range(trials):
        for name in "ab":
            said(
                name,
                (right != (random.random(size) < 0.25)).tolist(),
                rated_at=f"1990-01-01T{trial // 60:02}:{trial % 60:02}:00",
            )
        results.append(comparison.compare(dataset, metric, "a", "b").accuracy)
    assert len({each.difference for each in results}) > 10
    assert sum(each.verdict != "inconclusive" for each in results) <= 0.05 * trials


def test_a_pair_counts_as_the_mean_of_its_orders(cli):
    build.metric("preference", "pairwise")
    build.items([row(n, output_b="Another") for n in range(20)])
    build.ratings(["A"] * 20, metric="preference")
    for name, order, value in (("first", "AB", "A"), ("first", "BA", "B"), ("fair", "AB", "A"), ("fair", "BA", "A")):
        said(name, [value] * 20, metric="preference", order=order)
    found = compare(cli, "first", "fair", metric="preference")
    accuracy = {
        r["name"]: r["accuracy"] for r in cli("agreement", "--dataset", "golden", "--metric", "preference")["raters"]
    }
    assert found["accuracy_difference"] == accuracy["fair"] - accuracy["first"] == 0.5
    assert (found["n"], found["verdict"]) == (20, "better")


def test_without_steps_a_value_within_a_tenth_of_the_range_is_right(cli):
    build.metric("quality", "numeric", min=0, max=100)
    build.items(12)
    build.ratings([50] * 12, metric="quality")
    said("far", [61] * 12, metric="quality")
    said("near", [40, 60] * 6, metric="quality")
    found = compare(cli, "far", "near", metric="quality")
    assert (found["accuracy_difference"], found["verdict"], found["kappa_difference"]) == (1, "better", None)


def test_failures_are_left_out_and_named(cli):
    build.metric()
    golden(10)
    said("a", [True] * 10)
    said("b", [True] * 6 + [None] * 4)
    said("c", [None] * 10)
    found = compare(cli, "a", "b")
    assert (found["n"], found["failed"]) == (6, {"a": 0, "b": 4})
    assert "failed: 4 against 0" in found["conclusion"]
    none = compare(cli, "a", "c")
    assert [none[key] for key in ("n", "accuracy_difference", "interval", "p_value")] == [0, None, None, None]
    assert none["verdict"] == "inconclusive"


def test_a_version_is_named_with_an_at_sign(cli, model):
    golden(20)
    build.run()
    build.judge(model, instructions={"correct": RULE})
    build.run()
    assert compare(cli, "model@1", "model@2")["accuracy_difference"] == 0.5
    assert compare(cli, "model@1", "model")["verdict"] == "better"
    assert compare(cli, "model@1", "model", "--split", "dev")["n"] == 10
    assert "model@3" in compare(cli, "model@3", "model", status=2)["error"]


def test_what_cannot_be_compared_is_refused(cli):
    build.metric()
    build.metric("advice", "text")
    build.items(4)
    said("a", [True] * 4)
    assert "has a label" in compare(cli, "a", "a", status=2)["error"]
    build.ratings([True] * 4)
    assert "nobody" in compare(cli, "a", "nobody", status=2)["error"]
    assert "text metric" in compare(cli, "a", "a", metric="advice", status=2)["error"]
    assert "has a label" in compare(cli, "a", "a", "--where", "topic=none", status=2)["error"]
