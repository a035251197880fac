"""Start and steer runs, and see what waits."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from judgeforge_core.api.common import After, ItemChoice, Limit, page
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.selection import Selection
from judgeforge_core.schemas.base import Page
from judgeforge_core.schemas.runs import QueueState, RunStatus, read_queue
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import curation
from judgeforge_core.services.runs import costs, runs

router = APIRouter(tags=["Runs"])


class NewRun(ItemChoice):
    dataset: str
    judges: list[str] = Field(max_length=25, description="Judges, or one jury.")
    rubric: str | None = None
    metrics: list[str] = Field([], max_length=50)
    fresh: bool = Field(False, description="Do not reuse stored verdicts.")

    def work(self) -> tuple[Dataset, Plan, Selection]:
        dataset = datasets.get(self.dataset)
        return dataset, Catalog().plan(self.judges, rubric=self.rubric, metrics=self.metrics), self.selection(dataset)


@router.post("/runs/estimate")
def estimate_run(wanted: NewRun) -> CostEstimate:
    """The calls and cost that the run would take. Spends nothing."""
    return costs.expected_cost(*wanted.work(), fresh=wanted.fresh)


@router.post("/runs", status_code=202)
def start_run(wanted: NewRun) -> RunStatus:
    """The workers do it."""
    return RunStatus.from_status(runs.status(runs.launch(*wanted.work(), fresh=wanted.fresh)))


@router.post("/requeue", status_code=202)
def requeue(wanted: NewRun) -> RunStatus:
    """Judges the items again, with the trigger `manual_requeue`. A judge is always asked afresh."""
    return RunStatus.from_status(runs.status(curation.requeue(*wanted.work())))


@router.get("/runs")
def list_runs(dataset: str | None = None, after: After = 0, limit: Limit = 20) -> Page[RunStatus]:
    """The newest first."""
    found = runs.recent(datasets.get(dataset) if dataset else None, None, limit + 1, after)
    return page(found, limit, lambda run: RunStatus.from_status(runs.status(run)), lambda _: after + limit)


@router.get("/runs/{run_id}")
def get_run(run_id: int) -> RunStatus:
    """A run's state and progress."""
    return RunStatus.from_status(runs.status(runs.get(run_id)))


@router.post("/runs/{run_id}/{action}")
def steer_run(run_id: int, action: Literal["cancel", "resume", "retry"]) -> RunStatus:
    """`retry` queues the failed verdicts again."""
    {"cancel": runs.cancel, "resume": runs.resume, "retry": runs.retry_failures}[action](runs.get(run_id))
    return get_run(run_id)


@router.get("/queue")
def get_queue() -> QueueState:
    """The workers' heartbeats, what waits and why, and the judges in trouble."""
    return read_queue()
