"""What the browser does for a reader: it runs the note's box, and remembers who is reading."""

import json
import re
import uuid
from html import escape
from pathlib import Path
from typing import NamedTuple

import streamlit as st

COOKIE = "judgeforge_reader"
MOST_OFFERED = 12
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
# The box stays in sight beside a long chat, and Streamlit's hint would cover what is typed.
_STYLE = """
    .st-key-reading-desk [data-testid=stColumn]:has([data-testid=stForm]) {
        position: sticky; top: 4rem; align-self: flex-start;
    }
    .st-key-reading-desk [data-testid=InputInstructions] { display: none; }
"""
_CHIP = (
    "font: inherit; font-size: 0.875rem; color: inherit; background: #80808020; border: 1px solid #80808060; "
    "border-radius: 1rem; padding: 0.1rem 0.6rem; margin: 0 0.3rem 0.3rem 0; cursor: pointer"
)


class Box(NamedTuple):
    key: str  # starts the keys of its widgets, and is never used twice
    draft: str  # under which the browser keeps what is typed


def reader_key() -> str:
    """Tell this browser from others, also after a reload."""
    known = st.context.cookies.get(COOKIE, "")
    return str(st.session_state.setdefault(COOKIE, known if re.fullmatch("[0-9a-f]{32}", known) else uuid.uuid4().hex))


def run(box: Box | None, saved: Box | None, tags: list[str]) -> None:
    """Hand the browser the box to run, and the one whose draft it may forget."""
    wanted = box._asdict() | {"tags": tags} if box else None
    arguments = json.dumps([wanted, saved._asdict() if saved else None]).replace("<", "\\u003c")
    cookie = f"{COOKIE}={reader_key()}; path=/; samesite=lax; max-age=2592000"
    script = f'{_SCRIPT}\ndocument.cookie = "{cookie}"; noteBox.expect(...{arguments});'
    st.html(f"<style>{_STYLE}</style>")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def offer(tags: list[str]) -> None:
    """Show the most used tags. A click adds one to the note, without asking the server."""
    chips = (
        f'<button type="button" data-note-tag="{escape(tag)}" style="{_CHIP}">#{escape(tag)}</button>'
        for tag in tags[:MOST_OFFERED]
    )
    st.html(f"<div>{''.join(chips)}</div>")
