"""The Explorer's table: a row for each item, and a column for each metric.

It is an HTML table whose headings and names are links. `st.dataframe` would sort only the page that it was sent, and
its canvas has no links and wraps no text. The template escapes every value.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl

import jinja2
import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.feedback import Feedback
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.messages import text_of
from judgeforge_core.domain.selection import Selection, Sort
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import excerpts, feedback, matches
from judgeforge_core.services.catalog.explorer import Judged
from judgeforge_core.services.catalog.score_columns import Column
from judgeforge_core.ui.common import answers, searching, urls

EXCERPT = 240
_PARTS = Path(__file__).parent / "item_table_parts"
_KEY = "item table"


@dataclass(frozen=True, kw_only=True)
class _Heading:
    name: str
    rater: str = ""
    address: str = ""  # of the view that a click leads to
    hint: str = ""
    sorted: str = ""  # as `aria-sort` names the direction


@dataclass(frozen=True)
class _Cell:
    words: str = ""
    tone: str = ""
    remark: str = ""


@dataclass(frozen=True, kw_only=True)
class _Row:
    name: str
    address: str
    when: str
    question: str
    answers: list[str]
    cells: list[_Cell]
    remarks: list[tuple[str, str]]  # a label and its text


def asked_sort(columns: Mapping[str, Column]) -> Sort:
    """Read the order from the address. Without `by`, worst and best are of the metric that is filtered by."""
    asked, column = urls.get("sort"), columns.get(urls.get("by") or urls.get("metric") or "")
    if asked in ("worst", "best") and column and column.metric.type != "text":
        return Sort(metric=column.metric.name, judge=column.rater, reverse=asked == "best")
    return Sort(reverse=asked == "oldest")


def describe(sort: Sort, columns: Mapping[str, Column]) -> str:
    if not sort.metric:
        return "Oldest first." if sort.reverse else "Newest first."
    column = columns[sort.metric]
    title = sort.metric if column.title == sort.metric else f"on '{column.title}'"
    if not column.metric.has_direction:
        return f"By {column.title}, as scored by {sort.judge}."
    return f"{'Best' if sort.reverse else 'Worst'} {title} first, as scored by {sort.judge}."


def show(
    dataset: Dataset,
    selection: Selection,
    found: Sequence[Judged],
    columns: Mapping[str, Column],
    sort: Sort,
    *,
    formatted: bool,
) -> None:
    given = feedback.of_items(dataset.id, [each.stored.id for each in found])
    matched = matches.of_items(dataset.id, selection, found)
    explained = columns.get(sort.metric or selection.metric or "")
    whole = explained is not None and explained.metric.scope == "conversation"
    rows = [
        _Row(
            name=shorten(each.stored.name, 40),
            address=urls.changed(item=each.stored.name, show="conversation" if whole else None),
            when=wording.moment(each.stored.item.created_at) if each.stored.item.created_at else "",
            question=excerpts.question(each.stored.item, EXCERPT),
            answers=_answers(each.stored.item, formatted=formatted),
            cells=[_cell(column, each) for column in columns.values()] or [_without_score(each, "not judged")],
            remarks=[
                *_explanation(explained, each),
                *searching.passages(matched[each.stored.id]),
                *_feedback(given.get(each.stored.id)),
            ],
        )
        for each in found
    ]
    _mount(_template().render(headings=_headings(columns, sort), rows=rows))


def _headings(columns: Mapping[str, Column], sort: Sort) -> list[_Heading]:
    is_newest = not (sort.metric or sort.reverse)
    by_time = _Heading(
        name="Item and time",
        address=urls.changed(sort="oldest" if is_newest else None, by=None, page=None),
        hint="Oldest first" if is_newest else "Newest first",
        sorted="" if sort.metric else "descending" if is_newest else "ascending",
    )
    by_score = [_score_heading(column, sort) for column in columns.values()]
    return [by_time, _Heading(name="Question and answer"), *(by_score or [_Heading(name="Scores")])]


def _score_heading(column: Column, sort: Sort) -> _Heading:
    metric, rater = column.metric, shorten(column.rater, 20)
    if metric.type == "text":
        return _Heading(name=shorten(column.title, 60), rater=rater)
    is_sorted = sort.metric == metric.name
    following = "best" if is_sorted and not sort.reverse else "worst"
    direction = "descending" if sort.reverse == metric.higher_is_better else "ascending"
    return _Heading(
        name=shorten(column.title, 60),
        rater=rater,
        address=urls.changed(sort=following, by=metric.name, page=None),
        hint=f"{following.capitalize()} first" if metric.has_direction else "Sort by category",
        sorted=direction if is_sorted else "",
    )


def _answers(item: Item, *, formatted: bool) -> list[str]:
    def start(answer: str) -> str:
        written = text_of([answer])[: 4 * EXCERPT]
        lines = answers.without_markup(written).splitlines() if formatted else [written]
        return shorten(" · ".join(filter(str.strip, lines)), EXCERPT)

    if item.output is None:
        return [excerpts.answer(item, EXCERPT)]
    if item.output_b is None:
        return [start(item.output)]
    return [f"A: {start(item.output)}", f"B: {start(item.output_b)}"]


def _cell(column: Column, judged: Judged) -> _Cell:
    score = column.score_of(judged)
    if not score:
        return _without_score(judged, "")
    remarks = [f"by {shorten(score.rater, 20)}"] if score.rater != column.rater else []
    metric = column.metric
    if score.metric_schema_version != column.schema_version:
        metric = judged.metrics[score.metric_version_id].spec
        remarks.append("earlier scale")
    if judged.pending:
        remarks.append("pending")
    remark = ", ".join(remarks)
    if score.value is None:
        return _Cell("judge error", "error", remark) if score.status == "failed" else _Cell(remark="skipped")
    words, number = shorten(metric.show(score.value), 20), metric.number(score.value)
    if number is None or metric.goodness(number) == 0.5:
        return _Cell(words, remark=remark)
    return _Cell(f"✓ {words}", "good", remark) if metric.goodness(number) > 0.5 else _Cell(f"✕ {words}", "bad", remark)


def _without_score(judged: Judged, otherwise: str) -> _Cell:
    return _Cell(remark="pending" if judged.pending else otherwise)


def _explanation(column: Column | None, judged: Judged) -> list[tuple[str, str]]:
    """Give the judge's reason for the score that is sorted or filtered by."""
    if not (column and (score := column.score_of(judged))):
        return []
    telling = judged.telling_score(score.metric, score.rater)
    return [(f"{telling.rater}:", shorten(telling.explanation, EXCERPT))] if telling.explanation else []


def _feedback(given: Feedback | None) -> list[tuple[str, str]]:
    if not given:
        return []
    thumb = {True: "thumbs up", False: "thumbs down", None: "no thumb"}[given.value]
    return [("End user:", f"{thumb}. Comment: {shorten(given.comment, EXCERPT)}" if given.comment else thumb)]


def _mount(table: str) -> None:
    """The component is declared on each drawing, since its registry belongs to the running server."""
    component = st.components.v2.component(
        "item_table",
        html='<div class="item-table" role="region" aria-label="Table of items" tabindex="0"></div>',
        css=_part("table.css"),
        js=_part("table.js"),
        isolate_styles=False,
    )
    component(key=_KEY, data={"html": table}, on_followed_change=_follow)


def _follow() -> None:
    if followed := st.session_state[_KEY].get("followed"):
        st.query_params.from_dict(dict(parse_qsl(str(followed))))


@cache
def _part(name: str) -> str:
    return (_PARTS / name).read_text("utf-8")


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(_part("table.html"))
