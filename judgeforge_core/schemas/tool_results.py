"""What the MCP tools that judge give back. The `judge_*` tools have the keys of judge-mcp."""

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.levels import Interval
from judgeforge_core.schemas.base import RatedValue, Schema
from judgeforge_core.schemas.runs import NoResult


class RunLink(Schema):
    """Its keys are added to the result of every run."""

    run: int
    url: str


class ToolError(Schema):
    error: str


class StoppedRun(ToolError):
    completed_items: int
    no_result: list[NoResult]


class OverLimit(ToolError):
    estimate: CostEstimate


class ScoredText(Schema):
    rubric: str | None
    scores: dict[str, RatedValue | None]
    total: float | None
    verdict: str | None
    rationale: str
    prefiltered: bool
    under_floor: list[str]
    partial: bool
    explanations: dict[str, str]


class BucketFigures(Schema):
    n: int
    correct: int
    failed: int
    accuracy: float | None
    accuracy_interval: Interval | None


class Thresholds(Schema):
    good: float
    poor: float


class GoldenDetail(Schema):
    id: str
    label: str | None
    total: float | None
    verdict: str | None
    correct: bool | None
    prefiltered: bool


class GoldenResult(Schema):
    n_items: int
    correct: int
    failed: int
    accuracy: float | None
    accuracy_interval: Interval | None
    n_scored: int
    buckets: dict[str, BucketFigures]
    thresholds: Thresholds
    model: str
    kappa: float | None
    kappa_interval: Interval | None
    accuracy_without_prefiltered: float | None
    accuracy_without_prefiltered_interval: Interval | None
    n_prefiltered: int
    failure_reasons: list[str]
    details: list[GoldenDetail]


class ModelAgreement(Schema):
    n_scored: int
    mean_abs_diff: float | None
    within_tolerance: float | None
    within_tolerance_interval: Interval | None
    verdict_agreement: float | None
    verdict_agreement_interval: Interval | None
    kappa: float | None
    kappa_interval: Interval | None
    mean_abs_diff_interval: Interval | None


class ModelComparison(ModelAgreement):
    n_items: int
    failed: int
    tolerance: float
    model_a: str
    model_b: str
    without_prefiltered: ModelAgreement


class RewriteRubric(Schema):
    description: str
    axes: dict[str, float]
    guides: dict[str, str]
    floors: dict[str, float | None]
