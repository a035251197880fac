"""One metric of one dataset as a table: a row for each item, a column for each person and judge."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Split
from judgeforge_core.domain.juries import majority
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.verdicts import Order
from judgeforge_core.services.catalog import missing

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Values = list[Value | None]
# A rater of this name holds the final label, which is derived from the others'.
FINAL_RATER = "gold"


@dataclass(frozen=True, slots=True)
class Row:
    item_pk: int
    item_id: str
    split: Split | None
    created_at: datetime


@dataclass
class Column:
    """One rater's values, by order and row. Only a pairwise judge has the order BA."""

    name: str
    kind: Literal["human", "model", "judge", "jury"]
    size: int
    version: Versioned[Any] | None = None  # the newest that gave one of the scores
    by_order: dict[Order, dict[int, Value | None]] = field(default_factory=dict)  # None is a failure
    score_ids: dict[int, dict[Order, int]] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)
    asked: set[int] = field(default_factory=set)  # also the rows that it skipped, or has as few-shot anchors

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
        return [score_id for ids in self.score_ids.values() for score_id in ids.values()]


@dataclass(frozen=True)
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
class Grid:
    dataset: Dataset
    metric: Versioned[Metric]
    rows: list[Row]
    groups: Ints  # rows that share a question have one number
    columns: list[Column]
    settled: dict[int, Value]

    @property
    def judges(self) -> list[Column]:
        return [column for column in self.columns if column.is_judge]

    @property
    def labellers(self) -> list[Column]:
        return [column for column in self.columns if not column.is_judge]

    @property
    def people(self) -> list[Column]:
        """Those who labelled independently of each other."""
        humans = [column for column in self.columns if column.kind == "human"]
        independent = [column for column in humans if name_key(column.name) != FINAL_RATER]
        return independent if len(independent) > 1 else humans

    def column(self, name: str) -> Column:
        found = next((column for column in self.columns if name_key(column.name) == name_key(name)), None)
        if not found:
            raise missing(f"rater with {self.metric.name} values here", name, [c.name for c in self.columns])
        return found

    def reference(self, against: str | None = None) -> Reference:
        """One rater, or the people's majority or median. A tie is no label until someone settles it.

        A model's labels count only where no person has labelled the item.
        """
        if against:
            column = self.column(against)
            return Reference(column.name + " (model-labelled)" * (column.kind == "model"), column.values, column)
        human, model = (self._consensus([c.values for c in self.columns if c.kind == k]) for k in ("human", "model"))
        by_people = {row for column in self.columns if column.kind == "human" for row in column.by_order["AB"]}
        values = [
            self.settled.get(row, human[row] if row in by_people else model[row]) for row in range(len(self.rows))
        ]
        by_model = any(value is not None and row not in by_people for row, value in enumerate(model))
        if by_model:
            return Reference(
                "the partly model-labelled reference" if by_people else "the model-labelled reference", values
            )
        return Reference("your reviewers", values)

    def grades(self, values: Values) -> Ints:
        """Places in the metric's grades, or its tenths, with -1 for a gap."""
        metric = graded(self.metric.spec)
        places = {value: -1 if value is None else metric.grade(value) for value in set(values)}
        return np.array([places[value] for value in values], dtype=np.int64)

    def positions(self, values: Values) -> Floats:
        """As `grades`, but not rounded, and with NaN for a gap."""
        return positions(self.metric.spec, values)

    def numbers(self, values: Values) -> Floats:
        """As `Metric.number`, with NaN for a gap."""
        metric = self.metric.spec
        return np.array([None if value is None else metric.number(value) for value in values], dtype=float)

    def _consensus(self, columns: Sequence[Values]) -> Values:
        said = [[column[row] for column in columns] for row in range(len(self.rows))]
        given = [[value for value in each if value is not None] for each in said]
        if self.metric.spec.type == "numeric":
            return [statistics.median(map(float, each)) if each else None for each in given]
        return [majority(each) for each in given]


def graded(metric: Metric) -> Metric:
    """A scale without steps is read in tenths where a method needs grades."""
    if metric.type == "numeric" and not metric.step:
        return metric.model_copy(update={"step": (metric.max - metric.min) / 10})
    return metric


def positions(metric: Metric, values: Values) -> Floats:
    scale = graded(metric)
    if scale.step:
        return np.asarray((np.array(values, dtype=float) - scale.min) / scale.step, dtype=float)
    return np.array([None if value is None else scale.grade(value) for value in values], dtype=float)
