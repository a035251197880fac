"""Quick versions of the simulations of incidents and rises."""

import numpy as np
import pytest

from bench import incidents
from bench.simulations import seeded
from judgeforge_core.stats.usual_level import Hours, usual_level


def hits(cases, name, runs):
    rng = seeded(name)
    return sum(bool(cases[name](rng)) for _ in range(runs))


@pytest.mark.parametrize("name", incidents.FALSE)
def test_ordinary_traffic_has_no_incident(name):
    assert hits(incidents.FALSE, name, 2) == 0


@pytest.mark.parametrize("name", [name for name in incidents.FOUND if "conversations" not in name])
def test_a_collapse_is_one_incident(name):
    assert hits(incidents.FOUND, name, 5) >= 4


@pytest.mark.parametrize("name", incidents.FALSE_RISES)
def test_steady_failures_do_not_rise(name):
    assert hits(incidents.FALSE_RISES, name, 10) <= 1


@pytest.mark.parametrize("name", incidents.RISES)
def test_more_failures_are_one_rise(name):
    assert hits(incidents.RISES, name, 10) >= 8


def test_good_hours_by_chance_do_not_split_a_lasting_fall():
    rng = seeded("split")
    assert all(incidents.is_not_split(rng, 1000, 0.2) for _ in range(15))


def test_days_that_zigzag_by_chance_are_no_wobble():
    passed = np.array([44, 39, 41, 36, 41, 40, 35, 37, 39, 39, 43, 38, 44, 38, 44, 38, 39], dtype=float)
    days = np.arange(len(passed))
    sums = {"n": 0 * passed + 48, "total": passed, "squares": passed}
    hours = Hours(time=days * 86400, day=incidents.MONDAY + days, clock=0 * days, **sums)
    assert usual_level(hours, days, incidents.MONDAY + len(days)).wobble < 0.04
