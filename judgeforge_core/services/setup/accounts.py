"""Add accounts, change their roles and passwords, and remove them."""

import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from judgeforge_core.domain import acting
from judgeforge_core.domain.accounts import Account, NewAccount, NewRole, check_password, is_reserved
from judgeforge_core.domain.errors import ConflictError, InputError, NotFoundError
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.services import access
from judgeforge_core.store import accounts, sign_ins
from judgeforge_core.store.postgres import db

LOCK = "accounts"
_hasher = PasswordHasher()


@access.needs("administer")
def listing(*, with_removed: bool = False) -> list[Account]:
    return [account for account in accounts.listing() if with_removed or not account.removed_at]


@access.needs("administer")
def add(name: str, role: str, password: str) -> Account:
    """Add an account. A removed one of that name comes back as itself, since its labels carry the name."""
    new = NewAccount.parse(name=name, role=role)
    if is_reserved(new.name):
        raise InputError(f"JudgeForge uses the name '{new.name}' itself. Choose another.")
    with db.transaction():
        db.lock(LOCK)
        known = accounts.find(new.name)
        if known and not known.removed_at:
            raise ConflictError(f"There is an account named '{known.name}' already.")
        if new.role != "admin" and acting.current().door == "page" and not accounts.any_ever():
            raise InputError("The first account must be an admin, or nobody could manage the others.")
        account_id = known.id if known else accounts.create(new.name)
        if not (known and known.issuer):
            accounts.set_password_hash(account_id, hashed(password))
        elif password:
            raise InputError(f"'{known.name}' uses single sign-on. Leave the password empty to let them in again.")
        accounts.set_role(account_id, new.role)
        account = accounts.by_id(account_id)
        access.log("edit", f"Added an account as {new.role}", account.name)
    return account


@access.needs("administer")
def set_role(name: str, role: str) -> Account:
    """Give a role, which no group of the provider's changes from then on."""
    wanted = NewRole.parse(role=role).role
    with db.transaction():
        account = _locked(name)
        if wanted != "admin":
            _keep_an_admin(account)
        accounts.set_role(account.id, wanted)
        access.log("edit", f"Changed an account's role to {wanted}", account.name)
        return accounts.by_id(account.id)


@access.needs("administer")
def set_password(name: str, password: str) -> Account:
    """Set a password, and sign the account out everywhere."""
    with db.transaction():
        account = _locked(name)
        if account.issuer:
            raise InputError(f"'{account.name}' uses single sign-on, and has no password here.")
        accounts.set_password_hash(account.id, hashed(password))
        sign_ins.remove_of(account.id)
        access.log("edit", "Set an account's password", account.name)
    return account


@access.needs("administer")
def remove(name: str) -> Account:
    """Sign the account out everywhere, and keep it out. What it labelled and wrote stays."""
    with db.transaction():
        account = _locked(name)
        _keep_an_admin(account)
        accounts.remove(account.id)
        sign_ins.remove_of(account.id)
        access.log("deletion", "Removed an account", account.name)
        return accounts.by_id(account.id)


def hashed(password: str) -> str:
    check_password(password)
    return _hasher.hash(_normal(password))


def matches(password_hash: str | None, password: str) -> bool:
    """Takes as long without a hash, so that the time does not tell which names exist."""
    if password_hash is None:
        _hasher.hash(_normal(password))
        return False
    try:
        return _hasher.verify(password_hash, _normal(password))
    except VerificationError:
        return False


def _normal(password: str) -> str:
    """Keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFC", clean(password))


def _locked(name: str) -> Account:
    db.lock(LOCK)
    account = accounts.find(name)
    if not account or account.removed_at:
        raise NotFoundError(f"There is no account named '{shorten(clean(name))}'.")
    return account


def _keep_an_admin(leaving: Account) -> None:
    """The command line is exempt: it can always add another."""
    admins = [account.id for account in accounts.listing() if account.role == "admin"]
    if admins == [leaving.id] and acting.current().door in ("page", "API"):
        raise ConflictError(f"'{leaving.name}' is the last admin. Make someone else an admin first.")
