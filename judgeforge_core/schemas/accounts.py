"""Accounts and named API keys."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from judgeforge_core.domain.accounts import Account, ApiKey, KeyRole
from judgeforge_core.domain.actors import Role
from judgeforge_core.schemas.base import Schema


class User(Schema):
    name: str
    role: Role | None = Field(description="Null while a new identity waits for one, and once removed.")
    signs_in_with: Literal["password", "oidc"]
    subject: str | None = Field(description="Who it is at the OpenID provider.")
    email: str | None = Field(description="As the provider gave it at the first sign-in.")
    role_from_group: bool
    created_at: datetime
    signed_in_at: datetime | None
    removed_at: datetime | None


class NamedKey(Schema):
    name: str
    role: KeyRole
    dataset: str | None
    created_by: str
    created_at: datetime
    last_used_at: datetime | None = Field(description="To the minute.")
    revoked_at: datetime | None


class MadeKey(NamedKey):
    key: str = Field(description="Shown only this once.")


def user(account: Account) -> User:
    shared = {name: value for name, value in vars(account).items() if name in User.model_fields}
    return User(signs_in_with="oidc" if account.issuer else "password", **shared)


def named_key(key: ApiKey) -> NamedKey:
    return NamedKey.model_validate(key, from_attributes=True)


def made_key(key: ApiKey, secret: str) -> MadeKey:
    return MadeKey(key=secret, **dict(named_key(key)))
