"""What a cascade learns: how to tell the last judge's verdict from its cheap members, and when to trust that."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

MAX_DISAGREEMENT, LOOSEST_DISAGREEMENT = 0.05, 0.25
# Why the last member was asked, where it was not asked about everything. The cascade's own row can be `held`.
Escalation = Literal["unsure", "check", "held"]
State = Literal["certified", "refused", "withdrawn"]


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A logistic model as plain numbers, with one row of `weights` for each of `grades`."""

    grades: list[int]
    weights: list[list[float]]
    intercepts: list[float]
    votes: int  # so many of the signals are the cheap members'; the others describe the item
    # Of each signal, as it was in learning. The mean stands in for a gap.
    means: list[float]
    spreads: list[float]
    lows: list[float]
    highs: list[float]
    least_confidence: float  # below it, the last judge is asked
    bound: float  # the disagreement that is certified


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """One entry in a cascade's history on a metric and a dataset. Only a `certified` one has a rule."""

    id: int
    dataset_id: int
    state: State
    metric_version_id: int
    judge_version_ids: list[int]
    max_disagreement: float
    rule: Rule | None
    note: str  # what it promises, or why there is none
    scored: int  # the verdicts that the last judge had given on the dataset by then
    last_score_id: int
    created_at: datetime
    escalated: float | None  # the share of answers that its rule is expected to pass on
    # Of a withdrawal: the times of the first and the last item that it had come to decide badly.
    doubted_from: datetime | None
    doubted_until: datetime | None


@dataclass(frozen=True, kw_only=True)
class Use:
    """What a certificate has done on one dataset, in verdicts."""

    decided: int = 0
    escalated: int = 0
    checked: int = 0  # put to the last judge at random
    differed: int = 0  # checks on which the cheap members were sure, and wrong
    suspicion: float = 0.0
    calm_score_id: int = 0  # the newest score from when there was no suspicion
