"""Remember bots' addresses and keys."""

from dataclasses import dataclass

from judgeforge_core.domain.errors import NotFoundError
from judgeforge_core.domain.tries import Bot
from judgeforge_core.services import access
from judgeforge_core.services.setup import connections
from judgeforge_core.services.setup.connections import Connection
from judgeforge_core.store import bots
from judgeforge_core.store.postgres import db


@dataclass(frozen=True)
class KnownBot:
    bot: Bot
    has_key: bool


def listing() -> list[KnownBot]:
    """List the bots, the last one used first."""
    return [KnownBot(*each) for each in bots.every()]


def find(address: str) -> KnownBot | None:
    return next((each for each in listing() if each.bot.address == address.strip().rstrip("/")), None)


@access.needs("edit")
def save(bot: Bot, key: str = "") -> None:
    """Remember a bot. Without `key`, the one stored for this very address stays."""
    with db.transaction():
        known = find(bot.address)
        bots.save(bot, connections.usable_key(key))
        if key.strip() or not known or known.bot != bot:
            access.log("edit", "Saved a bot's address")


@access.needs("edit")
def forget(address: str) -> None:
    known = find(address)
    if not (known and bots.forget(known.bot.address)):
        raise NotFoundError("No bot has this address.")
    access.log("deletion", "Forgot a bot's address")


def connection(bot: Bot) -> Connection:
    """Only a key that was pasted for this address goes there, and none from the environment."""
    return Connection(address=bot.as_webhook().base_url, key=bots.key(bot.address))
