"""Who is labelling. The name stays in the browser and never in the address, which people send to each other."""

from urllib.parse import quote, unquote

import streamlit as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.review import labelling
from judgeforge_core.ui.common import urls

COOKIE = "judgeforge_reviewer"
_NAME = "reviewer"
_BOX = "reviewer box"  # Streamlit forgets a widget's value on other pages


def ask() -> str:
    """Draw the name's box. Gives '' until there is a name."""
    urls.put(**{"as": None})  # links that are in circulation carry their sender's name
    if _BOX not in st.session_state:
        st.session_state[_BOX] = st.session_state.get(_NAME, unquote(st.context.cookies.get(COOKIE, "")))
    typed = st.session_state[_NAME] = st.text_input("Your name", max_chars=300, key=_BOX).strip()
    return labelling.reviewer(typed) if typed else ""


def known() -> str:
    """Give the name that was typed on another page, or ''."""
    typed = st.session_state.get(_NAME, unquote(st.context.cookies.get(COOKIE, ""))).strip()
    try:
        return labelling.reviewer(typed) if typed else ""
    except InputError:
        return ""


def remember(name: str) -> None:
    """Keep the name for a reload, until the browser is closed."""
    cookie = f"{COOKIE}={quote(name, safe='')}; path=/; samesite=lax"
    st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)
