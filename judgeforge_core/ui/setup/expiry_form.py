"""Say how long a dataset keeps its items' text, and let an admin change that."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import MOST_KEEP_DAYS, Dataset
from judgeforge_core.services import access
from judgeforge_core.services.setup import expiry_setting
from judgeforge_core.ui.common import confirming, drafts, text


def show(dataset: Dataset) -> None:
    state = expiry_setting.state(dataset)
    text.heading(f"Expiry of {dataset.name}")
    if dataset.kind == "golden":
        text.say("This is a golden set. Golden sets and anchors do not expire.")
        return
    kept = f"is removed after {wording.count(state.keep_days, 'day')}" if state.keep_days else "is kept for ever"
    so_far = f" Expired so far: {wording.count(state.expired, 'item')}." if state.expired else ""
    text.say(f"The text of its items {kept}.{so_far}")
    here = f" This dataset has {wording.count(state.anchors, 'anchor')}." if state.anchors else ""
    text.note(
        "Counts, scores, labels, trends and reports stay whole, and so do ids and segments that are categories. "
        "Golden sets and anchors do not expire, nor do copies in golden sets and the examples in judges' prompts."
        f"{here}"
    )
    if access.may("administer"):
        _change(dataset)


def _change(dataset: Dataset) -> None:
    key = f"keep days:{dataset.id}"
    draft = drafts.open_form("expiry", dataset.name, stored=dataset.keep_days)
    drafts.follow_until_touched(draft)
    days = st.number_input(
        "Days to keep text",
        1,
        MOST_KEEP_DAYS,
        None,
        placeholder="For ever",
        width=240,
        **draft.following("days", dataset.keep_days),
    )
    pressed = st.button("Save expiry", help="Leave the days empty to keep text for ever.")
    if days == dataset.keep_days:
        if pressed:
            text.note("Nothing changed.")
        return
    theirs = f"for {wording.count(dataset.keep_days, 'day')}" if dataset.keep_days else "for ever"
    if pressed and drafts.is_overtaken(draft, f"Someone has just set it to keep text {theirs}."):
        return
    if days:
        count = wording.count(expiry_setting.would_expire(dataset, days), "item")
        keys = expiry_setting.kept_keys(dataset)
        kept = f"Of the metadata, only these keys stay: {', '.join(keys)}." if keys else "No metadata stays."
        question = (
            f"It keeps text {theirs} so far. "
            f"This removes the text of {count} now, and of every other once it is {wording.count(days, 'day')} old, "
            f"with the explanations, notes and comments. {kept} It cannot be undone."
        )
        pressed = confirming.confirmed(f"{key}:ask", question, "Remove old text", pressed=pressed)
    if pressed:
        with text.problems():
            expiry_setting.change(dataset, days)
            draft.close()
            text.done("Saved. The worker now removes the old text." if days else "Saved. No more text is removed.")
