"""Tie the names that reviewers once typed to their accounts. No label is rewritten, so a tie can be undone."""

from dataclasses import dataclass

from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.labels import is_final
from judgeforge_core.domain.text import clean, name_key, shorten
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import missing
from judgeforge_core.store import people
from judgeforge_core.store.people import Spelling
from judgeforge_core.store.postgres import db


@dataclass(frozen=True, kw_only=True)
class EarlierName:
    name: str
    account: str | None
    tied: bool  # by an admin; else any account is the one of the same name
    pseudonym: str
    labels: int
    notes: int


@access.needs("administer")
def listing() -> list[EarlierName]:
    """List the names on people's labels and notes. Those that differ only in letter case are one."""
    known, uses = people.spellings(), people.uses()
    numbers = {each.person: each.id for each in reversed(known)}
    alike: dict[str, list[Spelling]] = {}
    for each in known:
        if each.name in uses and not is_final(each.name):
            alike.setdefault(each.name_key, []).append(each)
    return [
        EarlierName(
            name=same[0].name,
            account=same[0].account,
            tied=same[0].tied and not _is_an_accounts_own(same[0]),
            pseudonym=f"Reviewer {numbers[same[0].person]}",
            labels=sum(uses[each.name].labels for each in same),
            notes=sum(uses[each.name].notes for each in same),
        )
        for _, same in sorted(alike.items())
    ]


@access.needs("administer")
def account_names() -> list[str]:
    return [each.name for each in people.accounts() if not each.removed]


@access.needs("administer")
def tie(name: str, account: str) -> None:
    """Count what was done under this name as the account's."""
    with db.transaction():
        spelling = _tieable(name)
        found = next((each for each in people.accounts() if name_key(each.name) == name_key(account)), None)
        if not found:
            raise missing("account", account, account_names())
        people.set_tie(spelling.name_key, found.id)
        access.log("edit", "Tied a reviewer's name", f"{spelling.name} to {found.name}")


@access.needs("administer")
def untie(name: str) -> None:
    with db.transaction():
        spelling = _tieable(name)
        if spelling.tied:
            people.set_tie(spelling.name_key, None)
            access.log("edit", "Untied a reviewer's name", f"{spelling.name} from {spelling.account}")


def _tieable(name: str) -> Spelling:
    if is_final(name):
        raise InputError(f"'{name}' holds the final labels, and is no person.")
    found = next((each for each in people.spellings() if each.name_key == name_key(name)), None)
    if not found:
        raise NotFoundError(f"Nobody has labelled or written a note as '{shorten(clean(name), 100)}'.")
    if _is_an_accounts_own(found):
        raise InputError(f"'{found.name}' is the name of the account '{found.account}', and stays with it.")
    return found


def _is_an_accounts_own(spelling: Spelling) -> bool:
    return spelling.account is not None and spelling.name_key in map(name_key, (spelling.account, spelling.person))
