"""Get the shortcut keys to the buttons: text boxes and lists would swallow them, and a held key would repeat."""

import hashlib

import streamlit as st

# After the box has handled the key itself. While text is composed, as in Korean, Enter only ends a syllable.
_ON_ENTER = """
    window.leaveOnEnter ??= event => {
        if (event.key === "Enter" && !event.isComposing && event.target.matches("[data-testid=stTextInput] input")
            && !event.target.closest("[data-testid=stForm]")) setTimeout(() => event.target.blur());
    };
    document.addEventListener("keydown", window.leaveOnEnter, true);
"""
_ON_REPEAT = """
    window.ignoreHeldKey ??= event => {
        if (event.repeat && event.key.length === 1 && !event.target.matches("input, textarea")
            && document.querySelector(".st-key-digits, .st-key-grades")) event.stopImmediatePropagation();
    };
    window.addEventListener("keydown", window.ignoreHeldKey, true);
"""
_LEAVE_LISTS = 'document.querySelector("[data-testid=stSelectbox] input:focus:not([aria-expanded=true])")?.blur();'


def leave_boxes_on_enter() -> None:
    st.html(f"<script>{_ON_ENTER}</script>", unsafe_allow_javascript=True)


def ignore_held_keys() -> None:
    """A key that is held down would label one item after another."""
    st.html(f"<script>{_ON_REPEAT}</script>", unsafe_allow_javascript=True)


def leave_lists(*chosen: str) -> None:
    """Leave the list that has the focus, whenever one of these choices has changed."""
    # The browser runs a script again only when its text is new.
    mark = hashlib.sha256(repr(chosen).encode()).hexdigest()
    st.html(f"<script>/* {mark} */ {_LEAVE_LISTS}</script>", unsafe_allow_javascript=True)
