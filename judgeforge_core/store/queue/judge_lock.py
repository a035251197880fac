"""The lease on a judge. One process holds it, so the judge's limits hold across all workers.

It is an advisory lock on the connection that also stores the verdicts. It ends at once when the holder is
killed, and after half a minute when the holder hangs or is cut off; either way the holder can store no more.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_sessions
from judgeforge_core.store.queue.judge_sessions import JudgeSession

_KIND = 0x4A46  # the first of the lock's two keys; the second is the judge's id
_WANTED = _KIND + 1  # held by whoever has asked the holder to make way
_LOOK_SECONDS = 0.05
_LOCKS = """
    SELECT objid::bigint AS judge_id, pid FROM pg_locks
    WHERE locktype = 'advisory' AND classid = {} AND objsubid = 2
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
HOLDERS = _LOCKS.format(_KIND)


class JudgeLock:
    def __init__(self, session: JudgeSession, judge_id: int) -> None:
        self._session, self._judge_id = session, judge_id

    @classmethod
    def take(cls, judge_id: int) -> "JudgeLock | None":
        if (session := judge_sessions.join(judge_id)) is None:
            return None
        lock = cls(session, judge_id)
        try:
            if lock._call("pg_try_advisory_lock"):
                return lock
        except BaseException:
            session.end()  # it may have the lock all the same
            judge_sessions.leave(session, judge_id)
            raise
        judge_sessions.leave(session, judge_id)
        return None

    def transaction(self) -> AbstractContextManager[None]:
        """Begin a transaction that can only commit while the lock is held."""
        return self._session.transaction()

    def release(self) -> None:
        try:
            self._call("pg_advisory_unlock")
        except UnavailableError:
            self._session.end()
        finally:
            judge_sessions.leave(self._session, self._judge_id)

    def _call(self, function: str) -> bool:
        with self.transaction():
            return bool(db.value(f"SELECT {function}({_KIND}, %(judge)s::integer)", judge=self._judge_id))


def is_wanted(judge_id: int) -> bool:
    sql = f"SELECT EXISTS (SELECT FROM ({_LOCKS.format(_WANTED)}) AS wanted WHERE judge_id = %(judge)s)"
    return bool(db.value(sql, judge=judge_id))


@contextmanager
def borrowed(judge_id: int, patience: float) -> Iterator[bool]:
    """Have the holder finish its calls and make way. Gives whether it did so within `patience` seconds."""
    with db.own_session() as connection:

        def attempt(function: str, kind: int) -> bool:
            with db.transaction(connection):
                return bool(db.value(f"SELECT {function}({kind}, %(judge)s::integer)", judge=judge_id))

        attempt("pg_try_advisory_lock_shared", _WANTED)
        give_up_at = time.monotonic() + patience
        while not (taken := attempt("pg_try_advisory_lock", _KIND)) and time.monotonic() < give_up_at:
            time.sleep(_LOOK_SECONDS)
        yield taken


def revoke_all() -> None:
    """End every lease, so that no verdict under way is stored."""
    db.run(f"SELECT pg_terminate_backend(pid) FROM ({HOLDERS}) AS holders")
