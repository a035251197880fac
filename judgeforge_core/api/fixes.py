"""Track a problem, ship a fix for it, and ask whether that worked."""

from datetime import date, datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from judgeforge_core.api.problems import Author, OfProblem
from judgeforge_core.domain.errors import NotFoundError
from judgeforge_core.domain.specs import Strict
from judgeforge_core.schemas.fixes import FixRecord, Tracking
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring.problems import board, fixes, tracking

router = APIRouter(prefix="/problems/{problem_id}", tags=["Problems"])
Judge = Annotated[str | None, Query(max_length=100, description="For a dataset whose monitors have no model judge.")]


class GivenFix(Strict):
    note: str | None = None
    shipped_at: datetime | date | None = Field(None, description="A day stands for its start. Now, for a new fix.")


@router.get("/track")
def get_tracking(problem: OfProblem, judge: Judge = None) -> Tracking:
    """Whether it is tracked, and what a POST would cost. Nothing is stored or spent."""
    dataset = datasets.by_id(problem.dataset_id)
    offer, tracked = tracking.offer(dataset, problem, judge), tracking.state(dataset, problem)
    return Tracking(
        tracked=tracked is not None,
        metric=offer.plan.metrics[0].name,
        judge=offer.plan.deciders[0].name,
        monitor=offer.monitor.title,
        scorecard_run=tracked.scorecard_run if tracked else None,
        cost=offer.cost,
    )


@router.post("/track")
def track_problem(problem: OfProblem, judge: Judge = None, author: Author = "") -> Tracking:
    """Makes it a yes/no metric on the dataset's monitor, and judges a sample. Again, it judges what is missing."""
    cost = get_tracking(problem, judge).cost
    tracked = tracking.track(datasets.by_id(problem.dataset_id), problem, author, judge)
    return get_tracking(tracked, judge).model_copy(update={"cost": cost})


@router.delete("/track", status_code=204)
def untrack_problem(problem: OfProblem, author: Author = "") -> None:
    """Its metric, scores and labels stay."""
    tracking.untrack(problem, author)


@router.get("/fix")
def get_fix(problem: OfProblem) -> FixRecord:
    """What became of its latest fix."""
    dataset = datasets.by_id(problem.dataset_id)
    fixes.settle(dataset)
    if not (result := fixes.result(dataset, board.get(dataset, problem.id))):
        raise NotFoundError(f"'{problem.name}' has no fix that was shipped.")
    return FixRecord.from_result(result)


@router.post("/fix", status_code=201)
def ship_fix(problem: OfProblem, given: GivenFix | None = None, author: Author = "") -> FixRecord:
    """Records that a fix was shipped. The scores after it tell whether it worked."""
    given = given or GivenFix()
    fixes.ship(problem, author, given.note or "", given.shipped_at)
    return get_fix(problem)


@router.patch("/fix")
def correct_fix(problem: OfProblem, given: GivenFix, author: Author = "") -> FixRecord:
    """A field that is left out stays as it is."""
    fixes.correct(problem, author, given.note, given.shipped_at)
    return get_fix(problem)


@router.delete("/fix", status_code=204)
def take_fix_back(problem: OfProblem, author: Author = "") -> None:
    fixes.take_back(problem, author)
