"""Ask before a step that changes what is judged."""

import streamlit as st

from judgeforge_core.domain.markdown import plain
from judgeforge_core.services import access
from judgeforge_core.ui.common import text

_ASKED = "asked to confirm"


def confirmed(key: str, question: str, answer: str, *, pressed: bool, difference: str = "") -> bool:
    """Ask once the step's own button is `pressed`. A yes counts only for the question that was on the screen."""
    if not access.may("edit"):
        return False
    asked_key, *asked = st.session_state.get(_ASKED, (None,))
    if not pressed and asked_key != key:
        return False
    st.session_state[_ASKED] = (key, question, difference)
    with st.container(border=True):
        text.alert("warning", question)
        if difference:
            text.code(difference, "diff")
        with st.container(horizontal=True):
            yes = st.button(plain(answer), key=f"{key}:yes", type="primary")
            st.button("Cancel", key=f"{key}:no", on_click=_forget)
        if yes and asked != [question, difference]:
            st.warning("That has changed meanwhile. Read it again, then confirm.")
            return False
    if yes:
        _forget()
    return yes


def _forget() -> None:
    st.session_state.pop(_ASKED, None)
