"""Quick versions of bench/daily.py, and exact streams for what a slide or a weekend looks like."""

import numpy as np
import pytest

from bench import daily
from bench import simulations as sim
from judgeforge_core.stats.cause import cause_of
from judgeforge_core.stats.changes import category_changes, mean_changes, rate_changes

DAYS, YEAR = np.arange(90), np.arange(365)
SLIDE = 0.85 - 0.1 * np.maximum(0, YEAR - 60) / 304


def exact(rate, n=1000.0):
    n = np.broadcast_to(n, len(rate))
    return rate_changes(np.arange(len(rate)), n, n * rate)


@pytest.fixture
def rng():
    return np.random.default_rng(17)


@pytest.mark.parametrize("n", [100, 1000, 10_000])
def test_correlated_days_are_seldom_a_change(rng, n):
    assert np.mean(daily.false_changes(rng, 80, n, **daily.MOODY)) <= 0.12


@pytest.mark.parametrize("volume", [0.1, 1])
def test_weekends_neither_hide_a_fall_nor_pass_for_one(rng, volume):
    assert np.mean(daily.falls(rng, 25, 1000, gap=0.2, weekend_volume=volume)) >= 0.9
    assert np.mean(daily.false_changes(rng, 25, 1000, gap=0.2, weekend_volume=volume)) <= 0.05


@pytest.mark.parametrize("weekend", [(5, 6), (0, 6), (3,), (2, 3, 4)])
def test_the_chart_follows_the_weekdays(weekend):
    rate = sim.step(40) - 0.2 * np.isin(DAYS % 7, weekend)
    drift = exact(rate, 333.3)
    assert [(change.start, change.gradual) for change in drift.changes] == [(40, False)]
    assert [day.expected for day in drift.days] == pytest.approx(rate, abs=0.005)
    assert all(day.band[0] < day.value < day.band[1] < day.band[0] + 0.18 for day in drift.days)


def test_a_fall_seen_on_weekdays_alone_has_its_true_size():
    (change,) = exact((sim.step(42) - 0.2 * (DAYS % 7 > 4))[:46]).changes
    assert change.shift == pytest.approx(-0.1, abs=0.005)


def test_means_and_categories_learn_weekends_and_slides_too():
    good, n = SLIDE - 0.2 * (YEAR % 7 > 4), np.full(365, 1000)
    grades = mean_changes(YEAR, n, n * (2 + 2 * good), n * (4 + 12 * good), 1, 5)
    moods = category_changes(YEAR, 1000 * np.column_stack([good, 0.95 - good, np.full(365, 0.05)]), "abc")
    assert [change.gradual for change in grades.changes + moods.changes] == [True, True]


def test_a_slide_is_one_change_that_says_how_far_it_has_come():
    drift = exact(SLIDE)
    (change,) = drift.changes
    assert change.gradual
    assert abs(change.start - 60) <= 14
    assert SLIDE[change.detected] > 0.8
    assert (change.before.value, change.after.value) == pytest.approx((0.85, 0.755), abs=0.003)
    assert [day.expected for day in drift.days] == pytest.approx(SLIDE, abs=0.005)


def test_a_slide_of_the_judge_is_put_down_to_the_judge():
    anchors = np.linspace(0, 1, 400)[:, None] < SLIDE
    assert cause_of(exact(SLIDE).changes[0], YEAR, anchors).cause == "judge"


def test_a_slide_is_found_before_it_reaches_five_points(rng):
    assert np.mean(daily.early_slides(rng, 40, 100)) >= 0.85


def test_a_steady_year_is_seldom_a_slide(rng):
    assert np.mean(daily.false_slides(rng, 25, 1000, **daily.MOODY)) <= 0.12


def test_a_step_is_not_also_a_slide(rng):
    assert np.mean(daily.steps_told_once(rng, 15, 100)) >= 0.9


def test_a_step_during_a_slide_is_told_too():
    slide, step = exact(SLIDE - 0.1 * (YEAR >= 300)).changes
    assert (slide.gradual, step.gradual, step.start, step.detected) == (True, False, 300, 302)


def test_later_days_never_move_the_detection_of_a_slide(rng):
    n = np.full(365, 200)
    passed = rng.binomial(n, SLIDE - 0.15 * (YEAR % 7 > 4) - 0.1 * (YEAR >= 300))
    in_the_end = [change.detected for change in rate_changes(YEAR, n, passed).changes]
    assert len(in_the_end) >= 2
    for today in [*range(20, 365, 45), *in_the_end, *(day + 1 for day in in_the_end)]:
        so_far = rate_changes(YEAR[:today], n[:today], passed[:today]).changes
        assert [change.detected for change in so_far] == [day for day in in_the_end if day < today]


@pytest.mark.parametrize("depths", [[0.55, 0.55], [0.55, 0.25, 0.55]])
def test_a_collapse_that_recovers_is_no_change(rng, depths):
    assert np.mean(daily.collapses(rng, 30, 1000, depths)) <= 0.05


def test_a_collapse_neither_hides_a_later_fall_nor_drags_the_level_before_it():
    (change,) = exact(np.array([0.85] * 10 + [0.1] * 2 + [0.85] * 6 + [0.75] * 5)).changes
    assert (change.start, change.detected) == (18, 20)
    assert change.before.value == pytest.approx(0.85)
