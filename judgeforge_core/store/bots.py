"""The bots' addresses, each with its encrypted key."""

from judgeforge_core.domain.tries import Bot
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue.judge_states import opened, sealed


def save(bot: Bot, key: str) -> None:
    """Remember a bot. Without `key`, the one stored for this address stays."""
    sql = """
        INSERT INTO bots (address, spec, key_cipher) VALUES (%(address)s, %(spec)s, %(key)s)
        ON CONFLICT (address) DO UPDATE
        SET spec = excluded.spec, key_cipher = coalesce(excluded.key_cipher, bots.key_cipher), saved_at = now()
    """
    db.run(sql, address=bot.address, spec=bot.model_dump_json(), key=sealed(key) if key else None)


def every() -> list[tuple[Bot, bool]]:
    """List the bots, the last one used first, each with whether it has a key."""
    found = db.rows("SELECT spec, key_cipher IS NOT NULL AS has_key FROM bots ORDER BY saved_at DESC, address")
    return [(Bot.model_validate(row.spec), row.has_key) for row in found]


def key(address: str) -> str | None:
    return opened(db.value("SELECT key_cipher FROM bots WHERE address = %(address)s", address=address))


def forget(address: str) -> bool:
    return bool(db.run("DELETE FROM bots WHERE address = %(address)s", address=address))
