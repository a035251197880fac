"""A rubric weighs metrics into a total, and turns the total into good, fair or poor."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Spec, Strict, Versioned
from judgeforge_core.domain.text import Name
from judgeforge_core.domain.verdicts import Verdict

DEFAULT_RUBRIC = "default"
GOOD_SHARE = 0.7
POOR_SHARE = 0.4


class RubricMetric(Strict):
    metric: Name
    weight: float = Field(1, ge=0, le=1e6, description="Only the proportions matter.")
    floor: float | None = Field(None, description="The worst value at which an item can still be good.")

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, data: Any) -> Any:
        return {"metric": data} if isinstance(data, str) else data


class BucketRule(Strict):
    """When the judge is right about an item that a golden set puts in this bucket."""

    bucket: Name
    metric: Name | None = Field(None, description="The total, unless a metric is named.")
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("a bucket rule needs at_least or at_most")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least must not be above at_most")
        return self

    def holds(self, number: float) -> bool:
        return (self.at_least is None or number >= self.at_least) and (self.at_most is None or number <= self.at_most)

    def __str__(self) -> str:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        return f"{self.metric or 'total'} " + " and ".join(f"{w} {n:g}" for w, n in bounds.items() if n is not None)


class Rubric(Spec):
    metrics: tuple[RubricMetric, ...] = Field(
        min_length=1, max_length=50, description="Names, or names with a weight and a floor."
    )
    description: str = Field("", max_length=10_000)
    good_at: float | None = Field(None, description="The lowest good total; 70% of the scale by default.")
    poor_at: float | None = Field(None, description="The highest poor total; 40% of the scale by default.")
    buckets: tuple[BucketRule, ...] = Field(
        (), description="When the judge is right, for a golden set that has buckets."
    )

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names = {entry.metric.casefold() for entry in self.metrics}
        if len(names) < len(self.metrics):
            raise ValueError("a metric is listed twice")
        if not any(entry.weight for entry in self.metrics):
            raise ValueError("at least one weight must be above 0")
        if any(rule.metric and rule.metric.casefold() not in names for rule in self.buckets):
            raise ValueError("a bucket rule names a metric that is not in the rubric")
        if len({rule.bucket.casefold() for rule in self.buckets}) < len(self.buckets):
            raise ValueError("a bucket has two rules")
        return self


@dataclass(frozen=True)
class Total:
    value: float
    verdict: Literal["good", "fair", "poor"]
    partial: bool  # some metrics were skipped, and the others reweighted
    under_floor: tuple[str, ...]


def unjudged_metrics(rubric: Rubric, judged: Collection[str], every: Sequence[Versioned[Metric]]) -> tuple[Metric, ...]:
    """Find the rubric's metrics that are not judged. An archived one matters only for thresholds on its scale."""
    has_thresholds = (rubric.good_at, rubric.poor_at) != (None, None)
    others = {entry.metric for entry in rubric.metrics} - set(judged)
    return tuple(each.spec for each in every if each.name in others and (has_thresholds or not each.archived))


def _total_scale(metrics: Sequence[Metric]) -> tuple[float, float]:
    """Metrics that share a scale keep it; a mix is totalled from 0 to 1."""
    scales = {(metric.min, metric.max) for metric in metrics}
    return scales.pop() if len(scales) == 1 else (0.0, 1.0)


class Weighing:
    """A rubric with its metrics at hand. Metrics without a good direction are judged but not weighed.

    `unjudged` are the rubric's other metrics. They set the scale too, since its thresholds are on that of the whole.
    """

    def __init__(self, rubric: Rubric, metrics: Mapping[str, Metric], unjudged: Sequence[Metric] = ()) -> None:
        self.rubric = rubric
        entries = [(entry, metrics[entry.metric]) for entry in rubric.metrics if entry.metric in metrics]
        self.entries = [(entry, metric) for entry, metric in entries if metric.has_direction]
        self._all = entries
        self.metrics = {metric.name: metric for _, metric in entries}
        self.unjudged = [metric for metric in unjudged if metric.has_direction]
        weighed = [metric for _, metric in self.entries]
        self.low, self.high = _total_scale([*weighed, *self.unjudged])
        thresholds = [value for value in (rubric.good_at, rubric.poor_at) if value is not None]
        if not all(self.low <= value <= self.high for value in thresholds):  # set while the others were archived
            self.low, self.high = _total_scale(weighed)
        self.good_at = self._on_scale(GOOD_SHARE) if rubric.good_at is None else rubric.good_at
        self.poor_at = self._on_scale(POOR_SHARE) if rubric.poor_at is None else rubric.poor_at

    def check(self) -> None:
        """Raise `InputError` where a floor or threshold does not fit its scale."""
        for entry, metric in self._all:
            if entry.floor is None:
                continue
            if not metric.has_direction:
                raise InputError(f"'{metric.name}' has no good direction, so it cannot have a floor.")
            if not metric.min <= entry.floor <= metric.max:
                raise InputError(
                    f"In the rubric '{self.rubric.name}', the floor of '{metric.name}' must lie "
                    f"from {metric.min:g} to {metric.max:g}."
                )
        if not self.low <= self.poor_at < self.good_at <= self.high:
            raise InputError(
                f"The rubric '{self.rubric.name}' totals from {self.low:g} to {self.high:g}: "
                "poor_at and good_at must lie in that range, with poor_at the lower."
            )

    def total(self, verdicts: Mapping[str, Verdict]) -> Total | None:
        """Weigh the verdicts. None while a metric has failed or has no verdict, or when every metric was skipped."""
        numbers = {}
        for _, metric in self.entries:
            verdict = verdicts.get(metric.name)
            if verdict is None and metric.scope == "conversation":
                continue  # only a conversation's last turn has one
            if verdict is None or verdict.status == "failed":
                return None
            if verdict.value is not None and (number := metric.number(verdict.value)) is not None:
                numbers[metric.name] = number
        return self.weigh(numbers)

    def weigh(self, numbers: Mapping[str, float]) -> Total | None:
        """Total the metrics that have a `Metric.number`."""
        scored = [(e, m, m.goodness(numbers[m.name])) for e, m in self.entries if m.name in numbers]
        weight = sum(entry.weight for entry, _, _ in scored)
        if not weight:
            return None
        value = self._on_scale(sum(entry.weight * share for entry, _, share in scored) / weight)
        under = tuple(m.name for e, m, share in scored if e.floor is not None and share < m.goodness(e.floor))
        partial = len(scored) < len(self.entries) + len(self.unjudged)
        if value <= self.poor_at:
            return Total(value, "poor", partial, under)
        return Total(value, "good" if value >= self.good_at and not under else "fair", partial, under)

    def blind_spots(self) -> dict[str, float]:
        """Find the metrics that can be at their worst, with the others at their best, and the item still be good.

        Each comes with a floor that would prevent it: the middle of its scale, or a pass.
        """
        ends = {m.name: sorted((m.min, m.max), key=m.goodness) for _, m in self.entries}
        best = {name: pair[1] for name, pair in ends.items()}
        found = {}
        for _, metric in self.entries:
            total = self.weigh(best | {metric.name: ends[metric.name][0]})
            if total and total.verdict == "good":
                middle = metric.grades[(len(metric.grades) - 1) // 2] if metric.step else (metric.min + metric.max) / 2
                is_graded = metric.type == "numeric" and middle != ends[metric.name][0]
                found[metric.name] = float(middle) if is_graded else best[metric.name]
        return found

    def refitted(self, changed: Metric) -> Rubric:
        """Fit the rubric to a new version of one metric. A floor goes where the metric has no good direction left."""
        old, new = (
            self.metrics[changed.name],
            Weighing(self.rubric, self.metrics | {changed.name: changed}, self.unjudged),
        )

        def moved(value: float | None, of_metric: bool) -> float | None:
            ends = (
                (old.min, old.max, changed.min, changed.max) if of_metric else (self.low, self.high, new.low, new.high)
            )
            if value is None or ends[:2] == ends[2:]:
                return value
            return round(ends[2] + (value - ends[0]) / (ends[1] - ends[0]) * (ends[3] - ends[2]), 6)

        same_way = changed.has_direction and old.goodness(old.max) == changed.goodness(changed.max)
        return self.rubric.changed(
            metrics=[
                entry.changed(floor=moved(entry.floor, True) if same_way else None)
                if entry.metric == old.name
                else entry
                for entry in self.rubric.metrics
            ],
            buckets=[
                rule.changed(
                    at_least=moved(rule.at_least, bool(rule.metric)), at_most=moved(rule.at_most, bool(rule.metric))
                )
                if rule.metric in (None, old.name)
                else rule
                for rule in self.rubric.buckets
            ],
            good_at=moved(self.rubric.good_at, False),
            poor_at=moved(self.rubric.poor_at, False),
        )

    def _on_scale(self, share: float) -> float:
        # Rounded, so that a total of exactly 7 is not 6.999999999999999.
        return round(self.low + share * (self.high - self.low), 9)
