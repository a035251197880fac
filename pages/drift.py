import streamlit as st

from judgeforge_core.services.analysis import stretches
from judgeforge_core.services.monitoring import drift, drift_details, events, failing_users
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.services.monitoring.sentences.drift import cause_in_brief
from judgeforge_core.ui.common import filters, frame, text, urls
from judgeforge_core.ui.monitor import drift_views, incident_views, release_notes, segment_views

frame.open_page("Drift", "Did the scores change, for good or for some hours? Was it the product, the judge or an edit?")
dataset = frame.need_dataset()
history = drift.History(dataset)
if not history.series:
    text.note(stretches.describe_stalls(history.stalls))
    st.info("Drift needs scores over a week or more, and this dataset has none yet.")
    urls.link("monitors", "Have a monitor judge its traffic")
    st.stop()

summary, controls = st.container(), st.container(horizontal=True)
with controls:
    period = filters.period(all_time=True)
happened, rises = history.events_in(period), history.rises_in(period)
with summary:
    text.lead(history.headline(period))
    under_headline = st.container()
    if happened and history.switches:
        text.note(stretches.describe(history.switches[-1:]))

# The series to open first: that of the latest event, else each metric's leading one.
leading = [stretch.series for stretch in history.stretches if stretch.leads]
preferred = [*(event.lead.series for event in happened), *leading, *history.series[::-1], *history.replaced]
with controls:
    titles = {one.metric.name: one.problem or one.metric.name for one in history.series}
    metric = urls.pick(
        "Metric",
        list(titles),
        "metric",
        shown=lambda name: titles[name],
        default=preferred[0].metric.name,
        resets=["judge", "change", "schema", "category"],
    )
    mine = [one for one in preferred if one.metric.name == metric]
    judge = urls.pick(
        "Judge", list(dict.fromkeys(one.rater.name for one in mine)), "judge", resets=["change", "schema"]
    )
    scales = {str(one.metric.schema_version): one for one in mine if one.rater.name == judge}
    series = scales[
        urls.pick("Scale", list(scales), "schema", shown=lambda key: f"Scale {key}")
        if len(scales) > 1
        else next(iter(scales))
    ]
    watch = history.watch(series)
    own = events.join(watch.signs)
    signs = {events.address(each.lead): each.lead for each in own if each.is_news_in(period)}
    if wanted := next((each for each in watch.signs if events.address(each) == urls.get("change")), None):
        signs[events.address(wanted)] = wanted
    sign = signs.get(urls.pick("Change", list(signs), "change") if len(signs) > 1 else next(iter(signs), ""))
    finding = sign if isinstance(sign, Finding) and not sign.within else None
    categories = [each for each in watch.charts if each]
    category = (
        urls.pick("Share of", categories, "category", default=finding.change.category if finding else None)
        if categories
        else None
    )

is_headline = bool(happened) and happened[0].lead is sign
with under_headline if is_headline else st.container():
    if sign and not is_headline:
        text.lead(sign.what)
    if isinstance(sign, Finding):
        text.say(cause_in_brief(sign, drift_details.switch_at(dataset, sign)))
    elif sign and (switch := drift_details.switch_at(dataset, sign)):
        text.say(switch)
if finding:
    if place := next((each.place for each in own if each.lead is sign), None):
        segment_views.show_against_rest(watch, place, period)
elif sign:
    with st.container(border=True):
        if isinstance(sign, Incident):
            incident_views.show(dataset, sign, history.when_detected(sign))
        else:
            segment_views.show(watch, sign, period, history.when_detected(sign))
for rise in rises[:3]:
    with st.container(border=True):
        if happened or rise is not rises[0]:  # else the headline has just told it
            text.lead(rise.what)
        incident_views.show_rise(dataset, rise)
named = [each.note for each in watch.loud_users if each.first <= period.last and each.last >= period.first]
for loud in named[:3] + failing_users.notes(dataset, history.traffic.current_scores, period)[:3]:
    text.alert("info", loud.sentence)
    urls.link("explorer", "See their items", **loud.explorer)
for move in watch.hidden_judge_changes:
    text.alert("warning", watch.hidden_sentence(move))
text.heading("All traffic, by day")
drift_views.show_level(watch, category, period)
if not sign:
    text.say(watch.sensitivity())  # without it, no alarm would read as good news

if finding:
    drift_views.show_finding(watch, finding, category, history.when_detected(finding))
elif not watch.anchors.values:
    st.info("No anchors are judged for this metric, so a change would have no cause.")
    urls.link("monitors", "Give the monitor anchors")
drift_views.link_events(dataset, happened[1:])
people = st.expander("Does the judge agree with people?", expanded=urls.get("show") == "people", on_change="rerun")
if people.open:
    with people:
        drift_views.show_against_people(watch)
release_notes.show(watch)
