"""Open a session with Postgres, directly or through a pooler such as PgBouncer."""

import json
import sys
import uuid
from functools import cache
from typing import Any

import psycopg
from psycopg.types.json import set_json_loads
from sqlalchemy.pool import ConnectionPoolEntry, QueuePool

from judgeforge_core.domain.errors import SetupError

_DECODER = json.JSONDecoder()
SCHEMA = "judgeforge"
IDLE_BEHIND_POOLER = 2
# Statements, because a pooler refuses or drops start-up options. Compiling a query takes longer than any of ours runs.
_SETTINGS = f"SET search_path = {SCHEMA}; SET timezone = 'UTC'; SET datestyle = ISO; SET jit = off"


class Session(psycopg.Connection[Any]):
    is_behind_pooler = False


class Pool(QueuePool):
    """Keeps few idle sessions behind a pooler, where each takes one of the 20 that all processes share by default."""

    def _do_return_conn(self, record: ConnectionPoolEntry) -> None:
        session = record.dbapi_connection
        if isinstance(session, Session) and session.is_behind_pooler and self.checkedin() >= IDLE_BEHIND_POOLER:
            try:
                record.close()
            finally:
                self._dec_overflow()
        else:
            super()._do_return_conn(record)


def connect(address: str) -> Session:
    # Unprepared unless asked, because a plan that suited an empty table must not outlive it.
    session = Session.connect(address, prepare_threshold=sys.maxsize, autocommit=True)
    set_json_loads(_read_json, session)
    try:
        # A pooler greets its client with a process id of its own making.
        session.is_behind_pooler = _value(session, "SELECT pg_backend_pid()") != session.info.backend_pid
        if session.is_behind_pooler:
            _refuse_shared_sessions(address)
        session.execute(_SETTINGS)
        session.autocommit = False
    except BaseException:
        session.close()
        raise
    return session


def _read_json(data: bytes | str) -> Any:
    """`json.loads` would guess the encoding and look for spaces, which takes longer than reading a short value."""
    return _DECODER.raw_decode((data if isinstance(data, str) else data.decode()).lstrip())[0]


async def configure(session: psycopg.AsyncConnection[Any]) -> None:
    """Give the same settings to a session that procrastinate opened."""
    await session.execute(_SETTINGS)
    await session.commit()


@cache
def _refuse_shared_sessions(address: str) -> None:
    """In transaction mode a client's setting gets lost, or shows up at another client. So would a judge's lease."""
    mark, read = uuid.uuid4().hex, "SELECT current_setting('judgeforge.mark', true)"
    with (
        psycopg.connect(address, prepare_threshold=None, autocommit=True) as one,
        psycopg.connect(address, prepare_threshold=None, autocommit=True) as other,
    ):
        one.execute(f"SET judgeforge.mark = '{mark}'")
        # Several in a row, for a pooler that hands out its sessions in turn.
        is_kept = all(_value(one, read) == mark for _ in range(3))
        if not is_kept or any(_value(other, read) == mark for _ in range(3)):
            raise SetupError(
                "DATABASE_URL names a pooler in transaction or statement mode, which cannot keep JudgeForge's locks. "
                "Set pool_mode = session for this database, or connect to Postgres directly. Nothing was changed."
            )


def _value(session: psycopg.Connection[Any], sql: str) -> object:
    return session.execute(sql).fetchall()[0][0]
