import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import segments
from bench.simulations import DAYS, seeded
from judgeforge_core.stats.segment_falls import SegmentDays, segment_falls


@pytest.mark.parametrize("name", segments.STEADY)
def test_steady_segments_seldom_fall(name):
    assert sum(segments.false_falls(seeded(name), name, 60)) <= 5


@pytest.mark.parametrize("lower", [0, segments.WEEKEND], ids=["even", "weekends"])
def test_a_fall_of_thirty_points_shows_in_three_days(lower):
    assert np.mean(segments.detections(seeded("segment"), 100, lower=lower)) >= 0.9


def test_each_of_two_falls_has_its_days():
    rates = np.full((20, 90), 0.9)
    rates[3, ((DAYS >= 20) & (DAYS < 30)) | (DAYS >= 70)] = 0.3
    found = segments.falls(seeded("two"), rates)
    assert [(f.segment, f.start, f.last, f.has_ended) for f in found] == [(3, 20, 29, True), (3, 70, 89, False)]


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 60), st.sampled_from([0.3, 5, 200]))
def test_later_days_never_move_a_first_detection(seed, count, days, volume):
    rng = np.random.default_rng(seed)
    n = rng.poisson(volume, (count, 60))
    rates = np.where(np.arange(60) < rng.integers(60, size=(count, 1)), *rng.choice([0, 0.5, 1], (2, count, 1)))
    n, passed = n.astype(float), rng.binomial(n, rates).astype(float)
    arrays = (n, passed, passed, n.sum(axis=0) - n, passed.sum(axis=0) - passed)

    def first(until):
        found = segment_falls(SegmentDays(*(array[:, :until] for array in arrays)))
        assert all(fall.since < fall.start <= fall.detected <= fall.last < until for fall in found)
        return min((fall.detected for fall in found), default=60)

    assert first(days) == (first(60) if first(60) < days else 60)
