import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.items import parse_filter
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.selection import EVERYWHERE, ItemStatus, Selection
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import explorer, lookup, score_columns
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import zone
from judgeforge_core.ui.common import answers, drafts, filters, frame, item_actions, searching, text, urls
from judgeforge_core.ui.monitor import feedback as feedback_views
from judgeforge_core.ui.monitor import item_table, item_view

PAGE = 20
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
scored, problems = levels.who_scored(dataset), ProblemNames.of(dataset)
titles = {name: problems.name_for(lookup.stored(Metric, name)) for name in scored}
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
    metric_name = urls.pick_optional(
        "Metric", list(scored), "metric", "Any", shown=lambda name: titles[name], resets=["page", "label", "min", "max"]
    )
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

columns = score_columns.choose(scored, rater, [monitor.spec.rater for monitor in monitors.listing(dataset)], titles)
sort = item_table.asked_sort(columns)
is_bounded = (low, high, label) != (None, None, None)
if since and until and since > until:
    text.alert("info", "From is later than To, so nothing matches.")
start, end = Period(since or ALWAYS.first, until or ALWAYS.last).bounds(zone())
selection = Selection(
    words=query,
    words_in=sources,
    tags=tuple(parse_filter(part) for part in where.split(";") if part.strip()),
    since=start if since else None,
    until=end if until else None,
    metric=metric_name,
    judge=rater or (sort.judge if is_bounded and sort.metric == metric_name else None),
    status=STATUSES.get(status or ""),
    at_least=low,
    at_most=high,
    label=label,
    feedback=thumbs,
)
found = explorer.find(dataset, selection, sort)
with st.container(horizontal=True, vertical_alignment="center"):
    unit = wording.unit(metric, "item") if metric and selection.about_scores else "item"
    count = wording.count(len(found.ids), unit) if found.more or unit == "conversation" else f"{len(found.ids):,}"
    text.lead(f"More than {count} match." if found.more else f"{count} matching.")
    if found.ids:
        item_actions.judge_again(dataset, selection, "Judge these")
        item_actions.copy_to_golden(dataset, selection)
    formatted = bool(found.ids) and answers.wants_formatting()
searching.say_if_incomplete(dataset, selection)
feedback_views.explain_filter(thumbs)
if not found.ids:
    st.stop()
searching.say_what_actions_take(selection)
reach = f" All are sorted, and the first {len(found.ids):,} are listed." if found.more else ""
text.note(item_table.describe(sort, columns) + reach)
table = st.container()
shown = explorer.judged(found.ids[urls.page_of(len(found.ids), PAGE)])
with table:
    item_table.show(dataset, selection, shown, columns, sort, formatted=formatted)
