"""Judge both versions with one click, and watch it."""

from contextlib import suppress

import streamlit as st

from judgeforge_core.domain.errors import NotFoundError
from judgeforge_core.services import access
from judgeforge_core.services.analysis.releases import judging
from judgeforge_core.services.analysis.releases.diff import ReleaseDiff
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.analysis.sentences import releases as sentences
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import dead_ends, runs
from judgeforge_core.ui.common import controls, launching, run_results, text, urls
from judgeforge_core.ui.releases import judge_on, sides


def follow(a: Release, b: Release) -> bool:
    """Show the progress of what is judging either. Give true once there is nothing to wait for."""
    watched = {run.id: run for run in judging.under_way(a, b)}
    for number in (urls.get("judging") or "").split(",")[:2]:
        with suppress(ValueError, NotFoundError):
            watched[int(number)] = runs.get(int(number))
    with st.container():
        if watched and not launching.follow(list(watched.values())):
            return False
        run_results.say_why_none(list(dict.fromkeys(end for run in watched.values() for end in dead_ends.of_run(run))))
    return True


def form(a: Release, b: Release, catalog: Catalog, found: ReleaseDiff | None) -> None:
    """It is open while the two cannot be compared, or some of their answers lack a verdict."""
    if found and not judging.unjudged(found):
        if opened := controls.fold("Judge both with another judge or metric", type="compact"):
            with opened, text.problems():
                _choose_and_launch(a, b, catalog)
        return
    if found:
        text.alert("warning", sentences.not_judged(judging.unjudged(found)))
    with text.problems():
        _choose_and_launch(a, b, catalog)


def _choose_and_launch(a: Release, b: Release, catalog: Catalog) -> None:
    if not access.may("edit"):
        controls.say_who_may("have both judged")
        return
    launching.invite_a_model(catalog)
    names = [rater.name for rater in catalog.raters()]
    if not names:
        return
    usual = next(each for each in (urls.get("judge"), judging.usual_judge(a, b, catalog), names[0]) if each in names)
    judge = st.selectbox("Judge both with", names, names.index(str(usual)), key=f"judge both:{a}:{b}")
    key = f"judge both on:{a}:{b}:{judge}"
    if key not in st.session_state:
        st.session_state[key] = judge_on.options((), judging.usual_metrics(a, b, catalog.rater(judge), catalog))
    rubric, metrics = judge_on.choose(judging.comparable_rubrics(catalog), judging.comparable_metrics(catalog), key)
    if not (rubric or metrics):
        st.caption("Choose some metrics, or a rubric.")
        return
    plan = catalog.plan([judge], rubric=rubric) if rubric else judging.plan_for(a, b, judge, metrics, catalog)
    if launching.accept(judging.expected_cost(a, b, plan), "Judge both", "judge both"):
        started = judging.launch(a, b, plan)
        for side, release, run in zip(sides.SIDES, (a, b), started, strict=True):
            if release.run:
                sides.put(side, Release.of_run(run))
        urls.put(judging=",".join(str(run.id) for run in started), judge=judge, metric=None, on=None, page=None)
        st.rerun()
