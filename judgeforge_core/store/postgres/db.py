"""The connection. A statement joins the surrounding `transaction()`, or is one of its own.

Outside a service that has granted more, an actor who may not read runs no statement, and one who may not edit writes
nothing. So a page or route that forgets to check a role is refused here.
"""

import json
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from typing import Any, NamedTuple, TypeVar

import psycopg
import sqlalchemy
from psycopg.conninfo import conninfo_to_dict, make_conninfo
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
# mypy cannot check its columns, so it stays in the store. `named_rows` and `objects` give what may leave.
RawRow = sqlalchemy.Row[*tuple[Any, ...]]

_AWAY = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.IdleInTransactionSessionTimeout,
)
# Postgres takes these names for abbreviations, which have no summer time. The tz database links them to these places.
_PLACES = {"CET": "Europe/Brussels", "MET": "Europe/Brussels", "EET": "Europe/Athens", "WET": "Europe/Lisbon"}
_current: ContextVar[sqlalchemy.Connection | None] = ContextVar("connection", default=None)
_only_reading: ContextVar[bool] = ContextVar("only reading", default=False)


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
    made = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: sessions.connect(conninfo()),
        poolclass=sessions.Pool,
        pool_size=10,
        max_overflow=50,
        pool_pre_ping=True,
        pool_use_lifo=True,
        hide_parameters=True,
        use_native_hstore=False,
    )
    sqlalchemy.event.listen(made, "handle_error", _drop_read_only_sessions)
    sqlalchemy.event.listen(made, "do_execute", _execute_prepared)
    return made


def _execute_prepared(cursor: psycopg.Cursor[Any], statement: Any, values: Any, _: object) -> bool:
    """True if it has executed the statement."""
    if not statement.startswith(PREPARED):
        return False
    cursor.execute(statement, values, prepare=True)
    return True


def _drop_read_only_sessions(context: sqlalchemy.engine.ExceptionContext) -> None:
    """They would stay read-only after the database is writable again, or stay with a standby after a failover."""
    if isinstance(context.original_exception, psycopg.errors.ReadOnlySqlTransaction) and not _only_reading.get():
        context.is_disconnect = True


@contextmanager
def transaction(connection: sqlalchemy.Connection | None = None) -> Iterator[sqlalchemy.Connection]:
    """Store all or nothing. Nested use joins the outer transaction."""
    if outer := _current.get():
        yield outer
        return
    only_reading = _may_only_read()
    with explained():
        used = connection or engine().connect()
        token, mode = _current.set(used), _only_reading.set(only_reading)
        try:
            with used.begin(), _dropped_if_interrupted(used):
                if only_reading:
                    used.exec_driver_sql("SET TRANSACTION READ ONLY")
                yield used
        except (DBAPIError, psycopg.Error) as error:
            if only_reading and isinstance(getattr(error, "orig", error), psycopg.errors.ReadOnlySqlTransaction):
                raise ForbiddenError("Your role lets you look, but change nothing.") from error
            raise
        finally:
            _only_reading.reset(mode)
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
        if isinstance(cause, _AWAY):
            raise UnavailableError(f"The database cannot be reached ({detail}).") from error
        raise


@contextmanager
def _dropped_if_interrupted(connection: sqlalchemy.Connection) -> Iterator[None]:
    """A statement that Ctrl-C cuts short can leave its connection unable to roll back."""
    try:
        yield
    except BaseException as error:
        if not _follows_an_interrupt(error):
            raise
        connection.invalidate()
        raise KeyboardInterrupt from None


def _follows_an_interrupt(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, KeyboardInterrupt) or _follows_an_interrupt(error.__context__))


def run(sql: str, /, **values: object) -> int:
    """Execute, and give the number of rows affected. Placeholders are `%(name)s`."""
    with transaction() as connection:
        return connection.exec_driver_sql(sql, values).rowcount


def rows(sql: str, /, **values: object) -> Sequence[RawRow]:
    with transaction() as connection:
        return connection.exec_driver_sql(sql, values).all()


def row(sql: str, /, **values: object) -> RawRow | None:
    return next(iter(rows(sql, **values)), None)


def value(sql: str, /, **values: object) -> Any:
    found = row(sql, **values)
    return found[0] if found else None


def column(sql: str, /, **values: object) -> list[Any]:
    return [found[0] for found in rows(sql, **values)]


def named_rows(kind: type[N], sql: str, /, **values: object) -> list[N]:
    """Give each row as a `kind`, whose fields must be the query's columns in their order. Quicker than `objects`."""
    with transaction() as connection:
        result = connection.exec_driver_sql(sql, values)
        if (columns := tuple(result.keys())) != kind._fields:
            raise TypeError(f"{kind.__name__} has the fields {kind._fields}, but the query gives {columns}.")
        return list(map(kind._make, result.all()))


def objects(build: Callable[..., T], sql: str, /, **values: object) -> list[T]:
    """Give one `build(**columns)` for each row."""
    return [build(**found._mapping) for found in rows(sql, **values)]


def stream(sql: str, /, **values: object) -> Generator[RawRow, None, None]:
    """Yield rows from a server-side cursor on a connection of its own, so that any number fit in memory."""
    only_reading = _may_only_read()
    with explained(), engine().connect() as connection:
        if only_reading:
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        yield from connection.execution_options(yield_per=1000).exec_driver_sql(sql, values)


def driver() -> psycopg.Connection[Any]:
    """Give the surrounding transaction's psycopg connection, for COPY and for scripts."""
    connection = _current.get()
    found = connection and connection.connection.driver_connection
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
