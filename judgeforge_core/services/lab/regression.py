"""Before an edit of a metric or judge goes live: the old version against the new, on a golden set's dev items."""

from dataclasses import dataclass, replace

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.judging.code import can_judge
from judgeforge_core.services import access
from judgeforge_core.services.analysis import comparison, load_ratings
from judgeforge_core.services.analysis.comparison import Compared
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.lab.experiments import UNSAVED_EDIT, Experiment
from judgeforge_core.services.runs import costs
from judgeforge_core.services.setup import definitions


@dataclass(frozen=True)
class Started:
    experiment: Experiment
    old: Run
    new: Run


def benches(before: Versioned[Spec], after: Metric | Judge) -> list[Experiment]:
    """List where an edit can be tested: nowhere if it changes no verdict, or the scale that the labels are on."""
    if before.of_kind(type(after)).spec.as_judged == after.as_judged:
        return []
    catalog = Catalog()
    if isinstance(after, Metric):
        edited = before.of_kind(Metric)
        metrics = [edited] if after.value_schema == edited.spec.value_schema else []
        judges = catalog.model_judges()
    else:
        metrics = [m for m in catalog.every(Metric) if after.makes_calls or can_judge(after, m.spec)]
        judge = before.of_kind(Judge)
        judges = [judge] if (after.base_url, after.provider) == (judge.spec.base_url, judge.spec.provider) else []
    return [
        Experiment(dataset, judge, metric)
        for dataset in datasets.listing()
        if dataset.kind == "golden" and not dataset.simulated and (labelled := load_ratings.labelled_metrics(dataset))
        for metric in metrics
        if metric.name in labelled
        for judge in judges
    ]


def expected_cost(experiment: Experiment, after: Metric | Judge) -> CostEstimate:
    before: Versioned[Spec] = experiment.metric if isinstance(after, Metric) else experiment.judge
    unsaved = _edited(experiment, replace(before, spec=after))
    dev = experiment.side("dev")
    return sum(
        (costs.expected_cost(experiment.dataset, each.plan([each.judge]), dev) for each in (experiment, unsaved)),
        CostEstimate(),
    )


@access.needs("edit")
def start(experiment: Experiment, after: Metric | Judge) -> Started:
    """Run the old version and the edit on the dev items. The edit is stored as a draft; nothing goes live."""
    dev = experiment.side("dev")
    if not dev.item_ids:
        raise InputError(f"'{experiment.dataset.name}' has no labelled dev items.")
    edited = _edited(experiment, definitions.save_draft(after, UNSAVED_EDIT))
    started = Started(experiment, *(each.launch([each.judge], dev) for each in (experiment, edited)))
    access.log("edit", "Started a test of an edit", f"{after.name} on {experiment.dataset.name}")
    return started


def outcome(started: Started) -> tuple[RatingsTable, Compared]:
    experiment = started.experiment
    sources = [
        Source(name, run.plan.judges[0], run)
        for name, run in (("the version in use", started.old), ("the edit", started.new))
    ]
    ratings = load_ratings.load(experiment.dataset, experiment.metric, experiment.side("dev"), sources=sources)
    old, new = ratings.judges
    return ratings, comparison.of_columns(ratings, old, new, ratings.reference())


def _edited(experiment: Experiment, version: Versioned[Spec]) -> Experiment:
    if isinstance(version.spec, Metric):
        return replace(experiment, metric=version.of_kind(Metric))
    return replace(experiment, judge=version.of_kind(Judge))
