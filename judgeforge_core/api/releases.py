"""Compare two versions of a bot, and run the gate."""

from fastapi import APIRouter
from pydantic import Field

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.specs import Strict
from judgeforge_core.schemas.releases import DiffResult, GateResult
from judgeforge_core.services.analysis import ci_gate
from judgeforge_core.services.analysis.gate_checks import MAX_FAILED, MAX_UNDER_FLOOR, Limits
from judgeforge_core.services.analysis.releases import diff
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs import runs

router = APIRouter(tags=["Releases"])


class GateRequest(Strict):
    """The options of `judgeforge gate`."""

    run: int | None = None
    dataset: str | None = Field(None, description="Instead of `run`: its latest run, or its current scores.")
    metric: str | None = None
    judge: str | None = None
    threshold: float | None = None
    baseline: int | None = Field(None, description="A run's number.")
    min_kappa: float | None = Field(None, ge=-1, le=1)
    against: str | None = None
    max_failed: float = Field(MAX_FAILED, ge=0, le=1)
    max_under_floor: float = Field(MAX_UNDER_FLOOR, ge=0, le=1)


@router.get("/diff")
def get_diff(a: int, b: int, metric: str | None = None, judge: str | None = None) -> DiffResult:
    """Is the bot of run `b` better than that of run `a`?"""
    first, second = Release.of_run(runs.get(a)), Release.of_run(runs.get(b))
    return DiffResult.from_diff(diff.of_releases(first, second, judge, metric))


@router.post("/gate")
def check_gate(wanted: GateRequest) -> GateResult:
    """The answer is 200 whether or not it `passed`."""
    if (wanted.run is None) == (wanted.dataset is None):
        raise InputError("Give either run or dataset.")
    limits = Limits(
        threshold=wanted.threshold,
        baseline=None if wanted.baseline is None else runs.get(wanted.baseline),
        min_kappa=wanted.min_kappa,
        max_failed=wanted.max_failed,
        max_under_floor=wanted.max_under_floor,
    )
    subject = runs.get(wanted.run or 0) if wanted.dataset is None else datasets.get(wanted.dataset)
    return GateResult.from_outcome(ci_gate.check(subject, limits, wanted.metric, wanted.judge, wanted.against))
