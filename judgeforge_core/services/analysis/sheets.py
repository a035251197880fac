"""Give a scored file back as the sheet that it was, with score and explanation columns."""

import io
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.rubrics import Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.verdicts import Status, Verdict
from judgeforge_core.files.export import OTHER_ITEMS, Sheet, write_xlsx
from judgeforge_core.services import access
from judgeforge_core.services.analysis import results, validation
from judgeforge_core.services.analysis.sentences import sheets as sentences
from judgeforge_core.services.data import uploads
from judgeforge_core.settings import zone
from judgeforge_core.store import answers, datasets, item_batches, items, reviews
from judgeforge_core.store import uploads as upload_store
from judgeforge_core.store.answers import RunItem
from judgeforge_core.store.uploads import Upload

# A row's own cells, the item's number, the run's scores by metric, and what to say where there is none.
_Line = tuple[list[Any], int, dict[str, Score], str]


@access.needs("edit")
def scored_sheet(run: Run, rater_version_id: int | None = None) -> bytes:
    """Give the file that was imported before the run. Items that the run judged besides get a sheet of their own."""
    rater = next((r for r in run.plan.deciders if r.version_id == rater_version_id), run.plan.deciders[0])
    judged = {item.item_pk: item for item in answers.run_items(run.id, None)}
    headers = datasets.headers(run.dataset_id) or {field: field for field in Item.model_fields}
    if not any(field == "id" for field in headers.values()):
        headers = {"item id": "id"} | headers

    if upload := uploads.scored_by(run):
        written = [column.header for column in upload.columns]
        sheets = [_with_scores("Data", written, _lines_of_file(run, rater, judged, upload), run)]
        if others := sorted(judged.keys() - set(upload_store.item_ids(upload.id))):
            lines = _lines_of_items(run, rater, judged, item_batches.each_item(others), headers)
            sheets.append(_with_scores(OTHER_ITEMS, list(headers), lines, run))
    else:
        is_live = datasets.by_id(run.dataset_id).kind == "live"
        every = item_batches.each_item(sorted(judged)) if is_live else item_batches.every(run.dataset_id)
        sheets = [_with_scores("Data", list(headers), _lines_of_items(run, rater, judged, every, headers), run)]

    about = [
        *sentences.about(rater.title, run.id, run.plan.weighing),
        *(_validated(run, rater, metric) for metric in run.plan.metrics if metric.spec.type != "text"),
    ]
    file = io.BytesIO()
    write_xlsx(file, sheets, about=about)
    access.log("export", "Exported a scored sheet", f"run {run.id} of {datasets.by_id(run.dataset_id).name}")
    return file.getvalue()


def _with_scores(name: str, headers: list[str], lines: Iterator[_Line], run: Run) -> Sheet:
    metrics, weighing = run.plan.metrics, run.plan.weighing
    labels = {m.name: _labels(run.dataset_id, m) for m in metrics}
    added = []
    for metric in metrics:
        added += [f"{metric.name} score", f"{metric.name} explanation"]
        if labels[metric.name]:
            added.append(f"{metric.name} label")
    added += ["rubric total", "rubric verdict"]
    if set(map(name_key, added)) & set(map(name_key, headers)):  # a scored sheet that is scored again
        added = [f"{column} (run {run.id})" for column in added]

    total_cells = lru_cache(partial(_total_cells, weighing))  # most rows repeat a few combinations of scores

    def rows() -> Iterator[list[Any]]:
        for row, item_pk, given, why_not in lines:
            for metric in metrics:
                row += _score_cells(metric.spec, given.get(metric.name), why_not)
                if labels[metric.name]:
                    row.append(labels[metric.name].get(item_pk))
            yield row + total_cells(tuple((name, score.status, score.value) for name, score in given.items()))

    return Sheet(name, [*headers, *added], rows())


def _total_cells(weighing: Weighing, given: tuple[tuple[str, Status, Value | None], ...]) -> list[Any]:
    total = weighing.total({name: Verdict(status, value) for name, status, value in given})
    if total is None:
        return [None, None]
    return [round(total.value, 4), f"{total.verdict} (partial)" if total.partial else total.verdict]


def _validated(run: Run, rater: Rater, metric: Versioned[Metric]) -> str:
    scored = len(answers.run_items(run.id, 2 * validation.ENOUGH_LABELS))
    found = validation.find(rater, metric, datasets.by_id(run.dataset_id), scored)
    return found.sentence or sentences.not_validated(metric.name)


def _lines_of_file(run: Run, rater: Rater, judged: dict[int, RunItem], upload: Upload) -> Iterator[_Line]:
    """A row whose answer was replaced since keeps its scores, which are of the text beside them, but not its labels."""
    given = {result.item_pk: result.scores for result in results.by_item(run, rater)}
    for rows in item_batches.split_by_revision(upload_store.rows(upload.id), lambda row: row.revision_id):
        read = {row.item_id: judged[row.item_id].revision_id for row in rows if row.item_id in judged}
        revisions = items.by_revision_id({*read.values(), *(row.revision_id for row in rows)})
        edited = items.edited(row.item_id for row in rows)
        for row in rows:
            shown = revisions[read.get(row.item_id, row.revision_id)].item
            cells = uploads.cells(upload, row, revisions[row.revision_id].item, shown)
            is_replaced = row.item_id in edited and not shown.same_answer(edited[row.item_id].item)
            labelled_as = 0 if is_replaced else row.item_id
            yield cells, labelled_as, given.get(row.item_id, {}), sentences.not_judged(run.id)


def _lines_of_items(
    run: Run, rater: Rater, judged: dict[int, RunItem], every: Iterator[StoredItem], headers: dict[str, str]
) -> Iterator[_Line]:
    """Give each item as it stands now, with the run's scores if they are of these very texts."""
    coming = results.by_item(run, rater)  # in the same order as the items
    result = next(coming, None)
    for stored in every:
        cells = [_cell(stored, header, field) for header, field in headers.items()]
        while result and result.item_pk < stored.id:
            result = next(coming, None)
        if stored.id in judged and judged[stored.id].changed:
            yield cells, stored.id, {}, sentences.changed_since(run.id)
        else:
            scores = result.scores if result and result.item_pk == stored.id else {}
            yield cells, stored.id, scores, sentences.not_judged(run.id)


def _labels(dataset_id: int, metric: Any) -> dict[int, str]:
    shown: dict[int, list[str]] = {}
    for review in reviews.standing(dataset_id, metric):
        shown.setdefault(review.item_pk, []).append(metric.spec.show(review.value))
    return {item_pk: ", ".join(values) for item_pk, values in shown.items()}


def _cell(stored: StoredItem, header: str, field: str) -> Any:
    item = stored.item
    if field == "created_at":
        return item.created_at and item.created_at.astimezone(zone()).replace(tzinfo=None)
    if field == "steps":
        return item.model_dump(include={"steps"}).get("steps")
    value = getattr(item, field) if field else item.metadata.get(header, item.metadata.get(header.partition(".")[2]))
    return None if value == {} else value


def _score_cells(metric: Metric, score: Score | None, why_not: str) -> list[Any]:
    if score is None:
        return [None, f"{why_not} {sentences.ON_THE_LAST_TURN}" if metric.scope == "conversation" else why_not]
    if score.value is None:
        return [None, f"{score.status.capitalize()}: {score.explanation}"]
    return [score.value if metric.type == "numeric" else metric.show(score.value), score.explanation]
