"""An item's texts, a list of judged items, and the raw call behind a score."""

import difflib
import json
import re
from collections.abc import Sequence
from functools import partial
from html import escape

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.feedback import Feedback
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.messages import Json, as_text, text_of
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import conversations, excerpts, explorer
from judgeforge_core.services.catalog.explorer import Judged
from judgeforge_core.services.review import blinding
from judgeforge_core.ui.common import chat, contents, text, urls

MOST_DIFFED_WORDS = 4000
_REMOVED = "background: #d55e0040; text-decoration: line-through"
_CUT = "\n… (only the start is compared; open the item to read the rest)"
_ADDED = "background: #0b7fc740; text-decoration: underline"


def texts(
    item: Item,
    key: str,
    metric: Metric | None = None,
    *,
    rewrite: bool = False,
    boxed: bool = False,
    formatted: bool = False,
) -> None:
    """Show an item's texts. Given a metric, leave out the reference and context that its judge would not see.

    `key` tells them from others on the page. `boxed` lets a long chat scroll, so that what follows stays in sight.
    `formatted` shows the bot's answers as Markdown.
    """
    if item.is_expired:
        st.info("This item has expired: its text was removed. Its scores and labels still count.")
        return
    is_pair = item.output_b is not None and (metric is None or metric.type == "pairwise")
    is_chat = chat.is_chat(item)
    if is_chat:
        of_turn = metric is not None and metric.scope == "turn"
        height = chat.BOX_HEIGHT if boxed and chat.is_long(item) else None
        if height:
            st.caption("Scroll up for what came before." if of_turn else "Scroll down to read it all.")
        with st.container(height=height or "content", border=False, autoscroll=of_turn, key=f"chat:{key}"):
            label = "Assistant: the output" if of_turn else None
            chat.show(item, key, with_reply=not is_pair, answer_label=label, formatted=formatted)
    else:
        contents.block("Input", as_text(item.input), f"{key}:input")
    if is_pair:
        for column, name, answer in zip(st.columns(2, border=True), "AB", (item.output, item.output_b), strict=True):
            with column:
                contents.block(f"Answer {name}", answer or "", f"{key}:{name}", formatted=formatted)
    elif not is_chat:
        output = "(no output)" if item.output is None else item.output
        contents.block("Output", output, f"{key}:output", formatted=formatted)
    if rewrite and item.output is not None:
        word_diff(text_of([item.input_text]), text_of([item.output]))
    if item.reference and (metric is None or metric.sees_reference):
        contents.block("Reference", item.reference, f"{key}:reference")
    if item.context and (metric is None or metric.sees_context):
        chat.passages(item, key)


def to_label(stored: StoredItem, metric: Metric) -> None:
    """Show what a judge of the metric sees, and the context and metadata on request. No score is read."""
    item, key = conversations.as_seen_by(metric, stored), f"label:{stored.revision_id}:{metric.name}"
    texts(item, key, metric, rewrite=metric.when_unchanged is not None, boxed=True)
    if item.context and not metric.sees_context:
        contents.fold("Context", f"{key}:unseen", partial(_unseen_context, item, key))
    if item.metadata:
        contents.fold("Metadata", f"{key}:metadata", partial(_blind_metadata, item))


def to_read(stored: StoredItem) -> None:
    """Show an answer whole, after the turns that came before it. No score is read."""
    item, key = conversations.up_to(stored), f"read:{stored.revision_id}"
    texts(item, key)
    if item.metadata:
        contents.fold("Metadata", f"{key}:metadata", partial(_blind_metadata, item))


def _unseen_context(item: Item, key: str) -> None:
    st.caption("A judge of this metric does not see it.")
    chat.passages(item, key)


def _blind_metadata(item: Item) -> None:
    shown = blinding.without_verdicts(item.metadata)
    metadata(shown)
    if withheld := len(item.metadata) - len(shown):
        text.note(f"Withheld: {wording.count(withheld, 'column')} of a scored sheet, with a judge's verdicts.")


def metadata(values: Json) -> None:
    lines = (f"{key}: {text_of([contents.without_files(as_text(value))])}" for key, value in values.items())
    text.block("Metadata", "\n".join(lines))


def word_diff(before: str, after: str) -> None:
    parts = [old if old == new else old + new for old, new in marked_words(before, after)]
    with st.container(gap=None):
        st.caption("Changes (struck out: removed; underlined: added)" if before != after else "Changes: none")
        if before != after:
            st.html(f'<div style="white-space: pre-wrap">{"".join(parts)}</div>')


def marked_words(before: str, after: str) -> list[tuple[str, str]]:
    """Give both texts as HTML, stretch by stretch, with the removed and the added words marked. Long ones are cut."""
    words = [re.findall(r"\s+|\w+|.", each[: text.LONGEST_SHOWN]) for each in (before, after)]
    old, new = (each[: 2 * MOST_DIFFED_WORDS] for each in words)
    parts = []
    for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=len(old) > 1000).get_opcodes():
        removed, added = escape("".join(old[a:b])), escape("".join(new[c:d]))
        if kind != "equal":
            removed = removed and f'<del style="{_REMOVED}">{removed}</del>'
            added = added and f'<ins style="{_ADDED}">{added}</ins>'
        parts.append((removed, added))
    if "".join(old) != before or "".join(new) != after:
        parts.append((_CUT, _CUT))
    return parts


def badge(metric: Metric, score: Score, *, with_rater: bool = False) -> str:
    """Write the Markdown for one score. A mark goes with the colour."""
    subject = f"{score.metric} by {score.rater}" if with_rater else score.metric
    words = plain(f"{subject}: {shorten(metric.show(score.value), 30) or score.status}")
    number = None if score.value is None else metric.number(score.value)
    if score.status == "failed":
        return f":violet-badge[:material/error: {words}]"
    if number is None or metric.goodness(number) == 0.5:
        return f":gray-badge[{words}]"
    return (
        f":blue-badge[:material/check: {words}]"
        if metric.goodness(number) > 0.5
        else f":orange-badge[:material/close: {words}]"
    )


def brief(stored: StoredItem, key: str, *, whole: bool = False, dataset: str | None = None) -> None:
    """Show the link to an item, the start of its texts, and its chat on request.

    With `whole` it stands for its conversation. `key` tells it from the same item elsewhere on the page.
    """
    item = stored.item
    place = {"dataset": dataset} if dataset else {}
    has_session = whole and item.session_id is not None
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = "conversation" if has_session else None
        urls.link("explorer", shorten(stored.name, 50), "open_in_new", item=stored.name, show=shown, **place)
        if item.created_at:
            st.caption(wording.moment(item.created_at), width="content")
        if has_session:
            st.caption(plain(f"Conversation {shorten(item.session_id or '', 40)}, up to this turn"), width="content")
    opening = excerpts.opening(item, 200)
    lines = [f"Opens with: {opening}"] if opening else []
    lines += [f"Input: {excerpts.question(item, 260)}", f"Output: {excerpts.answer(item, 400)}"]
    lines += [f"Output B: {excerpts.line(item.output_b, 400)}"] if item.output_b else []
    lines += [f"Reference: {excerpts.line(item.reference, 200)}"] if item.reference else []
    st.text("\n".join(lines))
    if has_session or chat.is_chat(item):
        key = f"{key}:{stored.revision_id}"
        label = "The whole conversation" if whole else "The chat"
        contents.fold(label, f"brief:{key}", partial(_in_full, stored, key, whole=whole), icon=":material/forum:")


def _in_full(stored: StoredItem, key: str, *, whole: bool) -> None:
    texts(conversations.up_to(stored) if whole else stored.item, key, boxed=True)


def listing(
    found: Sequence[Judged],
    metric: Metric | None = None,
    rater: str | None = None,
    *,
    key: str = "listed",
) -> None:
    """List items with their scores. With a metric and a rater, show that score's explanation too."""
    for each in found:
        with st.container(border=True, gap="xsmall"):
            brief(each.stored, key, whole=metric is not None and metric.scope == "conversation")
            scores = [s for s in each.standing if s.status != "skipped" and rater in (None, s.rater)]
            shown = [s for s in scores if s.by_jury] or scores
            several = len({score.rater for score in shown}) > 1
            badges = [
                badge(each.metrics[score.metric_version_id].spec, score, with_rater=several) for score in shown[:12]
            ]
            if each.pending:
                badges.append(":gray-badge[:material/schedule: pending]")
            st.markdown(" ".join(badges) or ":gray-badge[not judged]")
            if metric and rater and any((s.metric, s.rater) == (metric.name, rater) for s in each.standing):
                telling = each.telling_score(metric.name, rater)
                if telling.explanation:
                    st.text(f"{telling.rater}: {shorten(telling.explanation, 400)}")


def thumb_badge(given: Feedback) -> str:
    if given.value is None:
        return ":gray-badge[:material/comment: end user: a comment]"
    if given.value:
        return ":blue-badge[:material/thumb_up: end user: thumbs up]"
    return ":orange-badge[:material/thumb_down: end user: thumbs down]"


def verdict(metric: Metric, score: Score, key: str) -> None:
    """Show a score with its explanation, and its raw call on request."""
    marks = {
        "clamped": "just outside the scale, so clamped",
        "prefiltered": "pre-filtered: no model was asked",
    }
    remarks = [marks[score.mark]] if score.mark in marks else []
    if score.reused:
        remarks.append("reused from an identical request")
    if metric.type == "pairwise":
        remarks.append(f"shown in the order {score.order}")
    shown = badge(metric, score, with_rater=True)
    st.markdown(f"{shown} :small[{plain('; '.join(remarks))}]" if remarks else shown)
    explanation = "\n".join(
        filter(None, [str(score.value) if metric.type == "text" and score.value else "", score.explanation])
    )
    if explanation:
        st.text(explanation[: text.LONGEST_SHOWN])
    if score.call_id:
        opened = st.expander("Raw call", key=f"call:{key}:{score.id}", on_change="rerun", type="compact")
        if opened.open:
            with opened:
                raw_call(score.call_id)


def raw_call(call_id: int) -> None:
    found = explorer.raw_call(call_id)
    if not found:
        st.caption("This call has been deleted with the item that it quoted.")
        return
    call = found.call
    tokens = (
        "tokens unknown"
        if call.input_tokens is None
        else f"{call.input_tokens:,} tokens in, {call.output_tokens or 0:,} out"
    )
    cost = "cost unknown" if call.cost is None else wording.money(call.cost)
    about = [
        wording.moment(call.created_at),
        call.model,
        f"{call.latency_ms:,} ms",
        tokens,
        cost,
        call.finish_reason and f"finish: {call.finish_reason}",
    ]
    text.note(" · ".join(filter(None, about)))
    reply = call.error or call.reply or "(empty, or past its retention)"
    if not found.system:
        text.code(reply)
        return
    for tab, content in zip(
        st.tabs(["Reply", "System prompt", "Item", "Schema"]),
        (reply, found.system, found.user, json.dumps(found.schema, indent=2, ensure_ascii=False)),
        strict=True,
    ):
        with tab:
            text.code(content)
