"""Look up end users' feedback."""

from collections.abc import Sequence
from contextlib import suppress

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import CannotStoreError, ConflictError
from judgeforge_core.domain.feedback import Feedback
from judgeforge_core.services import access
from judgeforge_core.store import feedback


@access.housekeeping()
def catch_up(dataset_id: int) -> None:
    """Give their feedback to the items that came after it. Call it before reading any."""
    # A read must not fail for this. What stays waiting is delivered by the next one.
    with suppress(CannotStoreError, ConflictError):
        feedback.deliver(feedback.deliverable(dataset_id))


def has_thumbs(dataset: Dataset) -> bool:
    catch_up(dataset.id)
    return feedback.has_thumbs(dataset.id)


def of_items(dataset_id: int, item_ids: Sequence[int]) -> dict[int, Feedback]:
    catch_up(dataset_id)
    return feedback.of_items(item_ids)
