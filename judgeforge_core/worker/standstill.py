"""How long whoever waits for a run puts up with a judge that is held."""

import time

from judgeforge_core.services.runs.runs import Status
from judgeforge_core.settings import settings


class Standstill:
    """Times how long a run has not moved. `outage_wait` is in seconds, and JUDGEFORGE_OUTAGE_WAIT by default."""

    def __init__(self, outage_wait: float | None = None) -> None:
        self._outage_wait = settings().judgeforge_outage_wait if outage_wait is None else outage_wait
        self._since = time.monotonic()

    def reset(self) -> None:
        self._since = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._since

    def held_too_long(self, status: Status) -> bool:
        return bool(status.held) and self.seconds > self._outage_wait
