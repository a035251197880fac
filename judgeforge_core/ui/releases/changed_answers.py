"""The broken and the fixed answers, and the lost and the won pairs, side by side."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.messages import text_of
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.analysis.releases import changed_answers, head_to_head
from judgeforge_core.services.analysis.releases.changed_answers import Finding, JudgedAnswer
from judgeforge_core.services.analysis.releases.diff import ReleaseDiff
from judgeforge_core.services.analysis.releases.head_to_head import HeadToHead
from judgeforge_core.services.catalog import datasets, excerpts
from judgeforge_core.ui.common import contents, items, text, urls

PAGE = 10
LONGEST_REASON = 2000


@st.fragment  # so that paging compares nothing again
def show(found: ReleaseDiff | None, contest: HeadToHead | None) -> None:
    tabs, narrowing = st.columns([3, 1], vertical_alignment="bottom")
    findings: dict[str, list[Finding]] = {}
    if found:
        names, metric = [each.metric.name for each in found.changes], None
        if len(names) > 1:
            with narrowing:
                metric = urls.pick_optional("Changed on", names, "on", "Any metric", resets=["page"])
        findings = {
            "Broken": changed_answers.changed(found, "broken", metric),
            "Fixed": changed_answers.changed(found, "fixed", metric),
        }
    pairs = {"Lost": contest.losses, "Won": contest.wins} if contest else {}
    counts = {name: len(each) for name, each in findings.items()} | {name: len(each) for name, each in pairs.items()}
    with tabs:
        tab = _choose_tab(counts)
    if not counts[tab]:
        st.caption(f"No answer is {tab.lower()}." if tab in findings else f"After has {tab.lower()} no pair.")
        return
    listed = st.container()
    page = urls.page_of(counts[tab], PAGE)
    with listed:
        if found and tab in findings:
            _findings(found, findings[tab][page])
        elif contest:
            _pairs(contest, pairs[tab][page])


def _choose_tab(counts: dict[str, int]) -> str:
    is_pairwise = "Lost" in counts and (urls.get("by") == "By a pairwise judge" or "Broken" not in counts)
    worse, better = ("Lost", "Won") if is_pairwise else ("Broken", "Fixed")
    asked = better if urls.get("show") == "Where B is better" else urls.get("show")
    tab = st.segmented_control(
        "Answers",
        list(counts),
        format_func=lambda name: f"{name} ({counts[name]:,})",
        required=True,
        label_visibility="collapsed",
        **urls.bound("show", asked if asked in counts else worse, ["page"]),
    )
    return str(tab)


def _findings(found: ReleaseDiff, findings: Sequence[Finding]) -> None:
    for each in changed_answers.load(findings, found.b, found.a):
        if not each.before:
            continue
        is_whole = any(metric.scope == "conversation" for metric in each.metrics)
        sides = {"Before": each.before, "After": each.after}
        with st.container(border=True, gap="xsmall"):
            _question(each.after.stored, is_whole=is_whole)
            marked = _marked(each.before.stored.item.output, each.after.stored.item.output)
            for slot, (title, side), html in zip(st.columns(2), sides.items(), marked, strict=True):
                with slot, st.container(gap="xsmall"):
                    _title(title, side.stored, is_whole=is_whole)
                    key = f"changed:{title}:{side.stored.revision_id}:{each.after.stored.revision_id}"
                    if is_whole:
                        version = found.a if side is each.before else found.b
                        items.texts(changed_answers.conversation(version.release, side.stored), key, boxed=True)
                    else:
                        _answer(html, side.stored.item.bot_error)
                        if side.stored.item.steps or isinstance(side.stored.item.input, list):
                            contents.fold("The chat", key, partial(items.texts, side.stored.item, key, boxed=True))
                    _scores(side, each.metrics)


def _pairs(contest: HeadToHead, item_ids: Sequence[int]) -> None:
    for pair in head_to_head.load(contest, item_ids):
        with st.container(border=True, gap="xsmall"):
            _question(pair.stored)
            marked = _marked(pair.before, pair.after)
            for slot, title, html in zip(st.columns(2), ("Before (A)", "After (B)"), marked, strict=True):
                with slot:
                    st.caption(title)
                    _answer(html, None)
            for first, reason in pair.reasons:
                text.block(f"The judge, with {first} shown as A", shorten(reason, LONGEST_REASON))
            _title("The pair", pair.stored)


def _question(stored: StoredItem, *, is_whole: bool = False) -> None:
    if is_whole:
        text.bold(f"Conversation {shorten(stored.item.session_id or stored.name, 80)}")
        return
    text.bold(excerpts.question(stored.item, 600))
    if stored.item.reference:
        st.text(f"Reference: {excerpts.line(stored.item.reference, 400)}")


def _title(title: str, stored: StoredItem, *, is_whole: bool = False) -> None:
    place = {"dataset": datasets.by_id(stored.dataset_id).name, "show": "conversation" if is_whole else None}
    urls.link("explorer", f"{title}: {shorten(stored.name, 40)}", "open_in_new", item=stored.name, **place)


def _marked(before: str | None, after: str | None) -> list[str | None]:
    """Give each answer as HTML, or None for a missing one. Beside a missing one, no word is marked."""
    old, new = before if before is not None else after, after if after is not None else before
    parts = items.marked_words(text_of([old or ""]), text_of([new or ""]))
    return [None if answer is None else "".join(part[n] for part in parts) for n, answer in enumerate((before, after))]


def _answer(html: str | None, error: str | None) -> None:
    if html is None:
        st.text(f"The bot failed: {shorten(error, LONGEST_REASON)}" if error else "The bot gave no answer.")
        return
    style = "white-space: pre-wrap; overflow-wrap: anywhere; max-height: 20rem; overflow-y: auto"
    st.html(f'<div dir="auto" style="{style}">{html or "(empty)"}</div>')


def _scores(side: JudgedAnswer, metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        score = side.scores.get(metric.name)
        if score and score.value is not None:
            st.markdown(items.badge(metric, score))
            if score.explanation:
                st.text(shorten(score.explanation, LONGEST_REASON))
        else:
            st.markdown(f":orange-badge[:material/close: {plain(metric.name)}: no answer]")
