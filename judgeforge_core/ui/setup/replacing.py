"""Replace a judge: choose a monitor and a candidate, try it, and switch."""

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.replacements import SAMPLE, TrialRequest
from judgeforge_core.domain.runs import Plan
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.lab.replacing import findings, sentences, switching, trials, trying
from judgeforge_core.services.lab.replacing.findings import Findings
from judgeforge_core.services.lab.replacing.trials import Trial
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.ui.common import confirming, controls, launching, text, urls
from judgeforge_core.ui.setup import replacing_findings

VIEW = "Replace a judge"
_NO_GOLDEN = "No golden set"


def link(monitor: StoredMonitor, label: str = VIEW, candidate: str | None = None) -> None:
    if monitor.origin != "jury":
        about = {"dataset": monitor.spec.dataset, "monitor": monitor.id, "candidate": candidate}
        controls.link("monitors", label, view=VIEW, **about)


def offer_for(rater_id: int, *, changes_model: bool = False) -> None:
    """Lead here from a judge or jury, for each monitor that uses it."""
    mine = [each for each in monitors.affected_by(rater_id) if each.origin != "jury"]
    with st.container():
        if mine and changes_model:
            text.alert("info", "Another model may move the trend, which then looks like drift. Try it as a copy first.")
        for monitor in mine:
            link(monitor, f"{VIEW} on {monitor.spec.title}")


def show(dataset: Dataset | None, catalog: Catalog) -> None:
    every = {str(each.id): each for each in trials.replaceable(dataset)} if dataset else {}
    if not every:
        st.info("No monitor watches this dataset, so there is no judge to replace.")
        urls.link("monitors", "See the monitors")
        return
    if dataset and dataset.simulated:
        st.info("Simulated traffic is never sent to a model, so its judge cannot be replaced. Choose a real bot.")
        return
    text.say("Try another judge on the same answers first. The switch then keeps the trend, and raises no alarm.")
    first, second = st.columns(2)
    with first:
        chosen = urls.pick(
            "Monitor", list(every), "monitor", shown=lambda each: every[each].spec.title, resets=("candidate", "golden")
        )
    monitor = every[chosen]
    notice, was_pressed = st.container(), _is_switch_pressed()
    with text.problems():
        if switched := trials.standing_switch(monitor):
            _switched(switched)
        plan, last = monitors.plan_of(monitor), trials.open_trial(monitor)
        names = [each.name for each in catalog.raters() if each.id != plan.deciders[0].id]
        with second:
            if last and last.new.name in names:
                candidate: str | None = urls.pick("Candidate", names, "candidate", default=last.new.name)
            else:
                candidate = urls.pick_optional("Candidate", names, "candidate", "Choose a judge or jury")
        _copy(monitor, plan, expanded=not (candidate or switched))
        if candidate:
            _candidate(monitor, candidate)
    with notice:
        _tell_of_a_lost_click(monitor, was_pressed=was_pressed)


def _is_switch_pressed() -> bool:
    return any(
        str(key).startswith(("bridge:", "history:")) and is_on is True for key, is_on in st.session_state.items()
    )


def _tell_of_a_lost_click(monitor: StoredMonitor, *, was_pressed: bool) -> None:
    """A switch draws the page anew. If it gets here, the button was gone: someone else has changed things."""
    shown = st.session_state.get(_shown_judge(monitor), monitor.spec.rater)
    st.session_state[_shown_judge(monitor)] = monitor.spec.rater
    if shown != monitor.spec.rater:
        moved = f"Meanwhile this monitor was moved from {shown} to {monitor.spec.rater}."
        text.alert("warning", f"{moved} If you pressed a button here, nothing was done: look again, and choose.")
    elif was_pressed:
        text.alert("warning", "Nothing was switched, since things had changed meanwhile. Look again, and choose.")


def _shown_judge(monitor: StoredMonitor) -> str:
    return f"shown judge:{monitor.id}"


def _copy(monitor: StoredMonitor, plan: Plan, *, expanded: bool) -> None:
    judge = plan.judges[0]
    if plan.jury or not (judge.spec.makes_calls and judge.spec.model):
        return
    key = f"copy:{monitor.id}:{judge.id}"
    if not (
        fold := controls.fold("Copy the present judge with another model", expanded=expanded, key=f"{key}:{expanded}")
    ):
        return
    with fold, st.form(key, border=False), text.problems():
        text.note(f"The copy has the address, key, prompts and limits of {judge.name}.")
        slots = st.columns(4)
        model = slots[0].text_input("Model", placeholder=f"In place of {judge.spec.model}", max_chars=300)
        name = slots[1].text_input("Name", placeholder="The model's", max_chars=100)
        price_in, price_out = (
            slot.number_input(f"$ for a million tokens {way}", 0.0, 1e6, None, 0.1, placeholder="Looked up")
            for slot, way in zip(slots[2:], ("in", "out"), strict=True)
        )
        if st.form_submit_button("Make it the candidate"):
            copy = trying.copy_with_model(judge, model, name, (price_in, price_out))
            urls.put(candidate=copy.name)
            text.done(f"{copy.name} is saved. Nothing has been judged yet.")


def _candidate(monitor: StoredMonitor, candidate: str) -> None:
    trial = trials.open_trial(monitor, candidate)
    stale = trials.stale_because(trial) if trial else None
    if stale:
        text.alert("warning", f"{stale} Its findings no longer hold, so try {candidate} again.")
    if not trial or stale:
        _start(monitor, candidate)
        return
    text.note(sentences.state(trial))
    launching.follow(trial.runs)
    if runs.status(trial.run, with_spend=False).active:
        return
    found = findings.on_traffic(trial)
    replacing_findings.show(trial, found)
    if not trial.golden and trying.golden_sets(monitor) and (fold := controls.fold("Try it on a golden set too")):
        with fold:
            _start(monitor, candidate)
    with text.problems():
        _more(trial, found)
    _switch(trial, found)


def _start(monitor: StoredMonitor, candidate: str) -> None:
    if not access.may("edit"):
        controls.say_who_may("try a candidate")
        return
    sets = [each.name for each in trying.golden_sets(monitor)]
    golden = urls.pick("Golden set", [*sets, _NO_GOLDEN], "golden") if sets else _NO_GOLDEN
    labelled = "" if golden == _NO_GOLDEN else f" Both judge the labelled items of {golden} that they have not yet."
    wanted = TrialRequest(candidate=candidate, golden=False if golden == _NO_GOLDEN else golden)
    cost = trying.cost(monitor, wanted)
    text.say(
        f"{candidate} judges about {SAMPLE} recent answers that {monitor.spec.rater} has scored.{labelled} "
        "The monitor and its charts stay as they are."
    )
    if launching.accept(cost, "Try it", f"trial:{monitor.id}:{candidate}:{golden}"):
        trying.start(monitor, wanted)
        st.rerun()


def _more(trial: Trial, found: Findings) -> None:
    if not (found.more_needed and access.may("edit")):
        return
    cost = trying.cost_of_more(trial, found.more_needed)
    if cost.items < found.more_needed:
        left = f"only {cost.items:,} more" if cost.items else "no more"
        text.note(f"Of the recent items that {trial.old.name} has scored, the sample can take {left}.")
    if cost.items and launching.accept(cost, f"Judge {cost.items:,} more", f"more:{trial.id}:{found.items}"):
        trying.judge_more(trial, found.more_needed, had=found.items)
        st.rerun()


def _switch(trial: Trial, found: Findings) -> None:
    text.heading(f"Switch to {trial.new.name}")
    if reason := switching.obstacle(trial):
        text.alert("warning", reason)
        return
    if cut := sentences.restarts(found):
        text.alert("warning", cut)
    if not access.may("edit"):
        controls.say_who_may("switch the judge")
        return
    bridge, history = (column.container(border=True, height="stretch") for column in st.columns(2))
    with bridge, text.problems():
        text.lead("Bridge the trend")
        text.say("Earlier scores stay, and the trend allows for the step. It costs nothing, and can be undone.")
        if st.button("Switch and bridge", type="primary", key=f"bridge:{trial.id}"):
            _done(switching.switch(trial, "bridge"))
    with history, text.problems():
        text.lead("Judge history again")
        text.say("The same, and the earlier answers are judged again, outside the daily budget.")
        if launching.accept(switching.history_cost(trial), "Switch and judge history", f"history:{trial.id}"):
            _done(switching.switch(trial, "history"))


def _switched(trial: Trial) -> None:
    with st.container(border=True), text.problems():
        text.say(sentences.state(trial))
        if trial.backfill:
            launching.follow([trial.backfill])
        elif fold := controls.fold("Judge history again", key=f"history later:{trial.id}"):
            with fold:
                if launching.accept(switching.history_cost(trial), "Judge them", f"history:{trial.id}"):
                    switching.switch(trial, "history")
                    st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            pressed = controls.button("Undo the switch", key=f"undo:{trial.id}")
            urls.link("drift", "See the trend")
        question = f"Move the monitor back to {trial.old.name}? The scores of {trial.new.name} stay."
        if confirming.confirmed(f"undoing:{trial.id}", question, "Yes, move it back", pressed=pressed):
            _done(switching.undo(trial))


def _done(trial: Trial) -> None:
    urls.put(candidate=None)
    st.session_state[_shown_judge(trial.monitor)] = trial.monitor.spec.rater
    text.done(f"{trial.monitor.spec.rater} judges {trial.monitor.spec.dataset} from now on.")
