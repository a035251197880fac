"""One item in the explorer: its texts, every judge's score, its history, and what can be done with it."""

from functools import partial

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.catalog import conversations, explorer
from judgeforge_core.services.catalog.explorer import Judged
from judgeforge_core.services.data import edits, erasing
from judgeforge_core.services.lab import rewrites
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import answers, chat, contents, drafts, item_actions, items, text, urls
from judgeforge_core.ui.monitor import feedback, item_notes, score_history, session_view


def show(dataset: Dataset, stored: StoredItem) -> None:
    if urls.get("show") == session_view.WHOLE:
        stored = conversations.last_turn(stored)
    judged, item, turns = explorer.judged([stored.id])[0], stored.item, conversations.turn_names(stored)
    in_session = len(turns) > 1 and stored.name in turns
    whole = in_session and stored.name == turns[-1] and _wants_whole(judged)
    st.button(
        "Back to the list",
        icon=":material/arrow_back:",
        type="tertiary",
        on_click=urls.put,
        kwargs={"item": None, "history": None, "show": None},
    )
    text.heading(shorten(stored.name, 80))
    about = [
        wording.moment(item.created_at) if item.created_at else None,
        f"revision {stored.revision}",
        stored.split and f"{stored.split} side",
        item.group and f"group {item.group}",
    ]
    text.note(" · ".join(filter(None, about)))
    only_this = Selection(item_ids=(stored.id,))
    with st.container(horizontal=True, vertical_alignment="center"):
        if not item.is_expired:
            item_actions.judge_again(dataset, only_this, "Judge again")
            item_actions.judge_again(dataset, only_this, "Ask a jury", by_jury=True)
            item_actions.copy_to_golden(dataset, only_this)
        if access.may("administer"):
            with st.popover("Delete", icon=":material/delete:"):
                text.say(f"This deletes {erasing.extent(dataset, stored)}, with all scores, labels and calls.")
                if st.button("Delete for good"):
                    erasing.erase_item(stored)
                    urls.put(item=None, history=None, show=None)
                    text.done("The item is deleted.")
        formatted = answers.wants_formatting()
    if in_session:
        session_view.navigation(stored, turns, whole=whole)
    left, right = st.columns([3, 2] if whole or chat.is_chat(item) else 2, gap="large")
    with left:
        judged_as_rewrite = any(each.spec.when_unchanged is not None for each in judged.metrics.values())
        shown, key = conversations.up_to(stored) if whole else item, f"item:{stored.revision_id}:{whole}"
        rewrite = not whole and (judged_as_rewrite or rewrites.is_correction_set(dataset))
        items.texts(shown, key, rewrite=rewrite, formatted=formatted)
        if item.metadata:
            items.metadata(item.metadata)
        if sent := explorer.as_sent(stored):
            contents.fold("As it was sent", f"{key}:as sent", partial(_as_sent, sent))
        if whole:
            st.caption("The metadata, the editor and the buttons above are the last turn's.")
        if not item.is_expired:
            _edit(dataset, stored)
    with right:
        feedback.of_item(dataset, stored, whole=whole)
        _scores(judged, in_session=in_session, whole=whole)
        if whole:
            _earlier_scores(stored, turns)
        item_notes.show(stored)
    score_history.show(stored)
    if judged.pending:
        _wait_for(judged)


def _wants_whole(judged: Judged) -> bool:
    """Unless the address says which, a last turn opens as the conversation if that is what was judged."""
    if asked := urls.get("show"):
        return asked == session_view.WHOLE
    return any(map(judged.is_of_conversation, judged.scores))


def _as_sent(fields: dict[str, object]) -> None:
    st.caption("An upgrade arranged this item as input, steps and output. These fields were stored before.")
    contents.data(fields, "as sent")


def _edit(dataset: Dataset, stored: StoredItem) -> None:
    if not access.may("edit"):
        return
    draft = drafts.open_form("item", dataset.name, stored.name, stored=stored)
    opened, theirs = draft.opened, None
    before = {"Reference": opened.item.reference or ""} | _context_fields(opened.item)
    with st.expander("Edit the reference or context", expanded=bool(draft.touched)):
        typed = {name: st.text_area(name, old, **draft.widget(name.lower())) for name, old in before.items()}
        if isinstance(opened.item.context, list):
            st.caption("Empty a passage to take it out.")
        st.caption("This makes a new revision, which the dataset's monitors judge again.")
        with st.container(horizontal=True):
            pressed = st.button("Save", type="primary", key="save item")
            drafts.discard_button(draft)
        outcome = st.container()
        if opened.revision_id != stored.revision_id:
            sentence = f"Revision {stored.revision} was saved after you opened revision {opened.revision}."
            theirs = drafts.conflict(draft, sentence, definitions.difference(opened.item, stored.item))
        if pressed or theirs:
            with outcome, text.problems():
                changes = _changes(opened.item, before, typed)
                changed = edits.edit_item(dataset, theirs or opened, **changes)
                draft.close()
                text.done("Saved as a new revision." if changed else "Nothing changed.")


def _context_fields(item: Item) -> dict[str, str]:
    """Give a list of passages a field for each, so that it stays a list."""
    if not isinstance(item.context, list):
        return {"Context": item.context_text}
    return {f"Passage {rank}": passage for rank, passage in enumerate(item.context, start=1)} | {"A new passage": ""}


def _changes(item: Item, before: dict[str, str], typed: dict[str, str]) -> dict[str, object]:
    changes: dict[str, object] = {}
    if typed["Reference"] != before["Reference"]:
        changes["reference"] = typed["Reference"] or None
    fields = _context_fields(item)
    if any(typed[name] != before[name] for name in fields):
        passages = [typed[name] for name in fields if typed[name].strip()]
        changes["context"] = (passages if isinstance(item.context, list) else typed["Context"]) or None
    return changes


def _scores(judged: Judged, *, in_session: bool, whole: bool) -> None:
    if judged.pending:
        text.alert("info", f"Waiting to be judged: {', '.join(map(score_history.why, judged.pending))}.")
    elif not judged.scores:
        has_changed = in_session and explorer.history(judged.stored)
        st.info("Not judged since its conversation changed." if has_changed else "Not judged yet.")
    for review, metric in explorer.labels(judged.stored):
        who = explorer.credit_label(review)
        text.note(f"Label from {who}, {review.lane} lane: {metric.name} is {metric.show(review.value)}. {review.note}")
    of_other_texts = explorer.of_other_texts(judged)
    ranked = sorted(judged.scores, key=lambda s: (whole and not judged.is_of_conversation(s), s.status == "skipped"))
    for name in dict.fromkeys(score.metric for score in ranked):
        with st.container(border=True, gap="xsmall"):
            scores = sorted((s for s in judged.scores if s.metric == name), key=lambda s: not s.by_jury)
            if any(map(judged.is_of_conversation, scores)):
                st.caption("Of the conversation up to this turn" if in_session and not whole else "Of the conversation")
            elif in_session:
                st.caption("Of the last turn alone" if whole else "Of this turn alone")
            for score in scores:
                items.verdict(judged.metrics[score.metric_version_id].spec, score, "item")
                if score.answer_replaced:
                    st.caption(f"Given to the answer of revision {score.revision}, so it counts in no figure.")
                elif score.id in of_other_texts:
                    st.caption(f"Given to revision {score.revision}, before the reference or context was edited.")


def _earlier_scores(last: StoredItem, turns: list[str]) -> None:
    """Show the scores that a conversation got before it went on."""
    for judged in explorer.judged(conversations.earlier_scored_turns(last)):
        with st.container(border=True, gap="xsmall"):
            number = turns.index(judged.stored.name) + 1 if judged.stored.name in turns else len(turns)
            st.caption(f"Of the conversation up to turn {number}. It has gone on since.")
            for score in filter(judged.is_of_conversation, judged.scores):
                items.verdict(judged.metrics[score.metric_version_id].spec, score, "earlier")


def _wait_for(judged: Judged) -> None:
    @st.fragment(run_every=1.5)
    def watch() -> None:
        if [(each.scores, each.pending) for each in explorer.judged([judged.stored.id])] != [
            (judged.scores, judged.pending)
        ]:
            st.rerun()

    watch()
