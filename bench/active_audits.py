"""How much an audit gains from drawing where the judges are least sure: `python -m bench.active_audits`.

The traffic is resampled from the public sets, and the earlier labels are of other questions than the traffic's.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.simulations import heading, seeded, show
from judgeforge_core.stats import active_draw
from judgeforge_core.stats.audits import Audited, Draw, Predicted, TrafficDay, combine_audits
from judgeforge_core.stats.intervals import wilson
from judgeforge_core.stats.kappa import kappa, kappa_of
from judgeforge_core.stats.text_signals import text_signals

SETS = {"NQ301": ("nq301-passfail", "pass", "gpt-4"), "LLMBar": ("llmbar-pairwise", "A", "gpt-4/metrics-ref")}
# The set, its pass rate (None: as it is), and the earlier labels.
CASES = {
    "NQ301": ("NQ301", None, 300),
    "LLMBar": ("LLMBar", None, 150),
    "NQ301 at 85%": ("NQ301", 0.85, 300),
    "NQ301 at 95%": ("NQ301", 0.95, 300),
}
LABELS, TRAFFIC, DRAWS_OF_ONE_PREDICTOR = 100, 5000, 25


@dataclass
class Labelled:
    human: np.ndarray
    judge: np.ndarray
    signals: np.ndarray
    questions: np.ndarray


def load(folder, name):
    directory, good, judge = SETS[name]
    items, ratings = (
        [json.loads(line) for line in (folder / directory / file).read_text(encoding="utf-8").splitlines()]
        for file in ("items.jsonl", "ratings.jsonl")
    )
    said = {}
    for rating in ratings:
        if rating["value"] is not None and (rating["rater_kind"] != "human" or rating["rater"] == "gold"):
            said.setdefault((rating["rater"], rating.get("order", "AB")), {})[rating["item_id"]] = (
                rating["value"] == good
            )
    items = [item for item in items if item["id"] in said[judge, "AB"]]
    columns = {key: np.array([values.get(i["id"], np.nan) for i in items], dtype=float) for key, values in said.items()}
    human = columns.pop(("gold", "AB"))
    texts = [text_signals(item["output"], item.get("output_b"), item.get("reference")) for item in items]
    questions = np.unique([item["input"] for item in items], return_inverse=True)[1]
    return Labelled(human, columns[judge, "AB"], np.column_stack([*columns.values(), texts]), questions)


def resample(rng, data, among, size, rate):
    if rate is None:
        return rng.choice(among, size, replace=size > len(among))
    passed = data.human[among]
    return rng.choice(among, size, p=np.where(passed, rate / passed.sum(), (1 - rate) / (1 - passed).sum()))


def audits(rng, runs, data, rate, history, *, with_kappa=False, unnoticed=0.0, labels=LABELS):
    """For each audit: whether it covers, its width, that of plain labels alone, and whether the others cover."""
    found = []
    while len(found) < runs:
        # At a set rate the earlier labels are resampled too, from half of the questions.
        share = history / len(data.human) if rate is None else 0.5
        earlier = (rng.permutation(data.questions.max() + 1) < share * (data.questions.max() + 1))[data.questions]
        past = np.flatnonzero(earlier)
        past = resample(rng, data, past, history, rate) if rate else past
        traffic = resample(rng, data, np.flatnonzero(~earlier), TRAFFIC, rate)
        human, judge = data.human[traffic] * (rng.random(TRAFFIC) >= unnoticed), data.judge[traffic]
        said = active_draw.predict(data.signals[past], data.human[past], data.signals[traffic], binary=True)
        found += [_audit(rng, human, judge, said, with_kappa, labels) for _ in range(DRAWS_OF_ONE_PREDICTOR)]
    return np.array(found).T


def _audit(rng, human, judge, said, with_kappa, labels=LABELS):
    relative = active_draw.relative_chances(said.spread) if said else np.ones(len(human))
    places, chances = active_draw.draw(relative, labels, rng)
    day = TrafficDay(traffic=len(human), scored=len(human), total=judge.sum(), squares=judge.sum())
    predicted = {0: Predicted(len(human), said.expected.sum(), (said.expected**2).sum())} if said else {}
    items = [
        Audited(
            day=0,
            draw=1,
            label=human[place],
            value=judge[place],
            chance=chance,
            prediction=said.expected[place] if said else None,
            spread=said.spread[place] if said else 0,
        )
        for place, chance in zip(places, chances, strict=True)
    ]
    estimate = combine_audits({0: day}, {1: Draw(days=range(1), predicted=predicted)}, items, 0, 1).estimate
    kappa_covers = np.nan
    if with_kappa:
        interval = kappa(human[places], judge[places], 2, stands_for=1 / chances).interval or (-1, 1)
        kappa_covers = _holds(interval, kappa_of(np.bincount((2 * human + judge).astype(int)).reshape(2, 2)))
    return (
        _holds(estimate.interval, human.mean()),
        np.ptp(estimate.interval),
        np.ptp(wilson(rng.binomial(labels, human.mean()), labels)),
        _holds(estimate.labels_interval, human.mean()),
        kappa_covers,
        np.ptp(estimate.interval) <= np.ptp(estimate.labels_interval) + 1e-12,
    )


def plain_audits(rng, runs, data, rate):
    traffic = resample(rng, data, np.arange(len(data.human)), TRAFFIC, rate)
    return np.array([_audit(rng, data.human[traffic], data.judge[traffic], None, False) for _ in range(runs)]).T


def successive_audits(rng, runs, *, graded):
    """Whether each interval covers. A plain draw teaches the predictor of a second from the same items."""
    covered, size, labels, high = [], 600, 60, 4 if graded else 1
    for _ in range(runs):
        quality = rng.normal(0, 1, size)
        human, judge, other = (
            np.clip(np.round(2.5 + seen), 0, 4) if graded else (seen > -1).astype(float)
            for seen in quality + rng.normal(0, 0.5, (3, size))
        )
        first, rest, signals = np.arange(labels), np.arange(labels, size), np.column_stack([judge, other])
        said = active_draw.predict(signals[first], human[first], signals[rest], binary=not graded)
        if not said:
            continue
        places, chances = active_draw.draw(active_draw.relative_chances(said.spread), labels, rng)
        items = [Audited(day=0, draw=1, label=human[at], value=judge[at]) for at in first] + [
            Audited(
                day=0,
                draw=2,
                label=human[rest[at]],
                value=judge[rest[at]],
                chance=chance,
                prediction=said.expected[at],
                spread=said.spread[at],
            )
            for at, chance in zip(places, chances, strict=True)
        ]
        predicted = {0: Predicted(len(rest), said.expected.sum(), (said.expected**2).sum())}
        draws = {
            1: Draw(days=range(1), made=1, taken=labels / size),
            2: Draw(days=range(1), made=2, pool=len(rest) / size, predicted=predicted),
        }
        day = TrafficDay(traffic=size, scored=size, total=judge.sum(), squares=judge @ judge)
        covered.append(_holds(combine_audits({0: day}, draws, items, 0, high).estimate.interval, human.mean()))
    return covered


def _holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def report(runs=2000):
    folder = os.environ.get("JUDGEFORGE_REFERENCE_DATA")
    if not folder:
        print("\nActive audits skipped: JUDGEFORGE_REFERENCE_DATA does not name the folder of the public sets.")
        return
    sets = {name: load(Path(folder), name) for name in SETS}
    heading("Audits of 100 labels")
    for case, (name, rate, history) in CASES.items():
        covers, width, alone, *others = audits(seeded(case), runs, sets[name], rate, history, with_kappa=True)
        show(f"{case}: the corrected rate covers", lambda _, hits=covers: hits)
        gain = 1 - width.mean() / alone.mean()
        print(f"| narrower than from plain labels alone | {gain:.1%} | | {len(width):,} |")
        show("its weighted labels alone cover", lambda _, hits=others[0]: hits)
        show("its weighted kappa covers", lambda _, hits=others[1]: hits)
    for name, rate, history, share in (("NQ301", 0.95, 300, 0.03), ("LLMBar", None, 150, 0.08)):
        show(
            f"{name}{' at 95%' if rate else ''}, and {share:.0%} of good answers go bad unnoticed by any judge: covers",
            lambda rng, how=(sets[name], rate, history), share=share: audits(rng, runs, *how, unnoticed=share)[0],
        )
    show("NQ301 at 85%, 30 labels: covers", lambda rng: audits(rng, runs, sets["NQ301"], 0.85, 300, labels=30)[0])
    for scale, graded in (("pass or fail", False), ("five grades", True)):
        name = f"simulated, {scale}: 60 plain labels and then 60 active ones cover"
        show(name, lambda rng, graded=graded: successive_audits(rng, 500, graded=graded))
    covers, *_, never_wider = plain_audits(seeded("plain"), runs, sets["NQ301"], 0.95)
    show("NQ301 at 95%, plain draw: covers", lambda _: covers)
    show("no wider than from its labels alone", lambda _: never_wider)


if __name__ == "__main__":
    report()
