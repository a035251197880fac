"""Everything that one run found."""

from dataclasses import asdict

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import agreement, buckets, datasets, documents, grids, results, runs
from judgeforge_core.services.documents import Document
from judgeforge_core.services.grid import Grid
from judgeforge_core.services.scorecards import learnt_from_labels, scorecard


def labelled_metrics(run: Run) -> list[Versioned[Metric]]:
    labelled = grids.labelled_metrics(datasets.by_id(run.dataset_id))
    return [metric for metric in run.plan.metrics if metric.name in labelled]


def grid_of(run: Run, metric: Versioned[Metric], selection: Selection | None = None) -> Grid:
    """The run's own items and scores, with the labels that they have now."""
    within = Selection(
        split=selection.split if selection else None,
        tags=selection.tags if selection else (),
        item_ids=grids.items_of(run),
    )
    return grids.load(
        datasets.by_id(run.dataset_id), metric, within, sources=grids.sources_of(run), look=f"Run {run.id}"
    )


def document(run: Run) -> Document:
    """For a rater that learnt from the labels, the scorecard is that of the test items."""
    weighing, found = run.plan.weighing, []
    for rater in run.plan.deciders:
        own = results.of_run(run, rater)
        card = buckets.card(own, weighing, buckets.labels_of(own)) if weighing.rubric.buckets else None
        by_bucket = card and {
            name: asdict(card.accuracy(name)) | {"failed": card.failed(name)} for name in card.buckets
        }
        found.append({"name": rater.title, "levels": own.levels, "total": own.totals(weighing), "buckets": by_bucket})
    cards = {}
    for metric in labelled_metrics(run):
        grid = grid_of(run, metric)
        every, test = grid.reference(), agreement.only_test(grid, grid.reference())
        tuned = {column.name: learnt_from_labels(column, metric.spec) and test.n > 0 for column in grid.judges}
        cards[metric.name] = [
            agreement.card_document(scorecard(grid, column, test if tuned[column.name] else every))
            | {"split": "test" if tuned[column.name] else None}
            for column in grid.judges
        ]
    return documents.run(runs.status(run)) | {"results": found, "agreement": cards}
