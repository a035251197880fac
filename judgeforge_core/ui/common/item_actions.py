"""What can be done with one item or a whole filter."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import curation
from judgeforge_core.services.runs import costs, runs
from judgeforge_core.ui.common import launching, text, urls

AS_BEFORE = "As before"


def judge_again(dataset: Dataset, selection: Selection, label: str, *, by_jury: bool = False) -> None:
    """Offer to judge the selection again, with the cost in sight. Earlier scores stay in each item's history."""
    if not access.may("edit"):
        return
    opened = st.popover(
        label,
        icon=":material/groups:" if by_jury else ":material/replay:",
        on_change="rerun",
        key=f"{label}:{st.session_state.get('requeued', 0)}",
    )
    if not opened.open:
        return
    with opened, text.problems():
        catalog, usual = Catalog(), curation.usual_plan(dataset)
        raters = [each.name for each in catalog.raters() if not by_jury or isinstance(each.spec, Jury)]
        if not raters:
            urls.link("judges", "Set one up first", view="Juries" if by_jury else None)
            return
        before = usual.deciders[0].name if usual else None
        rater = st.selectbox(
            "Jury" if by_jury else "By",
            raters,
            raters.index(before) if before in raters else 0,
            key=f"{label}:rater",
            width=380,
        )
        rubrics = sorted((each.name for each in catalog.every(Rubric)), key=lambda name: name != DEFAULT_RUBRIC)
        if usual:
            rubrics.insert(0, AS_BEFORE)
        rubric = st.selectbox("On", rubrics, key=f"{label}:rubric", width=380)
        plan = (
            curation.plan_like(usual, rater) if usual and rubric == AS_BEFORE else catalog.plan([rater], rubric=rubric)
        )
        runs.refuse_paying_for_simulation(dataset, plan)
        if launching.accept(
            costs.expected_cost(dataset, plan, selection, fresh=not plan.jury), "Requeue", f"{label}:go"
        ):
            curation.requeue(dataset, plan, selection)
            st.session_state["requeued"] = st.session_state.get("requeued", 0) + 1
            text.done("Queued. The new scores will appear here, and the old ones stay in the history.")


def copy_to_golden(dataset: Dataset, selection: Selection, label: str = "Copy to a golden set") -> None:
    if not access.may("edit"):
        return
    with st.popover(label, icon=":material/verified:"), text.problems():
        golden = [
            each.name
            for each in datasets.listing()
            if each.kind == "golden" and each.id != dataset.id and each.simulated == dataset.simulated
        ]
        options = list(dict.fromkeys([f"{dataset.name[:90]}-golden", *golden]))
        name = st.selectbox("Golden set, or a new name", options, accept_new_options=True, width=380)
        if st.button("Copy, with their labels", type="primary") and name:
            done = curation.copy_to_golden(dataset, selection, name)
            text.done(
                f"{done.dataset} gained {wording.count(done.accepted, 'item')} and "
                f"{wording.count(done.labels, 'label')}."
            )
