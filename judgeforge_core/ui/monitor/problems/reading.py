"""Read a random sample, one answer at a time, and write notes by keyboard."""

import uuid
from typing import NamedTuple

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import UserError
from judgeforge_core.domain.notes import LONGEST_NOTE
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problems import notes, reading
from judgeforge_core.services.monitoring.problems.reading import OpenAnswer, Progress, Reader, Step
from judgeforge_core.services.monitoring.problems.sentences import reading as sentences
from judgeforge_core.ui.common import controls, double_clicks, items, text
from judgeforge_core.ui.monitor.problems import note_box, note_search, tags
from judgeforge_core.ui.monitor.problems.note_box import Box

_ON_SCREEN, _SAVED = "answer on screen", "note saved"
_STATES = {"waiting": "", "done": ", read before", "left out": ", skipped before"}


class _Screen(NamedTuple):
    answer: OpenAnswer
    box: Box


def show(dataset: Dataset, author: str) -> None:
    reader, done, used = Reader(dataset, note_box.reader_key()), reading.progress(dataset), notes.tags(dataset)
    screen, names = _on_screen(reader, author) if access.may("edit") else None, [tag.name for tag in used]
    with st.container(key="reading-desk"):
        if done.drawn:
            st.progress((done.read + done.skipped) / done.drawn, sentences.progress(done))
        if screen:
            _desk(reader, screen, names)
        elif access.may("edit"):
            _draw_more(reader, done)
        else:
            controls.say_who_may("draw a sample and write notes on it")
    note_box.run(screen.box if screen else None, st.session_state.get(_SAVED), names)
    tags.show(dataset, used, author)
    note_search.show(dataset, screen.answer.stored.id if screen else None)


def _on_screen(reader: Reader, author: str) -> _Screen | None:
    """Keep an answer as it was shown until the reader leaves it, so that a note is about what they saw."""
    kept: _Screen | None = st.session_state.pop(_ON_SCREEN, None)
    if not (kept and _still_stands(kept, reader.dataset, author)):
        answer = reader.open(author)
        if not answer:
            return None
        kept = _Screen(answer, Box(f"note-{uuid.uuid4().hex}", f"note:{answer.stored.id}"))
    st.session_state[_ON_SCREEN] = kept
    return kept


def _still_stands(screen: _Screen, dataset: Dataset, author: str) -> bool:
    stored = screen.answer.stored
    never_left = f"{screen.box.key}-text" in st.session_state  # Streamlit forgets a widget on other views
    is_same = (stored.dataset_id, screen.answer.author) == (dataset.id, author)
    return never_left and is_same and bool(explorer.stored_items([stored.id]))


def _desk(reader: Reader, screen: _Screen, used: list[str]) -> None:
    answer, key = screen.answer, screen.box.key
    left, right = st.columns([3, 2], gap="large")
    with left, st.container(border=True):
        text.note(f"Item {shorten(answer.stored.name, 80)}{_STATES[answer.state]}")
        items.to_read(answer.stored)
    with right:
        with st.form(f"{key}-form", border=False):
            st.text_input(
                "Note",
                answer.note,
                key=f"{key}-text",
                max_chars=max(LONGEST_NOTE, len(answer.note)),
                placeholder="What is wrong? #tag makes a tag",
                autocomplete="off",
            )
            with st.container(horizontal=True):
                steps: dict[Step, str] = {"next": "Save and next", "skip": "Skip", "back": "Back"}
                for step, label in steps.items():
                    st.form_submit_button(
                        label,
                        key=f"{key}-{step}",
                        on_click=_leave,
                        args=(reader, screen, step),
                        type="primary" if step == "next" else "secondary",
                        disabled=step == "back" and not answer.has_earlier,
                    )
        st.caption(
            "**Enter** saves and goes on. With no note it means that the answer looks fine. "
            "**Alt+↓** skips, **Alt+↑** goes back, and **Tab** completes a #tag."
        )
        note_box.offer(used)
        double_clicks.ignore()


def _leave(reader: Reader, screen: _Screen, step: Step) -> None:
    typed = st.session_state.get(f"{screen.box.key}-text", screen.answer.note)
    st.session_state.pop(_ON_SCREEN, None)
    try:
        moved = reader.leave(screen.answer, typed, step)
    except UserError as error:
        text.flash(f"{error} Not saved: {typed}" if typed else str(error), "error")
        return
    st.session_state[_SAVED] = screen.box
    if not moved:
        kept = f" Your note stays with the earlier answer: {typed}" if typed else ""
        text.flash(f"This item got another answer while you had it open. Read it again.{kept}", "warning")


def _draw_more(reader: Reader, done: Progress) -> None:
    if done.drawn:
        text.alert("success", sentences.finished(done))
    else:
        text.lead("Start by reading a random sample of the answers.")
        text.say("Write a few words on each that is wrong. What recurs becomes a problem. It needs no metric or judge.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Answers", 1, reading.LARGEST, reading.SIZE, 10, width=160)
        pressed = st.button("Draw more" if done.drawn else "Draw a sample", type="primary")
        if done.skipped:
            st.button("Read the skipped ones", on_click=reading.offer_skipped, args=(reader.dataset,))
        if reader.last_finished():
            st.button("Back", on_click=reader.back_to_last)
    if pressed:
        if reading.draw(reader.dataset, size):
            st.rerun()
        st.info("Every answer has been drawn." if done.drawn else "This dataset has no answers yet. Add some on Data.")
