"""Choose what to judge and with whom, see the calls and the cost, and launch."""

from collections.abc import Sequence

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Split
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.lab import rewrites
from judgeforge_core.services.runs import costs, dead_ends, runs
from judgeforge_core.ui.common import launching, run_results

_SPLITS: dict[str, Split | None] = {"Both": None, "dev": "dev", "test": "test"}


def show(dataset: Dataset, catalog: Catalog, labelled: Sequence[str], judges: Sequence[str]) -> Run | None:
    """Draw the form, and give the run once it is launched. The metrics that have labels come first."""
    metrics = sorted((each.name for each in catalog.every(Metric)), key=lambda name: name not in labelled)
    options = {
        f"Metric: {name} (labelled)" if name in labelled else f"Metric: {name}": (None, [name]) for name in metrics
    }
    rubrics: dict[str, tuple[str | None, list[str]]] = {
        f"Rubric: {each.name}": (each.name, []) for each in catalog.every(Rubric)
    }
    choices = {**dict(list(options.items())[: len(labelled)]), **rubrics, **options}
    usual = rewrites.usual_rubric(dataset)
    start = next((place for place, (rubric, _) in enumerate(choices.values()) if usual and rubric == usual), 0)
    what, who = st.columns(2)
    rubric, metric = choices[what.selectbox("Judge on", list(choices), start)]
    raters = who.multiselect("Judges, or one jury", [each.name for each in catalog.raters()], judges)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        split = _SPLITS[st.selectbox("Dev or test side", list(_SPLITS), width=160)]
        limit = st.number_input("Only the first", 1, 10**9, None, placeholder="All items", width=200)
        fresh = st.checkbox("Ask afresh", help="Otherwise the stored verdict of an identical request is reused.")
    if not raters:
        st.caption("Choose a judge to see the calls and the cost.")
        return None
    plan, selection = catalog.plan(raters, rubric=rubric, metrics=metric), Selection(split=split, limit=limit)
    runs.refuse_paying_for_simulation(dataset, plan)
    cost = costs.expected_cost(dataset, plan, selection, fresh=fresh)
    if not (cost.calls or cost.reused) and any(judge.spec.makes_calls for judge in plan.judges):
        run_results.say_why_none(dead_ends.before_a_run(dataset, plan.deciders[0], plan.metrics))
    if launching.accept(cost, "Launch", "launch"):
        return runs.launch(dataset, plan, selection, fresh=fresh)
    return None
