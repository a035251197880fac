"""Whether a run's judge is validated on its metrics, and the audit that checks it where it is not."""

from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.services.analysis import validation
from judgeforge_core.services.analysis.results import Summary
from judgeforge_core.services.analysis.validation import Validation
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.review import labelling

AUDIT_SIZE = 50


@dataclass(frozen=True, kw_only=True)
class RunValidation:
    validated: list[Validation]  # each with at least one scorecard
    unchecked: list[str]  # the names of the other metrics


def validate_run(dataset: Dataset, run: Run, found: Summary) -> RunValidation:
    """Sort a run's metrics by whether its judge was measured against labels. Text and archived ones are left out."""
    catalog = Catalog()
    every = [
        validation.find(found.rater, metric, dataset, found.levels[metric.name].n)
        for metric in run.plan.metrics
        if found.levels[metric.name].n and metric.spec.type != "text" and catalog.find(Metric, metric.name)
    ]
    return RunValidation(
        validated=[each for each in every if each.cards], unchecked=[each.metric for each in every if not each.cards]
    )


def ensure_audit(dataset: Dataset, metric: str, judge_id: int) -> None:
    """Draw a random sample of the judge's items to label, unless an earlier one still has open items."""
    if not any(each.open_to_me and (each.metric, each.lane) == (metric, "audit") for each in labelling.lanes(dataset)):
        labelling.draw_audit(dataset, [Catalog().get(Metric, metric)], AUDIT_SIZE, judge_ids=[judge_id])
