"""A long run takes long to read. So once it has ended, the pages keep what they read until anything in it changes."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

from judgeforge_core.domain.runs import Run
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.services.runs import runs
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.store import stamps

T = TypeVar("T")

_statuses: Memo[Status] = Memo(most=100, weigh=lambda _: 1)


def kept(memo: Memo[T], key: Hashable, run: Run, make: Callable[[], T], *, reads_new_items: bool = False) -> T:
    """Keep what `make` reads of the run. It must hold no words of an item or a judge, since those may be erased."""
    # A cascade may take verdicts back, a conversation may go on, and other kinds of run may grow.
    follows_dataset = reads_new_items or run.purpose != "golden" or run.plan.last_judge or run.plan.conversation_metrics
    stamp = partial(stamps.of_ended_run, run, with_every_change=bool(follows_dataset))
    return memo.get((run.id, key), stamp, make) if stamp() else make()


def status(run: Run, *, with_spend: bool = True) -> Status:
    return kept(_statuses, with_spend, run, partial(runs.status, run, with_spend=with_spend))
