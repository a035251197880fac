"""The accounts: add one, change its role or password, remove it."""

from typing import get_args

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.accounts import MAX_PASSWORD, MIN_PASSWORD, Account
from judgeforge_core.domain.actors import Role
from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.setup import accounts, sign_ins
from judgeforge_core.ui.common import confirming, text

ROLES: tuple[Role, ...] = get_args(Role)
_ABOUT_ROLES = (
    "A viewer reads. A labeller sees only what to label. An analyst also edits, runs, imports and exports. "
    "An admin also manages the team, and deletes data."
)
_ADDED = "accounts added"
_SHOWN = "account shown"


def show() -> None:
    every = accounts.listing(with_removed=True)
    present = [account for account in every if not account.removed_at]
    if not every:
        _first()
        return
    if waiting := [account.name for account in present if not account.role]:
        text.alert("warning", f"Waiting for a role: {', '.join(waiting)}. Check who they are, then give one below.")
    text.table([_row(account) for account in present])
    text.note(_ABOUT_ROLES)
    adding, changing = st.columns(2, gap="large")
    with adding:
        text.heading("Add an account")
        _add(ROLES)
        if removed := [account.name for account in every if account.removed_at]:
            text.note(
                f"Removed: {', '.join(removed)}. Adding such a name brings that account back, with its labels. "
                "Leave the password empty if it used single sign-on."
            )
    if present:
        with changing:
            text.heading("Change an account")
            _change(present)


def _first() -> None:
    text.lead("There are no accounts yet. The first is an admin: make it your own.")
    if not sign_ins.are_configured():
        text.note("From then on everybody signs in, also on this computer. You will be asked for this password next.")
    with st.columns(2)[0]:
        _add(("admin",))


def _row(account: Account) -> dict[str, str]:
    return {
        "Name": account.name,
        "Role": f"{account.role}, by group" if account.role_from_group else account.role or "none yet",
        "Signs in with": "single sign-on" if account.issuer else "password",
        "At the provider": ", ".join(filter(None, (account.email, account.subject))),
        "Since": wording.moment(account.created_at),
        "Last sign-in": wording.moment(account.signed_in_at) if account.signed_in_at else "never",
    }


def _add(roles: tuple[Role, ...]) -> None:
    # A new key empties the form after a success, and an error keeps what was typed.
    with st.form(f"add account:{st.session_state.get(_ADDED, 0)}", border=False):
        name = st.text_input("Name", max_chars=100, autocomplete="off")
        role = st.selectbox("Role", roles, len(roles) - 1)
        password, again = _secret("Password"), _secret("Repeat the password")
        if st.form_submit_button("Add account", type="primary"):
            with text.problems():
                if password != again:
                    raise InputError("The two passwords differ.")
                added = accounts.add(name, role, password)
                st.session_state[_ADDED] = st.session_state.get(_ADDED, 0) + 1
                text.done(f"{added.name} can sign in now, as {added.role}.")


def _change(present: list[Account]) -> None:
    by_name = {account.name: account for account in present}
    account = by_name[st.selectbox("Account", list(by_name), key="account to change")]
    _say_what_changed(present)
    st.session_state[_SHOWN] = account
    # These keys drop a click that was meant for another account, or for the role that this one had.
    about = f"{account.id}:{account.role}"
    place = ROLES.index(account.role) if account.role else None
    role = st.selectbox("Its role", ROLES, place, key=f"role:{about}")
    if account.role_from_group:
        text.note("This role follows the provider's groups. One that you save here stays, whatever the groups.")
    with st.container(horizontal=True):
        saving, removing = st.button("Save role", key=f"save:{about}"), st.button("Remove", key=f"drop:{account.id}")
    question = f"Remove {account.name}? Their open tabs are signed out. Their labels and notes stay."
    with text.problems():
        if saving:
            if not role:
                raise InputError("Choose a role first.")
            st.session_state[_SHOWN] = accounts.set_role(account.name, role)
            text.done(f"The role of {account.name} is now {role}.")
        if confirming.confirmed(f"remove:{account.id}", question, "Remove the account", pressed=removing):
            accounts.remove(account.name)
            del st.session_state[_SHOWN]
            text.done(f"{account.name} is removed.")
    if not account.issuer:
        with st.form(f"password:{account.id}", clear_on_submit=True, border=False):
            password = _secret("New password")
            if st.form_submit_button("Set password"):
                with text.problems():
                    accounts.set_password(account.name, password)
                    text.done(f"{account.name} has a new password, and is signed out everywhere.")


def _say_what_changed(present: list[Account]) -> None:
    """Tell of someone else's change to the account that the form showed last."""
    shown: Account | None = st.session_state.get(_SHOWN)
    if not shown:
        return
    now = next((account for account in present if account.id == shown.id), None)
    if not now:
        text.alert("warning", f"Someone removed {shown.name} meanwhile. The form now shows another account.")
    elif now.role != shown.role:
        text.alert(
            "warning", f"Someone made {now.name} {now.role or 'wait for a role'} meanwhile. The form now shows that."
        )


def _secret(label: str) -> str:
    # No `max_chars`, which would cut a pasted password short without a word.
    hint = f"{MIN_PASSWORD} to {MAX_PASSWORD} characters"
    return st.text_input(label, type="password", autocomplete="new-password", placeholder=hint)
