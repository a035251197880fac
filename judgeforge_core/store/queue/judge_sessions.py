"""The sessions that hold a process's leases. Each judge has its own, until there are so many that they must share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy

from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.store.postgres import db

MOST_SESSIONS = 12
LEASE_SECONDS = 30


class JudgeSession:
    """Its judges take turns, a transaction at a time."""

    def __init__(self) -> None:
        self.judge_ids: set[int] = set()
        self._connection: sqlalchemy.Connection | None = None
        self._has_ended = False
        self._turn = threading.RLock()

    @property
    def is_lost(self) -> bool:
        return self._has_ended or (self._connection is not None and self._connection.invalidated)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn:
            if self.is_lost:  # SQLAlchemy would connect again, without the locks
                raise UnavailableError("The database cannot be reached (the session of a judge has ended).")
            if self._connection is None:
                self._connection = _connect()
            with db.transaction(self._connection):
                yield

    def end(self) -> None:
        """End it, and with it every lock that it holds."""
        with self._turn:
            self._has_ended = True
            if self._connection is not None and not self._connection.closed:
                self._connection.invalidate()
                self._connection.close()


_sessions: list[JudgeSession] = []
_guard = threading.Lock()


def join(judge_id: int) -> JudgeSession | None:
    """Give a judge its session. None if this process has the judge: a session would be granted its own lock again."""
    with _guard:
        if any(judge_id in each.judge_ids for each in _sessions):
            return None
        usable = [each for each in _sessions if not each.is_lost]
        if len(usable) < MOST_SESSIONS:
            _sessions.append(session := JudgeSession())
        else:
            session = min(usable, key=lambda each: len(each.judge_ids))
        session.judge_ids.add(judge_id)
        return session


def leave(session: JudgeSession, judge_id: int) -> None:
    with _guard:
        session.judge_ids.remove(judge_id)
        if session.judge_ids:
            return
        _sessions.remove(session)
    session.end()


def crowding() -> float:
    """Tell how many judges there are to a session, and at least 1."""
    with _guard:
        return max(sum(len(each.judge_ids) for each in _sessions) / MOST_SESSIONS, 1)


def _connect() -> sqlalchemy.Connection:
    with db.explained():
        connection = db.engine().connect()
    try:
        with db.transaction(connection):
            db.run(f"SET idle_session_timeout = '{LEASE_SECONDS}s'")
            db.run(f"SET idle_in_transaction_session_timeout = '{LEASE_SECONDS}s'")
            # Everything here is a look-up by key, whatever the statistics of a young table say.
            db.run("SET enable_seqscan = off")
    except BaseException:
        connection.invalidate()
        connection.close()
        raise
    return connection
