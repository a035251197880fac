"""The smallest fall that a monitor's volume could show, so that a quiet bot does not pass for healthy."""

import numpy as np

from judgeforge_core.stats import daily_sums as sums
from judgeforge_core.stats import level_steps
from judgeforge_core.stats.changes import SMALLEST_MEAN_CHANGE

_NINE_IN_TEN = 1.2816


def detectable_fall(
    daily_items: float,
    level: float,
    low: float = 0.0,
    high: float = 1.0,
    *,
    deviation: float | None = None,
    wobble: float | None = None,
    days: int = 7,
    baseline_days: int = 30,
    higher_is_better: bool = True,
) -> float | None:
    """The smallest lasting turn for the worse that `changes` finds within `days`, about nine times in ten.

    The answer is a positive distance on the metric's scale. Leave `deviation`, the items' standard
    deviation, out for a rate. `wobble` is `Drift.wobble`. It comes from the detector's own likelihood ratio,
    whose root is about normal. None when no fall at all would show: too few items, or too short a history.
    """
    too_few = daily_items * min(days, baseline_days) < level_steps.LEAST_ITEMS
    if too_few or days < level_steps.LASTING_DAYS or baseline_days < level_steps.FIRST_DAYS:
        return None
    width = high - low
    before = ((level - low) if higher_is_better else (high - level)) / width
    most = before * (1 - before)
    spread = 1.0 if deviation is None or most <= 0 else min(1.0, max(1e-3, (deviation / width) ** 2 / most))
    relative = sums.LEAST_WOBBLE
    if wobble and most > 0:
        relative = max(relative, (wobble / width) ** 2 / (most * spread))
    weight = sums.weights(np.array([float(daily_items)]), spread, relative)
    lasting = sums.lasting_wobble(relative, sums.USUAL_CORRELATION, days)
    worth = sums.weights(np.array([float(daily_items)]), spread, lasting)
    baseline_days = min(baseline_days, level_steps.MEMORY_DAYS)

    # The fall as it is seen must clear the threshold, and nine times in ten it is no smaller than this.
    falls = np.linspace(0, max(0.0, before), 1001)
    after = before - falls
    noise = np.sqrt((after * (1 - after) / days + most / baseline_days) / weight)
    # Among few items, a fall more often looks like a short collapse and has to wait.
    seen = falls - (_NINE_IN_TEN + 2 / np.sqrt(daily_items * days)) * noise
    gain = sums.split_gain(worth * baseline_days, np.array([before]), worth * days, before - seen)
    share = spread * relative * float(weight[0])
    enough = level_steps.discounted(gain, baseline_days + days - 2, relative, share, days) >= level_steps.THRESHOLD
    smallest = sums.smallest_change(before, None if deviation is None else SMALLEST_MEAN_CHANGE)
    found = falls[enough & (seen >= smallest)]
    return float(found[0] * width) if len(found) else None
