"""Where a search looks, and where it matched."""

from collections.abc import Sequence

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.selection import EVERYWHERE, Selection, Source
from judgeforge_core.services.catalog import indexing
from judgeforge_core.services.catalog.matches import Match
from judgeforge_core.ui.common import text, urls

MOST_SHOWN = 3


def pick_sources() -> tuple[Source, ...]:
    picked = urls.pick_optional("Search in", EVERYWHERE, "in", "Everything", shown=str.capitalize, resets=["page"])
    return tuple(source for source in EVERYWHERE if picked in (None, source))


def say_what_actions_take(selection: Selection) -> None:
    if selection.words.strip() and selection.words_in == EVERYWHERE:
        st.caption(
            "Judging or copying these includes the items that match only by a note or an explanation. "
            "To leave those out, search in Texts."
        )


def say_if_incomplete(dataset: Dataset, selection: Selection) -> None:
    if selection.searches_explanations and (count := indexing.unindexed(dataset.id)):
        many = ("at least " if count == indexing.MOST_COUNTED else "") + wording.count(count, "item")
        text.note(f"The explanations of {many} are still being indexed, and cannot be found yet.")


def show_matches(found: Sequence[Match]) -> None:
    for match in found[:MOST_SHOWN]:
        if match.source == "texts":
            text.note("Found in the item's texts")
        elif match.source == "notes":
            text.block(f"Found in a note by {match.by}" if match.by else "Found in a note", match.text)
        else:
            text.block(f"Found in the explanation by {match.by} on {match.metric}", match.text)
    if rest := found[MOST_SHOWN:]:
        text.note(f"And in {len(rest)} more.")
