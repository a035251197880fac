"""The comparison of two versions of a bot, and the result of the gate."""

from pydantic import Field

from judgeforge_core.domain.basis import Basis
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.analysis.ci_gate import Outcome as GateOutcome
from judgeforge_core.services.analysis.gate_checks import Check
from judgeforge_core.services.analysis.releases import changed_answers, reports
from judgeforge_core.services.analysis.releases.changed_answers import ByMetric
from judgeforge_core.services.analysis.releases.diff import MetricChange, ReleaseDiff
from judgeforge_core.services.analysis.releases.reports import ChangedAnswer, Report
from judgeforge_core.services.analysis.sentences import gate as gate_sentences
from judgeforge_core.services.analysis.sentences import releases as sentences
from judgeforge_core.stats.paired import Comparison, Outcome


class MetricDiff(Schema):
    metric: str
    n: int = Field(description="The shared inputs that have a value in both versions.")
    before: float | None
    after: float | None
    difference: float | None = Field(description="B minus A, on the metric's own scale.")
    interval: tuple[float, float] | None
    p_value: float | None
    verdict: Outcome
    conclusion: str
    broken: list[str] = Field(description="The ids of B's items that are worse than A's, the largest fall first.")
    fixed: list[str]
    bases: list[Basis] = Field(description="A's and B's.")

    @classmethod
    def from_change(cls, diff: ReleaseDiff, found: MetricChange, broken: ByMetric, fixed: ByMetric) -> "MetricDiff":
        name, moved = found.metric.name, found.moved
        before, after = found.levels or (None, None)
        return cls(
            metric=name,
            n=found.change.result.n,
            before=before,
            after=after,
            difference=moved.value if moved else None,
            interval=moved.interval if moved else None,
            p_value=found.change.result.p_value,
            verdict=found.verdict,
            conclusion=sentences.of_metric(diff, found),
            broken=[each.after.name for each in broken[name]],
            fixed=[each.after.name for each in fixed[name]],
            bases=[diff.a.metrics[name].basis, diff.b.metrics[name].basis],
        )


class DiffResult(Schema):
    a: str
    b: str
    judge: str
    verdict: Outcome
    conclusion: str
    gaps: list[str] = Field(description="What the verdict does not cover.")
    metrics: list[MetricDiff]
    total: Comparison | None = Field(description="Of several metrics, weighted, as a share of the scale.")
    url: str
    report: str = Field(description="All of it as plain text.")
    markdown: str = Field(description="The same for a pull request.")

    @classmethod
    def from_diff(cls, diff: ReleaseDiff) -> "DiffResult":
        broken, fixed = changed_answers.by_metric(diff, "broken"), changed_answers.by_metric(diff, "fixed")
        report = reports.of_diff(diff, broken, fixed)
        return cls(
            a=str(diff.a.release),
            b=str(diff.b.release),
            judge=diff.judge,
            verdict=diff.verdict,
            conclusion=report.headline,
            gaps=sentences.gaps(diff),
            metrics=_metrics(diff, broken, fixed),
            total=diff.total.result if diff.total else None,
            url=report.url,
            report=reports.as_text(report),
            markdown=reports.as_markdown(report),
        )


class GateResult(Schema):
    passed: bool
    run: int | None
    checks: list[Check]
    metrics: list[MetricDiff] = Field(description="Against the baseline, as `diff` gives them.")
    broken: list[ChangedAnswer] = Field(description="The first 1,000 answers that are worse than the baseline's.")
    failing: list[ChangedAnswer] = Field(description="If a check failed, the first 1,000 others under the threshold.")
    url: str
    report: str = Field(description="All of it as plain text.")
    markdown: str = Field(description="The same for a pull request.")

    @classmethod
    def from_outcome(cls, outcome: GateOutcome) -> "GateResult":
        diff = outcome.diff
        broken = reports.listing("Broken", changed_answers.merged(outcome.broken), diff.b, diff.a) if diff else None
        failing = None
        if outcome.judged and outcome.under_threshold:
            failing = reports.listing("Worse than the threshold", outcome.under_threshold, outcome.judged)
        report = Report(
            headline=gate_sentences.headline(outcome.checks),
            checks=outcome.checks,
            diff=diff,
            listings=[each for each in (broken, failing) if each],
            url=outcome.url,
        )
        return cls(
            passed=outcome.passed,
            run=outcome.run.id if outcome.run else None,
            checks=outcome.checks,
            metrics=_metrics(diff, outcome.broken, changed_answers.by_metric(diff, "fixed")) if diff else [],
            broken=broken.examples if broken else [],
            failing=failing.examples if failing else [],
            url=report.url,
            report=reports.as_text(report),
            markdown=reports.as_markdown(report),
        )


def _metrics(diff: ReleaseDiff, broken: ByMetric, fixed: ByMetric) -> list[MetricDiff]:
    return [MetricDiff.from_change(diff, each, broken, fixed) for each in diff.changes]
