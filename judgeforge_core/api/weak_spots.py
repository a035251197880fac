"""Where a bot fails."""

from typing import Annotated

from fastapi import APIRouter, Query

from judgeforge_core.api.common import OfDataset
from judgeforge_core.schemas.weak_spots import WeakSpotsResult
from judgeforge_core.services.monitoring.problems import weak_spots

router = APIRouter(prefix="/problems", tags=["Problems"])


@router.get("/weak-spots")
def get_weak_spots(
    dataset: OfDataset,
    metric: str,
    judge: str | None = None,
    days: Annotated[int | None, Query(ge=1, le=3650, description="Only the last so many scored days.")] = None,
) -> WeakSpotsResult:
    """The kinds of question that fail a metric more than the rest. The first call takes a few seconds."""
    return WeakSpotsResult.from_survey(weak_spots.find_lately(dataset, metric, judge, days))
