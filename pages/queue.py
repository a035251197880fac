import pandas as pd
import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.monitoring import alert_delivery, alerts
from judgeforge_core.services.runs import conversations, monitors, queue, runs
from judgeforge_core.services.setup import connections
from judgeforge_core.ui.common import controls, frame, items, text, urls, welcome

frame.open_page("Queue", "Why has this not been judged?")
workers, every = queue.workers(), queue.waiting()
dataset = frame.current()
waiting = [each for each in every if dataset and each.dataset_id == dataset.id]
backlog = queue.backlog_of(dataset, every) if dataset else None
watching = monitors.listing(dataset) if dataset else []
not_quiet = [monitor for monitor in watching if conversations.count_open(monitor)]

if not workers:
    st.error("No worker is running, so nothing is judged. Start one with `judgeforge worker`.")
elif not (dataset and backlog and backlog.items):
    text.lead("Nothing is queued" + (f" in {dataset.name}." if dataset else "."))
else:
    text.lead(
        f"Items waiting in {dataset.name}: {backlog}. "
        f"{next((each.reason for each in waiting if each.reason), 'They are being judged.')}"
    )
for monitor in not_quiet:
    text.say(f"{monitor.spec.title}: {conversations.describe_open(monitor)}")
first, second, third, fourth = st.columns(4)
first.metric("Workers", len(workers))
second.metric("Last heartbeat", f"{wording.age(max(workers.values()))} ago" if workers else wording.NONE)
third.metric("Oldest pending item", wording.age(backlog.oldest) if backlog and backlog.oldest else wording.NONE)
fourth.metric("Calls waiting in other datasets", f"{sum(each.calls for each in every if each not in waiting):,}")
st.button("Refresh", icon=":material/refresh:", type="tertiary")

for trouble in queue.troubles():
    with st.container(border=True):
        if trouble.reason:
            since = f" for {wording.age(trouble.paused_at)}" if trouble.paused_at else ""
            text.alert("warning", f"{trouble.judge} has been paused{since}. {trouble.reason}")
            with st.container(horizontal=True, vertical_alignment="center"):
                if controls.button("Try again", key=f"resume:{trouble.judge}"):
                    connections.resume(lookup.stored(Judge, trouble.judge))
                    text.done(f"{trouble.judge} will try again.")
                urls.link("judges", "Edit the judge", judge=trouble.judge)
        elif trouble.last_error_at:
            text.note(
                f"The last error of {trouble.judge}, {wording.age(trouble.last_error_at)} ago: {trouble.last_error}"
            )

view = urls.view(["Waiting and failed", "Calls", "Alerts"])
if view == "Alerts":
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
    st.stop()

dataset = frame.need_dataset()
if view == "Calls":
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
    st.stop()

welcome.why_nothing_is_judged(dataset, [], scored=True)
for monitor in watching:
    if problem := queue.monitor_problem(monitor):
        text.alert("info", f"{monitor.spec.title}: {problem}")
for each in waiting:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        text.say(
            f"{each.title}: {each.calls:,}{'+' if each.capped else ''} calls wait for {each.judge}, the oldest for "
            f"{wording.age(each.oldest)}. {each.reason or ''}"
        )
        if each.purpose != "monitor" and controls.button("Cancel", key=f"cancel:{each.run}:{each.judge}"):
            runs.cancel(runs.get(each.run))
            text.done(f"Run {each.run} is cancelled.")

text.heading("Failures by reason")
failures = queue.failures(dataset)
if sum(each.n for each in failures) >= queue.COUNTED_FAILURES:
    st.caption(f"These are the newest {queue.COUNTED_FAILURES:,}; there are more.")
if not failures:
    st.caption("No item's current score is a failure.")
for failed in failures:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.text(
            f"{failed.judge}: {failed.n:,} × {failed.failure.replace('_', ' ')}\n{shorten(failed.example, 300)}",
            width="stretch",
        )
        urls.link("explorer", "Items", judge=failed.judge, status="failed")
        if failed.retryable and controls.button(
            f"Retry {failed.n:,}", help="At most one call each.", key=f"retry:{failed.judge}:{failed.failure}"
        ):
            text.done(
                f"{wording.count(queue.retry(dataset, failed.judge, failed.failure, failed.n), 'call')} queued again."
            )
