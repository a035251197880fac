"""How far one rater agrees with a reference."""

from dataclasses import dataclass, field, replace

import numpy as np

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import bases
from judgeforge_core.services.analysis.ratings_table import Column, Ints, RatingsTable, Reference
from judgeforge_core.services.analysis.sentences import agreement as sentences
from judgeforge_core.stats.alpha import Alpha, alpha
from judgeforge_core.stats.classification import (
    LabelQuality,
    accuracy,
    confusion,
    confusion_shares,
    per_label,
    weighted_per_label,
)
from judgeforge_core.stats.closeness import Closeness, closeness
from judgeforge_core.stats.intervals import Share, labels_needed
from judgeforge_core.stats.kappa import Kappa, kappa
from judgeforge_core.stats.pairwise import PositionBias, both_orders_accuracy, case_groups, position_bias
from judgeforge_core.store import calls

# A kappa known no better than this says too little to act on.
USEFUL_HALF_WIDTH = 0.2


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    """On the `n` items that both sides have a value for. A scale without steps has only `closeness` and `alpha`."""

    metric: Metric
    column: Column
    reference: Reference  # on the items of the basis
    basis: Basis
    held_out: bool  # it leaves out labels that the rater was tuned on
    weighted: bool = False  # by the chances of an audit's items. `n` and `confusion` still count items.
    accuracy: Share
    kappa: Kappa
    labels: list[str] = field(default_factory=list)
    confusion: list[list[int]] = field(default_factory=list)  # rows: the reference
    weighted_confusion: list[list[float]] | None = None  # each cell's share of the population, if `weighted`
    per_label: list[LabelQuality] = field(default_factory=list)
    quadratic_kappa: Kappa | None = None
    alpha: Alpha | None = None
    closeness: Closeness | None = None
    position: PositionBias | None = None
    accuracy_with_failures: Share | None = None  # of pairs, with a failed order counted as wrong

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def against(self) -> str:
        return self.reference.name

    @property
    def n(self) -> int:
        return self.basis.n

    @property
    def failed(self) -> int:
        return self.basis.left_out.judge_error

    @property
    def headline(self) -> Kappa:
        """On a graded scale a near miss should cost less than a far one."""
        return self.quadratic_kappa or self.kappa

    @property
    def more_labels(self) -> int:
        interval = self.headline.interval
        return labels_needed(self.n, interval, USEFUL_HALF_WIDTH) if interval else 0

    def cell_text(self, row: int, column: int, *, with_count: bool = True) -> str:
        """Give a cell's count. Counts of a tilted draw mislead, so there its share of the population leads."""
        count = self.confusion[row][column]
        if self.weighted_confusion and count:
            share = f"{self.weighted_confusion[row][column]:.1%}"
            return f"{share} ({count:,})" if with_count else share
        return f"{count:,}"

    def matrix_note(self, *, with_count: bool = True) -> str:
        return sentences.weighted_cells(with_count=with_count) if self.weighted_confusion else ""

    @property
    def conclusion(self) -> str:
        return sentences.scorecard(self)


def scorecard(ratings: RatingsTable, column: Column, reference: Reference, *, with_learnt: bool = False) -> Scorecard:
    """Measure one rater. `with_learnt` includes the labels that it was tuned on, which flatter it."""
    key = ("scorecard", column, reference, with_learnt)
    return ratings.remember(key, lambda: _measure(ratings, column, reference, with_learnt=with_learnt))


def _measure(ratings: RatingsTable, column: Column, reference: Reference, *, with_learnt: bool) -> Scorecard:
    rated = bases.of_agreement(ratings, [column], reference, with_learnt=with_learnt)
    metric, groups, n = ratings.metric.spec, ratings.groups, rated.basis.n
    labels, values, weights = rated.reference.values, column.values, ratings.weights_against(reference)
    card = Scorecard(
        metric=metric,
        column=column,
        reference=rated.reference,
        basis=rated.basis,
        held_out=rated.held_out,
        weighted=weights is not None,
        accuracy=Share(None, None, n),
        kappa=Kappa(None, None, n, len(values) - n, "Kappa needs a scale with steps."),
    )
    if metric.type == "numeric":
        theirs, mine = ratings.numbers(labels), ratings.numbers(values)
        tolerance = metric.step or (metric.max - metric.min) / 10
        card = replace(
            card,
            closeness=closeness(theirs, mine, metric.min, metric.max, tolerance, groups=groups, stands_for=weights),
        )
        if not metric.step:
            return replace(
                card, alpha=alpha(np.column_stack([theirs, mine]), "interval", groups=groups, stands_for=weights)
            )

    wanted, given, k = ratings.grades(labels), ratings.grades(values), len(metric.grades)
    table = confusion(wanted, given, k)
    card = replace(
        card,
        accuracy=accuracy(wanted, given, groups=groups, stands_for=weights),
        kappa=kappa(wanted, given, k, groups=groups, stands_for=weights),
        labels=[metric.show(grade) for grade in metric.grades],
        confusion=table,
        weighted_confusion=None if weights is None else confusion_shares(wanted, given, k, weights),
        per_label=per_label(table) if weights is None else weighted_per_label(wanted, given, k, weights),
    )
    if metric.step:
        both = np.column_stack([wanted, given])
        return replace(
            card,
            quadratic_kappa=kappa(wanted, given, k, weights="quadratic", groups=groups, stands_for=weights),
            alpha=alpha(np.where(both < 0, np.nan, both), "ordinal", groups=groups, stands_for=weights),
        )
    return _with_both_orders(card, ratings, wanted) if {"AB", "BA"} <= column.by_order.keys() else card


def _with_both_orders(card: Scorecard, ratings: RatingsTable, wanted: Ints) -> Scorecard:
    column, groups, weights = card.column, ratings.groups, ratings.weights_against(card.reference)
    ab, ba = ratings.grades(column.in_order("AB")), ratings.grades(column.in_order("BA"))
    twice = None if weights is None else np.tile(weights, 2)
    cases = accuracy(
        np.tile(wanted, 2), np.concatenate([ab, ba]), groups=case_groups(len(ab), groups), stands_for=twice
    )
    tried = sorted(column.by_order["AB"].keys() & column.by_order["BA"].keys())
    of_tried = None if weights is None else weights[tried]
    return replace(
        card,
        accuracy=Share(cases.value, cases.interval, card.n),
        position=position_bias(ab[tried], ba[tried], groups=groups[tried], stands_for=of_tried),
        accuracy_with_failures=both_orders_accuracy(
            wanted[tried], ab[tried], ba[tried], groups=groups[tried], stands_for=of_tried
        ),
    )


def cell_rows(ratings: RatingsTable, card: Scorecard, wanted: int, given: int) -> list[int]:
    """The rows in one cell of the confusion matrix."""
    in_cell = (ratings.grades(card.reference.values) == wanted) & (ratings.grades(card.column.values) == given)
    return [int(row) for row in np.flatnonzero(in_cell)]


def failed_rows(card: Scorecard) -> list[int]:
    return sorted(row for row in card.column.failed if card.reference.values[row] is not None)


def spend(column: Column) -> Spend:
    """What the calls behind its scores cost when they were made."""
    return calls.spend_behind(column.all_score_ids)
