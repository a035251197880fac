"""Accounts and named API keys."""

from fastapi import APIRouter
from pydantic import Field

from judgeforge_core.domain.accounts import NewAccount, NewKey, NewRole
from judgeforge_core.domain.specs import Strict
from judgeforge_core.schemas.accounts import MadeKey, NamedKey, User, made_key, named_key, user
from judgeforge_core.services.setup import accounts, api_keys

router = APIRouter(tags=["Team"])


class NewPassword(Strict):
    password: str = Field(repr=False)


@router.get("/accounts")
def list_accounts() -> list[User]:
    return [user(account) for account in accounts.listing()]


@router.post("/accounts", status_code=201)
def add_account(new: NewAccount) -> User:
    """Add an account, or bring a removed one back. Once there is one, everybody signs in."""
    return user(accounts.add(new.name, new.role, new.password))


@router.put("/accounts/{name:path}/role")
def set_account_role(name: str, new: NewRole) -> User:
    return user(accounts.set_role(name, new.role))


@router.put("/accounts/{name:path}/password")
def set_account_password(name: str, new: NewPassword) -> User:
    """Also signs the account out everywhere."""
    return user(accounts.set_password(name, new.password))


@router.delete("/accounts/{name:path}")
def remove_account(name: str) -> User:
    return user(accounts.remove(name))


@router.get("/keys")
def list_keys() -> list[NamedKey]:
    return [named_key(key) for key in api_keys.listing()]


@router.post("/keys", status_code=201)
def add_key(new: NewKey) -> MadeKey:
    return made_key(*api_keys.add(new.name, new.role, new.dataset))


@router.delete("/keys/{name:path}")
def revoke_key(name: str) -> NamedKey:
    return named_key(api_keys.revoke(name))
