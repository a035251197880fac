"""A run's verdicts without their words, and the totals that a rubric makes of them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Total, Weighing
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.verdicts import Verdict, are_prefiltered
from judgeforge_core.services.analysis import item_units
from judgeforge_core.stats.intervals import Interval, mean_interval


@dataclass(frozen=True, eq=False, slots=True)
class Outcome:
    """The verdicts on an item, by metric. Items that got the same share one, so that it is weighed once."""

    verdicts: dict[str, Verdict]

    @property
    def prefiltered(self) -> bool:
        return are_prefiltered(self.verdicts.values())


@dataclass(frozen=True)
class Totals:
    mean: float | None
    interval: Interval | None
    n: int
    partial: int
    missing: int  # items where a metric failed or is not judged yet, or all were skipped
    verdicts: dict[str, int]
    units: int | None = None  # the users, conversations and lone items behind `interval`, where fewer than `n`


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    by_item: dict[int, Outcome]  # of the items that have any score
    units: dict[int, int]  # for each item of the run, the number of its user or conversation

    @classmethod
    def from_scores(
        cls, scores: Mapping[int, Mapping[str, Score]], units: dict[int, int], metrics: Iterable[Metric]
    ) -> Self:
        """`scores` are by item and metric. A text metric's value is words, and so left out."""
        texts = {metric.name for metric in metrics if metric.type == "text"}
        known: dict[object, Outcome] = {}
        by_item = {}
        for item_pk, given in scores.items():
            parts = tuple((name, s.status, None if name in texts else s.value, s.mark) for name, s in given.items())
            if parts not in known:
                known[parts] = Outcome({name: Verdict(status, value, mark=mark) for name, status, value, mark in parts})
            by_item[item_pk] = known[parts]
        return cls(by_item=by_item, units=units)

    def weighed(self, weighing: Weighing) -> dict[int, Total]:
        """Give the total of each item that has one."""
        totals = {outcome: weighing.total(outcome.verdicts) for outcome in set(self.by_item.values())}
        return {item_pk: total for item_pk, outcome in self.by_item.items() if (total := totals[outcome])}

    def totals(self, weighing: Weighing) -> Totals:
        by_item = self.weighed(weighing)
        found = list(by_item.values())
        values = [total.value for total in found]
        worth = item_units.worth(values, [self.units[item_pk] for item_pk in by_item])
        scale = worth.size / len(values) if worth else 1
        sums = (scale * len(values), scale * sum(values), scale * sum(v * v for v in values))
        return Totals(
            mean=sum(values) / len(values) if values else None,
            interval=mean_interval(*sums, weighing.low, weighing.high),
            n=len(values),
            partial=sum(total.partial for total in found),
            missing=len(self.units) - len(found),
            verdicts=dict(Counter(total.verdict for total in found)),
            units=worth.units if worth and worth.units < len(values) else None,
        )

    def worst(self, weighing: Weighing, count: int) -> list[tuple[int, Total]]:
        """List the items with the lowest totals that are not good."""
        not_good = (pair for pair in self.weighed(weighing).items() if pair[1].verdict != "good")
        return sorted(not_good, key=lambda pair: pair[1].value)[:count]
