import numpy as np
import pytest

from bench import simulations as sim
from judgeforge_core.stats.anchor_changes import anchor_changes
from tests.stats.test_cause import anchors


def test_three_flips_of_a_deterministic_judge_are_a_change_and_one_is_not():
    (change,) = anchor_changes(sim.DAYS, anchors(fell=3)).changes
    assert (change.start, change.detected, change.shift) == (40, 42, pytest.approx(-0.06))
    assert not anchor_changes(sim.DAYS, anchors(fell=1)).changes


@pytest.mark.parametrize("judge", sim.JUDGES)
def test_a_judge_change_shows_in_the_anchors_alone(judge):
    rng = np.random.default_rng(1)
    drifts = [anchor_changes(sim.DAYS, sim.anchor_verdicts(rng, sim.step(40), judge)) for _ in range(100)]
    assert np.mean([sim.found_within(drift, 40, 14) is not None for drift in drifts]) >= 0.85


def test_hard_anchors_that_go_missing_are_no_rise():
    values = anchors()
    values[42:, 40:] = np.nan
    values[:, 20:25] = np.nan
    drift = anchor_changes(sim.DAYS, values)
    assert (drift.changes, len(drift.days)) == ((), 85)


def test_no_verdicts_give_no_changes():
    assert anchor_changes([], []).changes == anchor_changes([1], [[np.nan]]).changes == ()
