"""Seeded simulations of users, conversations and week against week: python -m bench.units

All traffic is simulated. It takes the product's path from a day's rows on, without the database.
"""

from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np

from bench.simulations import heading, show
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import unit_days
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.period_change import compare_days
from judgeforge_core.services.monitoring import daily
from judgeforge_core.stats.clusters import UNIT_ROW

MONDAY = date(2026, 1, 5)
METRIC = SimpleNamespace(spec=Metric.parse(name="correct", type="boolean"))
RATE = 0.85


def traffic(rng, days, n=1000, *, wobble=0.0, carry=0.0, weekend=0.0, fall=0.0, since=0, missing=(), **units):
    """A pass rate over some days. `carry` is the wobble's correlation; the fall and a loud user start on `since`."""
    series, found, mood = Series(METRIC, None), {}, rng.normal(0, wobble)
    draw = _units(rng, n, since, **units) if units else None
    for place in range(days):
        mood = carry * mood + rng.normal(0, wobble * np.sqrt(1 - carry**2))
        day = MONDAY + timedelta(days=place)
        rate = RATE + mood - (weekend if day.weekday() >= 5 else 0) - (fall if place >= since else 0)
        if place in missing:
            continue
        if draw:
            rows = draw(place, rate)
            found[day] = unit_days.unit_day(*unit_days.summarise(rows, [""] * len(rows), range(len(rows))))
            items, passed = int(rows["n"].sum()), rows["total"].sum()
        else:
            items, passed = n, rng.binomial(n, min(rate, 1))
        series.days[day] = Tally(n=items, total=passed, squares=passed)
    return unit_days.UnitDays.of(series, found)


def _units(rng, n, since, *, turns=8, alike=0.5, uneven=False, stay=1, loud=0.0):
    """Units of `turns` items a day that correlate at `alike`, and stay for some days."""
    count, spread = n // turns, (1 - alike) / max(alike, 1e-6)
    keys, luck = np.arange(1, count + 1), rng.beta(RATE * spread, (1 - RATE) * spread, count)

    def draw(place, rate):
        new = rng.random(count) < 1 / stay
        keys[new] += count
        luck[new] = rng.beta(RATE * spread, (1 - RATE) * spread, new.sum())
        sizes = rng.geometric(1 / turns, count) if uneven else np.full(count, turns)
        passed = rng.binomial(sizes, np.minimum(luck * rate / RATE, 1))
        rows = list(zip(keys, sizes, passed, passed, strict=True))
        if loud and since <= place < since + 3:
            rows.append((-1, round(loud * n), 0, 0))
        return np.array(rows, UNIT_ROW)

    return draw


def failing(rng, days, conversations, share):
    """Judge errors in conversations of 8, each of which fails as a whole or not at all."""
    tallies, found = {}, {}
    for place in range(days):
        day, failed = MONDAY + timedelta(days=place), 8 * (rng.random(conversations) < share)
        rows = np.array([(key, 8, count, count) for key, count in enumerate(failed, 1)], UNIT_ROW)
        found[day] = unit_days.unit_day(*unit_days.summarise(rows, [""] * len(rows), range(len(rows))))
        tallies[day] = Tally(n=8 * conversations, total=failed.sum(), squares=failed.sum())
    return unit_days.ByUnit(METRIC.spec, tallies, found)


def moved(rng, runs, days=42, length=7, metrics=1, **how):
    """Whether any metric's last `length` days are called moved. Only the first metric has the fall."""
    period = Period.ending(MONDAY + timedelta(days=days - 1), length)
    hits = []
    for _ in range(runs):
        every = [traffic(rng, days, since=days - length, **how)]
        every += [traffic(rng, days, since=days - length, **how | {"fall": 0}) for _ in range(metrics - 1)]
        hits.append(any(each.change.clear for each in compare_days(every, period)))
    return hits


def late_fall(rng, runs, days, last):
    """Whether a fall of 45 points at 80 a day, on the week's `last` days, makes that week worse."""
    week = Period.ending(MONDAY + timedelta(days=days - 1), 7)
    every = ([traffic(rng, days, 80, fall=0.45, since=days - last), traffic(rng, days, 80)] for _ in range(runs))
    return [compare_days(metrics, week)[0].change.interval[1] < 0 for metrics in every]


def covered(rng, runs, **how):
    intervals = (traffic(rng, 7, **how).level(Period.week_of(MONDAY)).interval for _ in range(runs))
    return [low <= RATE <= high for low, high in intervals]


def changed(rng, runs, days=90, **how):
    return [bool(daily.detect_in(traffic(rng, days, **how))[1]) for _ in range(runs)]


STEADY = {
    "1,000 a day, wobble of 2 points": {"wobble": 0.02},
    "10,000 a day, wobble of 1 point": {"n": 10_000, "wobble": 0.01},
    "1,000 a day, wobble of 2, weekends 20 lower": {"wobble": 0.02, "weekend": 0.2},
    "The same, without last weekend": {"wobble": 0.02, "weekend": 0.2, "missing": (12, 13, 40, 41)},
    "Five metrics, wobble of 2": {"wobble": 0.02, "metrics": 5},
    "Conversations of 8, 100 a day": {"n": 100, "turns": 8},
    "Users who stay for 5 days, 200 a day": {"n": 200, "stay": 5},
    "Wobble of 2, correlated at 0.5": {"wobble": 0.02, "carry": 0.5},
    "One day against the day before, wobble of 2": {"wobble": 0.02, "length": 1},
}
FALLS = {
    "100 a day": {"n": 100},
    "100 a day, one of five metrics": {"n": 100, "metrics": 5},
    "1,000 a day, wobble of 2, weekends 20 lower": {"wobble": 0.02, "weekend": 0.2},
    "1,000 a day, on three days of the week": {"missing": [day for day in range(42) if day % 7 > 2]},
    "1,000 a day, in conversations of 8": {"turns": 8},
    "1,000 a day, one day against the day before": {"length": 1},
}


def report():
    for weeks in (2, 6):
        heading(f"Steady periods called better or worse, with {weeks} weeks of traffic")
        for name, how in STEADY.items():
            runs = 300 if how.keys() & {"turns", "stay", "metrics"} else 1000
            show(name, lambda rng, how=how, runs=runs, days=7 * weeks: moved(rng, runs, days, **how))
        heading(f"A fall of 10 points is called, with {weeks} weeks of traffic")
        for name, how in FALLS.items():
            show(name, lambda rng, how=how, days=7 * weeks: moved(rng, 200, days, fall=0.1, **how))
        heading(f"A fall of 45 points at 80 a day, in one of two metrics, is called, with {weeks} weeks of traffic")
        for last in range(1, 8):
            show(
                f"On the last {last} of 7 days", lambda rng, last=last, days=7 * weeks: late_fall(rng, 200, days, last)
            )
    heading("Conversations of 8")
    show("A week's interval covers, 100 a day", lambda rng: covered(rng, 1000, n=100, turns=8))
    show("The same, of uneven length", lambda rng: covered(rng, 1000, n=100, uneven=True))
    show("The same, 24 a day", lambda rng: covered(rng, 1000, n=24, turns=8))
    show("False change in 90 days, 100 a day", lambda rng: changed(rng, 200, n=100, turns=8))
    show("False change in 90 days, 400 a day, uneven", lambda rng: changed(rng, 200, n=400, uneven=True))
    heading("One failing user adds 30% for three days, at 100 a day")
    loud = {"n": 100, "turns": 1, "loud": 0.3}
    show("A change in 35 days", lambda rng: changed(rng, 200, 35, since=28, **loud))
    show("The week is called moved", lambda rng: moved(rng, 200, 14, **loud))


if __name__ == "__main__":
    report()
