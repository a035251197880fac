"""Who is signed in, and the way out."""

from contextlib import suppress
from html import escape

import streamlit as st

from judgeforge_core.domain import acting
from judgeforge_core.domain.accounts import THIS_COMPUTER
from judgeforge_core.domain.errors import UserError
from judgeforge_core.services.setup import sign_ins

# The server cuts off the tabs of a sign-in that has ended or whose role has changed. They load again, and so show
# only what they may see now.
_WATCH = """
<script>
  window.signInWatch ??= setInterval(async () => {
    const answer = await fetch("/_stcore/health").catch(() => null);
    const visitor = answer?.headers.get("x-judgeforge-visitor");
    if (answer?.status === 401 || (visitor && visitor !== "MARK")) location.reload();
  }, 2000);
</script>
"""
_HAS_PASSWORD = "has own password"


def show() -> None:
    actor = acting.current()
    lines = []
    if actor.account_id is not None:
        lines.append(f"Signed in as <b>{escape(actor.name)}</b>, {actor.role}")
        if _HAS_PASSWORD not in st.session_state:
            with suppress(UserError):  # the page says what is wrong
                st.session_state[_HAS_PASSWORD] = sign_ins.has_own_password(actor)
        if st.session_state.get(_HAS_PASSWORD):
            lines.append('<a href="/password" target="_self" style="color: inherit">Change password</a>')
    if actor != THIS_COMPUTER:
        lines.append('<a href="/logout" target="_self" style="color: inherit">Sign out</a>')
    who = f'<p style="margin: 1rem .5rem; overflow-wrap: anywhere">{"<br>".join(lines)}</p>'
    st.html(who + _WATCH.replace("MARK", sign_ins.mark(actor)), unsafe_allow_javascript=True)
