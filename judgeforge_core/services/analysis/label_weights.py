"""How much each label counts in a figure of agreement, where an audit drew its items with unequal chances."""

import statistics
from collections.abc import Sequence

import numpy as np

from judgeforge_core.domain.scores import Review
from judgeforge_core.stats.intervals import Floats
from judgeforge_core.store import audits


def weigh(dataset_id: int, metric_id: int, labels: Sequence[Review], item_ids: Sequence[int]) -> Floats | None:
    """Weigh these items by the inverse of their chances. None where all count alike.

    The weights of one draw average 1, and so do the imported ones. An item that has a label from another lane would
    be there without the audit, and counts once.
    """
    given = [label for label in labels if not label.settles]
    only_audited = {label.item_pk for label in given} - {label.item_pk for label in given if label.lane != "audit"}
    if not only_audited:
        return None
    tasks = audits.task_chances(dataset_id, metric_id)
    by_draw: dict[int | None, dict[int, float]] = {}
    for label in (each for each in given if each.item_pk in only_audited):
        draw, chance = tasks.get(label.item_pk, (None, label.chance))
        if chance:
            by_draw.setdefault(draw, {})[label.item_pk] = 1 / chance
    weights: dict[int, float] = {}
    for own in by_draw.values():
        usual = statistics.fmean(own.values())
        weights |= {item: weight / usual for item, weight in own.items()}
    if np.allclose(list(weights.values()), 1):
        return None
    # To a later draw, which could not take it again, an item stands for itself alone (Des Raj's estimator).
    for item, later, population in audits.later_draws(dataset_id, metric_id):
        if item in weights:
            weights[item] += (1 - weights[item]) * min(len(by_draw.get(later, ())) / population, 1)
    found = np.array([weights.get(item, 1.0) for item in item_ids])
    return None if np.allclose(found, 1) else found
