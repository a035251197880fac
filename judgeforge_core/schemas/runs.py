"""A run's progress, and the queue."""

from dataclasses import asdict
from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from judgeforge_core.domain.costs import CostEstimate, Spend
from judgeforge_core.domain.runs import Purpose
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services import links
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs import dead_ends, queue, unwatched
from judgeforge_core.services.runs.queue import Trouble, Waiting
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.services.runs.unwatched import Stopped


class _Counts(Schema):
    ok: int
    failed: int
    skipped: int
    pending: int
    cancelled: int


class RaterStatus(_Counts):
    name: str
    spend: Spend


class NoResult(Schema):
    """Why a judge gave no value at all on these metrics."""

    judge: str
    metrics: tuple[str, ...]
    status: Literal["failed", "skipped"]
    items: int | None
    reason: str
    missing: str | None
    unmapped_columns: tuple[str, ...]
    message: str


class RunStatus(_Counts):
    run: int
    state: str = Field(description="running, waiting, finished or cancelled")
    waiting_for: list[str]
    no_result: list[NoResult]
    dataset: str
    title: str
    purpose: Purpose
    created_at: datetime
    author: str | None
    raters: list[RaterStatus]
    url: str

    @classmethod
    def from_status(cls, status: Status) -> Self:
        run, dataset = status.run, datasets.by_id(status.run.dataset_id)
        return cls(
            run=run.id,
            **asdict(status.progress),
            state=status.state,
            waiting_for=status.waiting_for,
            no_result=[NoResult(**asdict(end), message=dead_ends.sentence(end)) for end in _dead_ends(status)],
            dataset=dataset.name,
            title=run.title,
            purpose=run.purpose,
            created_at=run.created_at,
            author=run.author,
            raters=[RaterStatus(name=each.name, **asdict(each.progress), spend=each.spend) for each in status.raters],
            url=links.url("runs", dataset=dataset.name, run=run.id),
        )


class BackfillEstimate(Schema):
    estimate: CostEstimate


class StartedBackfill(RunStatus):
    estimate: CostEstimate


class QueueState(Schema):
    workers: list[datetime] = Field(description="Each live worker's last heartbeat.")
    waiting: list[Waiting]
    judges: list[Trouble]
    stopped: list[Stopped] = Field(description="Traffic whose monitor cannot judge, or that has none.")


class SystemState(QueueState):
    cannot_store: str | None


class Health(Schema):
    status: Literal["ok"]


def read_queue() -> QueueState:
    return QueueState(
        workers=list(queue.workers().values()),
        waiting=queue.waiting(),
        judges=queue.troubles(),
        stopped=unwatched.stopped_bots(),
    )


def _dead_ends(status: Status) -> list[dead_ends.DeadEnd]:
    """Nothing while the run goes on, as a monitor's always does: values may still come."""
    unscored = any(rater.progress.failed or rater.progress.skipped for rater in status.raters)
    is_over = status.state != "running" and status.run.purpose != "monitor"
    return dead_ends.of_run(status.run) if unscored and is_over else []
