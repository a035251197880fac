"""Choose an audit's items, and record the draw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import default_rng

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.review import predictions
from judgeforge_core.stats import active_draw
from judgeforge_core.store import audit_forecasts, audits

# Of more items, a plain random sample of this size is predicted and drawn from.
MOST_CANDIDATES = 10_000


@dataclass(frozen=True, kw_only=True)
class Drawn:
    draw_id: int
    chances: dict[int, float]  # by item, in random order
    metrics: dict[int, list[int]]  # by item, those that it was judged on


def drawn_together(
    dataset: Dataset, metrics: Sequence[Versioned[Metric]], period: Period
) -> list[list[Versioned[Metric]]]:
    """Group the metrics that can share a draw: those whose earlier audits of these days were shared too.

    A draw passes over the items that any of its metrics has audited, which the others would then never reach.
    """
    groups: dict[frozenset[int], list[Versioned[Metric]]] = {}
    for metric in metrics:
        groups.setdefault(audits.earlier_draws(dataset.id, metric.id, period), []).append(metric)
    return list(groups.values())


def draw(
    dataset: Dataset,
    metrics: Sequence[Versioned[Metric]],
    size: int,
    period: Period,
    judge_ids: Collection[int],
    once_key: str | None,
) -> Drawn | None:
    """Draw where the labels are hardest to predict, or with equal chances while there are too few to learn from.

    Each metric has an equal say in an item's chance. None without items, or if the key was used before.
    """
    histories = [(metric, earlier) for metric in metrics if (earlier := predictions.history(dataset, metric))]
    schemas = {metric.id: metric.schema_version for metric in metrics}
    looked_for = max(MOST_CANDIDATES, 5 * size) if histories and size else size
    rng = default_rng()
    candidates = audits.sample(dataset.id, period, schemas, judge_ids, looked_for, seed=int(rng.integers(2**63)))
    if not candidates or not (draw_id := audits.add_draw(dataset.id, period, candidates[0].population, once_key)):
        return None

    says, predicted = np.ones((len(metrics), len(candidates))), []
    for row, (metric, earlier) in enumerate(histories):
        own = [at for at, each in enumerate(candidates) if metric.id in each.metrics]
        if found := predictions.predict(metric, earlier, [candidates[at].item_id for at in own]):
            says[row, own] = found.relative_chances()
            predicted.append(found)
    places, chances = active_draw.draw(says.mean(axis=0), size, rng)

    drawn, looked_at = [candidates[at] for at in places], len(candidates) / candidates[0].population
    item_ids = [each.item_id for each in drawn]
    audit_forecasts.add([row for found in predicted for row in found.frozen(draw_id, item_ids, looked_at)])
    return Drawn(
        draw_id=draw_id,
        chances=dict(zip(item_ids, (chances * looked_at).tolist(), strict=True)),
        metrics={each.item_id: each.metrics for each in drawn},
    )
