"""How often the gate fails a version against its baseline, on simulated conversations: python -m bench.gate"""

import numpy as np

from judgeforge_core.services.analysis.item_units import Grouping
from judgeforge_core.services.analysis.releases import version_change

RATE, TURNS, RUNS = 0.85, 8, 1000


def failures(conversations, alike):
    """The shares of equal versions that fail by units, and in all. Each draws its conversations' luck anew."""
    rng, spread = np.random.default_rng(1), (1 - alike) / max(alike, 1e-6)
    grouping, found = Grouping(np.arange(conversations).repeat(TURNS), ("conversation",)), []
    for _ in range(RUNS):
        luck = rng.beta(RATE * spread, (1 - RATE) * spread, (2, conversations)).repeat(TURNS, axis=1)
        before, after = (rng.random(luck.shape) < luck).astype(float)
        change = version_change.compare(before, after, grouping)
        is_worse = change.result.verdict == "worse"
        found.append((is_worse and not change.only_on_these, is_worse))
    return np.mean(found, axis=0)


if __name__ == "__main__":
    for alike in (0, 0.2, 0.5):
        for conversations in (10, 50, 200):
            by_units, in_all = failures(conversations, alike)
            print(f"Correlation {alike}, {conversations} conversations: {in_all:.1%} fail, {by_units:.1%} by units")
