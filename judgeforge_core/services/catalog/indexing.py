"""Make judges' explanations searchable: in the worker, and just before a search."""

import time
from collections.abc import Callable

from judgeforge_core.services import access
from judgeforge_core.store import explanations

MOST_COUNTED = 10_000
# The worker's turn comes every ten seconds. While more than `BUSY` scores come in that time, judging goes first.
TURN_SECONDS, BUSY = 10, 1000
SECONDS_WHEN_BUSY, SECONDS_WHEN_IDLE = 0.1, 8


@access.housekeeping()
def catch_up(dataset_id: int, seconds: float) -> None:
    """Index a dataset's new explanations, the newest first, for about so long at most."""
    deadline = time.monotonic() + seconds
    while explanations.index_batch(dataset_id) and time.monotonic() < deadline:
        pass


def unindexed(dataset_id: int) -> int:
    """Count the items whose explanations a search cannot find yet, up to `MOST_COUNTED`."""
    return explanations.waiting(dataset_id, MOST_COUNTED)


def index_waiting(is_ending: Callable[[], bool]) -> None:
    """Take the worker's turn. Each dataset gets a batch before any gets another."""
    started = time.monotonic()
    while _index_a_round() and not is_ending():
        is_busy = explanations.scores_came_within(BUSY, TURN_SECONDS)
        if time.monotonic() - started > (SECONDS_WHEN_BUSY if is_busy else SECONDS_WHEN_IDLE):
            return


def _index_a_round() -> bool:
    more, done = False, 0
    while dataset_id := explanations.next_dataset(done):
        more |= explanations.index_batch(dataset_id)
        done = dataset_id
    return more
