import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import simulations as sim
from judgeforge_core.stats.changes import mean_changes
from judgeforge_core.stats.detectable import detectable_fall


@pytest.mark.parametrize(("n", "level"), [(10, 0.85), (100, 0.85), (100, 0.99), (500, 0.5)])
def test_the_stated_fall_is_found_and_half_of_it_mostly_is_not(n, level):
    fall, rng = detectable_fall(n, level), np.random.default_rng(n)
    found, half = (np.mean(sim.detections(rng, 150, (30, 30), n, level, level - d, 7)) for d in (fall, fall / 2))
    assert found >= 0.84
    assert half <= 0.6


def test_the_stated_fall_of_a_mean_is_found():
    fall, rng, found = detectable_fall(50, 6, 0, 10, deviation=1), np.random.default_rng(1), []
    for _ in range(100):
        values = rng.normal(sim.step(30, 6, 6 - fall), 1, (50, 90))
        drift = mean_changes(sim.DAYS, [50] * 90, values.sum(axis=0), (values**2).sum(axis=0), 0, 10)
        found.append(sim.found_within(drift, 30, 7) is not None)
    assert np.mean(found) >= 0.84
    assert fall < 0.5


def test_none_when_no_fall_could_show():
    assert detectable_fall(0, 0.85) is None
    assert detectable_fall(1, 0.85) is None
    assert detectable_fall(100, 0.0) is None
    assert detectable_fall(100, 0.85, baseline_days=3) is None


def test_wobble_hides_small_falls():
    assert detectable_fall(5000, 0.85, wobble=0.05) > 2 * detectable_fall(5000, 0.85)


def test_bad_news_is_a_rise_when_lower_is_better():
    assert detectable_fall(100, 0.02, higher_is_better=False) == pytest.approx(detectable_fall(100, 0.98))


@given(st.integers(10, 100_000), st.floats(0.5, 1))
def test_more_items_never_hide_a_fall(n, level):
    assert detectable_fall(2 * n, level) <= detectable_fall(n, level) + 0.002
