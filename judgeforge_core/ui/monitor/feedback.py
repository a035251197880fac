"""End users' feedback: its card on the overview, its filter, an item's thumb and comment, and how to send it."""

import json
import shlex

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.feedback import FeedbackFilter
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.catalog import conversations, feedback
from judgeforge_core.services.monitoring import feedback as monitoring
from judgeforge_core.services.monitoring.feedback import SCALE, Thumbs
from judgeforge_core.services.monitoring.sentences import feedback as sentences
from judgeforge_core.services.monitoring.sentences.bots import against_period_before
from judgeforge_core.ui.common import charts, items, text, urls
from judgeforge_core.ui.monitor.metric_cards import MOVES

DOWN_BUT_PASSED = "Thumbs down, but the judge passed it"
_FILTERS: dict[FeedbackFilter, str] = {
    "down_but_passed": DOWN_BUT_PASSED,
    "down": "Thumbs down",
    "up": "Thumbs up",
    "any": "A thumb or a comment",
}


def card(dataset: Dataset, thumbs: Thumbs, period: Period, segment: str, rater: str | None) -> None:
    now = thumbs.now
    with st.container(border=True, gap="xsmall", height="stretch"):
        simulated = ", simulated" if dataset.simulated else ""
        st.markdown(f"**End users' feedback**  \n:small[:gray[share of thumbs up{simulated}]]")
        st.metric("Thumbs up", wording.on_scale(SCALE, now.value), label_visibility="collapsed")
        text.note(sentences.coverage(thumbs))
        if thumbs.change:
            st.markdown(f"{MOVES[thumbs.moved]} :small[{plain(wording.shift(SCALE, thumbs.change.value))}]")
        rows = [
            {"day": charts.midnight(day), "value": up.value, "low": up.interval[0], "high": up.interval[1], "n": up.n}
            for day, up in thumbs.days.items()
            if up.interval
        ]
        if len(rows) > 1:
            charts.daily_level(SCALE, rows, "The daily share of thumbs up", 130)
        view = {"where": segment or None, "from": period.first, "to": period.last}
        if thumbs.down:
            urls.link("explorer", f"Thumbs down ({thumbs.down:,})", feedback="down", **view)
        if thumbs.down_but_passed:
            urls.link("explorer", "Those that the judge passed", feedback="down_but_passed", judge=rater, **view)
        size = f"n={now.n:,}{wording.from_units(thumbs.units)}"
        text.how_we_know(
            f"Likely {wording.range_on_scale(SCALE, now.interval)} (95% interval, {size})." if now.n else "",
            "Users choose when to give a thumb, so this is no rate of all answers, and no judge is measured by it.",
            against_period_before(SCALE, thumbs.change),
            f"{DOWN_BUT_PASSED}: {sentences.down_but_passed(thumbs)}." if thumbs.down_but_passed else "",
        )


def note_waiting(dataset: Dataset) -> None:
    if waiting := monitoring.waiting(dataset):
        text.note(sentences.waiting(waiting))


def pick_filter(dataset: Dataset) -> FeedbackFilter | None:
    """Offer the filter where there is feedback, or the address asks for it."""
    if not (urls.get("feedback") or feedback.has_thumbs(dataset)):
        return None
    words = {str(name): shown for name, shown in _FILTERS.items()}
    with st.container(width=310):
        chosen = urls.pick_optional(
            "Feedback", list(words), "feedback", "All items", shown=words.__getitem__, resets=["page"]
        )
    return next((name for name in _FILTERS if name == chosen), None)


def explain_filter(chosen: FeedbackFilter | None) -> None:
    if chosen == "down_but_passed":
        st.caption(
            "Passed means that every verdict is in the good half of its scale; choose a metric or judge to ask only "
            "that one. A verdict on the whole conversation counts too, and shows on its last turn."
        )


def of_item(dataset: Dataset, stored: StoredItem, *, whole: bool) -> None:
    """Show the feedback on one item, or with `whole` on each turn of its conversation."""
    item_ids = conversations.turns_with(stored) if whole else [stored.id]
    found = feedback.of_items(dataset.id, item_ids)
    for number, item_id in enumerate(item_ids, 1):
        if given := found.get(item_id):
            about = [
                f"on turn {number}" if len(item_ids) > 1 else None,
                wording.moment(given.given_at) if given.given_at else None,
                "simulated" if dataset.simulated else None,
            ]
            with st.container(border=True, gap="xsmall"):
                st.markdown(f"{items.thumb_badge(given)} :small[{plain(', '.join(filter(None, about)))}]")
                if given.comment:
                    text.block("The user's comment", given.comment)


def snippet(origin: str, dataset: str) -> None:
    sent = {"dataset": dataset, "item_id": "chat-1", "value": False, "comment": "It took 9 days."}
    curl = [
        f"curl {shlex.quote(f'{origin}/api/feedback')}",
        '-H "X-API-Key: $INGEST_API_KEY"',
        "-H 'Content-Type: application/json'",
        f"-d {shlex.quote(json.dumps(sent))}",
    ]
    with st.expander("Send your users' thumbs up and down"):
        st.markdown("`item_id` is the id of the item or trace, which may come later. `true` is a thumb up.")
        st.code(" \\\n  ".join(curl), "bash", wrap_lines=True)
