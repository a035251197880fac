"""A chart's markers, and the form for release notes."""

import streamlit as st

from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.monitoring import markers
from judgeforge_core.services.monitoring.drift_watch import Watch
from judgeforge_core.settings import today
from judgeforge_core.ui.common import text


def show(watch: Watch) -> None:
    with st.expander("Markers and release notes"):
        text.table(
            [
                {"Day": each.day, "Kind": each.kind, "What": each.text, "By": each.author or ""}
                for each in reversed(watch.markers)
            ]
        )
        if not access.may("edit"):
            return
        with (
            st.form("release note", clear_on_submit=True, border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            day = st.date_input("Day", today(), format="YYYY-MM-DD", width=160)
            words = st.text_input("What was released", max_chars=markers.MAX_NOTE)
            if st.form_submit_button("Add a release note"):
                with text.problems():
                    markers.add_release_note(watch.dataset, day, words)
                    text.done("The release note marks every chart of this dataset.")
        for note in markers.release_notes(watch.dataset)[-5:]:
            st.button(
                plain(f"Remove: {shorten(note.text, 60)}"),
                key=f"note:{note.id}",
                type="tertiary",
                icon=":material/close:",
                on_click=markers.remove_release_note,
                args=(note,),
            )
