"""What people would have said of all the traffic, from the audit labels and the judge's scores together."""

from dataclasses import dataclass, replace
from datetime import date

from judgeforge_core.domain.basis import Basis, Reason
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.analysis.bases import Traffic
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.review import audit_samples, sentences
from judgeforge_core.services.review.audit_samples import Labels, Sample
from judgeforge_core.services.review.raw_rate import RawRate
from judgeforge_core.stats.audits import Audit, combine_audits
from judgeforge_core.stats.ppi import LEAST_LABELS, Estimate, more_labels

WANTED_HALF_WIDTH = 0.05  # of the scale


@dataclass(frozen=True, kw_only=True)
class Corrected:
    """`raw` and `estimate` are of the same traffic: that of the days which an audit has sampled."""

    series: Series
    raw: RawRate
    basis: Basis
    audited: int
    reworded: int  # audited items whose labels wait for someone to confirm that the metric means the same
    audit: Audit | None = None
    covers: Period | None = None  # set when the period has traffic on days that no audit has sampled

    @property
    def metric(self) -> Metric:
        return self.series.metric.spec

    @property
    def estimate(self) -> Estimate | None:
        return self.audit.estimate if self.audit else None

    @property
    def audited_days(self) -> Period | None:
        return Period(*map(date.fromordinal, (self.audit.days[0], self.audit.days[-1]))) if self.audit else None

    def more_labels(self, half_width: float = WANTED_HALF_WIDTH) -> int | None:
        """Count the labels still needed for ± this share of the scale. None with too thin or too unknown a traffic."""
        if not self.audit:
            return max(LEAST_LABELS - self.audited, 1)
        span, (low, high) = self.metric.max - self.metric.min, self.audit.estimate.interval
        if (high - low) / 2 <= half_width * span:
            return 0
        # Further labels may come from the days that have no audit yet, and bring their traffic with them.
        estimate, growth = self.audit.estimate, 1 + self.basis.left_out.not_audited / max(self.basis.n, 1)
        whole = replace(
            estimate, items=round(estimate.items * growth), traffic_variance=estimate.traffic_variance / growth
        )
        return more_labels(whole, (half_width - self.audit.unknown / 2) * span)

    def advice(self, half_width: float = WANTED_HALF_WIDTH) -> str:
        return sentences.advice(self, half_width)

    @property
    def sentence(self) -> str:
        return sentences.corrected_rate(self)


def estimate_rates(
    dataset: Dataset, period: Period = ALWAYS, metric: str | None = None, judge: str | None = None
) -> list[Corrected]:
    """Estimate the corrected rate of each metric that has a good direction, for each of its judges."""
    traffic = Traffic(dataset, period)
    every = levels.narrowed(traffic.current_scores, metric, judge)
    newest = {(one.metric.id, one.rater.id): one for one in every if one.metric.spec.has_direction}
    return [estimate_rate(traffic, one) for one in newest.values()]


def estimate_recent_rate(traffic: Traffic, series: Series) -> Corrected:
    """Estimate the period's rate. With too few audit labels, include the period before, which `series` must hold."""
    own = estimate_rate(traffic, series)
    if own.estimate:
        return own
    wider = estimate_rate(traffic.with_period_before, series)
    if wider.estimate:
        return replace(wider, covers=wider.audited_days)
    return replace(own, reworded=wider.reworded)


def estimate_rate(traffic: Traffic, series: Series) -> Corrected:
    """Estimate the corrected rate. `series` is of all the dataset's traffic, and holds at least the period."""
    metric, labels = series.metric.spec, audit_samples.load_labels(traffic, series)
    if labels.count >= LEAST_LABELS:
        sample = audit_samples.gather(traffic, series, labels)
        if audit := combine_audits(sample.days, sample.draws, sample.items, metric.min, metric.max):
            return _corrected(traffic, series, labels, sample, audit)
    return Corrected(
        series=series,
        raw=RawRate.of_period(traffic.dataset, series, traffic.period),
        basis=traffic.basis(series),
        audited=labels.count,
        reworded=labels.reworded,
    )


def _corrected(traffic: Traffic, series: Series, labels: Labels, sample: Sample, audit: Audit) -> Corrected:
    judged, days = audit.judged, [date.fromordinal(day) for day in audit.days]
    n = sum(sample.days[day].scored for day in audit.days)
    unaudited = sample.days.keys() - set(audit.days)
    left_out: dict[Reason, int] = {
        "other_version": sum(sample.days[day].others for day in audit.days),
        "not_audited": sum(series.days[date.fromordinal(day)].n for day in unaudited),
        "judge_error": sum(sample.days[day].errors for day in audit.days)
        + sum(series.days[date.fromordinal(day)].failed for day in unaudited),
    }
    versions = {pins for day in audit.days for pins in sample.versions[day]}
    labellers = sentences.labellers(labels.by_model, simulated=traffic.dataset.simulated)
    covered = sum((series.days[day] for day in days), Tally())
    return Corrected(
        series=series,
        raw=RawRate(traffic.dataset, series, days, judged.mean, n, covered.failed, judged),
        basis=traffic.audited_basis(series, n, versions, labellers, left_out),
        audited=audit.estimate.audited,
        reworded=labels.reworded,
        audit=audit,
        covers=Period(days[0], days[-1]) if unaudited else None,
    )
