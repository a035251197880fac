"""Seeded simulations of falls within one segment: python -m bench.segments"""

import numpy as np

from bench.simulations import DAYS, heading, show
from judgeforge_core.stats.segment_falls import SegmentDays, segment_falls

SEGMENTS = 20
WEEKEND = 0.2 * (DAYS % 7 > 4)


def falls(rng, rates, a_day=1000, length=1):
    """The falls in 90 days of 20 equal segments. All `length` turns of a conversation pass or fail together."""
    units = rng.poisson(a_day / SEGMENTS / length, (SEGMENTS, 90))
    n, passed = units * float(length), rng.binomial(units, np.clip(rates, 0, 1)) * float(length)
    return segment_falls(SegmentDays(n, passed, passed, n.sum(axis=0) - n, passed.sum(axis=0) - passed))


STEADY = {
    "20 segments of 50 a day": lambda rng: falls(rng, 0.85),
    "of 5 a day": lambda rng: falls(rng, 0.85, 100),
    "of 500 a day, each with a wobble of 2 points": lambda rng: falls(rng, rng.normal(0.85, 0.02, (20, 90)), 10_000),
    "at 50% to 99%": lambda rng: falls(rng, np.linspace(0.5, 0.99, 20)[:, None]),
    "in conversations of 8": lambda rng: falls(rng, 0.85, length=8),
    "with weekends 20 points lower": lambda rng: falls(rng, 0.85 - WEEKEND),
    "while all others gain 12 points": lambda rng: falls(rng, 0.85 + 0.12 * np.outer(np.arange(20) > 0, DAYS >= 45)),
    "while all of them fall by 20 points": lambda rng: falls(rng, np.where(DAYS < 45, 0.85, 0.65)),
}


def false_falls(rng, name, runs):
    return [bool(STEADY[name](rng)) for _ in range(runs)]


def detections(rng, runs, days=3, starts=(30, 60), lower=0.0, **traffic):
    """Whether a fall of 30 points in one segment shows on one of its first `days` days."""
    found = []
    for start in rng.integers(*starts, runs, endpoint=True):
        rates = np.full((SEGMENTS, 90), 0.85) - lower
        rates[0, start:] -= 0.3
        found.append(any(f.segment == 0 and start <= f.detected < start + days for f in falls(rng, rates, **traffic)))
    return found


def report():
    heading("Steady segments with a false fall in 90 days")
    for name in STEADY:
        show(name, lambda rng, name=name: false_falls(rng, name, 1000))
    heading("A fall of 30 points in a segment with 5% of 1,000 a day")
    show("within 3 days", lambda rng: detections(rng, 1000))
    show("within 3 days, after only 14 days", lambda rng: detections(rng, 500, starts=(14, 14)))
    show("within 3 days, with weekends 20 points lower", lambda rng: detections(rng, 500, lower=WEEKEND))
    show("within 7 days, in conversations of 3", lambda rng: detections(rng, 500, 7, length=3))


if __name__ == "__main__":
    report()
