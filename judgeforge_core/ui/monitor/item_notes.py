"""The notes on an item."""

import streamlit as st

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.notes import LONGEST_NOTE, Note
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.monitoring.problems import notes
from judgeforge_core.services.monitoring.problems.sentences import reading as sentences
from judgeforge_core.ui.common import reviewer_name, text, urls

_OPENED = "note opened"


def show(stored: StoredItem) -> None:
    """Show an item's notes, and a box for one's own."""
    author = reviewer_name.known()
    key = f"note:{stored.id}:{author}"
    if key not in st.session_state:  # the answer and the note as they were when the box appeared
        st.session_state[_OPENED] = (stored, notes.own(stored, author))
        st.session_state[key] = st.session_state[_OPENED][1]
    written = notes.of_item(stored)
    with st.container(border=bool(written) or access.may("edit"), gap="xsmall"):
        for note in written:
            one(note)
        if not access.may("edit"):
            return
        with st.form(f"{key}:form", border=False):
            st.text_input(
                "Your note",
                key=key,
                max_chars=LONGEST_NOTE,
                placeholder="What is wrong? #tag makes a tag",
                help="Empty it to delete it.",
                autocomplete="off",
            )
            st.form_submit_button("Save note", on_click=_save, args=(key, author, stored))


def one(note: Note, *, linked: bool = False) -> None:
    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center"):
            if linked:
                urls.link("explorer", shorten(note.item_id, 50), "open_in_new", item=note.item_id)
            text.note(sentences.byline(note))
        st.text(note.text)


def _save(key: str, author: str, shown: StoredItem) -> None:
    seen, opened = st.session_state[_OPENED]
    with text.problems():
        notes.write(seen, st.session_state[key], author, opened=opened)
        st.session_state[key] = notes.own(shown, author)
        st.session_state[_OPENED] = (shown, st.session_state[key])
