"""One item at a time, labelled by keyboard. No verdict on the item at hand is ever read, so none can leak."""

import string
from functools import partial
from typing import NamedTuple

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.errors import UserError
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.review import LaneCount, ReviewTask
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.values import expected
from judgeforge_core.services import access
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.review import labelling
from judgeforge_core.services.review.labelling import Change, LabellingQueue
from judgeforge_core.ui.common import items, text, urls
from judgeforge_core.ui.lab import presses

MOST_BUTTONS = 20
# Streamlit keeps C and R for itself; S skips and U undoes.
_KEYS = [*"1234567890", *(letter for letter in string.ascii_uppercase if letter not in "CRSU")]
_ON_SCREEN = "task on screen"


class _Shown(NamedTuple):
    task_id: int
    answer_since: int
    turns: str | None
    schema_version: int


def show(desk: LabellingQueue, count: LaneCount | None) -> None:
    presses.undo_if_asked(desk)
    metric, found = desk.metric.spec, desk.next(with_skipped=True)
    turns = desk.turns_of(found[1]) if found else None
    _say_what_changed(desk, found, turns)
    if count:
        left_for_me = count.open_to_me + count.skipped_by_me
        st.progress(
            count.mine / max(count.mine + left_for_me, 1),
            f"You have labelled {count.mine:,}; {left_for_me:,} left for you.",
        )
    if not found:
        _finished(desk, count)
        return
    task, stored = found
    left, right = st.columns([3, 2], gap="large")
    with left, st.container(border=True):
        title = name_of(stored, metric)
        text.note(f"{title}, which you skipped earlier" if task.skipped else title)
        items.to_label(stored, metric)
    with right:
        text.block(
            f"The question: {ProblemNames.of(desk.dataset).name_for(desk.metric)}",
            metric.judge_instructions or metric.explanation or f"Give {expected(metric)}.",
        )
        _controls(desk, task, stored, turns)
        if access.may("read") and st.toggle(
            "Show verdicts after I label",
            help="Leave it off for an audit: seeing verdicts teaches you the judge's habits.",
        ):
            _reveal(desk, task)
    if count and not count.open_to_me:
        unit = wording.unit(metric, "item")
        st.info(f"Only {unit}s that you skipped are left. Label them, or leave them to someone else.")
        _ways_on(desk, count)


def _say_what_changed(desk: LabellingQueue, found: tuple[ReviewTask, StoredItem] | None, turns: str | None) -> None:
    """Warn when the task on the screen is drawn again with another answer or scale, as after writing a note."""
    before = st.session_state.pop(_ON_SCREEN, None)
    with st.container():  # always takes one place, so that the widgets below keep theirs
        if not found:
            return
        task, stored = found
        now = st.session_state[_ON_SCREEN] = _Shown(task.id, stored.answer_since, turns, desk.metric.schema_version)
        if before and before.task_id == task.id and before != now:
            of_texts: Change = "conversation" if desk.metric.spec.scope == "conversation" else "answer"
            change = of_texts if (before.answer_since, before.turns) != (now.answer_since, now.turns) else "scale"
            text.alert("warning", f"{describe_change(change, stored)} Read it again, and then label it.")


def name_of(stored: StoredItem, metric: Metric) -> str:
    """Name what is labelled: an item, or the conversation that it ends."""
    if metric.scope == "turn":
        return f"Item {stored.name}"
    session = stored.item.session_id
    return (
        f"Conversation {shorten(session, 60)}, up to item {stored.name}" if session else f"Conversation {stored.name}"
    )


def describe_change(change: Change, stored: StoredItem) -> str:
    if change == "conversation":
        return f"The conversation of item {stored.name} went on, or was changed, while you had it open."
    what = "answer of" if change == "answer" else "metric's scale for"
    return f"The {what} item {stored.name} was changed while you had it open."


def _controls(desk: LabellingQueue, task: ReviewTask, stored: StoredItem, turns: str | None) -> None:
    """The keys name the task, answer and scale, so that no press labels what was not seen. The note outlasts both."""
    metric, note_key = desk.metric.spec, f"note:{task.id}:{desk.rater}"
    key = f"task:{task.id}:{stored.answer_since}:{desk.metric.schema_version}" + (f":{turns}" if turns else "")
    presses.open_task(key)
    once = partial(presses.once, key)

    def save(value: Value | None = None) -> None:
        given = st.session_state[f"{key}:value"] if value is None else value
        try:
            change = desk.label(task, stored, given, st.session_state.get(note_key, ""), turns)
        except UserError as error:
            text.flash(str(error), "error")
            return
        st.session_state.pop(_ON_SCREEN, None)
        if change:
            again = "" if change == "conversation" else " Label it again."  # it may have left the lane
            text.flash(
                f"{describe_change(change, stored)} Your label and note are kept for the earlier {change}, and "
                f"do not count for the new one.{again}",
                "warning",
            )

    if shortcuts := _shortcuts(metric):
        are_digits = all(metric.show(grade) == shortcut for grade, shortcut in shortcuts)
        with st.container(horizontal=True, key="digits" if are_digits else "grades"):
            for grade, shortcut in shortcuts:
                label = plain(metric.show(grade)[:1].upper() + metric.show(grade)[1:])
                act = once(partial(save, grade))
                presses.button(partial(st.button, label, shortcut=shortcut), f"{key}:{shortcut}", act)
        st.html("<style>.st-key-digits kbd { display: none; }</style>")  # else a button reads "1 1"
        st.caption(f"Click, or press {'the digit' if are_digits else 'the key that is shown in grey'}.")
    else:
        with st.form(f"{key}:form", border=False):
            st.text_input(plain(f"Your label: {expected(metric)}"), key=f"{key}:value")
            presses.button(partial(st.form_submit_button, "Save", type="primary"), f"{key}:save", once(save))
    st.text_input(
        "Note (optional; write it before you label)",
        key=note_key,
        persist_state="session",  # for an item that comes back after Undo or Skip
        max_chars=2000,
        help="The tuner reads these to learn why the judge was wrong. Press Enter, and the keys label again.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        skip = once(partial(desk.skip, task))
        presses.button(partial(st.button, "Skip", shortcut="S", type="tertiary"), f"{key}:skip", skip)
        _undo(desk)


def _undo(desk: LabellingQueue) -> None:
    step = desk.last_step()
    presses.undo_button(step)
    if step:
        what = "your skip" if step.value is None else f"your '{shorten(desk.metric.spec.show(step.value), 30)}'"
        text.note(f"Takes back {what} on {shorten(step.item_name, 40)}.")


def _shortcuts(metric: Metric) -> list[tuple[Value, str]]:
    if metric.type == "boolean":
        return list(zip((True, False), "PF" if metric.higher_is_better else "YN", strict=True))
    if metric.type == "pairwise":
        return list(zip(metric.grades, "ABT", strict=True))
    if len(metric.grades) > MOST_BUTTONS:
        return []
    if metric.step == 1 and metric.min == int(metric.min) and metric.min >= 0 and metric.max <= 10:
        ten = "0" if metric.min else "T"
        return [(grade, ten if grade == 10 else metric.show(grade)) for grade in metric.grades]
    return list(zip(metric.grades, _KEYS, strict=False))


def _reveal(desk: LabellingQueue, at_hand: ReviewTask) -> None:
    """Never of the item at hand, which may be the last one labelled, with a new answer."""
    step = desk.last_step()
    for judged in explorer.judged([step.item_id] if step and step.review_id and step.task_id != at_hand.id else []):
        text.note(f"On {wording.unit(desk.metric.spec, 'item')} {judged.stored.name}:")
        for score in (each for each in judged.scores if each.metric == desk.metric.name):
            items.verdict(judged.metrics[score.metric_version_id].spec, score, "reveal")


def _finished(desk: LabellingQueue, count: LaneCount | None) -> None:
    if count and count.tasks:
        st.success("This lane has nothing more for you.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if access.may("read") and desk.lane != "disputed" and desk.metric.spec.type != "text":
                urls.link("runs", "See the judge's scorecard", run="current", metric=desk.metric.name)
                if desk.lane == "audit":
                    urls.link("drift", "See the corrected rate", metric=desk.metric.name, show="people")
            _undo(desk)
    _ways_on(desk, count)


def _ways_on(desk: LabellingQueue, count: LaneCount | None) -> None:
    unit = wording.unit(desk.metric.spec, "item")
    if count and count.incomplete:
        text.note(f"Not offered: {wording.count(count.incomplete, unit)} {_unfit(desk.metric.spec)}.")
    for other in (each for each in labelling.lanes(desk.dataset, desk.rater) if each.open_to_me):
        urls.link(
            "review",
            f"Go on with {other.metric}: {other.open_to_me:,} in the {other.lane} lane",
            metric=other.metric,
            lane=other.lane,
        )
    if not access.may("edit"):
        if not (count and count.tasks):
            st.info("This lane is empty. An analyst or an admin can fill it.")
        return
    with st.container(border=True), text.problems():
        about = {
            "audit": f"Draw judged {unit}s at random. Once there are earlier labels, those that the judge is least "
            "sure of get a higher chance. Only such labels go into the corrected rate, and a "
            f"skipped {unit} widens its range.",
            "disputed": f"Queue the {unit}s on which the judges differ most. These labels stay out of the scorecard "
            "and the corrected rate.",
            "curated": f"Queue the newest {unit}s that nobody has labelled.",
        }
        st.markdown(about[desk.lane])
        first, last = urls.day("from"), urls.day("to")
        period = Period(*sorted((first, last))) if first and last and desk.lane == "audit" else None
        if period:
            text.note(f"It draws from {period}, the days on which the weekly review checks this judge.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            size = st.number_input(f"{unit.capitalize()}s", 1, 1000, 50, 10, width=160)
            overlap = (
                st.number_input(
                    "Percent that a second person labels too",
                    0,
                    100,
                    round(labelling.OVERLAP * 100),
                    10,
                    width=300,
                )
                / 100
            )
            if st.button("Fill the lane", type="primary"):
                if added := labelling.fill(desk, size, overlap, period):
                    text.done(f"{wording.count(added, unit)} added.")
                text.alert("info", _nothing_to_add(desk))


def _nothing_to_add(desk: LabellingQueue) -> str:
    unit = wording.unit(desk.metric.spec, "item")
    if desk.lane == "audit":
        return f"There is no such {unit} left. An audit draws from {unit}s that a judge has scored on this metric."
    if desk.metric.spec.scope == "conversation":
        return "There is no such conversation left."
    return f"There is no such item left. Items {_unfit(desk.metric.spec)} are not offered."


def _unfit(metric: Metric) -> str:
    """Say which ones cannot be labelled."""
    if metric.scope == "conversation":
        return "that went on after being queued"
    needed = {
        "an output": True,
        "a second output": metric.type == "pairwise",
        "a reference": metric.requires_reference,
        "context": metric.requires_context,
        "steps": metric.requires_steps,
    }
    return "without " + " or ".join(name for name, is_needed in needed.items() if is_needed)
