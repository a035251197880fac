"""Have one judge score both versions of a bot, so that they can be compared."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import access
from judgeforge_core.services.analysis import results
from judgeforge_core.services.analysis.releases.diff import ReleaseDiff
from judgeforge_core.services.analysis.releases.release import MOST_ITEMS, Release
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import costs, runs
from judgeforge_core.store import answers, bot_versions, search
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import of_revisions


def usual_judge(a: Release, b: Release, catalog: Catalog) -> str | None:
    """Name a judge that has scored one of the two, and can score more."""
    usable = {rater.name for rater in catalog.raters()}
    return next((name for name in (*a.scorers(), *b.scorers()) if name in usable), None)


def usual_metrics(a: Release, b: Release, rater: Rater, catalog: Catalog) -> list[str]:
    """Name the metrics that the judge scored either on, or else those of the default rubric that apply."""
    names = [name for side in (a, b) for name in side.scorers().get(rater.name, ())]
    if not names and catalog.find(Rubric, DEFAULT_RUBRIC):
        names = [metric.name for metric in results.metrics_that_apply(b.dataset, rater)]
    return [name for name in dict.fromkeys(names) if name in comparable_metrics(catalog)]


def comparable_metrics(catalog: Catalog) -> list[str]:
    return [metric.name for metric in catalog.every(Metric) if metric.spec.has_direction]


def comparable_rubrics(catalog: Catalog) -> list[str]:
    return [
        rubric.name
        for rubric in catalog.every(Rubric)
        if any(metric.spec.has_direction for metric in catalog.metrics_of(rubric.spec))
    ]


def plan_for(a: Release, b: Release, judge: str, metrics: Sequence[str], catalog: Catalog) -> Plan:
    """Keep the rubric that weighed these metrics in either version, so that the total stays the same."""
    for side in (b, a):
        for run in [side.run] if side.run else runs.recent(side.dataset, ["golden"], 1):
            rubric = run.plan.rubric and catalog.find(Rubric, run.plan.rubric.name)
            if rubric and set(metrics) <= {metric.name for metric in catalog.metrics_of(rubric.spec)}:
                return catalog.plan([judge], rubric=rubric.name, metrics=metrics)
    return catalog.plan([judge], metrics=metrics)


def expected_cost(a: Release, b: Release, plan: Plan) -> CostEstimate:
    both = [costs.expected_cost_of_chosen(of_revisions(_revisions(side, plan)), plan) for side in (a, b)]
    return replace(both[0] + both[1], items=both[0].items + both[1].items)


@access.needs("edit")
def launch(a: Release, b: Release, plan: Plan) -> list[Run]:
    """Start a run for each version, or for neither."""
    with db.transaction():
        access.log("edit", "Started runs of two versions", f"{a.dataset.name} and {b.dataset.name}")
        return [_launch(side, plan) for side in (a, b)]


def under_way(a: Release, b: Release) -> list[Run]:
    """Find the runs that are still judging either version."""
    found = (run for side in (a, b) for run in ([side.run] if side.run else runs.recent(side.dataset, ["golden"], 5)))
    return list({run.id: run for run in found if run.purpose != "monitor" and runs.unfinished_judges(run)}.values())


def unjudged(found: ReleaseDiff) -> int:
    """Count the answers that judging again would bring in, on the metric that lacks the most in each version."""
    sides = ([side.metrics[each.metric.name].basis.left_out for each in found.changes] for side in (found.a, found.b))
    return sum(
        max(out.not_judged + out.answer_replaced + out.reference_edited + out.other_version for out in side)
        for side in sides
    )


def _launch(side: Release, plan: Plan) -> Run:
    revisions = _revisions(side, plan)
    if not side.run:
        return runs.launch(side.dataset, plan, revisions=revisions)
    # As a golden run it would be the dataset's latest, and the gate would check the earlier answers.
    return runs.launch(
        side.dataset,
        plan,
        revisions=revisions,
        purpose="probe",
        title=f"The answers of run {side.run.id}: {plan.title}",
        once_key=f"{bot_versions.AGAIN}{uuid4()}",
    )


def _revisions(side: Release, plan: Plan) -> list[int]:
    runs.refuse_paying_for_simulation(side.dataset, plan)
    if side.run and plan.conversation_metrics and answers.any_changed(side.run):
        raise InputError(
            f"The conversations of run {side.run.id} have changed since, and a judge reads a conversation only as it "
            f"stands now. Leave out {plan.conversation_metrics[0].name}, or upload those answers again."
        )
    if side.run:
        return [item.revision_id for item in answers.run_items(side.run.id, None)]
    return bot_versions.latest_revisions(search.newest(side.dataset.id, Selection(tags=side.tags), MOST_ITEMS))
