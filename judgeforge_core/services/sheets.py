"""Give a scored file back as the sheet that it was, with score and explanation columns."""

import io
from collections.abc import Iterator
from typing import Any

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.files.export import write_xlsx
from judgeforge_core.services import results
from judgeforge_core.services.imports import batches
from judgeforge_core.settings import zone
from judgeforge_core.store import datasets, items, reviews


def scored_sheet(run: Run, rater_version_id: int | None = None) -> bytes:
    rater = next((r for r in run.plan.deciders if r.version_id == rater_version_id), run.plan.deciders[0])
    headers = datasets.headers(run.dataset_id) or {field: field for field in Item.model_fields}
    if not any(field == "id" for field in headers.values()):
        headers = {"item id": "id"} | headers
    metrics = run.plan.metrics
    labels = {m.name: _labels(run.dataset_id, m) for m in metrics}
    columns = list(headers)
    for metric in metrics:
        columns += [f"{metric.name} score", f"{metric.name} explanation"]
        columns += [f"{metric.name} label"] * bool(labels[metric.name])
    weighing = run.plan.weighing

    def rows() -> Iterator[list[Any]]:
        for batch in batches(results.by_item(run, rater)):
            stored = items.by_id(result.item_pk for result in batch)
            for result in batch:
                row = [_cell(stored[result.item_pk], header, field) for header, field in headers.items()]
                for metric in metrics:
                    row += _score_cells(metric.spec, result.scores.get(metric.name))
                    row += [labels[metric.name].get(result.item_pk)] * bool(labels[metric.name])
                total = result.total(weighing)
                partial = " (partial)" * bool(total and total.partial)
                yield [*row, total and round(total.value, 4), total and total.verdict + partial]

    about = [
        f"Scored by {rater.title} in run {run.id}. An empty score means that the item was skipped or the judge failed; "
        "the explanation says which.",
        f"The total runs from {weighing.low:g} to {weighing.high:g}. Partial: some metrics did not apply to the item.",
        "These are a judge's scores, not people's. Compare them with human labels before you rely on them.",
    ]
    file = io.BytesIO()
    write_xlsx(file, [*columns, "rubric total", "rubric verdict"], rows(), about=about)
    return file.getvalue()


def _labels(dataset_id: int, metric: Any) -> dict[int, str]:
    shown: dict[int, list[str]] = {}
    for review in reviews.standing(dataset_id, metric):
        shown.setdefault(review.item_pk, []).append(metric.spec.show(review.value))
    return {item_pk: ", ".join(values) for item_pk, values in shown.items()}


def _cell(stored: StoredItem, header: str, field: str) -> Any:
    item = stored.item
    if field == "created_at":
        return item.created_at and item.created_at.astimezone(zone()).replace(tzinfo=None)
    value = getattr(item, field) if field else item.metadata.get(header, item.metadata.get(header.partition(".")[2]))
    return None if value == {} else value


def _score_cells(metric: Metric, score: Score | None) -> list[Any]:
    if score is None:
        return [None, "Not judged."]
    if score.value is None:
        return [None, f"{score.status.capitalize()}: {score.explanation}"]
    return [score.value if metric.type == "numeric" else metric.show(score.value), score.explanation]
