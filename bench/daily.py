"""Seeded simulations of the daily detector on correlated days, weekends, slides and collapses: python -m bench.daily"""

import time

import numpy as np
from scipy.signal import lfilter

from bench.simulations import found_within, heading, seeded, show
from judgeforge_core.stats.changes import rate_changes

FIRST_DAY = 739_000
YEAR = 365


def moods(rng, days, wobble, correlation):
    """A wobble with this standard deviation, of which a share lasts into the next day (AR(1))."""
    shocks = rng.normal(0, wobble * np.sqrt(1 - correlation**2), days + 30)
    return lfilter([1], [1, -correlation], shocks)[30:]


def stream(rng, rate, n, wobble=0.0, correlation=0.0, gap=0.0, weekend_volume=1.0):
    """The analysis of these daily rates. Two days in a row of each week, any two, are `gap` lower."""
    days = np.arange(len(rate))
    weekend = (days + rng.integers(7)) % 7 > 4
    counts = np.where(weekend, round(n * weekend_volume), n)
    chance = np.clip(rate - gap * weekend + moods(rng, len(rate), wobble, correlation), 0, 1)
    return rate_changes(FIRST_DAY + days, counts, rng.binomial(counts, chance))


def false_changes(rng, runs, n, days=90, **how):
    return [bool(stream(rng, np.full(days, 0.85), n, **how).changes) for _ in range(runs)]


def false_slides(rng, runs, n, **how):
    return [any(c.gradual for c in stream(rng, np.full(YEAR, 0.85), n, **how).changes) for _ in range(runs)]


def falls(rng, runs, n, collapse=False, **how):
    """Whether 85% to 75% is found within 5 days; with `collapse`, after two days at 20% in the weeks before."""
    found = []
    for start in rng.integers(30, 61, runs):
        rate = np.where(np.arange(start + 5) < start, 0.85, 0.75)
        if collapse:
            first = start - rng.integers(4, 25)
            rate[first : first + 2] = 0.2
        found.append(found_within(stream(rng, rate, n, **how), FIRST_DAY + start, 5) is not None)
    return found


def collapses(rng, runs, n, depths, **how):
    """Whether a collapse to these daily rates is told as a lasting change."""
    told = []
    for first in rng.integers(10, 55, runs):
        rate = np.full(70, 0.85)
        rate[first : first + len(depths)] = depths
        told.append(bool(stream(rng, rate, n, **how).changes))
    return told


def slide(rng, n, calm_days=0, days=YEAR, **how):
    """The changes of a slide from 85% to 75%."""
    return stream(rng, np.r_[np.full(calm_days, 0.85), np.linspace(0.85, 0.75, days)], n, **how).changes


def early_slides(rng, runs, n, calm_days=0, **how):
    """Whether a slide of 10 points a year is found before it reaches 5."""
    rate = np.r_[np.full(calm_days, 0.85), np.linspace(0.85, 0.80, YEAR // 2)]
    return [any(c.shift < 0 for c in stream(rng, rate, n, **how).changes) for _ in range(runs)]


def slides_told_once(rng, runs, n, **how):
    return [[c.gradual for c in slide(rng, n, **how)] == [True] for _ in range(runs)]


def steps_told_once(rng, runs, n, after=0.75):
    rate = np.where(np.arange(240) < 100, 0.85, after)
    return [[c.gradual for c in stream(rng, rate, n).changes] == [False] for _ in range(runs)]


def row(name, simulate, *arguments, **how):
    show(name, lambda rng: simulate(rng, *arguments, **how))


MOODY = {"wobble": 0.02, "correlation": 0.5}


def report_steady():
    heading("Real traffic: streams with a false change")
    for n in (100, 1000, 10_000):
        row(f"correlated days, {n:,} a day", false_changes, 1000, n, **MOODY)
    for points in (3, 4):
        name = f"the same at 1,000 a day with a wobble of {points} points"
        row(name, false_changes, 300, 1000, wobble=points / 100, correlation=0.5)
    row("correlated days for a whole year, 1,000 a day", false_changes, 200, 1000, YEAR, **MOODY)
    row("2 points correlated at 0.8, 1,000 a day", false_changes, 300, 1000, wobble=0.02, correlation=0.8)
    row("weekends 20 points lower, 1,000 a day", false_changes, 300, 1000, gap=0.2)
    row("those weekends and correlated days", false_changes, 300, 1000, gap=0.2, **MOODY)
    for n in (100, 10_000):
        row(f"two days at 55%, {n:,} a day", collapses, 300, n, [0.55, 0.55])
    row("48 hours at 25% from noon, 1,000 a day", collapses, 300, 1000, [0.55, 0.25, 0.55])


def report_falls():
    heading("Real traffic: 85% to 75% found within 5 days")
    row("100 a day", falls, 1000, 100)
    row("100 a day, after a collapse of two days", falls, 300, 100, collapse=True)
    row("100 a day, correlated days", falls, 300, 100, **MOODY)
    row("1,000 a day, correlated days", falls, 300, 1000, **MOODY)
    for volume in (1.0, 0.1, 2.0):
        name = f"1,000 a day, weekends 20 points lower with {volume:.0%} of the volume"
        row(name, falls, 300, 1000, gap=0.2, weekend_volume=volume)


def report_slides():
    heading("Real traffic: slides of 10 points")
    for n in (100, 1000):
        row(f"over a year, found before 5 points, {n:,} a day", early_slides, 600, n)
        row(f"the same after 90 calm days, {n:,} a day", early_slides, 100, n, 90)
        row(f"over a year, told as one slide, {n:,} a day", slides_told_once, 100, n)
        row(f"the same slide with correlated days, {n:,} a day", slides_told_once, 100, n, **MOODY)
        row(f"over 90 days, told as one slide, {n:,} a day", slides_told_once, 100, n, days=90, calm_days=30)
        row(f"a step told as one step and no slide, {n:,} a day", steps_told_once, 100, n)
        row(f"a false slide in a steady year, {n:,} a day", false_slides, 100, n)
        row(f"a false slide in a year of correlated days, {n:,} a day", false_slides, 200, n, **MOODY)


def report():
    report_steady()
    report_falls()
    report_slides()
    for days in (90, YEAR):
        began = time.process_time()
        slides_told_once(seeded("speed"), 30, 1000, days=days, **MOODY)
        print(f"\nProcessor time for {days} days with a slide: {(time.process_time() - began) / 0.03:.0f} ms.")


if __name__ == "__main__":
    report()
