"""One problem: how large it is, what is being done, its examples and its history."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.problems import LONGEST_COMMENT, LONGEST_DEFINITION, Problem
from judgeforge_core.services import access
from judgeforge_core.services.catalog import authors
from judgeforge_core.services.monitoring.problems import board, standings
from judgeforge_core.services.monitoring.problems.sentences import board as sentences
from judgeforge_core.services.monitoring.problems.tracking import state
from judgeforge_core.ui.common import controls, drafts, text, urls
from judgeforge_core.ui.monitor.problems import examples, fixes, parts, tracking


def show(dataset: Dataset, problem: Problem, author: str) -> None:
    urls.link("problems", "All problems", "arrow_back")
    text.heading(problem.name)
    if problem.merged_into:
        _merged(problem, board.by_id(problem.merged_into), author)
        return
    standing = standings.of_problem(dataset, problem)
    parts.badges(problem)
    if problem.definition:
        text.say(problem.definition)
    text.lead(sentences.summary(standing))
    if standing.size and (movement := sentences.movement(standing)):
        text.say(movement)
    if standing.trend[1:]:
        parts.trend(standing, 220)
    if standing.size:
        text.how_we_know(sentences.stands_on(standing.size))
    tracked = state(dataset, problem)
    tracking.show(dataset, problem, tracked, author)
    fixes.show(problem, standing.fix, tracked.waiting_new if tracked else 0, author)
    _editor(problem, author)
    with st.container(horizontal=True):
        _merging(dataset, problem, author)
        _dismissing(problem, author)
    shown, told = st.columns([3, 2], gap="large")
    with shown:
        examples.show(dataset, problem, author)
    with told:
        _history(problem, author)


def _merged(problem: Problem, into: Problem, author: str) -> None:
    """It has a screen of its own, or a click that was meant for it would land on the one that it joined."""
    text.alert("info", f"'{problem.name}' was merged into '{into.name}', where its examples and comments now count.")
    with st.container(horizontal=True, vertical_alignment="center"):
        urls.link("problems", f"Open '{into.name}'", problem=into.id)
        _unmerging(problem, author)
    _history(problem, author)


def _editor(problem: Problem, author: str) -> None:
    if not access.may("edit"):
        return
    draft = drafts.open_form("problem", str(problem.id), stored=problem)
    if not draft.touched:
        draft.opened = problem
    with st.expander("Name, definition and owner", icon=":material/edit:"), text.problems():
        left, right = st.columns([3, 2])
        typed = {
            "name": left.text_input("Name", max_chars=100, **draft.following("name", draft.opened.name)),
            "owner": right.text_input("Owner", max_chars=100, **draft.following("owner", draft.opened.owner)),
            "definition": st.text_area(
                "Definition, in one sentence",
                max_chars=LONGEST_DEFINITION,
                **draft.following("definition", draft.opened.definition),
            ),
        }
        with st.container(horizontal=True):
            is_saving = st.button("Save", key=draft.key("save"), type="primary")
            drafts.discard_button(draft)
        if is_saving:
            try:
                board.edit(draft.opened, parts.described(**typed), author)
            except ConflictError:
                draft.opened = problem  # they have been told, so a second Save goes through
                raise
            draft.close()
            text.done("Saved.")


def _merging(dataset: Dataset, problem: Problem, author: str) -> None:
    if not access.may("edit"):
        return
    others = {each.name: each for each in board.listing(dataset) if each.id != problem.id and each.is_active}
    joined = board.merged_into(problem)
    if not (others or joined):
        return
    with st.popover("Merge", icon=":material/merge:"), text.problems():
        if others:
            # No default, which would take the place of a choice that someone has renamed or merged meanwhile.
            name = st.selectbox("Merge this problem into", list(others), None, key=f"merge:{problem.id}", width=380)
            st.caption("Its examples and comments then count there. You can take it out again.")
            if st.button("Merge into it", key=f"merge it:{problem.id}", type="primary"):
                if name not in others:
                    raise InputError("Choose a problem. If you had, someone has changed it meanwhile.")
                board.merge(problem, others[name], author)
                text.flash(f"Merged '{problem.name}' into '{name}'.")
                urls.go("problems", problem=others[name].id)
        for each in joined:
            _unmerging(each, author)


def _unmerging(problem: Problem, author: str) -> None:
    if not access.may("edit"):
        return
    if st.button(plain(f"Take '{problem.name}' out again"), key=f"unmerge:{problem.id}"):
        board.unmerge(problem, author)
        text.done(f"'{problem.name}' is a problem of its own again.")


def _dismissing(problem: Problem, author: str) -> None:
    if not access.may("edit"):
        return
    with text.problems():
        if problem.status != "dismissed" and st.button("Dismiss", icon=":material/block:"):
            board.dismiss(problem, author)
            text.done("Dismissed. It leaves the weekly review, and no model proposes it again.")
        if not problem.is_active and st.button("Open again", icon=":material/replay:"):
            board.reopen(problem, author)
            text.done("It is open again.")


def _history(problem: Problem, author: str) -> None:
    text.heading("Comments and history")
    draft = drafts.open_form("comment", str(problem.id), stored="")
    if access.may("edit"):
        with text.problems():
            typed = st.text_area("Comment", max_chars=LONGEST_COMMENT, height=68, **draft.widget("text"))
            if st.button("Add the comment", key=draft.key("add")):
                board.comment(problem, typed, author)
                draft.close()
                st.rerun()
    for entry in reversed(board.history(problem)):
        when = wording.moment(entry.written_at)
        if entry.kind != "comment":
            text.note(f"{when} · {sentences.step(entry)}")
            continue
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                text.note(f"{when} · {entry.author or 'Someone'}")
                if authors.person(entry.author) == author:
                    arguments = (problem, entry.id)
                    controls.button(
                        "Remove",
                        key=f"entry:{entry.id}",
                        type="tertiary",
                        on_click=board.remove_comment,
                        args=arguments,
                    )
            st.text(entry.text)
