import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from judgeforge_core.stats.paired import compare_judges, compare_numbers
from tests.stats import public_sets
from tests.stats.simulated import copier, coverage

scores = st.lists(st.tuples(st.integers(10, 50), st.integers(10, 50)), min_size=1, max_size=40).map(
    lambda rows: np.array(rows).T / 10
)


def sign_test(outcomes):
    """On wins (1), losses (-1) and ties (0), `compare_numbers` is the exact sign test."""
    return compare_numbers(np.zeros(len(outcomes)), np.asarray(outcomes, dtype=float))


@given(st.integers(1, 60), st.integers(0, 60), st.integers(0, 60))
def test_p_is_the_exact_binomial_one(wins, losses, ties):
    result = sign_test([1] * wins + [-1] * losses + [0] * ties + [np.nan])
    assert result.p_value == pytest.approx(binomtest(wins, wins + losses).pvalue)
    assert (result.wins, result.losses, result.n) == (wins, losses, wins + losses + ties)


@given(scores, st.floats(0, 2), st.integers(1, 4))
def test_verdict_p_and_interval_agree(pair, shift, size):
    result = compare_numbers(pair[0], pair[1] + shift, 1, 7, groups=np.arange(pair.shape[1]) // size)
    low, high = result.interval
    assert low <= result.difference <= high
    assert result.verdict == ("better" if low > 0 else "worse" if high < 0 else "inconclusive")
    assert (result.verdict == "inconclusive") == (result.p_value >= 0.05) == bool(result.more_needed)


@given(scores)
def test_swapping_sides_mirrors_the_result(pair):
    forward, backward = compare_numbers(*pair, 1, 5), compare_numbers(*pair[::-1], 1, 5)
    assert forward.p_value == pytest.approx(backward.p_value)
    assert forward.interval == pytest.approx([-end for end in backward.interval[::-1]])


def test_without_shared_items_nothing_is_concluded():
    result = compare_judges([0, 1], [0, -1], [-1, 1], 2)
    assert (result.accuracy.verdict, result.accuracy.p_value) == ("inconclusive", None)
    assert (result.kappa.value, result.left_out) == (None, 2)


def test_a_few_identical_verdicts_do_not_prove_two_judges_equal():
    result = compare_judges([0, 1] * 5, [0, 1] * 5, [0, 1] * 5, 2)
    for low, high in (result.accuracy.interval, result.kappa.interval):
        assert low < -0.2 < 0.2 < high


def test_a_small_steady_rise_is_found():
    before = np.random.default_rng(0).uniform(0, 0.9, 20)
    assert compare_numbers(before, before + 0.02).verdict == "better"


def simulate(n, size, skills):
    rng, groups = np.random.default_rng(5), np.arange(n) // size
    return [
        compare_judges(truth, *(copier(rng, truth, [0.5, 0.5], s, size) for s in skills), 2, groups=groups)
        for truth in rng.integers(2, size=(300, n))
    ]


@pytest.mark.parametrize(("n", "size"), [(30, 1), (300, 1), (300, 10)])
def test_equal_judges_are_rarely_called_different(n, size):
    results = simulate(n, size, (0.6, 0.6))
    assert np.mean([result.accuracy.verdict != "inconclusive" for result in results]) <= 0.055
    assert coverage([result.kappa.interval for result in results], 0) >= 0.93


@pytest.mark.parametrize(("n", "size"), [(100, 1), (200, 10)])
def test_intervals_cover_a_real_difference(n, size):
    results = simulate(n, size, (0.5, 0.8))
    assert coverage([result.accuracy.interval for result in results], 0.15) >= 0.93
    assert coverage([result.kappa.interval for result in results], 0.3) >= 0.93


def test_the_further_labels_settle_it_four_times_in_five():
    first = sign_test([1] * 10 + [-1] * 5 + [0] * 35)
    samples = np.random.default_rng(6).choice([1, -1, 0], (200, 50 + first.more_needed), p=[0.2, 0.1, 0.7])
    assert 0.72 <= np.mean([sign_test(sample).verdict == "better" for sample in samples]) <= 0.9


@pytest.mark.parametrize("grouped", [False, True])
def test_on_nq301_gpt4_beats_exact_match_but_not_davinci(reference_data, grouped):
    data = public_sets.nq301(reference_data)
    groups = data.groups("question_id") if grouped else None
    for other, verdict in (("exact-match", "better"), ("text-davinci-003", "inconclusive")):
        result = compare_judges(*map(data.grades, ("gold", other, "gpt-4")), 2, groups=groups)
        assert (result.accuracy.verdict, result.accuracy.n) == (verdict, 1486)
        assert (result.kappa.interval[0] > 0) == (verdict == "better")
