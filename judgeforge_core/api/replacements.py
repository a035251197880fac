"""Replace a monitor's judge: try a candidate, switch to it, and undo that."""

from typing import Annotated

from fastapi import APIRouter, Query

from judgeforge_core.domain.replacements import MOST_ITEMS, TrialRequest, Way
from judgeforge_core.schemas.replacements import ReplacementEstimate, ReplacementStatus
from judgeforge_core.services.lab.replacing import switching, trials, trying
from judgeforge_core.services.runs import monitors

router = APIRouter(tags=["Replacing a judge"], prefix="/replacements")
Title = Annotated[str, Query(description="The monitor's name, or its title as `GET /monitors` gives it.")]
Items = Annotated[int, Query(ge=1, le=MOST_ITEMS)]


@router.post("/estimate")
def estimate_replacement(monitor: Title, wanted: TrialRequest) -> ReplacementEstimate:
    """The calls and cost of the trial. Spends nothing."""
    return ReplacementEstimate.of(trying.cost(monitors.get(monitor), wanted))


@router.post("", status_code=202)
def try_candidate(monitor: Title, wanted: TrialRequest) -> ReplacementStatus:
    """A worker does it. Asked for again, the same trial goes on with what it lacks."""
    return ReplacementStatus.of(trying.start(monitors.get(monitor), wanted))


@router.get("")
def list_replacements(monitor: Title) -> list[ReplacementStatus]:
    """The ten that changed last."""
    return [ReplacementStatus.of(trial) for trial in trials.of_monitor(monitors.get(monitor))[:10]]


@router.get("/{replacement_id}")
def get_replacement(replacement_id: int) -> ReplacementStatus:
    """A trial's state and result."""
    return ReplacementStatus.of(trials.get(replacement_id))


@router.get("/{replacement_id}/more")
def estimate_more_items(replacement_id: int, items: Items) -> ReplacementEstimate:
    """The cost of a larger sample."""
    return ReplacementEstimate.of(trying.cost_of_more(trials.get(replacement_id), items))


@router.post("/{replacement_id}/more", status_code=202)
def judge_more_items(replacement_id: int, items: Items) -> ReplacementStatus:
    """Judges a larger sample with the candidate."""
    return ReplacementStatus.of(trying.judge_more(trials.get(replacement_id), items))


@router.get("/{replacement_id}/history")
def estimate_history(replacement_id: int) -> ReplacementEstimate:
    """The cost of switching with `way=history`."""
    return ReplacementEstimate.of(switching.history_cost(trials.get(replacement_id)))


@router.post("/{replacement_id}/switch")
def switch_judge(replacement_id: int, way: Way = "bridge") -> ReplacementStatus:
    """Either way bridges the trend; `history` also queues a backfill. A stale or unfinished trial gives 409."""
    return ReplacementStatus.of(switching.switch(trials.get(replacement_id), way))


@router.post("/{replacement_id}/undo")
def undo_switch(replacement_id: int) -> ReplacementStatus:
    """Gives the monitor its earlier judge back."""
    return ReplacementStatus.of(switching.undo(trials.get(replacement_id)))
