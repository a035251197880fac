"""One metric of one dataset as a table: a row for each item, a column for each person and judge."""

import statistics
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.domain.basis import Reason
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Split
from judgeforge_core.domain.juries import majority
from judgeforge_core.domain.labels import is_final
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.verdicts import Order
from judgeforge_core.services.catalog.lookup import missing
from judgeforge_core.stats.grades import graded, positions

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Values = list[Value | None]
T = TypeVar("T")
MOST_FIGURES = 64


@dataclass(frozen=True, slots=True)
class TableRow:
    item_pk: int
    item_id: str
    split: Split | None
    created_at: datetime
    has_output: bool


@dataclass(eq=False)
class Column:
    """One rater's values, by order and row. Only a pairwise judge has the order BA."""

    name: str
    kind: Literal["human", "model", "judge", "jury"]
    size: int
    version: Rater | None = None  # the newest that gave one of the scores
    run: int | None = None
    signature: str | None = None  # of the versions that gave its scores
    outdated: bool = False  # its scores are not from the versions in use
    by_order: dict[Order, dict[int, Value | None]] = field(default_factory=dict)  # None is a failure
    score_ids: dict[int, tuple[int, ...]] = field(default_factory=dict)  # one for each order
    given_under: dict[int, tuple[int | None, int | None]] = field(default_factory=dict)  # metric and judge version
    left_out: dict[int, Reason] = field(default_factory=dict)  # rows with a score that does not count
    learnt: set[int] = field(default_factory=set)  # rows whose labels it was tuned on
    notes: dict[int, str] = field(default_factory=dict)

    @property
    def asked(self) -> set[int]:
        """The rows that running it again would add nothing to."""
        passed_over = {row for row, reason in self.left_out.items() if reason in ("skipped", "learnt_from")}
        return passed_over | self.score_ids.keys()

    @property
    def is_judge(self) -> bool:
        return self.kind in ("judge", "jury")

    @property
    def orders(self) -> list[Order]:
        return sorted(self.by_order) or ["AB"]

    def in_order(self, order: Order) -> Values:
        given = self.by_order.get(order, {})
        return [given.get(row) for row in range(self.size)]

    @property
    def values(self) -> Values:
        """A pairwise win counts only when the orders agree, and is else a tie. One failed order fails the pair."""
        if "BA" not in self.by_order:
            return self.in_order("AB")
        said = [{given[row] for given in self.by_order.values() if row in given} for row in range(self.size)]
        return [None if not each or None in each else "tie" if len(each) > 1 else each.pop() for each in said]

    @property
    def failed(self) -> set[int]:
        return {row for given in self.by_order.values() for row, value in given.items() if value is None}

    @property
    def all_score_ids(self) -> list[int]:
        return [score_id for ids in self.score_ids.values() for score_id in ids]


@dataclass(frozen=True, eq=False)
class Reference:
    name: str  # as a sentence names it
    values: Values
    column: Column | None = None  # when it is one rater's

    @property
    def n(self) -> int:
        return sum(value is not None for value in self.values)

    def only(self, rows: set[int]) -> "Reference":
        return replace(self, values=[value if row in rows else None for row, value in enumerate(self.values)])


@dataclass
class RatingsTable:
    """A loaded table may be shared between visitors, so nobody changes it or its columns."""

    dataset: Dataset
    metric: Versioned[Metric]
    rows: list[TableRow]
    groups: Ints  # rows that share a question have one number
    columns: list[Column]
    labels: dict[int, list[Review]]  # by row, those that decide its reference
    selection: Selection
    disputed: int  # items whose only labels are of a lane that is left out
    stands_for: Floats | None = None  # each row's weight, where an audit drew its items with unequal chances
    figures: dict[Hashable, Any] | None = field(default=None, init=False, repr=False, compare=False)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a figure once while the table is kept. `key` names all that it depends on beside the table."""
        figures = self.figures
        if figures is None:
            return compute()
        if (found := figures.get(key)) is None:
            if len(figures) >= MOST_FIGURES:
                figures.clear()
            found = figures[key] = compute()
        return cast(T, found)

    @property
    def judges(self) -> list[Column]:
        return [column for column in self.columns if column.is_judge]

    @property
    def settled(self) -> set[int]:
        return {row for row, labels in self.labels.items() if labels[0].settles}

    @property
    def labellers(self) -> list[Column]:
        return [column for column in self.columns if not column.is_judge]

    @property
    def people(self) -> list[Column]:
        """Those who labelled independently of each other."""
        humans = [column for column in self.columns if column.kind == "human"]
        independent = [column for column in humans if not is_final(column.name)]
        return independent if len(independent) > 1 else humans

    def column(self, name: str) -> Column:
        found = next((column for column in self.columns if name_key(column.name) == name_key(name)), None)
        if not found:
            raise missing(f"rater with {self.metric.name} values here", name, [c.name for c in self.columns])
        return found

    def reference(self, against: str | None = None) -> Reference:
        """Take one rater, or the majority or median of the deciding labels. An unsettled tie is no label."""
        return self.remember(("reference", against), lambda: self._reference(against))

    def _reference(self, against: str | None) -> Reference:
        if against:
            column = self.column(against)
            name = f"{column.name} (model-labelled)" if column.kind == "model" else column.name
            return Reference(name, column.values, column)
        values = [self._consensus(self.labels.get(row, ())) for row in range(len(self.rows))]
        deciding = [label for labels in self.labels.values() for label in labels]
        if deciding and all(label.by_model for label in deciding):
            return Reference("the model-labelled reference", values)
        if any(label.by_model for label in deciding):
            return Reference("the partly model-labelled reference", values)
        if final := [label.rater for label in deciding if is_final(label.rater)]:
            name = final[0] if len(final) == len(deciding) else f"{final[0]} (or your reviewers, where it has no label)"
            return Reference(name, values)
        return Reference("your reviewers", values)

    def weights_against(self, reference: Reference) -> Floats | None:
        """Against a judge, the unlabelled items count too, so the audit's chances play no part."""
        return None if reference.column and reference.column.is_judge else self.stands_for

    def grades(self, values: Values) -> Ints:
        """Turn values into places in the metric's grades, or its tenths, with -1 for a gap."""
        metric = graded(self.metric.spec)
        places = {value: -1 if value is None else metric.grade(value) for value in set(values)}
        return np.array([places[value] for value in values], dtype=np.int64)

    def positions(self, values: Values) -> Floats:
        """Turn values into unrounded places in the metric's grades, with NaN for a gap."""
        return positions(self.metric.spec, values)

    def numbers(self, values: Values) -> Floats:
        """Turn values into the metric's numbers, with NaN for a gap."""
        metric = self.metric.spec
        return np.array([None if value is None else metric.number(value) for value in values], dtype=float)

    def _consensus(self, labels: Sequence[Review]) -> Value | None:
        given = [label.value for label in labels if label.value is not None]
        if given and self.metric.spec.type == "numeric":
            return statistics.median(map(float, given))
        return majority(given)
