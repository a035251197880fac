"""The false alarms of all detectors together, for a simulated bot of five metrics: python -m bench.together"""

import numpy as np

from bench import incidents
from bench.simulations import heading, seeded, show
from judgeforge_core.stats.changes import rate_changes
from judgeforge_core.stats.incidents import collapses
from judgeforge_core.stats.segment_falls import SegmentDays, segment_falls

METRICS, SEGMENTS, BOTS = 5, 20, 200
KINDS = ("lasting change", "fall in a segment", "incident", "rise in errors or missing answers")
TRAFFIC = {
    "1,000 a day, wobble of 2 points correlated at 0.5, weekends 10 points lower": {
        "volume": 1000,
        "wobble": 0.02,
        "memory": 0.5,
        "weekends": 0.1,
    },
    "100 a day, wobble of 2 points correlated at 0.5": {"volume": 100, "wobble": 0.02, "memory": 0.5},
}


def of_one_metric(rng, traffic):
    hours, read = incidents.simulate(rng, **traffic)
    days, places = np.unique(hours.day, return_inverse=True)
    n, passed = (np.bincount(places, sums) for sums in (hours.n, hours.total))
    good, bad = (rng.multinomial(each.astype(int), [1 / SEGMENTS] * SEGMENTS).T * 1.0 for each in (passed, n - passed))
    by_segment = SegmentDays(good + bad, good, good, n - good - bad, passed - good)
    return [rate_changes(days, n, passed).changes, segment_falls(by_segment), collapses(hours, read)]


def false_alarms(rng, traffic):
    """Whether each kind of finding shows in 90 steady days. The metrics are independent, which is the worst case."""
    metrics = [list(map(bool, of_one_metric(rng, traffic))) for _ in range(METRICS)]
    failures = [incidents.errors(rng, traffic["volume"], 0.02, bursts=0.1) for _ in ("judge errors", "missing answers")]
    return [*np.any(metrics, axis=0), any(failures)]


def report():
    for name, traffic in TRAFFIC.items():
        heading(f"Five metrics, 90 steady days, {name}")
        rng = seeded(name)
        found = np.array([false_alarms(rng, traffic) for _ in range(BOTS)])
        for kind, hits in (*zip(KINDS, found.T, strict=True), ("any of them", found.any(axis=1))):
            show(kind, lambda _, hits=hits: hits.tolist())


if __name__ == "__main__":
    report()
