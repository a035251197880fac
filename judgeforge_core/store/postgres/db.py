"""The connection. A statement joins the surrounding `transaction()`, or is one of its own.

SQLAlchemy pools the sessions and keeps their transactions. Statements go straight to psycopg, in half the time.

Outside a service that has granted more, an actor who may not read runs no statement, and one who may not edit writes
nothing. So a page or route that forgets to check a role is refused here.
"""

import json
from collections import namedtuple
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, Protocol, TypeVar

import psycopg
import sqlalchemy
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import RowFactory, RowMaker, dict_row, tuple_row
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from judgeforge_core.domain import acting
from judgeforge_core.domain.errors import (
    CannotStoreError,
    ConflictError,
    ForbiddenError,
    InputError,
    SetupError,
    UnavailableError,
)
from judgeforge_core.settings import settings, zone
from judgeforge_core.store.postgres import sessions

SCHEMA = sessions.SCHEMA
# Begins a statement that each session plans once. Only for those of every ingest request, and only if the plan for
# empty tables also suits large ones.
PREPARED = "/* prepared */"
T = TypeVar("T")
N = TypeVar("N", bound=NamedTuple)

_AWAY = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.IdleInTransactionSessionTimeout,
)
# Postgres takes these names for abbreviations, which have no summer time. The tz database links them to these places.
_PLACES = {"CET": "Europe/Brussels", "MET": "Europe/Brussels", "EET": "Europe/Athens", "WET": "Europe/Lisbon"}
_current: ContextVar[sqlalchemy.Connection | None] = ContextVar("connection", default=None)


class RawRow(Protocol):
    """A named tuple. mypy cannot check its columns, so it stays in the store; `named_rows` and `objects` may leave."""

    def __getattr__(self, column: str) -> Any: ...
    def __getitem__(self, place: int | slice) -> Any: ...
    def __iter__(self) -> Iterator[Any]: ...


def conninfo() -> str:
    url = settings().database_url
    if not url:
        from judgeforge_core.store.postgres import local_postgres

        url = local_postgres.url()
    try:
        given = conninfo_to_dict(url.strip().replace("postgresql+psycopg://", "postgresql://"))
    except psycopg.ProgrammingError:
        raise SetupError("DATABASE_URL must look like postgresql://user:password@host:5432/name.") from None
    defaults: dict[str, Any] = {
        "connect_timeout": 5,
        "application_name": "judgeforge",
        "client_encoding": "utf8",
        # A server that vanishes without a word is noticed in half a minute, not in two hours.
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "keepalives_count": 3,
    }
    return make_conninfo("", **{**defaults, **given})


@cache
def engine() -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: sessions.connect(conninfo()),
        poolclass=sessions.Pool,
        pool_size=10,
        max_overflow=50,
        pool_pre_ping=True,
        pool_use_lifo=True,
        use_native_hstore=False,
    )


@contextmanager
def own_session() -> Iterator[sqlalchemy.Connection]:
    """Give a connection for `transaction` that ends with the block, and with it every lock that it holds."""
    with explained():
        connection = engine().connect()
    try:
        yield connection
    finally:
        connection.invalidate()
        connection.close()


@contextmanager
def transaction(connection: sqlalchemy.Connection | None = None) -> Iterator[sqlalchemy.Connection]:
    """Store all or nothing. Nested use joins the outer transaction."""
    if outer := _current.get():
        yield outer
        return
    only_reading = _may_only_read()
    with explained():
        used = connection or engine().connect()
        token = _current.set(used)
        try:
            with used.begin(), _dropped_if_spoilt(used):
                if only_reading:
                    run("SET TRANSACTION READ ONLY")
                yield used
        except psycopg.errors.ReadOnlySqlTransaction as error:
            if only_reading:
                raise ForbiddenError("Your role lets you look, but change nothing.") from error
            # The sessions would stay read-only after the database is writable again, or stay with a standby.
            used.invalidate()
            engine().dispose()
            raise
        finally:
            _current.reset(token)
            if connection is None:
                used.close()


def _may_only_read() -> bool:
    """Tell whether the actor is kept from writing. One who may not read either is refused."""
    if acting.is_granted():
        return False
    actor = acting.current()
    if not actor.may("read"):
        raise ForbiddenError("Your role does not include this.")
    return not actor.may("edit")


@contextmanager
def rehearsal() -> Iterator[None]:
    """Like `transaction`, but everything is taken back at the end."""
    with transaction() as connection, connection.begin_nested() as savepoint:
        yield
        savepoint.rollback()


def in_transaction() -> bool:
    return _current.get() is not None


@contextmanager
def explained() -> Iterator[None]:
    """Turn the database's own troubles into errors that say what to do."""
    try:
        yield
    except PoolTimeout:
        raise UnavailableError("The database is too busy to answer. Try again in a moment.") from None
    except (DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        if isinstance(cause, psycopg.errors.DeadlockDetected | psycopg.errors.ForeignKeyViolation):
            raise ConflictError("Another change got in the way, and nothing was saved. Try again.") from error
        detail = str(cause).strip().partition("\n")[0]
        if isinstance(cause, psycopg.errors.NumericValueOutOfRange):
            raise InputError("A number is too large.") from error
        if isinstance(cause, psycopg.DataError) and "NUL" in detail:
            raise InputError("A text holds the invisible character NUL (code 0). Take it out.") from error
        if isinstance(cause, psycopg.DataError | psycopg.errors.ProgramLimitExceeded):
            raise InputError(f"A value cannot be stored: {detail}") from error
        if isinstance(cause, psycopg.errors.InsufficientPrivilege):
            raise SetupError(f"The database user lacks a right that JudgeForge needs ({detail}).") from error
        if isinstance(cause, psycopg.errors.DiskFull):
            raise CannotStoreError("The database's disk is full, so nothing can be stored.") from error
        if isinstance(cause, psycopg.errors.ReadOnlySqlTransaction):
            raise CannotStoreError("The database is read-only, so nothing can be stored.") from error
        if isinstance(cause, psycopg.errors.AdminShutdown):
            detail = "it is being restarted, or a backup is being restored"
        if isinstance(cause, _AWAY):
            raise UnavailableError(f"The database cannot be reached ({detail}).") from error
        raise


@contextmanager
def _dropped_if_spoilt(connection: sqlalchemy.Connection) -> Iterator[None]:
    """A session that has ended cannot roll back, nor may one whose statement Ctrl-C cut short."""
    session = _session_of(connection)
    try:
        yield
    except BaseException as error:
        if _follows_an_interrupt(error):
            connection.invalidate()
            raise KeyboardInterrupt from None
        if session.closed:
            connection.invalidate()
        raise


def _follows_an_interrupt(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, KeyboardInterrupt) or _follows_an_interrupt(error.__context__))


def run(sql: str, /, **values: object) -> int:
    """Execute, and give the number of rows affected. Placeholders are `%(name)s`."""
    return _executed(sql, values, tuple_row).rowcount


def rows(sql: str, /, **values: object) -> Sequence[RawRow]:
    return _executed(sql, values, _raw_row).fetchall()


def row(sql: str, /, **values: object) -> RawRow | None:
    return next(iter(rows(sql, **values)), None)


def value(sql: str, /, **values: object) -> Any:
    found = _executed(sql, values, tuple_row).fetchone()
    return found[0] if found else None


def column(sql: str, /, **values: object) -> list[Any]:
    return [found[0] for found in _executed(sql, values, tuple_row).fetchall()]


def named_rows(kind: type[N], sql: str, /, **values: object) -> list[N]:
    """Give each row as a `kind`, whose fields must be the query's columns in their order. Quicker than `objects`."""
    cursor = _executed(sql, values, tuple_row)
    if (columns := _columns(cursor)) != kind._fields:
        raise TypeError(f"{kind.__name__} has the fields {kind._fields}, but the query gives {columns}.")
    return list(map(kind._make, cursor.fetchall()))


def objects(build: Callable[..., T], sql: str, /, **values: object) -> list[T]:
    """Give one `build(**columns)` for each row."""
    return [build(**found) for found in _executed(sql, values, dict_row).fetchall()]


def stream(sql: str, /, **values: object) -> Generator[RawRow, None, None]:
    """Yield rows from a server-side cursor on a connection of its own, so that any number fit in memory."""
    only_reading = _may_only_read()
    with explained(), engine().connect() as connection, connection.begin():
        session = _session_of(connection)
        if only_reading:
            session.execute("SET TRANSACTION READ ONLY")
        with session.cursor("stream", row_factory=_raw_row) as cursor:
            cursor.itersize = 1000
            yield from cursor.execute(sql, values)


def _executed(sql: str, values: dict[str, object], shape: RowFactory[T]) -> psycopg.Cursor[T]:
    """Give the cursor, which holds all of the rows."""
    with transaction() as connection:
        cursor = _session_of(connection).cursor(row_factory=shape)
        return cursor.execute(sql, values, prepare=sql.startswith(PREPARED))


def _raw_row(cursor: psycopg.Cursor[Any]) -> RowMaker[RawRow]:
    return _row_maker(_columns(cursor))


def _columns(cursor: psycopg.Cursor[Any]) -> tuple[str, ...]:
    return tuple(each.name for each in cursor.description or ())


@lru_cache(maxsize=1000)
def _row_maker(columns: tuple[str, ...]) -> RowMaker[Any]:
    """Unlike psycopg's own named tuples, it takes columns that share a name or have none."""
    return partial(tuple.__new__, namedtuple("Row", columns, rename=True))


def driver() -> psycopg.Connection[Any]:
    """Give the surrounding transaction's psycopg connection, for COPY and for scripts."""
    connection = _current.get()
    assert connection
    return _session_of(connection)


def _session_of(connection: sqlalchemy.Connection) -> psycopg.Connection[Any]:
    found = connection.connection.driver_connection
    assert isinstance(found, psycopg.Connection)
    return found


def lock(name: str) -> None:
    """Wait for, and hold until the transaction ends, a lock of this name."""
    run("SELECT pg_advisory_xact_lock(hashtextextended(%(name)s, 0))", name=f"{SCHEMA}:{name}")


def refresh_statistics(rows_added: int) -> None:
    """Analyse the tables after a bulk load. The next query comes before autovacuum, and would plan for empty ones."""
    if rows_added >= 200:
        tables = ["items", "revisions", "scores", "current_scores", "human_reviews", "run_items", "rollups"]
        # A table that has grown by little is described well enough as it is.
        sql = "SELECT relname FROM pg_class WHERE oid = ANY(%(tables)s::regclass[]) AND reltuples < 5 * %(added)s"
        if outgrown := column(sql, tables=tables, added=rows_added):
            run(f"ANALYZE (SKIP_LOCKED) {', '.join(outgrown)}")


def all_of(conditions: Mapping[str, object]) -> str:
    """Join with AND the SQL conditions whose value is true. With none, every row matches."""
    return " AND ".join(sql for sql, wanted in conditions.items() if wanted) or "true"


def as_json(content: Any) -> str:
    """Encode for `json_to_recordset` and json columns. Bytes are written as bytea reads them."""
    return json.dumps(content, ensure_ascii=False, default=_encode)


def zone_name() -> str:
    """Name the zone, as `AT TIME ZONE` must be given it."""
    return _PLACES.get(zone().key.upper(), zone().key)


def _encode(content: object) -> str:
    if isinstance(content, bytes):
        return "\\x" + content.hex()
    if isinstance(content, date):
        return content.isoformat()
    raise TypeError(f"{type(content).__name__} is not JSON")
