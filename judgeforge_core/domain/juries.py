"""A jury combines its members' verdicts into one."""

import statistics
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from judgeforge_core.domain.cascades import LOOSEST_DISAGREEMENT, MAX_DISAGREEMENT
from judgeforge_core.domain.metrics import Metric, MetricType, Value
from judgeforge_core.domain.specs import Spec
from judgeforge_core.domain.text import Name
from judgeforge_core.domain.verdicts import Verdict

Strategy = Literal["mean", "median", "majority", "min", "max", "calibrated"]

# The first of each is the default.
STRATEGIES: dict[MetricType, tuple[Strategy, ...]] = {
    "numeric": ("median", "mean", "majority", "min", "max", "calibrated"),
    "boolean": ("majority", "min", "max", "calibrated"),
    "categorical": ("majority", "calibrated"),
    "pairwise": ("majority", "calibrated"),
    "text": (),
}
TEXT_IS_NOT_COMBINED = Verdict.skipped("Text is not combined; read each member's.")
_REDUCERS: dict[Strategy, Callable[[list[float]], float]] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "min": min,
    "max": max,
}


class Jury(Spec):
    judges: tuple[Name, ...] = Field(
        min_length=1, max_length=25, description="In a cascade, the last one has the final word."
    )
    quorum: int | None = Field(None, ge=1, description="Verdicts needed; over half the members by default.")
    # The two newer fields are left out where unset, so that lab.yaml is exported as by earlier releases.
    strategy: Strategy | Literal["cascade"] | None = Field(
        None,
        exclude_if=lambda given: given is None,
        description="For every metric that it suits. A cascade asks its last judge only where the others are unsure.",
    )
    strategies: dict[str, Strategy] = Field({}, description="By metric.")
    max_disagreement: float = Field(
        MAX_DISAGREEMENT,
        gt=0,
        le=LOOSEST_DISAGREEMENT,
        exclude_if=lambda given: given == MAX_DISAGREEMENT,
        description="The share of answers on which a cascade may differ from its last judge.",
    )

    @field_validator("strategies", mode="before")
    @classmethod
    def _no_cascade_by_metric(cls, given: object) -> object:
        if isinstance(given, dict) and "cascade" in given.values():
            raise ValueError("a cascade decides all metrics, so write `strategy: cascade` on the jury")
        return given

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if len({name.casefold() for name in self.judges}) < len(self.judges):
            raise ValueError("a judge is listed twice")
        if self.needed > len(self.judges):
            raise ValueError("the quorum is larger than the jury")
        if self.is_cascade and len(self.judges) < 2:
            raise ValueError("a cascade needs a cheap judge, and a last one")
        if self.is_cascade and (self.quorum or self.strategies):
            raise ValueError("a cascade has no quorum and no strategies: its last judge has the final word")
        if not self.is_cascade and self.max_disagreement != MAX_DISAGREEMENT:
            raise ValueError("max_disagreement is for a jury with `strategy: cascade`")
        return self

    @property
    def needed(self) -> int:
        return self.quorum or len(self.judges) // 2 + 1

    @property
    def is_cascade(self) -> bool:
        return self.strategy == "cascade"

    def strategy_for(self, metric: Metric) -> Strategy:
        """Give how a jury that is no cascade combines this metric."""
        suitable = STRATEGIES[metric.type] or ("majority",)
        chosen = self.strategies.get(metric.name, self.strategy)
        return next((each for each in suitable if each == chosen), suitable[0])


def majority(values: list[Value]) -> Value | None:
    """Find the commonest value, or None when two are equally common."""
    top = Counter(values).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None


def without_quorum(jury: Jury, metric: Metric, members: Mapping[str, Verdict]) -> Verdict | None:
    """Give the jury's skip or failure when too few members have a value; None when it can decide."""
    if metric.type == "text":
        return TEXT_IS_NOT_COMBINED
    if members and all(verdict.status == "skipped" for verdict in members.values()):
        return next(iter(members.values()))
    voted = sum(verdict.status == "ok" for verdict in members.values())
    if voted < jury.needed:
        reason = f"{voted} of {len(jury.judges)} members gave a verdict; the quorum is {jury.needed}."
        return Verdict.failed("no_quorum", reason)
    return None


def combine(strategy: Strategy, metric: Metric, members: Mapping[str, Verdict]) -> Verdict:
    """Reduce the members' values by any strategy but `calibrated`."""
    values = [verdict.value for verdict in members.values() if verdict.value is not None]
    votes = listed(metric, members)
    value: Value | None
    if strategy == "majority":
        value = majority([metric.grades[metric.grade(v)] for v in values] if metric.step else values)
        if value is None:
            return Verdict.failed("no_majority", f"No majority: {votes}.")
    else:
        number = _REDUCERS[strategy]([float(v) for v in values])
        value = bool(number) if metric.type == "boolean" else number
    return Verdict("ok", value, f"{strategy.capitalize()} of: {votes}.")


def listed(metric: Metric, members: Mapping[str, Verdict]) -> str:
    return ", ".join(f"{name} {metric.show(verdict.value) or verdict.status}" for name, verdict in members.items())
