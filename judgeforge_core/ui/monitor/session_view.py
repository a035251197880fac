"""The way from an item to the other turns of its session, and to the whole conversation."""

from collections.abc import Sequence

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.text import shorten
from judgeforge_core.ui.common import text, urls

TURN, WHOLE = "turn", "conversation"


def navigation(stored: StoredItem, turns: Sequence[str], *, whole: bool) -> None:
    """`turns` are the names of the session's items, in order."""
    session = shorten(stored.item.session_id or "", 60)
    numbers = {name: number for number, name in enumerate(turns, start=1)}
    number = numbers[stored.name]
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        if whole:
            text.say(f"The whole conversation {session}: {wording.count(len(turns), 'turn')}.")
        else:
            text.say(f"Turn {number:,} of {len(turns):,} in the conversation {session}.")
            if number > 1:
                _link("Previous turn", "arrow_back", turns[number - 2], TURN)
            if number < len(turns):
                _link("Next turn", "arrow_forward", turns[number], TURN)
            _link("Whole conversation", "forum", turns[-1], WHOLE)
        key = f"turn:{stored.id}:{whole}"
        st.selectbox(
            "Open a turn",
            turns,
            index=None,
            format_func=lambda name: f"Turn {numbers[name]}: {shorten(name, 40)}",
            placeholder="Open a turn",
            label_visibility="collapsed",
            width=200,
            key=key,
            on_change=_open_turn,
            args=(key,),
        )


def _link(label: str, icon: str, name: str, show: str) -> None:
    """The list's filter stays in the address, for the way back."""
    urls.link("explorer", label, icon, **urls.present(item=name, show=show, history=None))


def _open_turn(key: str) -> None:
    if name := st.session_state[key]:
        urls.put(item=name, show=TURN, history=None)
        st.session_state[key] = None
