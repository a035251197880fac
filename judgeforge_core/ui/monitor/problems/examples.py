"""A problem's examples: confirm them, rule them out, split some off, or copy them into a golden set."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.problems import LONGEST_DEFINITION, Membership, Problem
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.services.monitoring.problems.sentences import board as sentences
from judgeforge_core.ui.common import items, text, urls
from judgeforge_core.ui.monitor.problems import parts

PAGE = 8


def show(dataset: Dataset, problem: Problem, author: str) -> None:
    # By item, so that an example keeps its place when it is confirmed or ruled out.
    said = sorted(board.memberships(problem), key=lambda each: -each.item_pk)
    ticked: set[int] = st.session_state.setdefault(f"ticked:{problem.id}", set())
    text.heading("Examples")
    text.note(sentences.examples(said))
    with st.container(horizontal=True):
        if any(each.belongs for each in said):
            _copying(dataset, problem)
            _splitting(problem, ticked & {each.item_pk for each in said if each.belongs}, author)
        _adding(dataset, problem, author)
    shown = said[urls.page_of(len(said), PAGE)]
    stored = explorer.stored_items([each.item_pk for each in shown])
    for each in shown:
        if each.item_pk in stored:
            _example(problem, each, stored[each.item_pk], ticked, author)


def _example(problem: Problem, said: Membership, stored: StoredItem, ticked: set[int], author: str) -> None:
    # By revision, so that no click lands on an answer that was replaced meanwhile.
    key = f"example:{problem.id}:{stored.revision_id}"
    with st.container(border=True, gap="xsmall", key=key):
        items.brief(stored, "example")
        text.note(wording.sentences(sentences.membership(said), shorten(said.reason, 400)))
        if not access.may("edit"):
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            choices: dict[str, bool | None] = {}
            if not (said.by_person and said.belongs):
                choices["Has it"] = True
            if said.belongs:
                choices["Does not have it"] = False
            if said.is_decided:
                choices["Undo"] = None
            for words, belongs in choices.items():
                st.button(words, key=f"{key}:{words}", on_click=board.decide, args=(problem, [stored], belongs, author))
            if said.belongs:
                toggle, pk = ticked.symmetric_difference_update, {stored.id}
                st.checkbox("To split off", stored.id in ticked, key=f"{key}:tick", on_change=toggle, args=(pk,))


def _copying(dataset: Dataset, problem: Problem) -> None:
    if not access.may("edit"):
        return
    name = board.golden_set_name(dataset)
    about = "With their labels, once the problem is tracked."
    if st.button("Copy to a golden set", icon=":material/verified:", help=about):
        with text.problems():
            done = board.copy_examples(problem, name)
            gained = f"{wording.count(done.accepted, 'item')} and {wording.count(done.labels, 'label')}"
            text.alert("success", f"{done.dataset} gained {gained}.")
            urls.link("runs", "Open it", dataset=done.dataset)


def _splitting(problem: Problem, ticked: set[int], author: str) -> None:
    if not access.may("edit"):
        return
    with st.popover("Split", icon=":material/call_split:"), text.problems():
        if not ticked:
            st.markdown("Tick **To split off** on the examples that are another problem.")
            return
        with st.form(f"split:{problem.id}", border=False):
            name = st.text_input("Name of the new problem", max_chars=100, width=420)
            definition = st.text_area("Its definition, in one sentence", max_chars=LONGEST_DEFINITION)
            if st.form_submit_button("Split them off", type="primary"):
                moved = list(explorer.stored_items(sorted(ticked)).values())
                made = board.split(problem, parts.described(name=name, definition=definition), moved, author)
                del st.session_state[f"ticked:{problem.id}"]
                text.flash(f"Split {wording.count(len(moved), 'example')} off '{problem.name}'.")
                urls.go("problems", problem=made.id)


def _adding(dataset: Dataset, problem: Problem, author: str) -> None:
    if not access.may("edit"):
        return
    with st.popover("Add an example", icon=":material/add:"), st.form("add example", border=False), text.problems():
        name = st.text_input("The item's id", width=380)
        if st.form_submit_button("Add it", type="primary"):
            board.decide(problem, [explorer.item(dataset, name.strip())], True, author)
            st.rerun()
