"""Threads for each bot's requests, so that one bot's waiting requests use up nothing that another needs."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import lru_cache
from typing import TypeVar

from judgeforge_core.domain.text import name_key

T = TypeVar("T")
Lane = frozenset[str]
THREADS = 3  # and so connections to the database


def lane_of(datasets: Iterable[str]) -> Lane:
    """Name the lane of a request that writes to these datasets."""
    return frozenset(map(name_key, set(datasets)))


async def run(lane: Lane, work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(_threads(lane).submit(copy_context().run, work))


@lru_cache(maxsize=100)
def _threads(lane: Lane) -> ThreadPoolExecutor:
    """One that drops out of the cache finishes its work, and then its threads end."""
    return ThreadPoolExecutor(THREADS, "lane")
