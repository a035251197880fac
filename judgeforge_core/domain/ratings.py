"""A rating as a file gives it, before its value is read on the metric's scale."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.verdicts import Lane, Order

# `model` is a reference label that a model wrote. It counts as a review, and is never called a person's.
RaterKind = Literal["human", "model", "judge"]


@dataclass(frozen=True, slots=True)
class Rating:
    item_id: str
    metric: str
    rater: str
    rater_kind: RaterKind
    value: object
    explanation: str = ""
    rated_at: datetime | None = None
    order: Order | None = None
    lane: Lane = "curated"
    place: str = ""  # such as "row 12", for error messages
    answer: Item | None = None  # of a label that stands beside it; else it is of the item's present one
    chance: float | None = None  # of an audit item
    settles: bool = False
    takes_back: bool = False  # an export's record of an undo
    names_its_turn: bool = False  # an export's record, which may be of a conversation that went on after that turn
    outdated: bool = False  # an export's record of a rating on an earlier answer or scale
