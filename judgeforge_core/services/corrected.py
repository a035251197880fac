"""What people would have said of all the traffic, from the audit labels and the judge's scores together."""

import statistics
from collections import Counter
from dataclasses import dataclass, replace

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.services import levels, phrases
from judgeforge_core.services.documents import Document
from judgeforge_core.services.levels import Level, Series, Tally
from judgeforge_core.stats.ppi import LEAST_LABELS, Estimate, corrected_mean, more_labels
from judgeforge_core.store import review_queue

WANTED_HALF_WIDTH = 0.05  # of the scale


@dataclass(frozen=True)
class Corrected:
    """`raw` and `estimate` are of the same traffic: that of the days which an audit has sampled."""

    series: Series
    raw: Level
    audited: int
    estimate: Estimate | None
    covers: Period | None  # set when the period has traffic on days that no audit has sampled
    by_model: bool = False

    @property
    def metric(self) -> Metric:
        return self.series.metric.spec

    def more_labels(self, half_width: float = WANTED_HALF_WIDTH) -> int | None:
        """For ± this share of the scale. None when the traffic itself is too thin for that."""
        if not self.estimate:
            return max(LEAST_LABELS - self.audited, 1)
        return more_labels(self.estimate, half_width * (self.metric.max - self.metric.min))

    def advice(self, half_width: float = WANTED_HALF_WIDTH) -> str:
        if not self.estimate:
            return ""
        wanted = phrases.shift(self.metric, half_width * (self.metric.max - self.metric.min)).replace("+", "±")
        more = self.more_labels(half_width)
        if more is None:
            return f"There is too little traffic to reach {wanted}."
        return f"About {more:,} more labels would give {wanted}." if more else f"That is within {wanted}."

    @property
    def sentence(self) -> str:
        if not self.estimate:
            return f"No corrected figure yet: label at least {self.more_labels()} more audit items."
        who = "The simulated reviewers" if self.by_model else "People"
        days = f" over the audited days ({self.covers})" if self.covers else ""
        return (
            f"{who} would say {phrases.on_scale(self.metric, self.estimate.corrected)} "
            f"({phrases.range_on_scale(self.metric, self.estimate.interval)}, from {self.audited:,} audit labels) "
            f"where the judge says {phrases.on_scale(self.metric, self.raw.value)}{days}."
        )


def of_dataset(
    dataset: Dataset, period: Period = ALWAYS, metric: str | None = None, judge: str | None = None
) -> list[Corrected]:
    every = levels.narrowed(levels.series(dataset, period), metric, judge)
    newest = {(one.metric.id, one.rater.id): one for one in every if one.metric.spec.has_direction}
    return [of_series(dataset, one, period) for one in newest.values()]


def lately(dataset: Dataset, series: Series, period: Period) -> Corrected:
    """Of the period; or, where that has too few audit labels, of it and the one before, which `series` must hold."""
    own = of_series(dataset, series, period)
    if own.estimate:
        return own
    wider = of_series(dataset, series, Period(period.before.first, period.last))
    return replace(wider, covers=wider.covers or Period(period.before.first, period.last)) if wider.estimate else own


def of_series(dataset: Dataset, series: Series, period: Period) -> Corrected:
    """`series` is of all the dataset's traffic, and holds at least the period.

    An item's chance is taken as it turned out: reviewers may have got through only part of a draw. Tasks are
    offered in random order, so the part is still a random sample.
    """
    metric = series.metric.spec
    every = review_queue.audited(dataset.id, series.metric.id, series.metric.schema_version, series.rater.id)
    pairs = [row for row in every if row.day in period]
    sampled = {r.draw: Period(r.first_day, r.last_day) if r.draw else ALWAYS for r in pairs}
    labelled = Counter(row.draw for row in pairs)
    inside = {
        draw: Period(max(days.first, period.first), min(days.last, period.last)) for draw, days in sampled.items()
    }
    chance = {draw: labelled[draw] / max(series.tally(days).n, 1) for draw, days in inside.items()}
    days = [day for day in series.days if day in period and series.days[day].n]
    covered = [day for day in days if any(day in drawn for drawn in sampled.values())]
    tally = sum((series.days[day] for day in covered), Tally())
    judged = [metric.number(row.value) or 0.0 for row in pairs]
    estimate = corrected_mean(
        [statistics.fmean(metric.number(label) or 0.0 for label in row.labels) for row in pairs],
        judged,
        max(tally.n - len(pairs), 0),
        tally.total - sum(judged),
        tally.squares - sum(value**2 for value in judged),
        metric.min,
        metric.max,
        chances=[min(sum(chance[d] for d in sampled if row.day in sampled[d] or d == row.draw), 1) for row in pairs],
    )
    if not (estimate and covered):
        return Corrected(series, series.level(period), len(pairs), None, None)
    covers = Period(covered[0], covered[-1]) if len(covered) < len(days) else None
    return Corrected(
        series, levels.level_of(metric, tally), len(pairs), estimate, covers, all(r.by_model for r in pairs)
    )


def document(found: list[Corrected], half_width: float = WANTED_HALF_WIDTH) -> Document:
    return {
        "estimates": [
            {
                "metric": each.series.metric.name,
                "judge": each.series.rater.name,
                "raw": each.raw.value,
                "raw_interval": each.raw.interval,
                "n": each.raw.n,
                "failed": each.raw.failed,
                "corrected": each.estimate and each.estimate.corrected,
                "interval": each.estimate and each.estimate.interval,
                "audited": each.audited,
                "labels_alone": each.estimate and each.estimate.labels_alone,
                "labels_alone_interval": each.estimate and each.estimate.labels_interval,
                "covers": each.covers,
                "more_labels": each.more_labels(half_width),
                "conclusion": each.sentence,
            }
            for each in found
        ]
    }
