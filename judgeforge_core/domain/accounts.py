"""Accounts and named API keys, and the actors that have neither."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from judgeforge_core.domain.actors import NOBODY, SYSTEM, Actor, Role
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name, name_key

MIN_PASSWORD = 8
MAX_PASSWORD = 256
KeyRole = Literal["admin", "analyst", "labeller", "viewer", "ingest"]

COMMAND_LINE = Actor(name="command line", role="admin", door="command line")
MCP = Actor(name="MCP", role="admin", door="MCP")
THIS_COMPUTER = Actor(name="this computer", role="admin", door="page")
SHARED_PASSWORD = Actor(name="APP_PASSWORD", role="admin", door="page")
ADMIN_KEY = Actor(name="ADMIN_API_KEY", role="admin", door="API")
INGEST_KEY = Actor(name="INGEST_API_KEY", role="ingest", door="API")
_WITHOUT_ACCOUNT = (SYSTEM, NOBODY, COMMAND_LINE, MCP, THIS_COMPUTER, SHARED_PASSWORD, ADMIN_KEY, INGEST_KEY)
_OF_A_KEY = "key:"


@dataclass(frozen=True, kw_only=True)
class Account:
    id: int
    name: str
    role: Role | None  # None while a new identity waits for one
    issuer: str | None  # of its OpenID provider; None if it has a password
    subject: str | None
    email: str | None
    role_from_group: bool
    created_at: datetime
    signed_in_at: datetime | None
    removed_at: datetime | None

    @property
    def actor(self) -> Actor:
        return Actor(name=self.name, role=None if self.removed_at else self.role, door="page", account_id=self.id)


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Who an OpenID provider says that someone is. Only issuer and subject tell people apart."""

    issuer: str
    subject: str
    name: str
    email: str | None = None
    groups: frozenset[str] = frozenset()


@dataclass(frozen=True, kw_only=True)
class ApiKey:
    id: int
    name: str
    role: KeyRole
    dataset: str | None
    created_by: str
    created_at: datetime
    last_used_at: datetime | None
    revoked_at: datetime | None

    @property
    def actor(self) -> Actor:
        return Actor(name=f"{_OF_A_KEY} {self.name}", role=self.role, door="API", only_dataset=self.dataset)


class NewAccount(Strict):
    name: Name
    role: Role
    password: str = Field("", repr=False, description="Empty only to let a removed single sign-on account in again.")


class NewRole(Strict):
    role: Role


class NewKey(Strict):
    name: Name
    role: KeyRole
    dataset: Name | None = Field(None, description="The one that a key of the role `ingest` sends to.")

    @model_validator(mode="after")
    def _dataset_goes_with_ingest(self) -> Self:
        if self.role == "ingest" and not self.dataset:
            raise ValueError("an ingest key needs the dataset that it sends to")
        if self.role != "ingest" and self.dataset:
            raise ValueError("only an ingest key can be limited to a dataset")
        return self


def is_reserved(name: str) -> bool:
    """Tell whether an account of this name would pass for something else in the activity log."""
    key = name_key(name)
    return key.startswith(_OF_A_KEY) or any(key == name_key(actor.name) for actor in _WITHOUT_ACCOUNT)


def check_password(password: str) -> None:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"A password has from {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    if any(character in password for character in "\r\n"):
        raise InputError("A password cannot hold a line break.")
