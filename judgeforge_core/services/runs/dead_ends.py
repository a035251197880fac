"""Why a run has no result on a metric, or could have none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import ALL
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import excerpts
from judgeforge_core.services.runs import runs, sentences
from judgeforge_core.store import datasets, definitions, items, unscored
from judgeforge_core.store.selection import choose

LONGEST_REASON = 400


@dataclass(frozen=True, kw_only=True)
class DeadEnd:
    """One reason, with all the metrics on which it left the judge without a value."""

    judge: str
    metrics: tuple[str, ...]
    status: Literal["failed", "skipped"]
    items: int | None  # None before a run
    reason: str  # for a failure, the provider's error or what was wrong with the reply
    missing: str | None = None  # the field that the items lack
    unmapped_columns: tuple[str, ...] = ()  # those that became metadata, when none was read as that field


def of_run(run: Run) -> list[DeadEnd]:
    """Find the reasons of the raters that have finished. A jury's members count, as they hold the provider's error."""
    found = unscored.without_any_value(run.id)
    raters = definitions.by_version_id(Spec, (each.judge_version_id for each in found))
    metrics = {metric.version_id: metric for metric in run.plan.metrics}
    examples = items.by_revision_id(each.revision_id for each in found)
    unfinished = set(runs.unfinished_judges(run))
    if unfinished and run.plan.jury:
        unfinished.add(run.plan.jury.id)
    ends = []
    for each in (each for each in found if raters[each.judge_version_id].id not in unfinished):
        metric, item = metrics[each.metric_version_id], examples[each.revision_id].item
        judge, reason = raters[each.judge_version_id].title, shorten(excerpts.masked(each.explanation), LONGEST_REASON)
        end = DeadEnd(judge=judge, metrics=(metric.name,), status=each.status, items=each.items, reason=reason)
        ends.append(_with_missing_field(end, run.dataset_id, metric.spec, item) if each.status == "skipped" else end)
    return _joined(ends)


def before_a_run(dataset: Dataset, rater: Rater, metrics: Sequence[Versioned[Metric]]) -> list[DeadEnd]:
    """Say what the first item lacks, for a dataset to which none of the metrics apply."""
    ends = []
    for stored in items.by_revision_id(choose(dataset.id, ALL).some(1)).values():
        for metric in metrics:
            if reason := metric.spec.skip_reason(stored.item):
                end = DeadEnd(judge=rater.title, metrics=(metric.name,), status="skipped", items=None, reason=reason)
                ends.append(_with_missing_field(end, dataset.id, metric.spec, stored.item))
    return _joined(ends)


def _with_missing_field(end: DeadEnd, dataset_id: int, metric: Metric, item: Item) -> DeadEnd:
    missing, headers = metric.missing_field(item), datasets.headers(dataset_id)
    if missing in (None, "input", "steps"):
        return end
    unmapped = () if missing in headers.values() else tuple(column for column, field in headers.items() if not field)
    return replace(end, missing=missing, unmapped_columns=unmapped)


def _joined(ends: Sequence[DeadEnd]) -> list[DeadEnd]:
    metrics: dict[DeadEnd, tuple[str, ...]] = {}
    for end in ends:
        alike = replace(end, metrics=())
        metrics[alike] = metrics.get(alike, ()) + end.metrics
    return [replace(end, metrics=names) for end, names in metrics.items()]


def sentence(end: DeadEnd, *, on_a_page: bool = False) -> str:
    """Word the reason, and the way out where there is one. A page has lists where the other doors have options."""
    return sentences.dead_end(end, on_a_page=on_a_page)
