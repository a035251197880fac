"""The transaction in which items, traces and feedback are taken in, and how a restore keeps them out."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import psycopg

from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.store.postgres import db

T = TypeVar("T")
_KEYS = f"{0x4A60}, 0"  # of the lock that intakes share, and that a restore holds alone
_PAUSE_SECONDS = 0.5


class BusyError(UnavailableError):
    """Something long, such as an import, holds rows that an impatient transaction needs."""


@contextmanager
def transaction(*, by_key: bool = False) -> Iterator[None]:
    """Like `db.transaction`, but raises `UnavailableError` while a backup is restored.

    `by_key` says that it only looks rows up. Else a plan that was made while a table was small would go on scanning it.
    """
    # All bots share the search indexes, and whoever finds their list of new entries too long has to merge it. With
    # a limit above an import's, that is left to the import and to `merge_search_entries`.
    sql = f"""{db.PREPARED}
        SELECT pg_try_advisory_xact_lock_shared({_KEYS}), set_config('gin_pending_list_limit', '128MB', true)
    """
    if by_key:
        sql += ", set_config('enable_seqscan', 'off', true)"
    with db.transaction():
        if not db.value(sql):
            raise UnavailableError("A backup is being restored, so nothing was stored. Try again when it is done.")
        yield


def store(work: Callable[[], T], *, datasets: int) -> T:
    """Do `work` in such a transaction. With several datasets, it holds no rows of one while it waits for another."""
    if datasets < 2 or db.in_transaction():
        with transaction(by_key=True):
            return work()
    while True:
        try:
            with impatiently(by_key=True):
                return work()
        except BusyError:
            time.sleep(_PAUSE_SECONDS)


@contextmanager
def impatiently(*, by_key: bool = False) -> Iterator[None]:
    """Like `transaction`, but raises `BusyError` rather than wait long for a lock."""
    try:
        with transaction(by_key=by_key):
            db.run("SET LOCAL lock_timeout = '200ms'")
            yield
    except UnavailableError as error:
        if isinstance(error.__cause__, psycopg.errors.LockNotAvailable):
            raise BusyError("The dataset is busy. Try again in a moment.") from error
        raise


def close() -> None:
    """Refuse every intake until the caller's transaction ends. Those under way are ended, and store nothing."""
    db.run(
        f"""
        SELECT pg_terminate_backend(pid) FROM pg_locks
        WHERE locktype = 'advisory' AND (classid, objid, objsubid) = ({_KEYS}, 2) AND mode = 'ShareLock'
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND pid <> pg_backend_pid()
        """
    )
    db.run(f"SELECT pg_advisory_xact_lock({_KEYS})")


def merge_search_entries() -> None:
    """Move new items' words and tags into the search indexes proper, where a search finds them sooner."""
    db.run("SELECT gin_clean_pending_list('revisions_by_word'), gin_clean_pending_list('revisions_by_tag')")
