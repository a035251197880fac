import streamlit as st

from judgeforge_core.domain.actors import Right
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import access
from judgeforge_core.services.analysis import levels, load_ratings
from judgeforge_core.services.review import labelling, offers
from judgeforge_core.ui.common import controls, double_clicks, frame, item_actions, reviewer_name, text, urls
from judgeforge_core.ui.lab import focus, review_desk, reviewers

LANES = {
    "audit": "Audit: a random sample",
    "disputed": "Disputed: where judges disagree",
    "curated": "Curated: for a golden set",
}

frame.open_page("Review", "Label answers and conversations without seeing what the judge said.")
dataset = frame.need_dataset()
metrics = {each.name: each for each in offers.metrics(dataset)}
if not metrics:
    urls.link("metrics", "Create a metric first")
    st.stop()
views: dict[str, Right] = {"Label": "label", "Agreement between people": "read", "Promote": "edit"}
view = urls.view([view for view, right in views.items() if access.may(right)], resets=["page", "settled_page"])
if not access.may("label"):
    controls.say_who_may("label, and so can a labeller")

if view == "Promote":
    st.markdown("Copy the reviewed items, with their labels, into a golden set. It can then test and tune judges.")
    st.caption("Labels from the disputed lane keep that lane there, and so stay out of the scorecards.")
    item_actions.copy_to_golden(dataset, Selection(labelled=True), "Promote to a golden set")
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    name = reviewer_name.ask()
    lanes = labelling.lanes(dataset, name)
    open_lanes = [each for each in lanes if each.open_to_me and urls.get("lane") in (None, each.lane)]
    used = [each.metric for each in open_lanes or lanes] or load_ratings.labelled_metrics(dataset)
    usual = next((each for each in used or levels.who_scored(dataset) if each in metrics), None)
    metric = metrics[urls.pick("Metric", list(metrics), "metric", default=usual, resets=["page", "from", "to"])]
    if view == "Label":
        mine = {each.lane: each for each in lanes if each.metric == metric.name}
        first_open = next((lane for lane, count in mine.items() if count.open_to_me), "audit")
        chosen = urls.pick("Lane", list(LANES), "lane", default=first_open, shown=lambda lane: LANES[lane])
        lane = next(each for each in labelling.ALL_LANES if each == chosen)

scripts = st.container(gap=None)
with scripts:
    reviewer_name.remember(name)
    focus.leave_boxes_on_enter()
    focus.ignore_held_keys()
    double_clicks.ignore()
if view != "Label":
    reviewers.show(dataset, metric, name)
elif not name:
    st.info(
        "Type your name to start. Several people can label at once; each gets other items, apart from a set overlap."
    )
    text.table(
        [{"Metric": each.metric, "Lane": each.lane, "Items": each.tasks, "Still to label": each.owed} for each in lanes]
    )
else:
    # Or the page would slide on to another lane when this one is done.
    urls.put(metric=metric.name, lane=lane)
    with scripts:
        focus.leave_lists(dataset.name, name, metric.name, lane)
    review_desk.show(labelling.LabellingQueue(dataset, metric, lane, name), mine.get(lane))
