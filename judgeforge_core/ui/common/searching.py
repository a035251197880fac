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


def passages(found: Sequence[Match]) -> list[tuple[str, str]]:
    """Give the notes and explanations that matched, each with a label."""
    quoted = [match for match in found if match.source != "texts"]
    rest = [(f"And in {len(quoted) - MOST_SHOWN} more.", "")] if quoted[MOST_SHOWN:] else []
    return [(f"{_place(match)}:", match.text) for match in quoted[:MOST_SHOWN]] + rest


def show_matches(found: Sequence[Match]) -> None:
    if any(match.source == "texts" for match in found):
        text.note("Found in the item's texts")
    for label, passage in passages(found):
        if passage:
            text.block(label, passage)
        else:
            text.note(label)


def _place(match: Match) -> str:
    if match.source == "notes":
        return f"Found in a note by {match.by}" if match.by else "Found in a note"
    return f"Found in the explanation by {match.by} on {match.metric}"
