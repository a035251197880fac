"""Quick versions of bench/active_audits.py, and the draw's own promises."""

import numpy as np
import pytest

from bench import active_audits as sim
from judgeforge_core.stats import active_draw
from judgeforge_core.stats.alpha import alpha
from judgeforge_core.stats.kappa import kappa
from judgeforge_core.stats.weighted import weighted_mean

LEAST_GAIN = {"NQ301": 0.22, "LLMBar": 0.39, "NQ301 at 85%": 0.16, "NQ301 at 95%": 0.16}


@pytest.mark.parametrize("case", sim.CASES)
def test_active_audits_cover_and_are_narrower_than_labels_alone(case, reference_data):
    name, rate, history = sim.CASES[case]
    covers, width, alone, *_ = sim.audits(sim.seeded(case), 200, sim.load(reference_data, name), rate, history)
    assert covers.mean() >= 0.91
    assert 1 - width.mean() / alone.mean() >= LEAST_GAIN[case]


def test_a_plain_audit_at_a_high_rate_is_never_wider_than_its_labels_alone(reference_data):
    covers, *_, no_wider = sim.plain_audits(sim.seeded("plain"), 200, sim.load(reference_data, "NQ301"), 0.95)
    assert no_wider.all()
    assert covers.mean() >= 0.93


def test_a_plain_draw_and_an_active_one_from_the_same_items_cover_together():
    assert np.mean(sim.successive_audits(sim.seeded("successive"), 40, graded=True)) >= 0.9


def test_each_item_is_drawn_as_often_as_its_stated_chance():
    rng, relative, counts, stated = np.random.default_rng(0), np.array([20.0, 3, 2, 1, 1, 1]), np.zeros(6), np.zeros(6)
    for _ in range(2000):
        places, stated[places] = active_draw.draw(relative, 3, rng)
        counts[places] += 1
    assert stated == pytest.approx([1, 0.75, 0.5, 0.25, 0.25, 0.25])
    assert counts / 2000 == pytest.approx(stated, abs=0.03)


def test_labels_that_all_agree_teach_nothing():
    signals = np.random.default_rng(0).random((100, 2))
    assert active_draw.predict(signals, np.ones(100), signals, binary=True) is None


def test_a_weight_counts_like_so_many_copies_and_earns_no_precision():
    rng = np.random.default_rng(1)
    a, weights = rng.integers(0, 3, 80), rng.integers(1, 5, 80)
    b = np.where(rng.random(80) < 0.7, a, 0)
    weighted, copied = kappa(a, b, 3, stands_for=weights), kappa(a.repeat(weights), b.repeat(weights), 3)
    assert weighted.value == pytest.approx(copied.value)
    assert np.ptp(weighted.interval) > np.ptp(kappa(a, b, 3).interval)
    both = np.column_stack([a, b])
    of_copies = alpha(both.repeat(weights, axis=0), "ordinal").value
    assert alpha(both, "ordinal", stands_for=weights).value == pytest.approx(of_copies, abs=0.01)
    assert weighted_mean(a == b, weights).value == pytest.approx((a == b).repeat(weights).mean())


def test_a_weighted_mean_of_equal_values_is_exactly_that_value():
    chance = np.random.default_rng(5)
    assert {weighted_mean(np.ones(44), chance.uniform(1, 30, 44)).value for _ in range(50)} == {1}
