"""Limit the guessing of passwords, by client and by name. No name is treated differently for existing."""

import hmac
import secrets
import time
from collections import OrderedDict

from judgeforge_core.domain.text import name_key
from judgeforge_core.settings import secret

TRIES = 5  # of one client at one name
TRIES_IN_ALL = 15  # of one client, and at one name
TRIES_SECONDS = 60
MAX_REMEMBERED = 30_000
Counts = dict[tuple[str, ...], int]  # what a try counts against, with each one's limit


def counts(client: str, name: str, browser: str) -> Counts:
    """A browser that has signed in under this name has a count of its own, so no stranger can lock it out."""
    key, nonce = name_key(name)[:200], browser.partition(".")[0]
    if hmac.compare_digest(browser.encode(), _signed(nonce, key).encode()):
        return {("browser", nonce): TRIES}
    return {("both", client, key): TRIES, ("client", client): TRIES_IN_ALL, ("name", key): TRIES_IN_ALL}


def browser_cookie(name: str) -> str:
    return _signed(secrets.token_hex(8), name_key(name))


def _signed(nonce: str, key: str) -> str:
    return f"{nonce}.{hmac.digest(secret('browser_secret').encode(), f'{nonce}.{key}'.encode(), 'sha256').hex()}"


class Tries:
    def __init__(self) -> None:
        self._times: OrderedDict[tuple[str, ...], list[float]] = OrderedDict()

    def take(self, against: Counts) -> bool:
        """Count a try before it is checked, or many at once would all get through. False if there were too many."""
        now = time.monotonic()
        recent = {key: [at for at in self._times.get(key, []) if at > now - TRIES_SECONDS] for key in against}
        if any(len(recent[key]) >= limit for key, limit in against.items()):
            return False
        for key, times in recent.items():
            self._times[key] = [*times, now]
            self._times.move_to_end(key)
        while len(self._times) > MAX_REMEMBERED:
            self._times.popitem(last=False)
        return True

    def give_back(self, against: Counts) -> None:
        """A right password clears its own count. It clears no guesses at other names, or by other clients."""
        own, *shared = against
        self._times.pop(own, None)
        for key in shared:
            del self._times.get(key, [])[-1:]
