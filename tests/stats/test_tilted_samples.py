"""Statistics on simulated samples in which a fifth of the items is drawn four times as often as the rest."""

import numpy as np
import pytest

from judgeforge_core.stats import active_draw
from judgeforge_core.stats.calibration import fit, predict
from judgeforge_core.stats.own_answers import own_answer_bonus
from judgeforge_core.stats.paired import compare_numbers

SIZE = 5000
HARD = np.arange(SIZE) < 1000


def draw(size, rng):
    places, chances = active_draw.draw(np.where(HARD, 4.0, 1.0), size, rng)
    return places, 1 / chances


@pytest.mark.parametrize("changed", [80, 320])
def test_equal_judges_are_seldom_told_apart_though_one_wins_on_the_items_drawn_most(changed):
    rng, changes = np.random.default_rng(0), np.zeros(SIZE)
    changes[:changed], changes[-changed:] = 1, -1
    samples = (draw(200, rng) for _ in range(100))
    results = [compare_numbers(np.zeros(200), changes[places], stands_for=weights) for places, weights in samples]
    assert sum(each.verdict != "inconclusive" for each in results) <= 5
    assert all((each.interval[0] <= 0 <= each.interval[1]) == (each.p_value >= 0.05) for each in results)
    assert np.mean([each.difference for each in results]) == pytest.approx(0, abs=0.01)


def test_equal_weights_change_nothing():
    a, b = np.random.default_rng(0).integers(2, size=(2, 80))
    assert compare_numbers(a, b, stands_for=np.full(80, 7.0)) == compare_numbers(a, b)


@pytest.mark.parametrize("ordered", [True, False])
def test_a_calibration_learns_what_a_value_means_in_the_population(ordered):
    values = (np.arange(SIZE) % 2.0)[:, None]
    labels = np.where(HARD, 0, values[:, 0]).astype(int)
    labels[1000:1600] = 0  # so 68% of the judge's passes are right, but 43% of those drawn
    places, weights = draw(1000, np.random.default_rng(0))
    model = fit(values[places], labels[places], 2, ordered=ordered, stands_for=weights)
    assert predict(model, [[0], [1]]).tolist() == [0, 1]
    assert predict(fit(values[places], labels[places], 2, ordered=ordered), [[0], [1]]).tolist() == [0, 0]


def test_a_bonus_for_own_answers_that_only_hard_items_get_counts_by_their_share():
    own = np.arange(SIZE) % 2 == 0
    places, weights = draw(1000, np.random.default_rng(0))
    bonus = own_answer_bonus(np.zeros(1000), (own & HARD)[places], own[places], weights)
    assert bonus.value == pytest.approx(0.2, abs=0.04)
