"""The list of a bot's problems, the largest first."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.problems import LONGEST_DEFINITION
from judgeforge_core.services import access
from judgeforge_core.services.catalog import excerpts, explorer
from judgeforge_core.services.monitoring.problems import board, fixes, standings
from judgeforge_core.services.monitoring.problems.sentences import board as sentences
from judgeforge_core.services.monitoring.problems.sentences.fixes import caveat, outcome
from judgeforge_core.services.monitoring.problems.standings import Standing
from judgeforge_core.ui.common import contents, controls, text, urls
from judgeforge_core.ui.monitor.problems import detail, parts

PAGE = 10


def show(dataset: Dataset, author: str) -> None:
    fixes.settle(dataset)
    if wanted := urls.number("problem"):
        if problem := board.find(dataset, int(wanted)):
            detail.show(dataset, problem, author)
            return
        st.warning("This dataset has no problem of that number.")
    every = standings.of_dataset(dataset)
    active = [each for each in every if each.problem.is_active]
    text.lead(sentences.headline(every))
    with st.container(horizontal=True, vertical_alignment="center"):
        if not active:
            controls.link("problems", "Read 50 answers, and note what is wrong", view="Read")
            urls.link("problems", "See which questions fail", view="Where it fails")
            controls.link("problems", "Let a model propose problems", view="How it fails")
        _new_problem(dataset, author)
    for each in active[urls.page_of(len(active), PAGE)]:
        _card(each)
    for status in ("fixed", "dismissed"):
        if ended := [each for each in every if each.problem.status == status]:
            _ended(f"{status.capitalize()} ({len(ended)})", f"problems:{status}", ended)


def _ended(label: str, key: str, ended: list[Standing]) -> None:
    def draw() -> None:
        for each in ended:
            _card(each)

    contents.fold(label, key, draw)


def _card(standing: Standing) -> None:
    problem = standing.problem
    with st.container(border=True):
        words, chart = st.columns([3, 2]) if standing.trend[1:] else (st.container(), None)
        with words, st.container(gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                urls.link("problems", problem.name, "report", problem=problem.id)
                parts.badges(problem)
            text.lead(sentences.summary(standing))
            if standing.size and (movement := sentences.movement(standing)):
                text.say(movement)
            if standing.fix:
                blind = caveat(standing.fix) if standing.fix.is_blind else ""
                text.say(wording.sentences(f"{outcome(standing.fix)}.", blind))
            if problem.definition:
                text.say(problem.definition)
            for stored in explorer.stored_items([each.item_pk for each in standing.members[:1]]).values():
                st.text(f"Asked: {excerpts.question(stored.item, 140)}\nAnswered: {excerpts.answer(stored.item, 220)}")
            if standing.size:
                text.how_we_know(sentences.stands_on(standing.size))
        if chart:
            with chart:
                parts.trend(standing, 170)


def _new_problem(dataset: Dataset, author: str) -> None:
    if not access.may("edit"):
        return
    with st.popover("New problem", icon=":material/add:"), st.form("new problem", border=False), text.problems():
        name = st.text_input("Name", max_chars=100, width=420)
        definition = st.text_area("Definition, in one sentence", max_chars=LONGEST_DEFINITION)
        if st.form_submit_button("Make the problem", type="primary"):
            made = board.create(dataset, parts.described(name=name, definition=definition), author)
            urls.go("problems", problem=made.id)
