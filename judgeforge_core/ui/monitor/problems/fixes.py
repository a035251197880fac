"""Mark a fix as shipped, and see whether it worked."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.fixes import LONGEST_NOTE, FixResult
from judgeforge_core.domain.problems import Problem
from judgeforge_core.services import access
from judgeforge_core.services.monitoring.problems import fixes
from judgeforge_core.services.monitoring.problems.sentences import fixes as sentences
from judgeforge_core.settings import today, zone
from judgeforge_core.ui.common import drafts, text
from judgeforge_core.ui.common.drafts import Draft


def show(problem: Problem, result: FixResult | None, waiting: int, author: str) -> None:
    if problem.status == "dismissed" or not (result or access.may("edit")):
        return
    with st.container(border=True):
        if result:
            _outcome(result, waiting)
        else:
            text.say("When you have changed the bot, say so here. The answers before and after are then compared.")
        if not access.may("edit"):
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            for name, draw in (("ship fix", _ship), ("correct fix", _correct)):
                draft = drafts.open_form(name, str(problem.id), stored=result)
                draw(problem, author, draft)
                if not draft.touched:  # only now, since a click was made on what the run before showed
                    draft.opened = result


def _outcome(result: FixResult, waiting: int) -> None:
    caveat = sentences.caveat(result, waiting)
    said = wording.sentences(f"{sentences.outcome(result)}.", caveat)
    if result.verdict == "fixed":
        text.alert("warning" if waiting or result.is_blind else "success", said)
    else:
        text.alert("error" if result.verdict in ("worse", "back again") else "info", said)
    text.say(sentences.shipped(result))
    if stands_on := sentences.stands_on(result):
        text.how_we_know(stands_on)


def _ship(problem: Problem, author: str, draft: Draft[FixResult | None]) -> None:
    last = draft.opened if draft.touched else draft.stored
    with (
        st.popover("Ship another fix" if last else "Fix shipped", icon=":material/build:", key=draft.key("box")),
        text.problems(),
    ):
        note = st.text_input("What was changed", max_chars=LONGEST_NOTE, width=420, **draft.widget("note"))
        with st.container(horizontal=True):
            day = st.date_input("Day, if not now", None, format="YYYY-MM-DD", width=160, **draft.widget("day"))
            clock = st.time_input("Time, if not now", None, step=60, width=160, **draft.widget("clock"))
        with st.container(horizontal=True):
            is_shipping = st.button("Mark it as shipped", key=draft.key("ship"), type="primary")
            drafts.discard_button(draft)
        if is_shipping:
            if day == today() and clock is None:
                raise InputError("For earlier today, give the time too. For now, leave the day empty.")
            when = datetime.combine(day or today(), clock) if clock is not None else day
            with _saving(problem, draft):
                fixes.ship(problem, author, note, when)
            text.done("The fix is marked on the charts.")


def _correct(problem: Problem, author: str, draft: Draft[FixResult | None]) -> None:
    # A fix that someone took back stays in the form, so that what was typed does too.
    fix = draft.shown = draft.stored or (draft.shown if draft.touched else None)
    if not fix:
        return
    shipped = fix.shipped_at.astimezone(zone())
    shown = (shipped.date(), time(shipped.hour, shipped.minute))
    with st.popover("Correct or take back", icon=":material/edit:", key=draft.key("box")), text.problems():
        note = st.text_input("Note", max_chars=LONGEST_NOTE, width=420, **draft.following("note", fix.note))
        with st.container(horizontal=True):
            day = st.date_input("Day", format="YYYY-MM-DD", width=160, **draft.following("day", shown[0]))
            clock = st.time_input("Time", step=60, width=160, **draft.following("clock", shown[1]))
        with st.container(horizontal=True):
            is_saving = st.button("Save the fix", key=draft.key("save"), type="primary")
            is_undoing = st.button("Take the fix back", key=draft.key("undo"))
            drafts.discard_button(draft)
        if is_saving:
            with _saving(problem, draft):
                fixes.correct(problem, author, note, None if (day, clock) == shown else datetime.combine(day, clock))
            text.done("Saved.")
        if is_undoing:
            with _saving(problem, draft):
                fixes.take_back(problem, author)
            text.done("The fix is taken back.")


@contextmanager
def _saving(problem: Problem, draft: Draft[FixResult | None]) -> Iterator[None]:
    """Refuse once if someone else was first. The person has then been told, so a second press goes through."""
    seen, draft.opened = draft.opened, draft.stored
    with fixes.as_seen(problem, seen):
        yield
    draft.close()
