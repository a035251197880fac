"""Do a run's work in this process, for a command or a tool that waits for the result."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from judgeforge_core.domain.errors import ConflictError, UnavailableError
from judgeforge_core.domain.runs import Run
from judgeforge_core.services.runs import runs
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.services.scoring import jury_scores
from judgeforge_core.worker.drain import drain
from judgeforge_core.worker.standstill import Standstill

LOOK_SECONDS = 0.1
REPORT_SECONDS = 1.0
PATIENCE_SECONDS = 60
# A worker may have the key that this process lacks.
HANDOVER_SECONDS = 5


async def work_on(
    run: Run, report: Callable[[Status], Awaitable[None]] | None = None, *, outage_wait: float | None = None
) -> Status:
    """Judge until the run is finished or cancelled, or only judges that cannot work are left.

    Where a worker has a judge already, this waits for the worker. It waits `outage_wait` seconds for a held judge.
    """
    standstill = Standstill(outage_wait)
    drains: dict[int, asyncio.Task[None]] = {}
    tried: set[int] = set()
    unfinished: list[int] = []
    reachable_at = reported_at = time.monotonic()
    try:
        while True:
            try:
                unfinished = await asyncio.to_thread(runs.unfinished_judges, run)
                reachable_at = time.monotonic()
                if not unfinished:
                    break
                ended = [drains.pop(judge_id) for judge_id in list(drains) if drains[judge_id].done()]
                await asyncio.gather(*ended)
                due = time.monotonic() - reported_at > REPORT_SECONDS
                if due:  # counting a long run is not cheap
                    status = await asyncio.to_thread(runs.status, run)
                    reported_at = time.monotonic()
                    if report:
                        await report(status)
                    if len(status.waiting_for) < len(unfinished):
                        standstill.reset()
                    elif status.held:
                        if standstill.held_too_long(status):
                            break
                    elif standstill.seconds > HANDOVER_SECONDS or not await asyncio.to_thread(runs.workers_alive):
                        break
                for judge_id in set(unfinished) - (drains.keys() if due else tried):
                    stopping = _when_gone(judge_id, lambda: unfinished)  # noqa: B023  # reads the latest on purpose
                    drains[judge_id] = asyncio.create_task(drain(judge_id, stopping, only_run=run.id))
                    tried.add(judge_id)
            except (UnavailableError, ConflictError):
                if time.monotonic() - reachable_at > PATIENCE_SECONDS:
                    raise
                await asyncio.sleep(1)
            await asyncio.sleep(LOOK_SECONDS)
    finally:
        unfinished = []
        await asyncio.gather(*drains.values(), return_exceptions=True)
    if run.plan.jury:
        await asyncio.to_thread(jury_scores.decide_without_the_stuck)
    return await asyncio.to_thread(runs.status, run)


def _when_gone(judge_id: int, unfinished: Callable[[], list[int]]) -> Callable[[], bool]:
    return lambda: judge_id not in unfinished()
