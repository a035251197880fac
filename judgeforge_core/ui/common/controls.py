"""Buttons that are drawn only for those who may press them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import Right
from judgeforge_core.services import access


def button(label: str, **options: Any) -> bool:
    """Draw the button of an edit."""
    return access.may("edit") and st.button(label, **options)


def download(
    label: str, make: Callable[[], bytes | str], file_name: str, right: Right = "edit", **options: Any
) -> None:
    """Offer a file that is made on the click. Streamlit does that on a thread that knows nothing of the visit."""
    if not access.may(right):
        return
    actor = acting.current()

    def made() -> bytes | str:
        with acting.acting_as(actor):
            access.require(right)
            return make()

    st.download_button(label, made, file_name, icon=":material/download:", on_click="ignore", **options)


def say_who_may(what: str) -> None:
    """Stand in for a form that is all that a view holds."""
    st.info(f"Your role lets you look. An analyst or an admin can {what}.")
