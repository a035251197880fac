import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.juries import Jury
from judgeforge_core.services.analysis import cascade_states, jury_choice
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.runs import budgets, conversations, monitors, queue
from judgeforge_core.ui.common import frame, launching, text, urls
from judgeforge_core.ui.setup import cascade_panel, monitor_anchors, monitor_backfill, monitor_form, replacing

frame.open_page("Monitors", "A monitor judges a bot's new answers as they arrive, within a daily budget.")
dataset, catalog = frame.current(), Catalog()
if urls.view(["Monitors", replacing.VIEW]) == replacing.VIEW:
    replacing.show(dataset, catalog)
    st.stop()

launching.invite_a_model(catalog)
mine = monitors.listing(dataset) if dataset else []

for monitor in mine:
    spec, spent = monitor.spec, budgets.spent(monitor)
    with st.container(border=True):
        text.heading(spec.title)
        origins = {
            "default": "It started by itself, since there was one model judge and no monitor. ",
            "jury": "It holds the budget for items that ask for this jury. ",
        }
        where = f" with {', '.join(spec.tags)}" if spec.where else ""
        pinned = ", with pinned versions" if spec.pinned else ""
        text.say(
            f"{origins.get(monitor.origin, '')}Judges {wording.percent(spec.sample)} of new "
            f"items{where}{pinned}. {monitor_anchors.source(spec)}"
        )
        text.note(
            f"Today: {spent.calls:,} of {spec.daily_calls:,} calls, and {wording.money(spent.cost)} of "
            f"{wording.money(spec.daily_cost)} in calls of known price."
        )
        if tracked := ProblemNames.of(dataset).on_monitor(monitor.id) if dataset else []:
            text.say(f"Its budget pays for {wording.count(len(tracked), 'tracked problem')}, in one call each:")
            with st.container(horizontal=True):
                for one in tracked:
                    urls.link("problems", one.problem, problem=one.problem_id)
        monitor_anchors.show(monitor)
        if waiting := conversations.describe_open(monitor):
            text.note(waiting)
        if problem := queue.monitor_problem(monitor):
            text.alert("warning", problem)
        if spec.jury and (jury := catalog.find(Jury, spec.jury)):
            for metric, why in jury_choice.calibration_problems(jury).items():
                text.alert("warning", f"{metric}: {why} The jury gives no verdict until it is learnt again.")
        cascade_panel.show_states(cascade_states.of_monitor(monitor))
        monitor_backfill.show(monitor, is_held_up=bool(problem))
        replacing.link(monitor)
        monitor_form.edit(catalog, monitor)

monitor_form.removed_meanwhile(catalog)
monitor_form.add(catalog, dataset, expanded=not mine)

if others := [each for each in monitors.listing() if each not in mine]:
    text.heading("Monitors of other datasets")
    for each in others:
        urls.link("monitors", each.spec.title, dataset=each.spec.dataset)
