"""Decide under which name the actor labels, notes and comments."""

from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import SYSTEM
from judgeforge_core.domain.errors import ForbiddenError
from judgeforge_core.domain.labels import is_final
from judgeforge_core.domain.text import clean, name_key
from judgeforge_core.services import access
from judgeforge_core.store import people


@access.needs("read", "label")
def own_name() -> str | None:
    """Give the name under which the actor's account writes, or None for an actor without one."""
    account_id = acting.current().account_id
    return None if account_id is None else people.name_of_account(account_id)


@access.needs("read", "label")
def signed(typed: str) -> str:
    """Give the name that goes on the actor's work: the account's or key's, or else the typed one if it is free."""
    if own := own_name():
        return own
    actor = acting.current()
    if actor.door == "API" and not actor.may("administer"):
        return actor.name  # a key, which must not write over a person's work
    name = clean(typed).strip()
    if name and actor != SYSTEM and _belongs_to_an_account(name):
        raise ForbiddenError(f"The name '{name}' belongs to an account. Sign in with it, or use another name.")
    return name


def whose_to_remove(named: str) -> str:
    """Give the author whose words the actor asks to remove. Only an admin may name another account."""
    name, own = clean(named).strip(), own_name()
    if name and access.may("administer"):
        return name
    if own and name and person(name) != own:
        raise ForbiddenError("Only its author or an admin may remove this.")
    return signed(name)


@access.needs("read", "label")
def person(name: str) -> str:
    """Give the person behind a name, who is another only if the name belongs to an account."""
    key = name_key(name)
    known = {each.name_key: each.person for each in people.spellings() if each.account}
    for account in people.accounts():
        known[name_key(account.person)] = account.person
        if not is_final(account.name):
            known[name_key(account.name)] = account.person
    return known.get(key, name)


def _belongs_to_an_account(name: str) -> bool:
    return person(name) in {account.person for account in people.accounts()}
