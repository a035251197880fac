"""Store what a study certifies: when someone saves a cascade, and by itself for the cascades of monitors."""

from dataclasses import replace
from itertools import takewhile

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.analysis import cascade_study
from judgeforge_core.services.analysis.cascade_study import Study
from judgeforge_core.services.analysis.sentences import cascades as sentences
from judgeforge_core.services.analysis.sentences.juries import rename_or_replace
from judgeforge_core.services.catalog import certificates, datasets
from judgeforge_core.services.catalog.certificates import Standing
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions
from judgeforge_core.stats.cascade import FEWEST_ITEMS
from judgeforge_core.store import certificates as certificate_store
from judgeforge_core.store import definitions as stored
from judgeforge_core.store.postgres import db

# Each refusal makes the wait for the next try longer, so that trying often does not certify by luck.
PATIENCE, LONGEST_WAIT = 1.5, 5000


@access.needs("edit")
def save(study: Study, name: str, *, overwrite: bool = False) -> Versioned[Jury]:
    """Save a cascade with its certificate, if it has one. Another jury of that name needs `overwrite`."""
    members = [column.name for column in (*study.cheap, study.final)]
    jury = Jury.parse(name=name, judges=members, strategy="cascade", max_disagreement=study.max_disagreement)
    with db.transaction():
        db.lock("definitions")
        before = stored.find(Jury, jury.name)
        if before and not overwrite and (before.archived or before.spec != jury.changed(name=before.name)):
            raise ConflictError(f"There is already another jury '{before.name}'. {rename_or_replace()}")
        saved = definitions.save(jury).stored
        _record(plan_of(saved, [study.ratings.metric]), study, accept=True)
        access.log("edit", "Saved a cascade", f"{saved.name} on {study.ratings.metric.name}")
    return saved


@access.needs("edit")
def certify(jury: Versioned[Jury], dataset: Dataset, metric: Versioned[Metric]) -> Study:
    """Learn a saved cascade anew from a dataset's stored scores."""
    plan = plan_of(jury, [metric])
    study = _study(plan, dataset)
    with db.transaction():
        _record(plan, study, accept=True)
        access.log("edit", "Certified a cascade" if study.rule else "Tried to certify a cascade", jury.name)
    return study


def renew() -> None:
    """Certify the monitors' cascades that escalate everything, once their last judge has said enough."""
    for monitor, plan in monitors.working():
        for standing in certificates.standings(plan, monitor.dataset_id):
            if not standing.rule and _is_due(plan, standing):
                _try(replace(plan, metrics=(standing.metric,)), datasets.by_id(monitor.dataset_id))


def plan_of(jury: Versioned[Jury], metrics: list[Versioned[Metric]]) -> Plan:
    """Its members may be recorded or archived, which no run could ask."""
    versions = Versions()
    return Plan(tuple(metrics), tuple(map(versions.in_use, versions.members(jury))), jury=jury)


def _is_due(plan: Plan, standing: Standing) -> bool:
    assert plan.last_judge
    scored = certificate_store.count_scored(standing.dataset_id, standing.metric.id, plan.last_judge.id)
    if not standing.own:
        return scored >= FEWEST_ITEMS
    refusals = sum(1 for _ in takewhile(lambda each: each.state == "refused", reversed(standing.own)))
    wait = min(FEWEST_ITEMS * PATIENCE ** min(refusals, 20), LONGEST_WAIT)
    return abs(scored - standing.own[-1].scored) >= wait  # fewer, once items have been deleted


def _try(plan: Plan, dataset: Dataset) -> None:
    try:
        study = _study(plan, dataset)
        # Once certified, it hears little more from its last judge. So it waits until it can spare most of what it may.
        _record(plan, study, accept=study.is_worthwhile and not (study.shortfall and study.shortfall.is_large))
    except InputError as error:
        certificate_store.add(plan, dataset.id, "refused", None, str(error))


def _study(plan: Plan, dataset: Dataset) -> Study:
    assert plan.jury and plan.last_judge
    return cascade_study.study(
        dataset,
        plan.metrics[0],
        plan.last_judge.name,
        [judge.name for judge in plan.first_judges],
        max_disagreement=plan.jury.spec.max_disagreement,
        look=None,
    )


def _record(plan: Plan, study: Study, *, accept: bool) -> None:
    versions, dataset = Versions(), study.ratings.dataset
    asked = [versions.signature(plan.metrics[0], judge) for judge in plan.judges]
    if asked != [column.signature for column in (*study.cheap, study.final)]:
        raise InputError("The scores are from other versions of the judges or the metric than the cascade uses.")
    if study.rule and accept:
        certificate_store.add(
            plan, dataset.id, "certified", study.rule, sentences.promise(study), escalated=study.escalated.value
        )
    else:
        certificate_store.add(plan, dataset.id, "refused", None, sentences.not_yet(study))
