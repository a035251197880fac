"""One item's scores over time, with what changed between them."""

from collections.abc import Sequence

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import ItemEdit, StoredItem
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import explorer, item_history
from judgeforge_core.services.catalog.explorer import HistoryPoint
from judgeforge_core.services.catalog.item_history import Judging
from judgeforge_core.ui.common import charts, text, urls

MOST_JUDGINGS, MOST_SCALES, MOST_ROWS = 200, 3, 50
# How far before its score a mark stands. They differ, so that all show when they come together.
_MARK_LEAD = {"schema": 0.48, "prompt": 0.4, "edit": 0.32}
_WHY = {  # by a score's `pending_trigger`
    "ingest": "it arrived",
    "run": "a run",
    "import": "imported",
    "backfill": "a backfill",
    "retry": "tried again",
    "manual_requeue": "asked for again",
    "jury_request": "a jury was asked for",
    "anchor_check": "the daily check of anchors",
    "experiment": "an experiment",
    "probe": "a check of the judge",
    "gold_edit": "new reference",
    "context_edit": "new context",
    "item_edit": "the item changed",
}


def show(stored: StoredItem) -> None:
    points = explorer.history(stored)
    if not points:
        return
    text.heading("Score history")
    names = list(dict.fromkeys(point.score.metric for point in points))
    name = urls.pick("History of", names, "history", default=item_history.changed_metric(points)) if names[1:] else None
    of_metric = [point for point in points if name in (None, point.score.metric)]
    judgings = item_history.judgings(stored, of_metric)[-MOST_JUDGINGS:]
    if judgings[1:]:
        _charts(judgings)
    text.table([row for judging in judgings for row in _table_rows(judging)][::-1][:MOST_ROWS])


def _charts(judgings: Sequence[Judging]) -> None:
    """Give each scale that the metric has had a chart of its own, since their values cannot be compared."""
    by_scale: dict[int, list[Judging]] = {}
    scale = 0
    for judging in judgings:
        scale = judging.points[0].score.metric_schema_version if judging.points else scale
        by_scale.setdefault(scale, []).append(judging)
    drawn = [each for each in by_scale.values() if _rows(each)][-MOST_SCALES:]
    if not drawn:
        return
    raters = list(dict.fromkeys(point.score.rater for judging in judgings for point in judging.points))
    for column, on_scale in zip(st.columns([min(len(each), 3) + 1 for each in drawn]), drawn, strict=True):
        metric = [point.metric for judging in on_scale for point in judging.points][-1]
        marks = [mark for judging in on_scale for mark in _marks(judging)]
        with column:
            charts.score_history(metric, _rows(on_scale), marks, [each.number for each in on_scale], raters)


def _rows(judgings: Sequence[Judging]) -> list[dict[str, object]]:
    return [
        {
            "turn": judging.number,
            "value": point.score.value if point.metric.type == "numeric" else None,
            "score": point.metric.show(point.score.value),
            "judge": point.score.rater,
            "line": f"{point.score.rater}:{point.score.order}",
            "why": why(point.score.pending_trigger),
        }
        for judging in judgings
        for point in judging.points
        if point.score.value is not None and point.metric.type != "text"
    ]


def _marks(judging: Judging) -> list[dict[str, object]]:
    labels = {"edit": _edited(judging.edits)} if judging.edits else {}
    for point in judging.points:
        if point.schema_changed:
            labels["schema"] = f"scale {point.score.metric_schema_version}"
        if point.prompt_changed:
            labels["prompt"] = "prompt changed"
    return [
        {"turn": judging.number - _MARK_LEAD[kind], "kind": kind, "label": label, "text": label}
        for kind, label in labels.items()
    ]


def why(trigger: str) -> str:
    """Say in plain words what made an item be judged."""
    return _WHY.get(trigger, trigger.replace("_", " "))


def _edited(edits: Sequence[ItemEdit]) -> str:
    fields = list(dict.fromkeys(field for edit in edits for field in edit.fields))
    return f"{wording.listed(fields or ['item'])} edited"


def _table_rows(judging: Judging) -> list[dict[str, object]]:
    blank = dict.fromkeys(("When", "Judge", "Score", "Why it was judged", "Scale", "Prompt id", "What changed"))
    edits = [blank | {"When": wording.moment(edit.saved_at), "What changed": _edited([edit])} for edit in judging.edits]
    return [*edits, *map(_score_row, judging.points)]


def _score_row(point: HistoryPoint) -> dict[str, object]:
    score = point.score
    changes = {"new scale": point.schema_changed, "prompt changed": point.prompt_changed}
    without_value = "judge error" if score.status == "failed" else score.status
    return {
        "When": wording.moment(score.scored_at),
        "Judge": score.rater,
        "Score": shorten(point.metric.show(score.value), 60) or without_value,
        "Why it was judged": why(score.pending_trigger),
        "Scale": score.metric_schema_version,
        "Prompt id": score.judge_prompt_hash,
        "What changed": ", ".join(change for change, happened in changes.items() if happened),
    }
