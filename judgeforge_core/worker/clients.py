"""The clients that one lease has open."""

import asyncio
import threading
from dataclasses import dataclass

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.providers.client import Client, open_client
from judgeforge_core.services.scoring.lease import Lease
from judgeforge_core.services.scoring.tasks import Task
from judgeforge_core.services.setup.connections import Connection

# Else each of many judges that start together would load the certificates, which only the first has to.
_opening = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Opened:
    way: Connection
    client: Client | None  # None when `way` has a problem
    under: Connection  # that of the judge in use at the time


class Clients:
    """One for each judge version and route. A key pasted meanwhile makes a new one."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._opened: dict[tuple[int, str], Opened] = {}
        self._retired: list[Client] = []  # calls may still be under way on them

    async def for_task(self, task: Task) -> Opened:
        spec, in_use = task.builder.judge, self._lease.orders.connection
        key = (task.judge.version_id, task.builder.route)
        known = self._opened.get(key)
        if known and known.under == in_use:
            return known
        if known and known.client:
            self._retired.append(known.client)
        way, client = await asyncio.to_thread(self._lease.connection_for, spec), None
        if not way.problem:
            client = await asyncio.to_thread(_open, spec, way)
        self._opened[key] = Opened(way=way, client=client, under=in_use)
        return self._opened[key]

    def notes(self) -> str:
        return " ".join(dict.fromkeys(note for client in self._current() for note in client.notes))

    async def close(self) -> None:
        for client in [*self._retired, *self._current()]:
            await client.aclose()

    def _current(self) -> list[Client]:
        return [each.client for each in self._opened.values() if each.client]


def _open(spec: Judge, way: Connection) -> Client:
    with _opening:
        return open_client(spec, way.address, way.key, extras=way.extras)
