"""More judges and jobs than a worker has connections or room for."""

import asyncio
import threading
from contextlib import contextmanager

import pytest

from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import segments
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs, judge_lock, judge_sessions
from judgeforge_core.store.queue.judge_lock import JudgeLock
from judgeforge_core.worker import process, schedules
from tests import build
from tests.processes import until
from tests.services.runs.live import send
from tests.services.scoring.checks import finished, launch


@contextmanager
def worker_in_this_process():
    stop = threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(process.keep_working(stop)))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def holders():
    return {row.judge_id: row.pid for row in db.rows(judge_lock.HOLDERS)}


def test_fifty_judges_that_hang_keep_no_other_from_its_work(database, provider):
    answer_now = threading.Event()

    async def answer(asked):
        while asked.model != "last" and not answer_now.is_set():
            await asyncio.sleep(0.2)

    provider.answer = answer
    build.metric()
    build.items(1)
    launch(raters=[build.judge(provider, f"slow-{number}").name for number in range(50)])
    with worker_in_this_process():
        until(lambda: len(provider.asked) == 50, about="for every judge's call")
        assert len(set(holders().values())) == judge_sessions.MOST_SESSIONS
        assert finished(launch(raters=[build.judge(provider, "last").name])).ok == 1
        answer_now.set()
        until(lambda: db.value("SELECT count(*) FROM scores") == 51)


def test_a_stuck_bot_and_waiting_long_jobs_hold_up_no_other_bots_upkeep(database, monkeypatch):
    go_on, seen, rebuilt = threading.Event(), set(), []

    def notice(dataset):
        if dataset.name == "stuck":
            go_on.wait()
        seen.add(dataset.name)

    monkeypatch.setitem(upkeep._BOT_PARTS, "incidents", [notice])
    monkeypatch.setattr(segments, "rebuild", lambda dataset_id: (rebuilt.append(dataset_id), go_on.wait()))
    monkeypatch.setattr(schedules, "LONG_JOBS_AT_ONCE", 1)
    monkeypatch.setattr(schedules, "WAIT_FOR_ROOM_SECONDS", 0.2)
    for number, name in enumerate(("stuck", "well")):
        send(1, name)
        jobs.defer("segments", f"segments:{number}", dataset_id=number)
    upkeep.sweep(upkeep.queue_part)
    with worker_in_this_process():
        try:
            until(lambda: seen and rebuilt)
            assert (seen, len(rebuilt)) == ({"well"}, 1)
        finally:
            go_on.set()
        until(lambda: sorted(rebuilt) == [0, 1] and "stuck" in seen)


def test_judges_that_share_a_session_leave_it_singly_and_lose_it_together(database, monkeypatch):
    monkeypatch.setattr(judge_sessions, "MOST_SESSIONS", 1)
    first, second, third = (JudgeLock.take(number) for number in (1, 2, 3))
    assert JudgeLock.take(1) is None
    first.release()
    assert holders().keys() == {2, 3}
    judge_lock.revoke_all()
    until(lambda: not holders())
    for lock in (second, third):
        with pytest.raises(UnavailableError), lock.transaction():
            db.value("SELECT 1")
    fresh = JudgeLock.take(1)
    assert holders().keys() == {1}
    for lock in (second, third, fresh):
        lock.release()
