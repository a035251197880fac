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


def test_a_shallow_collapse_that_showed_late_keeps_its_start_and_its_usual_level():
    rng, start = seeded("shallow"), 16 * incidents.DAY
    streams = (incidents.stream(rng, 30, 25, rate=0.93, fall=(start, 22 * incidents.DAY, 0.28)) for _ in range(60))
    late = [found[0] for found in streams if found and found[0].detected > start + 4 * incidents.DAY]
    assert len(late) >= 3
    assert np.median([abs(each.start - start) for each in late]) < incidents.DAY / 2
    assert np.mean([each.usual for each in late]) == pytest.approx(0.93, abs=0.015)


def test_slightly_worse_days_do_not_date_a_collapse_back():
    rng, start = seeded("moody"), 20 * incidents.DAY
    options = {"wobble": 0.03, "memory": 0.7, "fall": (start, start + 3 * incidents.HOUR, 0.4)}
    starts = [incidents.stream(rng, 10_000, 22, **options)[-1].start for _ in range(20)]
    assert sum(abs(each - start) <= incidents.HOUR for each in starts) >= 19


@pytest.mark.parametrize("options", [{"nights": 0.2, "wobble": 0.03}, {"turns": 8}, {"loud": (21, 22)}])
def test_an_even_collapse_has_no_worst_hours(options):
    rng, fall = seeded("even"), (20 * incidents.DAY, 26 * incidents.DAY, 0.3)
    found = [each for _ in range(10) for each in incidents.stream(rng, 1000, 28, fall=fall, **options)]
    assert len(found) >= 10
    assert not any(each.worst for each in found)


def test_days_that_zigzag_by_chance_are_no_wobble():
    passed = np.array([44, 39, 41, 36, 41, 40, 35, 37, 39, 39, 43, 38, 44, 38, 44, 38, 39], dtype=float)
    days = np.arange(len(passed))
    sums = {"n": 0 * passed + 48, "total": passed, "squares": passed}
    hours = Hours(time=days * 86400, day=incidents.MONDAY + days, clock=0 * days, **sums)
    assert usual_level(hours, days, incidents.MONDAY + len(days)).wobble < 0.04
