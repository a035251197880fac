"""Predict the labels of an audit's candidates from earlier labels, with all judges' scores as signals."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.stats import active_draw
from judgeforge_core.stats.active_draw import LEAST_HISTORY, Predictions
from judgeforge_core.stats.intervals import Floats, Ints
from judgeforge_core.stats.text_signals import text_signals
from judgeforge_core.store import audit_forecasts
from judgeforge_core.store.audit_forecasts import EarlierLabel, Said, StoredForecast

MOST_HISTORY = 2000


@dataclass(frozen=True, kw_only=True)
class Predicted:
    """One metric's predictions. Every array has an entry for each candidate."""

    metric: Versioned[Metric]
    item_ids: Ints
    days: Ints  # as ordinals
    labels: Predictions
    scored: dict[int, NDArray[np.bool_]]  # by judge
    failed: NDArray[np.bool_]  # a judge failed on it

    def relative_chances(self) -> Floats:
        """A judge error may hide one of the worst answers, so it is drawn at least as often as the average."""
        relative = active_draw.relative_chances(self.labels.spread)
        return np.where(self.failed, np.maximum(relative, 1), relative)

    def frozen(self, draw_id: int, drawn_ids: Sequence[int], looked_at: float) -> list[StoredForecast]:
        """Sum up what the corrected rate needs, for each judge's items."""
        expected, spread, is_drawn = self.labels.expected, self.labels.spread, np.isin(self.item_ids, drawn_ids)

        def by_day(own: NDArray[np.bool_]) -> list[tuple[int, int, float, float]]:
            days, places, counts = np.unique(self.days[own], return_inverse=True, return_counts=True)
            totals, squares = np.bincount(places, expected[own]), np.bincount(places, expected[own] ** 2)
            return list(zip(days.tolist(), counts.tolist(), totals.tolist(), squares.tolist(), strict=True))

        return [
            StoredForecast(
                draw_id=draw_id,
                metric_id=self.metric.id,
                schema_version=self.metric.schema_version,
                judge_id=judge_id,
                looked_at=looked_at,
                days=by_day(own),
                drawn=[
                    (int(self.item_ids[at]), float(expected[at]), float(spread[at]))
                    for at in np.flatnonzero(own & is_drawn)
                ],
            )
            for judge_id, own in self.scored.items()
        ]


def history(dataset: Dataset, metric: Versioned[Metric]) -> list[EarlierLabel]:
    """Load the labels to learn from, or none if they are too few. Other datasets' help out while its own are."""
    key = (dataset.id, metric.id, metric.schema_version)
    found = audit_forecasts.earlier_labels(*key, elsewhere=False, limit=MOST_HISTORY)
    if len(found) < LEAST_HISTORY and not dataset.simulated:
        found += audit_forecasts.earlier_labels(*key, elsewhere=True, limit=MOST_HISTORY)
    return found if len(found) >= LEAST_HISTORY else []


def predict(metric: Versioned[Metric], earlier: Sequence[EarlierLabel], item_ids: Sequence[int]) -> Predicted | None:
    """None unless enough of the earlier labels are on items that the candidates' judges have scored."""
    earlier_ids, key = [each.item_id for each in earlier], (metric.id, metric.schema_version)
    texts = audit_forecasts.texts([*earlier_ids, *item_ids])
    if not item_ids or texts.keys() != {*earlier_ids, *item_ids}:  # an item was deleted just now
        return None
    now = audit_forecasts.said(item_ids, *key)
    raters = {(each.judge_id, each.ordering) for each in now}
    then = [each for each in audit_forecasts.said(earlier_ids, *key) if (each.judge_id, each.ordering) in raters]
    usable = np.isin(earlier_ids, [item for each in then for item in _having(each, "ok")])
    names = sorted({(each.judge_id, each.ordering, name) for each in then for name in _signal_names(metric.spec, each)})

    def signals(ids: Sequence[int], said: Sequence[Said]) -> Floats:
        of_texts = [text_signals(texts[each].output, texts[each].output_b, texts[each].reference) for each in ids]
        return np.column_stack([_score_signals(ids, said, names), of_texts])

    labels, is_binary = _targets(metric.spec, earlier), metric.spec.type != "numeric"
    found = active_draw.predict(
        signals(earlier_ids, then)[usable], labels[usable], signals(item_ids, now), binary=is_binary
    )
    if not found:
        return None
    return Predicted(
        metric=metric,
        item_ids=np.array(item_ids),
        days=np.array([texts[each].day.toordinal() for each in item_ids]),
        labels=found,
        scored={each.judge_id: np.isin(item_ids, _having(each, "ok")) for each in now if each.ordering == "AB"},
        failed=np.isin(item_ids, [item for each in now for item in _having(each, "failed")]),
    )


def _targets(metric: Metric, earlier: Sequence[EarlierLabel]) -> Floats:
    """What the corrected rate averages. Without a good direction, whether the label is the commonest one."""
    if metric.type == "numeric":
        return np.array([statistics.fmean(map(float, each.values)) for each in earlier])
    labels = [statistics.mode(each.values) for each in earlier]
    if metric.has_direction:
        return np.array([metric.number(label) for label in labels], dtype=float)
    commonest = Counter(labels).most_common(1)[0][0]
    return np.array([label == commonest for label in labels], dtype=float)


def _having(said: Said, status: str) -> list[int]:
    return [item for item, its in zip(said.item_ids, said.statuses, strict=True) if its == status]


def _signal_names(metric: Metric, said: Said) -> set[str]:
    """A number is one signal, which has no name. Each category is one of its own."""
    return {""} if metric.type in ("numeric", "boolean") else set(said.buckets) - {""}


def _score_signals(item_ids: Sequence[int], said: Sequence[Said], names: Sequence[tuple[int, str, str]]) -> Floats:
    rows, by_rater = {item: row for row, item in enumerate(item_ids)}, {(s.judge_id, s.ordering): s for s in said}
    table = np.full((len(item_ids), len(names)), np.nan)
    for column, (judge_id, ordering, name) in enumerate(names):
        own = by_rater[judge_id, ordering]
        values = np.array(own.buckets) == name if name else np.array(own.numbers, dtype=float)
        table[[rows[item] for item in own.item_ids], column] = np.where(np.array(own.statuses) == "ok", values, np.nan)
    return table
