"""A pairwise judge's opinion on the two versions."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.raters import is_jury
from judgeforge_core.services.analysis.releases import head_to_head
from judgeforge_core.services.analysis.releases.diff import ReleaseDiff
from judgeforge_core.services.analysis.releases.head_to_head import HeadToHead
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.ui.common import controls, launching, text, urls


def show(a: Release, b: Release, catalog: Catalog, scores: ReleaseDiff | None) -> HeadToHead | None:
    """The judge of the scores is asked here too, unless another is chosen."""
    scorer, loaded = (scores.judge, (scores.a.answers, scores.b.answers)) if scores else (None, None)
    models = [judge.name for judge in catalog.model_judges()]
    judges = [rater.name for rater in catalog.raters() if rater.name in models or is_jury(rater)]
    if a.dataset.simulated or b.dataset.simulated:
        st.markdown("On your own versions, a model can read both answers to each question, and say which is better.")
        return None
    if not models:
        st.markdown("A model can read both answers to each question, and say which is better.")
        controls.link("judges", "Connect a model")
        return None
    run = head_to_head.latest_run(a, b)
    if run and not launching.follow([run]):
        return None
    metrics = {metric.name: metric for metric in head_to_head.metrics_offered(catalog)}
    result = st.container()
    judge, name = judges[0], next(iter(metrics))
    if len(judges) > 1:
        judge = urls.pick("Pairwise judge", judges, "pair_judge", default=run.plan.deciders[0].name if run else scorer)
    if len(metrics) > 1:
        name = urls.pick(
            "Pairwise metric", list(metrics), "pair_metric", default=run.plan.metrics[0].name if run else None
        )
    metric = metrics[name]
    found = head_to_head.count(a, b, metric, judge, loaded) if metric.id else None
    with result:
        if found:
            text.lead(found.conclusion)
            text.note(found.how_far_validated)
            text.how_we_know(wording.basis(found.basis))
        else:
            text.say(f"{judge} reads both answers to each question, in both orders, and says which is better.")
    if not found or found.stale or found.basis.left_out.not_judged:
        label = "Judge the other pairs" if found else "Add a pairwise judge"
        if launching.accept(head_to_head.expected_cost(a, b, metric, judge, loaded), label, "judge pairs"):
            head_to_head.launch(a, b, metric, judge)
            st.rerun()
    return found
