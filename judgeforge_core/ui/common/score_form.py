"""Choose a judge and metrics for a file, see the cost, and launch."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.analysis import results
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data.uploads import LatestFile
from judgeforge_core.services.runs import costs, dead_ends, runs, usual_choice
from judgeforge_core.ui.common import launching, run_results, text


def show(dataset: Dataset, catalog: Catalog, file: LatestFile, last: Run | None) -> Run | None:
    """Draw the form with the choices of the last run, and give the run once it is launched."""
    usual = usual_choice.after(last, catalog)
    if usual.lost:
        names = wording.listed(f"'{name}'" for name in usual.lost)
        lost = f"{names}, which {'are' if usual.lost[1:] else 'is'} archived"
        text.alert("info", f"The last run used {lost}. Restore that to get comparable scores, or choose anew.")
    raters, rubrics = [each.name for each in catalog.raters()], [each.name for each in catalog.every(Rubric)]
    left, right = st.columns(2)
    judge = left.selectbox("Judge", raters, raters.index(usual.rater) if usual.rater else None)
    rubric = right.selectbox("Rubric", rubrics, rubrics.index(usual.rubric) if usual.rubric else None)
    if not (judge and rubric):
        return None
    rater = catalog.rater(judge)
    apply = [each.name for each in results.metrics_that_apply(dataset, rater, rubric)]
    metrics = catalog.metrics_of(catalog.get(Rubric, rubric).spec)
    every = [each.name for each in metrics]
    offered = usual.among(apply) if usual.rater in (None, judge) and rubric == usual.rubric else apply
    key = f"metrics:{dataset.id}:{rater.id}:{rubric}"
    chosen = st.multiselect("Metrics that apply to this file", every, offered, key=key)
    others = f"Also score the {wording.count(file.others, 'item')} of this dataset that the latest file lacks"
    selection = ALL if file.others and st.checkbox(others) else file.selection
    if not chosen:
        st.caption("Choose a metric." if apply else "This judge can score none of the rubric's metrics on these items.")
        run_results.say_why_none([] if apply else dead_ends.before_a_run(dataset, rater, metrics))
        return None
    plan = catalog.plan([judge], rubric=rubric, metrics=chosen)
    if launching.accept(costs.expected_cost(dataset, plan, selection), "Score the file", "score"):
        return runs.launch(dataset, plan, selection)
    return None
