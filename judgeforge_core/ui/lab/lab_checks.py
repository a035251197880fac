"""The lab's two buttons: the tuner, and the health check."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.services import access
from judgeforge_core.services.lab import health, tuning
from judgeforge_core.services.lab.experiments import Experiment
from judgeforge_core.ui.common import frame, launching, text, urls

_BADGES = {
    "passes": ":blue-badge[:material/check: passes]",
    "problem": ":orange-badge[:material/warning: problem]",
    "inconclusive": ":gray-badge[inconclusive]",
    "does not apply": ":gray-badge[does not apply]",
}


def tuner(experiment: Experiment, judges: list[str]) -> None:
    st.markdown(
        "A model reads where the judge disagreed with people on some dev items, with the reviewers' notes, and "
        "proposes instructions and examples. They are scored on other dev items. Nothing is promoted for you."
    )
    last = tuning.latest(experiment)
    if last and not last.outcome:
        text.alert("info", f"{last.step}… It goes on if you close this tab.")
        frame.refresh_while_waiting(2)
        if last.in_worker:
            return
    if access.may("edit"):
        _offer_to_tune(experiment, judges)
    if last and (outcome := last.outcome):
        text.heading(f"The tuning of {wording.moment(last.created_at)}")
        text.lead(outcome["conclusion"])
        spent = CostEstimate(calls=outcome["calls"], unpriced=outcome["unpriced"], cost=outcome["cost"])
        if outcome["studied"]:  # else it was cut off before it counted anything
            text.note(
                f"{wording.count(outcome['calls'], 'call')}, cost {wording.cost(spent)}; "
                f"{wording.count(outcome['studied'], 'dev item')} to study and {outcome['held_out']:,} "
                f"held out; {wording.count(outcome['unusable'], 'unusable proposal')} skipped."
            )
        text.table([{"Proposal": each["b"], "Evidence": each["conclusion"]} for each in outcome["candidates"]])
        for variant in (each for each in experiment.variants() if each.title == outcome["proposal"]):
            text.code(experiment.difference(experiment.judge, variant), "diff")
            urls.link(
                "lab",
                "Measure it on the test items, and promote it",
                judge=experiment.judge.name,
                metric=experiment.metric.name,
                b=variant.label,
                variant=variant.label,
            )


def _offer_to_tune(experiment: Experiment, judges: list[str]) -> None:
    with st.container(horizontal=True):
        proposer = st.selectbox("Who proposes", judges, judges.index(experiment.judge.name))
        max_calls = st.number_input("Calls, at most", 20, 10**6, tuning.DEFAULT_CALLS, 100)
    with text.problems():
        if launching.accept(tuning.expected_cost(experiment, proposer, max_calls), "Tune", "tune"):
            tuning.request(experiment, proposer, max_calls, in_worker=True)
            st.rerun()


def health_check(experiment: Experiment) -> None:
    passes = health.latest(experiment)
    if passes and not launching.follow(list(passes.values())):
        return
    if access.may("edit"):
        with text.problems():
            size = st.number_input(
                "Items",
                5,
                2000,
                health.SAMPLE,
                10,
                width=160,
                help="Each is judged six times. Test items are never used.",
            )
            if launching.accept(health.expected_cost(experiment, size), "Run the health check", "health check"):
                health.start(experiment, size)
                st.rerun()
    if not passes:
        st.caption(
            "It looks for flips on repeats, and for bias by length, formatting, injected instructions, position "
            "and authorship."
        )
        return
    probes, failed = health.probes(experiment, passes)
    problems, open_ = (
        [each.name for each in probes if each.finding == finding] for finding in ("problem", "inconclusive")
    )
    verdict = []
    if problems:
        verdict.append(f"{experiment.judge.name} has a problem with {' and '.join(problems)}.")
    elif any(each.finding == "passes" for each in probes):
        verdict.append(f"No problem shows in {experiment.judge.name}.")
    if open_:
        verdict.append(f"Inconclusive, and in need of more items: {', '.join(open_)}.")
    text.lead(" ".join(verdict))
    for probe in probes:
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{probe.name.capitalize()}** {_BADGES[probe.finding]} {probe.question}")
            if probe.value is None or not probe.interval:
                text.note(probe.note or "There are too few items to tell.")
            elif health.measures_a_share(probe):
                text.note(
                    f"{wording.percent(probe.value)} of the time ({wording.percents(probe.interval)}, n={probe.n:,})."
                )
            else:
                low, high = (f"{end * 100:+.0f}" for end in probe.interval)
                text.note(
                    f"The score moves by {probe.value * 100:+.0f}% of the scale ({low} to {high}, n={probe.n:,})."
                )
    text.note(f"Run on {wording.moment(passes['plain'].created_at)}. Left out: {wording.count(failed, 'judge error')}.")
