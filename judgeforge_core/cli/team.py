"""Commands for accounts and named API keys."""

import sys
from typing import Annotated

import typer

from judgeforge_core.cli.common import AsJson, show, table, working

commands = typer.Typer()
users = typer.Typer(help="Manage accounts. Once there is one, everybody signs in.", no_args_is_help=True)
keys = typer.Typer(help="Manage named API keys.", no_args_is_help=True)
commands.add_typer(users, name="users")
commands.add_typer(keys, name="api-keys")
Name = Annotated[str, typer.Argument(metavar="NAME")]
RoleName = Annotated[str, typer.Option("--role", metavar="R", help="admin, analyst, labeller or viewer.")]


@users.command("add")
def add_user(name: Name, role: RoleName, as_json: AsJson = False) -> None:
    """Add an account, or bring a removed one back. The password comes by stdin."""
    with working(as_json):
        from judgeforge_core.schemas.accounts import user
        from judgeforge_core.services.setup import accounts

        account = accounts.add(name, role, _password())
        show(as_json, user(account), f"Added {account.name} as {account.role}.")


@users.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List the accounts."""
    with working(as_json):
        from judgeforge_core.schemas.accounts import user
        from judgeforge_core.services.setup import accounts

        found = [user(account) for account in accounts.listing()]
        rows = [(each.name, each.role or "none yet", each.signs_in_with) for each in found]
        show(as_json, found, table(("name", "role", "signs in with"), rows) if rows else "There are no accounts.")


@users.command("set-role")
def set_role(name: Name, role: RoleName, as_json: AsJson = False) -> None:
    """Change an account's role, in its open tabs too."""
    with working(as_json):
        from judgeforge_core.schemas.accounts import user
        from judgeforge_core.services.setup import accounts

        account = accounts.set_role(name, role)
        show(as_json, user(account), f"The role of {account.name} is now {account.role}.")


@users.command("set-password")
def set_password(name: Name, as_json: AsJson = False) -> None:
    """Set an account's password, which comes by stdin, and sign it out everywhere."""
    with working(as_json):
        from judgeforge_core.schemas.accounts import user
        from judgeforge_core.services.setup import accounts

        account = accounts.set_password(name, _password())
        show(as_json, user(account), f"{account.name} has a new password, and is signed out.")


@users.command("remove")
def remove_user(name: Name, as_json: AsJson = False) -> None:
    """Remove an account, and sign it out everywhere. Its labels stay."""
    with working(as_json):
        from judgeforge_core.schemas.accounts import user
        from judgeforge_core.services.setup import accounts

        account = accounts.remove(name)
        lines = [f"Removed {account.name}."]
        if not any(each.role == "admin" for each in accounts.listing()):
            lines.append("No admin is left. Add one with `judgeforge users add NAME --role admin`.")
        show(as_json, user(account), *lines)


@keys.command("add")
def add_key(
    name: Name,
    role: Annotated[str, typer.Option("--role", metavar="R", help="ingest, admin, analyst, labeller or viewer.")],
    dataset: Annotated[str | None, typer.Option(metavar="D", help="The one that an ingest key sends to.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key and print it, only this once."""
    with working(as_json):
        from judgeforge_core.schemas.accounts import made_key
        from judgeforge_core.services.setup import api_keys

        key, secret = api_keys.add(name, role, dataset)
        show(as_json, made_key(key, secret), secret)


@keys.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the named keys, with their last use."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.schemas.accounts import named_key
        from judgeforge_core.services.setup import api_keys

        found = [named_key(key) for key in api_keys.listing()]
        rows = [
            (
                key.name,
                "revoked" if key.revoked_at else key.role,
                key.dataset or "",
                wording.moment(key.last_used_at) if key.last_used_at else "never",
            )
            for key in found
        ]
        show(as_json, found, table(("name", "role", "dataset", "last used"), rows) if rows else "There are no keys.")


@keys.command("revoke")
def revoke_key(name: Name, as_json: AsJson = False) -> None:
    """Revoke a key. Every server refuses it once this has returned."""
    with working(as_json):
        from judgeforge_core.schemas.accounts import named_key
        from judgeforge_core.services.setup import api_keys

        key = api_keys.revoke(name)
        show(as_json, named_key(key), f"Revoked {key.name}.")


def _password() -> str:
    if sys.stdin.isatty():
        return str(
            typer.prompt("Password", "", hide_input=True, confirmation_prompt=True, show_default=False, err=True)
        )
    return sys.stdin.readline().rstrip("\r\n")
