"""Seeded trials of weak spots on Banking77's questions, with simulated scores: python -m bench.weak_spots [DRAWS]

JUDGEFORGE_REFERENCE_DATA names the folder that holds banking77/train.csv.
"""

import csv
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from judgeforge_core.stats.weak_spots import Questions, search

SIZE, WEAK, USUAL, LEAST = 5000, 0.7, 0.1, 60


class Draw:
    """So many of the questions, with their hidden intents."""

    def __init__(self, folder, seed, size=SIZE):
        with (Path(folder) / "banking77" / "train.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))[1:]
        self.rng = np.random.default_rng(seed)
        self.texts, intents = zip(*(rows[each] for each in self.rng.permutation(len(rows))[:size]), strict=True)
        self.intents, self.alone = np.array(intents), np.arange(size)
        self.large = [name for name in sorted(set(intents)) if intents.count(name) >= LEAST]
        self.questions = Questions(self.texts)

    def planted(self, *intents):
        """The spots when these intents fail, and each item's true chance to."""
        chances = np.where(np.isin(self.intents, intents), WEAK, USUAL)
        return search(self.questions, self.rng.random(len(chances)) < chances, self.alone).spots, chances

    def f1(self, spot, intent):
        wanted = self.intents == intent
        return 2 * wanted[spot.members].sum() / (wanted.sum() + len(spot.members))

    def even(self, rate=USUAL):
        return bool(search(self.questions, self.rng.random(len(self.alone)) < rate, self.alone).spots)

    def even_with_users(self, turns=10):
        """Each user keeps to one intent, and all their answers fail or none."""
        users = np.empty_like(self.alone)
        users[np.argsort(self.intents, kind="stable")] = self.alone // turns
        return bool(search(self.questions, (self.rng.random(len(users)) < USUAL)[users], users).spots)


def repeated(draw):
    """The first 1,000 questions, asked again by Zipf's law. Gives a trial in which each always fares the same."""
    chances = 1 / np.arange(1, 1001)
    asked = draw.rng.choice(1000, len(draw.alone), p=chances / chances.sum())
    questions = Questions([draw.texts[each] for each in asked])
    return lambda: bool(search(questions, (draw.rng.random(1000) < USUAL)[asked], draw.alone).spots)


def main(draws):
    figures = defaultdict(list)
    for seed in range(1, draws + 1):
        started = time.perf_counter()
        draw = Draw(os.environ["JUDGEFORGE_REFERENCE_DATA"], seed)
        draw.planted(draw.large[0])
        figures["Seconds for one search"].append(time.perf_counter() - started)
        for intent in draw.large:
            spots, chances = draw.planted(intent)
            figures["F1 of the first spot"].append(draw.f1(spots[0], intent) if spots else 0)
            figures["One weak intent gives several spots"].append(len(spots) > 1)
            for spot in spots[:1]:
                true = chances[spot.members].mean()
                figures["Rate minus its members' true rate"].append(spot.rate - true)
                figures["The interval holds the true rate"].append(spot.interval[0] <= true <= spot.interval[1])
        for _ in range(8):
            three = draw.rng.choice(draw.large, 3, replace=False)
            spots, _ = draw.planted(*three)
            figures["Three weak intents: spots"].append(len(spots))
            figures["Three weak intents: F1 of each"] += [
                max((draw.f1(spot, intent) for spot in spots), default=0) for intent in three
            ]
        again = repeated(draw)
        for _ in range(100):
            figures["A spot on an even bot, 10% fail"].append(draw.even())
            figures["A spot on an even bot, 40% fail"].append(draw.even(0.4))
            figures["A spot on an even bot, users of 10 turns"].append(draw.even_with_users())
            figures["A spot on an even bot, repeated questions"].append(again())
    print("| What | Mean | n |\n|---|---|---|")
    for name, values in figures.items():
        print(f"| {name} | {np.mean(values):.3f} | {len(values):,} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
