import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.items import parse_filter
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.selection import EVERYWHERE, ItemStatus, Selection
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import explorer, feedback, lookup, matches
from judgeforge_core.settings import zone
from judgeforge_core.ui.common import drafts, filters, frame, item_actions, items, searching, text, urls
from judgeforge_core.ui.monitor import feedback as feedback_views
from judgeforge_core.ui.monitor import item_view

PAGE = 15
STATUSES: dict[str, ItemStatus] = {
    "scored": "ok",
    "failed": "failed",
    "skipped": "skipped",
    "pending": "pending",
    "not judged": "unjudged",
}

frame.open_page("Explorer", "Every answer, with each judge's score and reasons.")
dataset = frame.need_dataset()
if name := urls.get("item"):
    item_view.show(dataset, explorer.item(dataset, name))
    st.stop()

for draft in drafts.unsaved("item"):
    home, name = draft.about
    with st.container(horizontal=True, vertical_alignment="center"):
        urls.link("explorer", f"Your edit of {name} is not saved yet", "edit", dataset=home, item=name)
        drafts.discard_button(draft)
scored = levels.who_scored(dataset)
words, metadata, first, last = st.columns([3, 2, 1.2, 1.2])
with words:
    query = urls.search("Search", "q", "Words, or an id", ["page"])
with metadata:
    where = urls.search("Metadata", "where", "topic=billing; channel=chat", ["page"])
with first:
    since = filters.day("From", "from")
with last:
    until = filters.day("To", "to")

with st.container(horizontal=True, vertical_alignment="bottom"):
    sources = searching.pick_sources() if query else EVERYWHERE
    metric_name = urls.pick_optional("Metric", list(scored), "metric", "Any", resets=["page", "label", "min", "max"])
    raters = scored.get(metric_name or "") or sorted({rater for raters in scored.values() for rater in raters})
    rater = urls.pick_optional("Judge", raters, "judge", "Any", resets=["page"])
    status = urls.pick_optional("Status", list(STATUSES), "status", "Any", resets=["page"])
    thumbs = feedback_views.pick_filter(dataset)
    metric = lookup.stored(Metric, metric_name).spec if metric_name else None
    label = low = high = None
    if metric and metric.type == "numeric":
        low = st.number_input(
            "At least",
            value=None,
            step=metric.step or 0.1,
            format="%g",
            **urls.bound("min", urls.number("min"), ["page"]),
        )
        high = st.number_input(
            "At most",
            value=None,
            step=metric.step or 0.1,
            format="%g",
            **urls.bound("max", urls.number("max"), ["page"]),
        )
    elif metric and metric.grades:
        buckets = {metric.show(grade): metric.bucket(grade) for grade in metric.grades}
        label = buckets.get(urls.pick_optional("Score", list(buckets), "label", "Any", resets=["page"]) or "")
    can_sort = bool(metric and metric.has_direction) and status in (None, "scored") and thumbs != "down_but_passed"
    worst_first = (
        can_sort
        and urls.pick(
            "Order",
            ["newest", "worst"],
            "sort",
            shown=lambda each: f"{each.capitalize()} first",
            resets=["page"],
        )
        == "worst"
    )

start, end = Period(since or ALWAYS.first, until or ALWAYS.last).bounds(zone())
selection = Selection(
    words=query,
    words_in=sources,
    tags=tuple(parse_filter(part) for part in where.split(";") if part.strip()),
    since=start if since else None,
    until=end if until else None,
    metric=metric_name,
    judge=rater or (raters[0] if worst_first else None),
    status=STATUSES.get(status or ""),
    at_least=low,
    at_most=high,
    label=label,
    feedback=thumbs,
)
found = explorer.find(dataset, selection, worst_first=worst_first)
with st.container(horizontal=True, vertical_alignment="center"):
    count = f"{len(found.ids):,}"
    unit = wording.unit(metric, "item") if metric and selection.about_scores else "item"
    exact = f"{wording.count(len(found.ids), unit)} matching." if unit == "conversation" else f"{count} matching."
    text.lead(f"More than {count} {unit}s match; narrow the filter to reach the rest." if found.more else exact)
    if worst_first and not rater:
        text.note(f"By the scores of {selection.judge}.")
    if found.ids:
        item_actions.judge_again(dataset, selection, "Judge these")
        item_actions.copy_to_golden(dataset, selection)
if found.ids:
    searching.say_what_actions_take(selection)
searching.say_if_incomplete(dataset, selection)
feedback_views.explain_filter(thumbs)
listing = st.container()
shown = explorer.judged(found.ids[urls.page_of(len(found.ids), PAGE)])
with listing:
    given = feedback.of_items(dataset.id, [each.stored.id for each in shown])
    items.listing(
        shown, metric, selection.judge, feedback=given, matched=matches.of_items(dataset.id, selection, shown)
    )
