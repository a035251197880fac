import streamlit as st

from judgeforge_core import wording
from judgeforge_core.services.runs import conversations, monitors, queue, unwatched
from judgeforge_core.ui.common import frame, text, urls
from judgeforge_core.ui.monitor import queue_logs, queue_work

frame.open_page("Queue", "Why has this not been judged?")
workers, every, troubles = queue.workers(), queue.waiting(), queue.troubles()
if not workers:
    st.error("No worker is running, so nothing is judged. Start one with `judgeforge worker`.")

view = urls.view(["Waiting and failed", "Calls", "Alerts"])
if view == "Alerts":
    queue_logs.show_alerts()
    st.stop()
if not frame.current():
    queue_work.show_pauses(troubles)
dataset = frame.need_dataset()
if view == "Calls":
    queue_logs.show_calls(dataset)
    st.stop()

waiting = [each for each in every if each.dataset_id == dataset.id]
backlog, failures = queue.backlog_of(dataset, every), queue.failures(dataset)
own_judges = queue.judges_of(dataset, every, failures)
own_troubles = [each for each in queue.troubles(dataset) if each.judge in own_judges]

queue_work.lead(dataset, backlog, waiting, failures, own_troubles)
first, second, third, fourth = st.columns(4)
first.metric("Items waiting", str(backlog))
second.metric("Longest wait", wording.age(backlog.oldest) if backlog.oldest else wording.NONE)
third.metric("Judge errors", queue_work.count_errors(failures))
heartbeat = f"Last heartbeat {wording.age(max(workers.values()))} ago" if workers else None
fourth.metric("Workers", len(workers), help=heartbeat)
st.button("Refresh", icon=":material/refresh:", type="tertiary")

queue_work.show_pauses(own_troubles)
for monitor in monitors.listing(dataset):
    problem = queue.monitor_problem(monitor)
    if problem and all(each.reason != problem for each in waiting):  # else the waiting work says it
        text.alert("info", f"{monitor.spec.title}: {problem}")
    if not_quiet := conversations.describe_open(monitor):
        text.say(f"{monitor.spec.title}: {not_quiet}")
queue_work.show_waiting(backlog, waiting)
queue_work.show_errors(dataset, failures)
queue_work.show_last_errors(own_troubles)
queue_work.show_unwatched(unwatched.of_dataset(dataset))
queue_work.show_others(
    [each for each in every if each.dataset_id != dataset.id],
    [each for each in troubles if each.judge not in own_judges],
)
