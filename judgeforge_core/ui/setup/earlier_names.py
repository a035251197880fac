"""Let an admin tie the names that reviewers once typed to their accounts."""

import streamlit as st

from judgeforge_core.domain.markdown import plain
from judgeforge_core.services import access
from judgeforge_core.services.setup import earlier_names
from judgeforge_core.ui.common import text


def show() -> None:
    if not access.may("administer"):
        return
    text.heading("Reviewers' names")
    names, accounts = earlier_names.listing(), earlier_names.account_names()
    if not names:
        text.say("Nobody has labelled or written a note yet.")
        return
    text.note(
        "Tie a name that someone typed or imported to their account, and both count as one person. "
        "No label is rewritten, so untying brings the earlier figures back."
    )
    text.table(
        [
            {
                "Name": each.name,
                "Account": each.account or "none",
                "Others see": each.pseudonym,
                "Labels": each.labels,
                "Notes": each.notes,
            }
            for each in names
        ]
    )
    if free := [each.name for each in names if not each.account]:
        _tie(free, accounts)
    for each in names:
        if each.tied and st.button(plain(f"Untie {each.name} from {each.account}"), icon=":material/link_off:"):
            with text.problems():
                earlier_names.untie(each.name)
                text.done(f"{each.name} counts as a person of their own again.")


def _tie(names: list[str], accounts: list[str]) -> None:
    if not accounts:
        text.note("Add an account first, to tie a name to it.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Earlier name", names, index=None)
        account = st.selectbox("Belongs to the account", accounts, index=None)
        pressed = st.button("Tie", disabled=not (name and account))
    if pressed and name and account:
        with text.problems():
            earlier_names.tie(name, account)
            text.done(f"{name} now counts as {account}.")
