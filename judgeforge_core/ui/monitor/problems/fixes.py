"""Mark a fix as shipped, and see whether it worked."""

from datetime import datetime, time

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.fixes import LONGEST_NOTE, FixResult
from judgeforge_core.domain.problems import Problem
from judgeforge_core.services.monitoring.problems import fixes
from judgeforge_core.services.monitoring.problems.sentences import fixes as sentences
from judgeforge_core.settings import today, zone
from judgeforge_core.ui.common import text


def show(dataset: Dataset, problem: Problem, author: str) -> None:
    if problem.status == "dismissed":
        return
    result = fixes.result(dataset, problem)
    with st.container(border=True):
        if result:
            _outcome(result)
        else:
            text.say("When you have changed the bot, say so here. The answers before and after are then compared.")
        with st.container(horizontal=True, vertical_alignment="center"):
            _ship(problem, author, result)
            if result:
                _correct(problem, author, result)


def _outcome(result: FixResult) -> None:
    said = wording.sentences(f"{sentences.outcome(result)}.", sentences.caveat(result))
    if result.verdict == "fixed":
        text.alert("success", said)
    else:
        text.alert("error" if result.verdict in ("worse", "back again") else "info", said)
    text.say(sentences.shipped(result))
    if stands_on := sentences.stands_on(result):
        text.note(stands_on)


def _ship(problem: Problem, author: str, last: FixResult | None) -> None:
    with (
        st.popover("Ship another fix" if last else "Fix shipped", icon=":material/build:"),
        st.form(f"ship:{problem.id}:{last and last.shipped_at}", border=False),
        text.problems(),
    ):
        note = st.text_input("What was changed", max_chars=LONGEST_NOTE, width=420)
        with st.container(horizontal=True):
            day = st.date_input("Day, if not now", None, format="YYYY-MM-DD", width=160)
            clock = st.time_input("Time, if not now", None, step=60, width=160)
        if st.form_submit_button("Mark it as shipped", type="primary"):
            if day == today() and clock is None:
                raise InputError("For earlier today, give the time too. For now, leave the day empty.")
            when = datetime.combine(day or today(), clock) if clock is not None else day
            fixes.ship(problem, author, note, when)
            text.done("The fix is marked on the charts.")


def _correct(problem: Problem, author: str, result: FixResult) -> None:
    shipped = result.shipped_at.astimezone(zone())
    shown = (shipped.date(), time(shipped.hour, shipped.minute))
    with (
        st.popover("Correct or take back", icon=":material/edit:"),
        st.form(f"correct:{problem.id}:{result.shipped_at}", border=False),
        text.problems(),
    ):
        note = st.text_input("Note", result.note, max_chars=LONGEST_NOTE, width=420)
        with st.container(horizontal=True):
            day = st.date_input("Day", shown[0], format="YYYY-MM-DD", width=160)
            clock = st.time_input("Time", shown[1], step=60, width=160)
        with st.container(horizontal=True):
            is_saving = st.form_submit_button("Save the fix", type="primary")
            is_undoing = st.form_submit_button("Take the fix back")
        if is_saving:
            fixes.correct(problem, author, note, None if (day, clock) == shown else datetime.combine(day, clock))
            text.done("Saved.")
        if is_undoing:
            fixes.take_back(problem, author)
            text.done("The fix is taken back.")
