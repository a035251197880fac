"""How far one rater agrees with a reference, and what that means in a sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services import phrases
from judgeforge_core.services.grid import Column, Grid, Reference
from judgeforge_core.stats.alpha import Alpha, alpha
from judgeforge_core.stats.classification import LabelQuality, accuracy, confusion, per_label
from judgeforge_core.stats.closeness import Closeness, closeness
from judgeforge_core.stats.intervals import Share, labels_needed
from judgeforge_core.stats.kappa import Kappa, kappa
from judgeforge_core.stats.pairwise import PositionBias, both_orders_accuracy, case_groups, position_bias
from judgeforge_core.store import calls
from judgeforge_core.store.calls import Spend

# A kappa known no better than this says too little to act on.
USEFUL_HALF_WIDTH = 0.2
_TRUST = ((0.8, "very strong"), (0.6, "strong"), (0.4, "moderate"), (0.2, "weak"))
_SMALL_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


@dataclass(frozen=True)
class Scorecard:
    """On the `n` items that both sides have a value for. A scale without steps has only `closeness` and `alpha`."""

    metric: Metric
    column: Column
    against: str
    n: int
    failed: int
    unrated: int  # labelled items that it skipped, or has not judged
    accuracy: Share
    kappa: Kappa
    labels: list[str]
    confusion: list[list[int]]  # rows: the reference
    per_label: list[LabelQuality]
    quadratic_kappa: Kappa | None = None
    alpha: Alpha | None = None
    closeness: Closeness | None = None
    position: PositionBias | None = None
    accuracy_with_failures: Share | None = None  # of pairs, with a failed order counted as wrong

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def headline(self) -> Kappa:
        """On a graded scale a near miss should cost less than a far one."""
        return self.quadratic_kappa or self.kappa

    @property
    def more_labels(self) -> int:
        interval = self.headline.interval
        return labels_needed(self.n, interval, USEFUL_HALF_WIDTH) if interval else 0

    @property
    def conclusion(self) -> str:
        if not self.n:
            why = f" It failed on {phrases.count(self.failed, 'labelled item')}." * bool(self.failed)
            return f"No answer has both a value from {self.name} and one from {self.against}.{why}"
        return f"{self._agreement()} {self._strength()}".strip()

    def _agreement(self) -> str:
        answers = phrases.count(self.n, "pair" if self.position else "answer")
        if not self.labels and self.closeness:
            gap = phrases.figure(self.closeness.mean_absolute.value, self.closeness.mean_absolute.interval)
            return f"Differs from {self.against} by {gap} on average over {answers}."
        sentence = f"Agrees with {self.against} on {phrases.percent(self.accuracy.value)} of {answers}"
        if self.closeness:
            return f"{sentence}, and is within one grade on {phrases.percent(self.closeness.within.value)}."
        if self.metric.type != "boolean":
            return f"{sentence}."
        bad, good = self.per_label if self.metric.higher_is_better else self.per_label[::-1]
        errors = [
            f"{verb} {_one_in(1 - recall, noun)}"
            for verb, noun, recall in (
                ("fails", "good", good.recall.value),
                ("passes", "bad", bad.recall.value),
            )
            if recall is not None and recall < 1
        ]
        return f"{sentence}; it wrongly {' and '.join(errors)}." if errors else f"{sentence}."

    def _strength(self) -> str:
        value, interval = self.headline.value, self.headline.interval
        if value is None:
            return f"Kappa is undefined. {self.headline.undefined}" if self.labels else ""
        if self.more_labels or not interval:
            more = -(-max(self.more_labels, 10) // 10) * 10
            return f"That is inconclusive so far: judge and label about {more:,} more."
        word = next((word for floor, word in _TRUST if value >= floor), None)
        if interval[0] <= 0 or not word:
            return "That is little or no better than guessing."
        return f"Beyond chance, that agreement is {word}."


def scorecard(grid: Grid, column: Column, reference: Reference) -> Scorecard:
    metric, groups, values = grid.metric.spec, grid.groups, column.values
    labelled = {row for row, value in enumerate(reference.values) if value is not None}
    n = sum(values[row] is not None for row in labelled)
    failed = len(column.failed & labelled)
    k = len(metric.grades)
    extra: dict[str, Any] = {}
    if metric.type == "numeric":
        theirs, mine = grid.numbers(reference.values), grid.numbers(values)
        tolerance = metric.step or (metric.max - metric.min) / 10
        extra["closeness"] = closeness(theirs, mine, metric.min, metric.max, tolerance, groups=groups)
        extra["alpha"] = None if k else alpha(np.column_stack([theirs, mine]), "interval", groups=groups)
    if not k:
        undefined = Kappa(None, None, n, len(values) - n, "Kappa needs a scale with steps.")
        counts = (n, failed, len(labelled) - n - failed)
        return Scorecard(metric, column, reference.name, *counts, Share(None, None, n), undefined, [], [], [], **extra)
    wanted, given = grid.grades(reference.values), grid.grades(values)
    right = accuracy(wanted, given, groups=groups)
    if metric.step:
        extra["quadratic_kappa"] = kappa(wanted, given, k, weights="quadratic", groups=groups)
        both = np.column_stack([wanted, given])
        extra["alpha"] = alpha(np.where(both < 0, np.nan, both), "ordinal", groups=groups)
    if {"AB", "BA"} <= column.by_order.keys():
        ab, ba = grid.grades(column.in_order("AB")), grid.grades(column.in_order("BA"))
        cases = accuracy(np.tile(wanted, 2), np.concatenate([ab, ba]), groups=case_groups(len(ab), groups))
        right = Share(cases.value, cases.interval, n)
        tried = sorted(column.by_order["AB"].keys() & column.by_order["BA"].keys())
        extra["position"] = position_bias(ab[tried], ba[tried], groups=groups[tried])
        extra["accuracy_with_failures"] = both_orders_accuracy(
            wanted[tried], ab[tried], ba[tried], groups=groups[tried]
        )
    table = confusion(wanted, given, k)
    return Scorecard(
        metric,
        column,
        reference.name,
        n,
        failed,
        len(labelled) - n - failed,
        right,
        kappa(wanted, given, k, groups=groups),
        [metric.show(grade) for grade in metric.grades],
        table,
        per_label(table),
        **extra,
    )


def cell_rows(grid: Grid, column: Column, reference: Reference, wanted: int, given: int) -> list[int]:
    """The rows in one cell of the confusion matrix."""
    in_cell = (grid.grades(reference.values) == wanted) & (grid.grades(column.values) == given)
    return [int(row) for row in np.flatnonzero(in_cell)]


def spend(column: Column) -> Spend:
    """What the calls behind its scores cost when they were made."""
    return calls.spend_behind(column.all_score_ids)


def learnt_from_labels(column: Column, metric: Metric) -> bool:
    """Then only the test items can tell how good it is."""
    spec = column.version.spec if column.version else None
    if isinstance(spec, Jury):
        return spec.strategy(metric) == "calibrated"
    return isinstance(spec, Judge) and spec.is_tuned_for(metric.name)


def _one_in(share: float, adjective: str) -> str:
    every = round(1 / share)
    if share > 0.4 or abs(1 / every - share) > 0.03:
        return f"{phrases.percent(share)} of {adjective} answers"
    return f"one {adjective} answer in {_SMALL_NUMBERS[every - 2] if every <= 10 else every}"
