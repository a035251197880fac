"""Sign in someone for whom the OpenID provider vouches."""

from itertools import count

from judgeforge_core.domain.accounts import Account, Identity, is_reserved
from judgeforge_core.domain.actors import NOBODY, Role
from judgeforge_core.domain.errors import ForbiddenError
from judgeforge_core.domain.text import clean, name_key, shorten
from judgeforge_core.services.setup import sign_ins
from judgeforge_core.services.setup.accounts import LOCK
from judgeforge_core.settings import settings
from judgeforge_core.store import accounts, people
from judgeforge_core.store import sign_ins as stored_sign_ins
from judgeforge_core.store.postgres import db

MAX_NAME = 90  # leaves room for a number


def sign_in(identity: Identity) -> str:
    """Give the token for the cookie. One without a role is refused, and stays on the list for an admin to see."""
    with db.transaction():
        db.lock(LOCK)
        account = accounts.of_identity(identity) or accounts.by_id(accounts.create(_free_name(identity), identity))
        if not account.removed_at and (account.role_from_group or not account.role):
            account = _follow_groups(account, identity)
        if account.role:
            return sign_ins.begin(account)
        sign_ins.log(NOBODY, "Refused a sign-in without a role", account.name)
    if account.removed_at:
        raise ForbiddenError(f"The account '{account.name}' was removed. Ask an admin if you need it back.")
    raise ForbiddenError(
        f"JudgeForge knows you as '{account.name}', and you have no role yet. Ask an admin to give you one on the "
        "Team page, then sign in again."
    )


def roles_by_group() -> list[tuple[Role, str]]:
    """List the configured groups. Of several that someone is in, the first counts."""
    given = settings()
    listed: dict[Role, str] = {
        "admin": given.oidc_admin_groups,
        "analyst": given.oidc_analyst_groups,
        "labeller": given.oidc_labeller_groups,
        "viewer": given.oidc_viewer_groups,
    }
    return [(role, group.strip()) for role, groups in listed.items() for group in groups.split(",") if group.strip()]


def _follow_groups(account: Account, identity: Identity) -> Account:
    role = next((role for role, group in roles_by_group() if group in identity.groups), None)
    if role == account.role:
        return account
    accounts.set_role(account.id, role, from_group=role is not None)
    if not role:
        stored_sign_ins.remove_of(account.id)
    sign_ins.log(account.actor, f"The provider's groups changed the role to {role or 'none'}", account.name)
    return accounts.by_id(account.id)


def _free_name(identity: Identity) -> str:
    """Anyone can claim a name at a provider, so it never becomes that of an account or of an earlier reviewer."""
    wanted = shorten("".join(filter(str.isprintable, clean(identity.name))), MAX_NAME)
    if not wanted or is_reserved(wanted):
        wanted = "someone"
    reviewers = {spelling.name_key for spelling in people.spellings()}
    names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
    return next(name for name in names if name_key(name) not in reviewers and not accounts.find(name))
