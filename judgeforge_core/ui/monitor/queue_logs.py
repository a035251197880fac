"""The Queue page's two logs: the calls to judges, and the alerts."""

import pandas as pd
import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.monitoring import alert_delivery, alerts
from judgeforge_core.services.runs import queue
from judgeforge_core.ui.common import controls, items, text, urls


def show_alerts() -> None:
    st.caption("Drift, a paused judge, a growing backlog, a spent budget and the weekly summary, once for each event.")
    addresses = wording.count(len(alert_delivery.targets()), "address", "addresses")
    text.say(f"They go to {addresses}, set in JUDGEFORGE_ALERT_URLS.")
    if controls.button("Send a test"):
        with text.problems():
            text.alert("success", f"Sent to {wording.count(alert_delivery.send_test(), 'address', 'addresses')}.")
    text.table(
        [
            {
                "When": wording.moment(a.created_at),
                "Alert": a.title,
                "Detail": shorten(a.body, 300),
                "Sent to": alert_delivery.reached(a),
            }
            for a in alerts.recent()
        ]
    )


def show_calls(dataset: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = urls.search("Search", "q", "An item id, or words of a reply or error", ["call"])
        judge = urls.pick_optional(
            "Judge", [each.name for each in lookup.Catalog().model_judges()], "judge", "Any", resets=["call"]
        )
        only_errors = urls.pick_optional(
            "Outcome", ["errors"], "outcome", "Any", shown=lambda _: "Only errors", resets=["call"]
        )
    calls = {str(call.id): call for call in queue.call_log(dataset, words, judge, only_errors=bool(only_errors))}
    st.caption(f"The newest {len(calls)} that match. Words are looked for in the last {queue.SEARCHED_CALLS:,} calls.")
    if calls:
        rows = [
            {
                "Call": c.id,
                "When": wording.moment(c.created_at),
                "Judge": c.judge,
                "Item": c.item_id or "",
                "For": c.purpose or f"run {c.run}",
                "ms": c.latency_ms,
                "Cost": "unknown" if c.cost is None else wording.money(c.cost),
                "Reply or error": shorten(c.error or c.reply or "", 200),
            }
            for c in calls.values()
        ]
        st.dataframe(pd.DataFrame(rows), hide_index=True, height=320, alt="The latest calls")
        if opened := urls.pick_optional(
            "Open a call",
            list(calls),
            "call",
            "Choose one",
            shown=lambda key: f"{key}: {calls[key].item_id or calls[key].purpose}",
        ):
            if calls[opened].item_id:
                urls.link("explorer", "Its item", item=calls[opened].item_id)
            items.raw_call(int(opened))
