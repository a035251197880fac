"""The tags in use, each with its share and its notes, and the way from a tag to a problem."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.problems import LONGEST_DEFINITION
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.monitoring.problems import notes
from judgeforge_core.services.monitoring.problems.notes import Tag
from judgeforge_core.services.monitoring.problems.sentences import reading as sentences
from judgeforge_core.ui.common import text, urls
from judgeforge_core.ui.monitor import item_notes

TAGS_A_PAGE, NOTES_A_PAGE = 12, 10
MOST_LISTED = 1000


def show(dataset: Dataset, used: list[Tag], author: str) -> None:
    if not used:
        return
    text.heading("Tags")
    rows = st.container(gap="xsmall")
    for tag in used[urls.page_of(len(used), TAGS_A_PAGE, "tags")]:
        with rows:
            _row(dataset, tag, author)
    st.caption("A share counts only the answers of the random sample. Brackets hold its 95% interval.")
    if opened := next((tag for tag in used if tag.name == urls.get("tag")), None):
        _notes_of(dataset, opened)


def _row(dataset: Dataset, tag: Tag, author: str) -> None:
    name, count, share, action = st.columns([3, 2, 4, 3], vertical_alignment="center")
    name.button(
        plain(f"#{tag.name}"),
        key=f"tag:{tag.name}",
        type="tertiary",
        icon=":material/notes:",
        on_click=urls.put,
        kwargs={"tag": None if urls.get("tag") == tag.name else tag.name, "page": None},
    )
    count.text(wording.count(tag.answers, "answer"))
    share.text(sentences.share(tag))
    with action:
        if tag.problem:
            urls.link("problems", shorten(tag.problem.name, 40), problem=tag.problem.id)
        else:
            _make_problem(dataset, tag, author)


def _make_problem(dataset: Dataset, tag: Tag, author: str) -> None:
    if not access.may("edit"):
        return
    key = f"problem of:{dataset.id}:{tag.name}"
    with st.popover("Make a problem"), st.form(key, border=False, width=420), text.problems():
        suggested = tag.name.replace("-", " ").replace("_", " ").capitalize()
        name = st.text_input("Name", suggested, max_chars=100, key=f"{key}:name")
        definition = st.text_input(
            "Definition",
            max_chars=LONGEST_DEFINITION,
            key=f"{key}:definition",
            placeholder="One sentence: The answer…",
        )
        if st.form_submit_button("Make it", type="primary"):
            made = notes.make_problem(dataset, tag.name, name, definition, author)
            text.done(f"'{made.name}' is a problem now. Every answer that has or gets #{tag.name} belongs to it.")


def _notes_of(dataset: Dataset, tag: Tag) -> None:
    with st.container(border=True):
        text.lead(f"Notes with #{tag.name}")
        found, listed = notes.listing(dataset, MOST_LISTED, tag=tag.name), st.container()
        for note in found[urls.page_of(len(found), NOTES_A_PAGE)]:
            with listed:
                item_notes.one(note, linked=True)
        if not access.may("edit"):
            return
        with st.form(f"rename:{dataset.id}:{tag.name}", border=False), text.problems():
            with st.container(horizontal=True, vertical_alignment="bottom"):
                to = st.text_input("New name", help="A tag that is in use joins the two, for good.", width=300)
                pressed = st.form_submit_button("Rename the tag")
            if pressed:
                renamed = notes.rename_tag(dataset, tag.name, to)
                urls.put(tag=renamed, page=None)
                text.done(f"#{tag.name} is #{renamed} in every note.")
