"""Buttons that are drawn only for those who may press them."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer

from judgeforge_core.domain.actors import Right
from judgeforge_core.services import access
from judgeforge_core.ui.common import urls


def button(label: str, **options: Any) -> bool:
    """Draw the button of an edit."""
    return access.may("edit") and st.button(label, **options)


def link(page: str, label: str, /, **parameters: object) -> None:
    """Link to where something is set up or started."""
    if access.may("edit"):
        urls.link(page, label, **parameters)


def download(
    label: str, make: Callable[[], bytes | str], file_name: str, right: Right = "edit", **options: Any
) -> None:
    """Offer a file that is made on the click, which is also when its service checks the role and logs the export."""
    if access.may(right):
        st.download_button(label, make, file_name, icon=":material/download:", on_click="ignore", **options)


def say_who_may(what: str) -> None:
    """Stand in for a form that is all that a view holds."""
    st.info(f"Your role lets you look. An analyst or an admin can {what}.")


def fold(label: str, **options: Any) -> ExpanderContainer | None:
    """Draw the fold of a form that starts work, and give it while it is open."""
    if not access.may("edit"):
        return None
    box = st.expander(label, on_change="rerun", **options)
    return box if box.open else None
