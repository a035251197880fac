"""Track a problem, with the cost first, or stop."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.problems import Problem
from judgeforge_core.services import access
from judgeforge_core.services.monitoring.problems import tracking
from judgeforge_core.services.monitoring.problems.sentences import tracking as sentences
from judgeforge_core.services.monitoring.problems.tracking import Tracked
from judgeforge_core.ui.common import controls, launching, text, urls


def show(dataset: Dataset, problem: Problem, tracked: Tracked | None, author: str) -> None:
    if problem.status == "dismissed" or not (tracked or access.may("edit")):
        return
    with st.container(border=True), text.problems():
        if tracked:
            _tracked(dataset, problem, tracked, author)
        elif dataset.simulated and problem.metric_id:
            text.say("Tracked as a metric of its own. Its verdicts are simulated, and no model is asked.")
        elif dataset.simulated:
            text.note("This is simulated traffic, which is never sent to a model. Track the problems of your own bot.")
        else:
            _offer(dataset, problem, author)


def _tracked(dataset: Dataset, problem: Problem, tracked: Tracked, author: str) -> None:
    text.say(f"Tracked as the metric {tracked.metric}, judged by {tracked.judge}.")
    if tracked.waiting:
        text.note(f"{wording.count(tracked.waiting, 'answer')} of its sample not judged yet. The Queue page says why.")
    if tracked.waiting_new:
        text.note(f"{wording.count(tracked.waiting_new, 'new answer')} not judged yet. The Queue page says why.")
    if not tracked.scorecard_run:
        text.note("Confirm or rule out some examples below, and its judge gets a scorecard.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if tracked.scorecard_run:
            label = f"Its judge's scorecard, on {wording.count(tracked.labels, 'label')}"
            urls.link("runs", label, "fact_check", run=tracked.scorecard_run, metric=tracked.metric)
        urls.link("explorer", "The answers that it finds", "search", metric=tracked.metric, label="yes")
        _stop(problem, author)
    if not dataset.simulated and (offer := tracking.offer(dataset, problem)).sample:
        text.note(sentences.missing(offer.gaps))
        if launching.accept(offer.cost, "Judge them", f"top up:{problem.id}"):
            tracking.track(dataset, problem, author)
            text.done("They are queued.")


def _offer(dataset: Dataset, problem: Problem, author: str) -> None:
    if problem.metric_id:
        st.warning("Nothing judges it now: its monitor is off or gone, or its metric or judge is archived.")
        _stop(problem, author)
    text.say("Track it to see its rate each day, and whether a fix works. A sample of recent answers is judged first.")
    judges, judge = tracking.judges_to_choose(dataset, problem), None
    if judges == []:
        controls.link("judges", "Connect a model to track it")
        return
    if judges:
        judge = st.selectbox("Judge for this problem", judges, key=f"tracking judge:{problem.id}", width=320)
    offer = tracking.offer(dataset, problem, judge)
    is_pressed = launching.accept(offer.cost, "Track this", f"track:{problem.id}:{judge}", needs_items=False)
    calls = sum(each.spec.makes_calls for each in offer.plan.judges)
    text.note(sentences.running_cost(offer.monitor, calls, is_new=not offer.stored))
    if is_pressed:
        tracking.track(dataset, problem, author, judge)
        text.done("It is tracked.")


def _stop(problem: Problem, author: str) -> None:
    if controls.button("Stop tracking", key=f"untrack:{problem.id}", type="tertiary", icon=":material/stop:"):
        tracking.untrack(problem, author)
        text.done("It is no longer judged. Its scores and labels stay.")
