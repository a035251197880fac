"""Who is labelling. The name stays in the browser and never in the address, which people send to each other."""

from urllib.parse import quote, unquote

import streamlit as st

from judgeforge_core.domain.errors import ForbiddenError, InputError
from judgeforge_core.services.catalog import authors
from judgeforge_core.services.review import labelling
from judgeforge_core.ui.common import text, urls

COOKIE = "judgeforge_reviewer"
_NAME = "reviewer"
_BOX = "reviewer box"  # Streamlit forgets a widget's value on other pages


def ask() -> str:
    """Give the account's name, or else draw the name's box. Gives '' until there is a name."""
    urls.put(**{"as": None})  # links that are in circulation carry their sender's name
    if own := authors.own_name():
        return own
    if _BOX not in st.session_state:
        st.session_state[_BOX] = st.session_state.get(_NAME, unquote(st.context.cookies.get(COOKIE, "")))
    typed = st.session_state[_NAME] = st.text_input("Your name", max_chars=300, key=_BOX).strip()
    try:
        return labelling.reviewer(typed) if typed else ""
    except ForbiddenError as error:
        text.alert("error", str(error))
        return ""


def known() -> str:
    """Give the account's name, or the one that was typed on another page, or ''."""
    if own := authors.own_name():
        return own
    typed = st.session_state.get(_NAME, unquote(st.context.cookies.get(COOKIE, ""))).strip()
    try:
        return labelling.reviewer(typed) if typed else ""
    except (InputError, ForbiddenError):
        return ""


def remember(name: str) -> None:
    """Keep the name for a reload, until the browser is closed."""
    if authors.own_name():
        return
    cookie = f"{COOKIE}={quote(name, safe='')}; path=/; samesite=lax"
    st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)
