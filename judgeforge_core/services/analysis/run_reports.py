"""A run's scores beside its items' labels."""

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.catalog import datasets


def labelled_metrics(run: Run) -> list[Versioned[Metric]]:
    dataset = datasets.by_id(run.dataset_id)
    return [m for m in run.plan.metrics if m.spec.type != "text" and load_ratings.labelled_items(dataset, m)]


def ratings_of(run: Run, metric: Versioned[Metric], selection: Selection | None = None) -> RatingsTable:
    """The run's own items and scores, with the labels that they have now."""
    within = Selection(
        split=selection.split if selection else None,
        tags=selection.tags if selection else (),
        item_ids=load_ratings.labelled_in(run),
    )
    return load_ratings.load(
        datasets.by_id(run.dataset_id), metric, within, sources=load_ratings.sources_of(run), look=f"Run {run.id}"
    )
