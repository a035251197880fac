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
from judgeforge_core.store.db import Row

WANTED_HALF_WIDTH = 0.05  # of the scale
BARELY_BEGUN = 10  # labels of one draw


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
    """`series` is of all the dataset's traffic, and holds at least the period."""
    metric = series.metric.spec
    every = review_queue.audited(dataset.id, series.metric.id, series.metric.schema_version, series.rater.id)
    pairs = _without_barely_begun([row for row in every if row.day in period], series, period)
    sampled = _sampled(pairs)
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
        chances=_chances(pairs, series, period),
    )
    if not (estimate and covered):
        return Corrected(series, series.level(period), sum(row.day in period for row in every), None, None)
    covers = Period(covered[0], covered[-1]) if len(covered) < len(days) else None
    return Corrected(
        series, levels.level_of(metric, tally), len(pairs), estimate, covers, all(r.by_model for r in pairs)
    )


def _sampled(pairs: list[Row]) -> dict[int | None, Period]:
    """The days of each draw. Imported audit labels have no draw, and stand for all days."""
    return {row.draw: Period(row.first_day, row.last_day) if row.draw else ALWAYS for row in pairs}


def _chances(pairs: list[Row], series: Series, period: Period) -> list[float]:
    """As they turned out: reviewers may have got through only part of a draw.

    Tasks are offered in random order, so the part is still a random sample.
    """
    sampled, labelled = _sampled(pairs), Counter(row.draw for row in pairs)
    inside = {d: Period(max(days.first, period.first), min(days.last, period.last)) for d, days in sampled.items()}
    chance = {draw: labelled[draw] / max(series.tally(days).n, 1) for draw, days in inside.items()}
    return [min(sum(chance[d] for d in sampled if row.day in sampled[d] or d == row.draw), 1) for row in pairs]


def _without_barely_begun(pairs: list[Row], series: Series, period: Period) -> list[Row]:
    """A week's first few labels would stand for all its traffic, and outweigh every finished week.

    Such a draw waits until it adds precision. The choice looks at counts alone, never at what the labels say.
    """

    def worth(rows: list[Row]) -> float:
        weights = [1 / chance for chance in _chances(rows, series, period)]
        return sum(weights) ** 2 / sum(weight**2 for weight in weights) if rows else 0

    labelled = Counter(row.draw for row in pairs)
    begun = sorted((draw for draw, n in labelled.items() if n < BARELY_BEGUN), key=labelled.__getitem__)
    options = [[row for row in pairs if row.draw not in begun[:count]] for count in range(len(begun) + 1)]
    return max(options, key=worth)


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
