"""Search notes and judges' explanations while reading."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.catalog import explorer, matches
from judgeforge_core.services.monitoring.problems import reading
from judgeforge_core.ui.common import items, searching, text, urls

PAGE = 10


def show(dataset: Dataset, at_hand: int | None) -> None:
    text.heading("Search")
    query = urls.search("Search notes and explanations", "q", "Words, or their beginnings", ["found"])
    if not query.strip():
        return
    blind = reading.unread(dataset) | ({at_hand} if at_hand else set())
    selection = Selection(words=query, words_in=("notes", "explanations"), unexplained=tuple(blind))
    found = explorer.find(dataset, selection)
    count = wording.count(len(found.ids), "answer")
    text.lead(f"More than {count} found." if found.more else f"{count} found.")
    searching.say_if_incomplete(dataset, selection)
    if blind:
        st.caption("The explanations of the answer above, and of those still to be read, are left out.")
    listed = st.container()
    shown = explorer.judged(found.ids[urls.page_of(len(found.ids), PAGE, "found")])
    matched = matches.of_items(dataset.id, selection, shown)
    for each in shown:
        with listed, st.container(border=True, gap="xsmall"):
            items.brief(each.stored, "found")
            searching.show_matches(matched[each.stored.id])
