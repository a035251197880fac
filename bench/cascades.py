"""How often a cascade's bound is broken on NQ301, and how soon checks end a certificate: `python -m bench.cascades`."""

import json
import os
from pathlib import Path

import numpy as np

from judgeforge_core.stats import cascade, certificate_watch
from judgeforge_core.stats.cascade import Cases
from judgeforge_core.stats.held_out import folds
from judgeforge_core.stats.text_signals import text_signals

BOUND, SPLITS, STREAMS, LONGEST_STREAM = 0.05, 200, 200, 100_000


def nq301(cheap: list[str]) -> Cases:
    folder = Path(os.environ["JUDGEFORGE_REFERENCE_DATA"]) / "nq301-passfail"
    items, ratings = (
        [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]
        for name in ("items", "ratings")
    )
    said = {(each["rater"], each["item_id"]): each["value"] == "pass" for each in ratings if each["value"]}
    items = [item for item in items if ("gpt-4", item["id"]) in said]
    signals = [
        [*(said[name, item["id"]] for name in cheap), *text_signals(item["output"], None, item["reference"])]
        for item in items
    ]
    return Cases(
        signals=np.array([signals], dtype=float),
        votes=len(cheap),
        complete=np.ones((1, len(items)), dtype=bool),
        final=np.array([[said["gpt-4", item["id"]] for item in items]], dtype=np.int64),
        groups=np.unique([item["metadata"]["question_id"] for item in items], return_inverse=True)[1],
    )


def share_broken(cases: Cases) -> float:
    """Learn and certify on three fifths of the questions, and measure on the rest."""
    broken = []
    for seed in range(SPLITS):
        is_new = folds(cases.groups, seed) < 2
        new = cases.only(is_new)
        outcome = cascade.apply(cascade.certify(cases.only(~is_new), BOUND, seed), new)
        broken.append(cascade.differs(outcome.grades, new.final).mean() > BOUND)
    return float(np.mean(broken))


def answers_until_withdrawn(disagreement: float, rng: np.random.Generator) -> float:
    suspicion, answers = 0.0, 0
    while suspicion < certificate_watch.ALARM:
        answers += rng.geometric(certificate_watch.check_share(suspicion))
        if answers > LONGEST_STREAM:
            return np.inf
        suspicion = certificate_watch.after(suspicion, [rng.random() < disagreement], BOUND)
    return answers


if __name__ == "__main__":
    for members in (["exact-match"], ["exact-match", "bem", "text-davinci-003"]):
        print(f"{', '.join(members)}: the bound is broken in {share_broken(nq301(members)):.1%} of {SPLITS} splits")
    for rate in (0.035, 0.1, 0.2, 0.5):
        generator = np.random.default_rng(1)
        ends = np.array([answers_until_withdrawn(rate, generator) for _ in range(STREAMS)])
        within = f"{np.isfinite(ends).mean():.0%} are withdrawn within {LONGEST_STREAM:,} answers"
        print(f"Differing on {rate:.1%}: {within}; the median is {np.median(ends):,.0f}")
