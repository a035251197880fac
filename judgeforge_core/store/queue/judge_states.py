"""What changes about a judge without making a version: its pasted secrets, and whether it can work."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict, Unpack

from cryptography.fernet import Fernet, InvalidToken

from judgeforge_core.domain.verdicts import ErrorCause, Failure
from judgeforge_core.settings import secret
from judgeforge_core.store.postgres import db


@dataclass(frozen=True)
class JudgeState:
    judge_id: int
    key_address: str | None = None
    paused_reason: str | None = None
    paused_cause: ErrorCause | None = None
    paused_at: datetime | None = None
    missing_key: str | None = None
    note: str | None = None
    next_call_at: datetime | None = None
    probe_at: datetime | None = None  # set while the pause is a hold, which ends by itself
    held_for: Failure | None = None
    failing: Sequence[int] = ()


class StateChanges(TypedDict, total=False):
    """The columns to set. One that is left out stays as it is, and None empties it."""

    key_cipher: str | None
    key_address: str | None
    paused_reason: str | None
    paused_cause: ErrorCause | None
    paused_at: datetime | None
    missing_key: str | None
    note: str | None
    next_call_at: datetime | None
    probe_at: datetime | None
    held_for: Failure | None
    failing: list[int]


def every() -> dict[int, JudgeState]:
    columns = """
        judge_id, key_address, paused_reason, paused_cause, paused_at, missing_key, note, next_call_at, probe_at,
        held_for, failing
    """
    return {state.judge_id: state for state in db.objects(JudgeState, f"SELECT {columns} FROM judge_states")}


def get(judge_id: int) -> JudgeState:
    return every().get(judge_id, JudgeState(judge_id))


def update(judge_id: int, **columns: Unpack[StateChanges]) -> None:
    names = ", ".join(columns)
    db.run(
        f"""
        INSERT INTO judge_states (judge_id, {names}) VALUES (%(id)s, {", ".join(f"%({c})s" for c in columns)})
        ON CONFLICT (judge_id) DO UPDATE SET ({names}) = ROW({", ".join(f"excluded.{c}" for c in columns)})
        """,
        id=judge_id,
        **columns,
    )


def resume(judge_id: int) -> None:
    update(
        judge_id,
        paused_reason=None,
        paused_cause=None,
        paused_at=None,
        missing_key=None,
        probe_at=None,
        held_for=None,
        failing=[],
    )


def set_key(judge_id: int, address: str, key: str) -> None:
    update(judge_id, key_cipher=sealed(key), key_address=address)


def erase_key(judge_id: int) -> bool:
    sql = "UPDATE judge_states SET key_cipher = NULL, key_address = NULL WHERE judge_id = %(id)s"
    return bool(db.run(f"{sql} AND key_cipher IS NOT NULL", id=judge_id))


def key(judge_id: int, address: str | None) -> str | None:
    """Decrypt the key that was pasted for this address. None if this process lacks the secret that opens it."""
    sql = "SELECT key_cipher FROM judge_states WHERE judge_id = %(id)s AND key_address = %(address)s"
    return opened(db.value(sql, id=judge_id, address=address))


def set_header(judge_id: int, address: str, name: str, value: str) -> None:
    sql = """
        INSERT INTO judge_headers (judge_id, name, address, cipher) VALUES (%(id)s, %(name)s, %(address)s, %(cipher)s)
        ON CONFLICT (judge_id, name) DO UPDATE SET address = excluded.address, cipher = excluded.cipher
    """
    db.run(sql, id=judge_id, name=name.lower(), address=address, cipher=sealed(value))


def erase_header(judge_id: int, name: str) -> bool:
    sql = "DELETE FROM judge_headers WHERE judge_id = %(id)s AND name = %(name)s"
    return bool(db.run(sql, id=judge_id, name=name.lower()))


def keep_headers(judge_id: int, address: str | None, names: Iterable[str]) -> None:
    """Erase the values that were pasted for any other address or name."""
    sql = """
        DELETE FROM judge_headers
        WHERE judge_id = %(id)s AND (address IS DISTINCT FROM %(address)s OR name <> ALL(%(names)s))
    """
    db.run(sql, id=judge_id, address=address, names=[name.lower() for name in names])


def headers(judge_id: int, address: str | None) -> dict[str, str]:
    """Decrypt the secret headers as `key` does, by their names in lower case."""
    sql = "SELECT name, cipher FROM judge_headers WHERE judge_id = %(id)s AND address = %(address)s"
    return {row.name: value for row in db.rows(sql, id=judge_id, address=address) if (value := opened(row.cipher))}


def sealed(secret_text: str) -> str:
    return _cipher().encrypt(secret_text.encode()).decode()


def opened(stored: str | None) -> str | None:
    try:
        return _cipher().decrypt(stored).decode() if stored else None
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(secret("judgeforge_secret_key").encode()).digest()))
