"""Seeded simulations of drift detection, its cause and the corrected rate: python bench/simulations.py

Everything is simulated except the NQ301 rows, which need JUDGEFORGE_REFERENCE_DATA.
The tests run smaller versions of these functions.
"""

import json
import os
import time
import zlib
from pathlib import Path

import numpy as np

from judgeforge_core.stats.anchor_changes import anchor_changes
from judgeforge_core.stats.audits import Audited, Draw, TrafficDay, combine_audits
from judgeforge_core.stats.cause import cause_of
from judgeforge_core.stats.changes import category_changes, mean_changes, rate_changes
from judgeforge_core.stats.detectable import detectable_fall
from judgeforge_core.stats.intervals import wilson
from judgeforge_core.stats.ppi import JudgedMean, corrected_mean

DAYS = np.arange(90)
ANCHORS = 50
JUDGES = ("deterministic", "noisy", "independent")


def traffic(rng, rate, n=100, wobble=0.0):
    """The drift analysis of 90 days at a pass rate and volume, each one number or one for each day."""
    n = np.broadcast_to(n, 90)
    return rate_changes(DAYS, n, rng.binomial(n, np.clip(rate + rng.normal(0, wobble, 90), 0, 1)))


def step(start, before=0.85, after=0.75):
    return np.where(start > DAYS, before, after)


def grades(rng, chances, n=100):
    """The drift analysis of grades 1 to 5 with these chances, the same or different for each day."""
    counts, values = rng.multinomial(n, np.broadcast_to(chances, (90, 5))), np.arange(1, 6)
    return mean_changes(DAYS, counts.sum(axis=1), counts @ values, counts @ values**2, 1, 5)


def categories(rng, chances, n=100):
    counts = rng.multinomial(n, np.broadcast_to(chances, (90, 4)))
    return category_changes(DAYS, counts, ["friendly", "neutral", "curt", "rude"])


def anchor_verdicts(rng, rate, judge):
    """Anchors x days. A `noisy` judge draws a fifth of its verdicts afresh, an `independent` one all."""
    fresh = rng.random((ANCHORS, 90)) < {"deterministic": 0, "noisy": 0.2, "independent": 1}[judge]
    return (np.where(fresh, rng.random((ANCHORS, 90)), rng.random((ANCHORS, 1))) < rate).astype(float)


STEADY = {
    "85%, 100 a day": lambda rng: traffic(rng, 0.85),
    "85%, wobble of 2 points": lambda rng: traffic(rng, 0.85, wobble=0.02),
    "99%, 100 a day": lambda rng: traffic(rng, 0.99),
    "85%, 25 a day": lambda rng: traffic(rng, 0.85, 25),
    "99%, 25 a day": lambda rng: traffic(rng, 0.99, 25),
    "10,000 a day, wobble of 2 points": lambda rng: traffic(rng, 0.85, 10_000, 0.02),
    "gaps, 0 to 500 a day": lambda rng: traffic(rng, 0.85, rng.choice([0, 1, 3, 20, 100, 500], 90)),
    "weekends 10 points lower": lambda rng: traffic(rng, 0.85 - 0.1 * ((DAYS + rng.integers(7)) % 7 > 4)),
    "one day at 30%": lambda rng: traffic(rng, np.where(rng.integers(90) == DAYS, 0.3, 0.85)),
    "grades 1 to 5": lambda rng: grades(rng, [0.05, 0.1, 0.2, 0.35, 0.3]),
    "nearly always grade 4, 25 a day": lambda rng: grades(rng, [0.005, 0, 0, 0.99, 0.005], 25),
    "four categories": lambda rng: categories(rng, [0.6, 0.3, 0.09, 0.01]),
    "noisy anchors alone": lambda rng: anchor_changes(DAYS, anchor_verdicts(rng, 0.85, "noisy")),
}


def false_alarms(rng, name, runs):
    return [bool(STEADY[name](rng).changes) for _ in range(runs)]


def found_within(drift, start, days):
    """The fall that was detected on one of the first `days` days of the new level, if any."""
    return next((c for c in drift.changes if start <= c.detected < start + days and c.shift < 0), None)


def detections(rng, runs, starts=(30, 60), n=100, before=0.85, after=0.75, days=5):
    return [
        found_within(traffic(rng, step(start, before, after), n * (start + days > DAYS)), start, days) is not None
        for start in rng.integers(*starts, runs, endpoint=True)
    ]


def causes(rng, runs, judge, anchors_after, traffic_after=0.75, *, at_once=False):
    """The causes given to falls found within 5 days: with all 90 days, or `at_once` on the fifth day."""
    found = []
    for start in rng.integers(30, 61, runs):
        known = start + 5 if at_once else 90
        drift = traffic(rng, step(start, after=traffic_after), 100 * (known > DAYS))
        if change := found_within(drift, start, 5):
            verdicts = anchor_verdicts(rng, step(start, after=anchors_after), judge)
            found.append(cause_of(change, DAYS, verdicts).cause)
    return np.array(found)


def moments(values):
    return JudgedMean(float(np.mean(values)), float(np.var(values)), len(values))


def audits(rng, runs, rate, labels, wrongly_passed, wrongly_failed, items=2000):
    """Whether each interval covers the people's pass rate."""
    covered = []
    for _ in range(runs):
        human = rng.random(items) < rate
        judge = rng.random(items) < np.where(human, 1 - wrongly_failed, wrongly_passed)
        low, high = corrected_mean(human[:labels], judge[:labels], moments(judge)).interval
        covered.append(low <= rate <= high)
    return covered


UNEVEN_AUDITS = {
    "the sample is lowered to a tenth as quality falls": {"sample": 0.1},
    "the judge fails on half of the bad answers": {"errors": 0.5},
    "the same, with an imported audit that has none of those": {"errors": 0.5, "imported": True},
    "reviewers skip half of the bad answers": {"skips": 0.5},
}


def uneven_audits(rng, runs, sample=1.0, errors=0.0, skips=0.0, imported=False):
    """Whether each interval covers. Four weeks of 700 answers, at 85% and then 65%, have 30 labels each."""
    covered = []
    for _ in range(runs):
        days, draws, items, truths = {}, {}, [], []
        for week, (rate, share) in enumerate([(0.85, 1), (0.85, 1), (0.65, sample), (0.65, sample)]):
            human = rng.random(700) < rate
            truths.append(human.mean())
            human = human[: round(700 * share)]
            judge = rng.random(len(human)) < np.where(human, 0.97, 0.3)
            failed = ~human & (rng.random(len(human)) < errors)
            passed = float(judge[~failed].sum())
            days[week] = TrafficDay(
                traffic=700, scored=(~failed).sum(), total=passed, squares=passed, errors=failed.sum()
            )
            draws[week] = Draw(days=range(week, week + 1))
            for drawn in rng.choice(np.flatnonzero(~failed) if imported else len(human), 30, replace=False):
                label = None if not human[drawn] and rng.random() < skips else float(human[drawn])
                value, draw = None if failed[drawn] else float(judge[drawn]), None if imported else week
                items.append(Audited(day=week, draw=draw, label=label, value=value, error=bool(failed[drawn])))
        low, high = combine_audits(days, draws, items, 0, 1).estimate.interval
        covered.append(low <= np.mean(truths) <= high)
    return covered


def nq301_audits(rng, runs, folder, *, replace):
    """Audits of 100 answers: whether each interval covers, and its width against Wilson's on the labels."""
    passed = {"gold": {}, "gpt-4": {}}
    for line in (folder / "nq301-passfail" / "ratings.jsonl").read_text(encoding="utf-8").splitlines():
        rating = json.loads(line)
        if rating["rater"] in passed and rating["value"] is not None:
            passed[rating["rater"]][rating["item_id"]] = rating["value"] == "pass"
    human, judge = (np.array([values[item] for item in passed["gpt-4"]]) for values in passed.values())
    covered, ratios = [], []
    for _ in range(runs):
        drawn = rng.choice(len(human), len(human), replace=replace)
        estimate = corrected_mean(human[drawn[:100]], judge[drawn[:100]], moments(judge[drawn]))
        covered.append(estimate.interval[0] <= human.mean() <= estimate.interval[1])
        ratios.append(np.ptp(estimate.interval) / np.ptp(estimate.labels_interval))
    return covered, np.array(ratios)


def seeded(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def show(name, simulate):
    hits = simulate(seeded(name))
    low, high = wilson(sum(hits), len(hits))
    print(f"| {name} | {np.mean(hits):.1%} | {low:.1%} to {high:.1%} | {len(hits):,} |", flush=True)


def heading(title):
    print(f"\n| {title} | Measured | 95% interval | n |\n|---|---|---|---|")


def report_drift():
    heading("Steady streams with a false alarm")
    for place, name in enumerate(STEADY):
        runs = 2000 if place < 5 else 400
        show(name, lambda rng, name=name, runs=runs: false_alarms(rng, name, runs))

    heading("Changes found")
    show("85% to 75% within 5 days, after 30 to 60 days", lambda rng: detections(rng, 2000))
    show("the same after only 14 days", lambda rng: detections(rng, 1000, (14, 14)))
    show(
        "that fall as exactly one change",
        lambda rng: [len(traffic(rng, step(45)).changes) == 1 for _ in range(500)],
    )
    dip = np.where((DAYS >= 40) & (DAYS < 50), 0.75, 0.85)
    show(
        "a dip of ten days as exactly two",
        lambda rng: [len(traffic(rng, dip).changes) == 2 for _ in range(300)],
    )
    slide = np.linspace(0.85, 0.75, 90)
    show(
        "a slide from 85% to 75% over 90 days",
        lambda rng: [bool(traffic(rng, slide).changes) for _ in range(300)],
    )
    for n in (10, 100, 2000):
        fall = detectable_fall(n, 0.85)
        show(
            f"the stated smallest fall at {n:,} a day ({100 * fall:.1f} points) within 7 days",
            lambda rng, n=n, fall=fall: detections(rng, 300, (30, 30), n, after=0.85 - fall, days=7),
        )


def report_causes():
    heading("Right cause of falls found within 5 days")
    for judge in JUDGES:
        for cause, after in (("product", 0.85), ("judge", 0.75)):
            for when, at_once in (("day 90", False), ("the fifth day", True)):
                show(
                    f"{cause} change, {judge} judge, asked on {when}",
                    lambda rng, j=judge, a=after, c=cause, o=at_once: causes(rng, 400, j, a, at_once=o) == c,
                )
    show(
        "both: anchors to 75%, traffic to 50%, noisy judge",
        lambda rng: causes(rng, 300, "noisy", 0.75, 0.5) == "both",
    )


def report_audits():
    heading("Corrected rate: intervals that cover")
    for passed, failed in ((0.0, 0.0), (0.3, 0.02), (0.15, 0.15)):
        show(
            f"97%, 50 labels; judge passes {passed:.0%} of bad and fails {failed:.0%} of good",
            lambda rng, passed=passed, failed=failed: audits(rng, 2000, 0.97, 50, passed, failed),
        )
    show("70%, 30 labels; judge passes 20% of bad", lambda rng: audits(rng, 2000, 0.7, 30, 0.2, 0.0))
    for case, how in UNEVEN_AUDITS.items():
        show(case, lambda rng, how=how: uneven_audits(rng, 1000, **how))
    folder = os.environ.get("JUDGEFORGE_REFERENCE_DATA")
    if not folder:
        print("\nNQ301 skipped: JUDGEFORGE_REFERENCE_DATA does not name the folder of the public sets.")
        return
    for way, replace in (("without", False), ("with", True)):
        name = f"NQ301, gpt-4, 100 labels drawn {way} replacement"
        covered, ratios = nq301_audits(seeded(name), 4000, Path(folder), replace=replace)
        show(name, lambda _, covered=covered: covered)
        gain, reach = 1 - ratios.mean(), 1.96 * ratios.std() / len(ratios) ** 0.5
        ends = f"{gain - reach:.1%} to {gain + reach:.1%}"
        print(f"| narrower than from those labels alone | {gain:.1%} | {ends} | {len(ratios):,} |")


def report():
    began = time.process_time()
    report_drift()
    report_causes()
    report_audits()
    rng, timed = seeded("speed"), time.process_time()
    for _ in range(200):
        traffic(rng, step(45))
    ended = time.process_time()
    print(f"\nProcessor time for a 90-day stream with a change: {(ended - timed) * 5:.1f} ms.")
    print(f"In all: {ended - began:.0f} s.")


if __name__ == "__main__":
    report()
