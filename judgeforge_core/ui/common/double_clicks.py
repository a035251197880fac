"""Count a double click once on the buttons after which another item takes the same place."""

import streamlit as st

# By the classes that Streamlit makes of their keys: labelling, settling, and reading for problems.
_BUTTONS = (
    "[class*=st-key-task-] button",
    "[class*=st-key-undo-] button",
    "[class*=st-key-settle-] button",
    "[class*=st-key-unsettle-] button",
    ".st-key-reading-desk [data-testid=stFormSubmitButton] button",
)
_ON_CLICK = f"""
    window.ignoreSecondClick ??= event => {{
        if (event.detail > 1 && event.target.closest("{", ".join(_BUTTONS)}")) event.stopImmediatePropagation();
    }};
    window.addEventListener("click", window.ignoreSecondClick, true);
"""


def ignore() -> None:
    st.html(f"<script>{_ON_CLICK}</script>", unsafe_allow_javascript=True)
