"""Let a model find how a bot fails: rounds of discovery, and their weekly schedule."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from judgeforge_core.api.common import After, Limit, OfDataset, page
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.discovery import MOST_CALLS, Allowance
from judgeforge_core.schemas.base import Page
from judgeforge_core.schemas.discovery import Discovery, DiscoveryRound, DiscoverySchedule, read_discovery
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring.problems import discovery, round_schedule

router = APIRouter(prefix="/discovery", tags=["Problems"])
RoundId = Annotated[int, Path(ge=1, lt=2**62)]


@router.post("/estimate")
def estimate_round(dataset: OfDataset, allowed: Allowance) -> CostEstimate:
    """The calls and cost that a round would take, without retries. Spends nothing."""
    return discovery.expected_cost(dataset, allowed)


@router.post("/rounds", status_code=202)
def start_round(dataset: OfDataset, allowed: Allowance) -> Discovery:
    """A worker does it. A dataset has one round at a time."""
    return read_discovery(dataset, discovery.start(dataset, allowed, "", in_worker=True))


@router.get("/rounds")
def list_rounds(dataset: OfDataset, after: After = 0, limit: Limit = 20) -> Page[DiscoveryRound]:
    """The newest first."""
    found = discovery.recent(dataset, after + limit + 1)[after:]
    return page(found, limit, lambda each: DiscoveryRound.of(dataset, each), lambda _: after + limit)


@router.get("/rounds/{round_id}")
def get_round(round_id: RoundId) -> Discovery:
    """A round's state and what it found."""
    found = discovery.get(round_id)
    return read_discovery(datasets.by_id(found.dataset_id), found)


@router.post("/rounds/{round_id}/stop")
def stop_round(round_id: RoundId) -> Discovery:
    """What was sorted is kept."""
    discovery.stop(discovery.get(round_id))
    return get_round(round_id)


@router.post("/rounds/{round_id}/continue", status_code=202)
def continue_round(
    round_id: RoundId,
    max_calls: Annotated[int | None, Query(ge=1, le=MOST_CALLS, description="Enough for the rest by default.")] = None,
) -> Discovery:
    """Sorts the rest of the sample."""
    discovery.resume(discovery.get(round_id), in_worker=True, max_calls=max_calls)
    return get_round(round_id)


@router.post("/rounds/{round_id}/discard")
def discard_round(round_id: RoundId) -> Discovery:
    """Its shares and examples count nowhere until it is restored. One that runs is stopped."""
    discovery.discard(discovery.get(round_id))
    return get_round(round_id)


@router.post("/rounds/{round_id}/restore")
def restore_round(round_id: RoundId) -> Discovery:
    """Takes a discard back."""
    discovery.restore(discovery.get(round_id))
    return get_round(round_id)


@router.post("/rounds/{round_id}/keep")
def keep_round(round_id: RoundId) -> Discovery:
    """Lets a round that is in doubt count like any other."""
    discovery.keep(discovery.get(round_id))
    return get_round(round_id)


@router.get("/schedule")
def get_discovery_schedule(dataset: OfDataset) -> DiscoverySchedule:
    return DiscoverySchedule(weekly=round_schedule.of_dataset(dataset))


@router.put("/schedule")
def set_discovery_schedule(dataset: OfDataset, allowed: Allowance) -> DiscoverySchedule:
    """Switches weekly rounds on. The first starts within ten minutes, on the last full week."""
    round_schedule.switch_on(dataset, allowed)
    return get_discovery_schedule(dataset)


@router.delete("/schedule")
def remove_discovery_schedule(dataset: OfDataset) -> DiscoverySchedule:
    round_schedule.switch_off(dataset)
    return get_discovery_schedule(dataset)
