"""Whether an item that arrived now could be stored."""

import threading
import time
from functools import lru_cache

from judgeforge_core.domain import acting
from judgeforge_core.domain.errors import SetupError
from judgeforge_core.services.setup import sentences
from judgeforge_core.store.postgres import db, trial_write

TRIAL_EVERY_SECONDS = 2
_one_trial = threading.Lock()


def trouble() -> str | None:
    """Try a write, and say why it failed. The reason names no host, user or path."""
    try:
        with acting.granted():  # anyone may ask
            trial_write.attempt()
    except SetupError as error:
        return sentences.cannot_store(error)
    return None


def recent_trouble() -> str | None:
    """Do as `trouble`, for many callers: the database is asked each time, and the trial is shared for a moment."""
    try:
        with acting.granted():
            db.value("SELECT 1")
    except SetupError as error:
        return sentences.cannot_store(error)
    with _one_trial:
        return _trouble_in(int(time.monotonic() / TRIAL_EVERY_SECONDS))


def forget() -> None:
    """Forget the last trial, since a write has failed."""
    _trouble_in.cache_clear()


@lru_cache(maxsize=1)
def _trouble_in(period: int) -> str | None:
    return trouble()
