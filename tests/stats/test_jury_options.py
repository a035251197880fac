import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeforge_core.stats.jury_options import jury_options
from judgeforge_core.stats.kappa import kappa
from judgeforge_core.stats.pairwise import case_groups
from tests.stats import public_sets
from tests.stats.simulated import panel, rating_matrices


def analyse(skills, n=600, **options):
    truth, values = panel(np.random.default_rng(0), n, skills)
    return jury_options(values, truth, 2, "boolean", **options)


def test_independent_members_make_a_jury_worth_its_cost():
    result = analyse([0.6] * 5)
    assert result.recommended != "best_single"
    assert len(result.recommended_option.members) > 1
    assert result.vote.kappa.interval[0] > result.best_single.kappa.interval[1]


def test_one_strong_member_is_recommended_alone_and_missed_most():
    result = analyse([0.2, 0.9, 0.2])
    assert result.recommended == "best_single"
    assert (result.recommended_option.method, result.recommended_option.members) == ("single", (1,))
    assert [loss.calibrated.interval[0] > 0 for loss in result.losses] == [False, True, False]


def test_the_cheaper_of_two_equal_judges_wins_and_unknown_costs_count_calls():
    for costs, cheaper in (([1, 9], 0), ([9, 1], 1)):
        result = analyse([0.8, 0.8], costs=costs)
        assert (result.recommended_option.members, result.cost_unit) == ((cheaper,), "money")
    result = analyse([0.8, 0.8], costs=[9, None])
    assert (result.vote.cost, result.cost_unit) == (2, "calls")


def test_abstaining_on_hard_items_does_not_flatter():
    rng = np.random.default_rng(1)
    truth, hard = rng.integers(2, size=2000), np.arange(2000) % 2 == 0
    values = np.column_stack([np.where(hard, np.nan, truth), np.where(hard, rng.integers(2, size=2000), truth)])
    abstains, guesses = (o for o in jury_options(values, truth, 2, "boolean").options if o.method == "single")
    assert (abstains.no_verdict, abstains.kappa.n) == (1000, 2000)
    assert abstains.kappa.value == pytest.approx(guesses.kappa.value, abs=0.05)


def test_a_single_judge_without_gaps_has_its_plain_kappa():
    truth, values = panel(np.random.default_rng(2), 200, [0.7], k=5)
    result = jury_options(values, truth, 5, "graded")
    expected = kappa(truth, values[:, 0], 5, weights="quadratic").value
    assert result.best_single.kappa.value == pytest.approx(expected)
    assert result.losses == ()


@pytest.mark.parametrize(("k", "scale"), [(5, "graded"), (2, "boolean"), (3, "nominal")])
def test_pure_noise_stays_near_zero(k, scale):
    truth, values = panel(np.random.default_rng(3), 1000, [0] * 5, k)
    result = jury_options(values, truth, k, scale)
    for option in (result.best_single, result.vote, result.calibrated):
        assert abs(option.kappa.value) < 0.08
        assert option.kappa.interval[0] < 0


@pytest.mark.parametrize(
    ("labels", "size", "reason"),
    [
        ([0, 1] * 4, 1, "12 more"),
        ([], 1, "20 more"),
        ([1] * 30, 1, "same label"),
        ([0, 1] * 15, 10, "groups"),
    ],
)
def test_too_little_to_go_on_says_why(labels, size, reason):
    n = len(labels)
    result = jury_options(np.ones((n, 3)), labels, 2, "boolean", groups=np.arange(n) // size)
    assert result.recommended is result.calibrated.kappa.value is None
    assert reason in result.undefined


@settings(max_examples=20)
@given(rating_matrices, st.sampled_from(["graded", "nominal"]), st.integers(1, 40))
def test_any_gaps_and_rare_labels_give_plain_finite_data(matrix, scale, rare):
    matrix = np.vstack([matrix] * 3)
    result = jury_options(matrix, np.arange(len(matrix)) < rare, 3, scale)
    assert json.dumps(asdict(result), allow_nan=False)
    assert result.undefined or result.recommended_option in result.options


@pytest.mark.parametrize("grouped", [False, True])
def test_calibration_pays_on_hanna(reference_data, grouped):
    results = []
    for metric in public_sets.HANNA_METRICS:
        groups = public_sets.hanna(reference_data, metric).groups("prompt_id") if grouped else None
        results.append(jury_options(*public_sets.hanna_jury(reference_data, metric), 5, "graded", groups=groups))
    assert np.mean([result.calibrated.kappa.value for result in results]) >= 0.49
    assert {result.recommended for result in results} == {"calibrated"}


def test_the_vote_fails_on_llmbar(reference_data):
    result = jury_options(*public_sets.llmbar_jury(reference_data), 3, "nominal", groups=case_groups(419))
    assert result.recommended == "best_single"
    assert result.best_single.kappa.value == pytest.approx(0.745, abs=0.001)
    assert result.vote.kappa.value < 0.2
