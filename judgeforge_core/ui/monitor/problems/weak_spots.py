"""Where it fails: the kinds of question that fail more than the rest."""

from functools import partial

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problems import weak_spots
from judgeforge_core.services.monitoring.problems.sentences import weak_spots as sentences
from judgeforge_core.services.monitoring.problems.weak_spots import Survey, WeakSpot
from judgeforge_core.ui.common import charts, contents, items, text, urls

_EXAMPLES, _PAGE = 3, 10


def show(dataset: Dataset, author: str) -> None:
    choices = weak_spots.choices(dataset)
    if not choices:
        text.lead("Nothing here has been scored on a metric that an answer can fail.")
        text.say("Judge a few hundred answers, and this view finds the kinds of question that fail more than the rest.")
        urls.link("runs", "Start a run")
        return
    left, middle, right = st.columns(3)
    with left:
        metric = urls.pick("Metric", list(choices), "metric", resets=["judge"])
    with middle:
        judge = urls.pick("Judge", choices[metric], "judge")
    with right:
        periods = [str(each) for each in weak_spots.PERIODS]
        days = urls.pick_optional("Period", periods, "days", "All days", shown="Last {} days".format)
    with st.spinner("Comparing the questions. The first time takes a few seconds."):
        survey = weak_spots.find_lately(dataset, metric, judge, int(days) if days else None)
    text.lead(sentences.summary(survey))
    if survey.repeats:
        with st.container(border=True, gap="xsmall"):
            text.say(sentences.REPEATS)
            for each in survey.repeats:
                urls.link("explorer", shorten(sentences.repeat(each), 115), "open_in_new", item=each.item)
    if not survey.spots:
        _next_steps(survey, judge)
    for spot in survey.spots:
        with st.container(border=True):
            _spot(survey, spot, judge, author)
    basis = wording.sentences(wording.basis(survey.basis), sentences.choices(survey)) if survey.basis else ""
    text.how_we_know(basis, sentences.METHOD)


def _next_steps(survey: Survey, judge: str) -> None:
    metric, week = survey.metric.name, weak_spots.PERIODS[0]
    if survey.searched < weak_spots.ENOUGH and not survey.days:
        urls.link("runs", "Start a run")
    elif not survey.days and not survey.has_few_failures and survey.failures:
        label = f"Look at the last {week} days, where a recent break shows"
        urls.link("problems", label, view=weak_spots.VIEW, metric=metric, judge=judge, days=week)
    if survey.failures:
        urls.link(
            "explorer", f"Read the worst {wording.unit(survey.metric)}s", metric=metric, judge=judge, sort="worst"
        )


def _spot(survey: Survey, spot: WeakSpot, judge: str, author: str) -> None:
    key = f"spot:{next(iter(spot.items), 0)}"
    text.heading(sentences.headline(spot))
    left, right = st.columns(2, gap="large")
    with left:
        text.say(sentences.extent(survey, spot))
        _make_problem(survey, spot, author, key)
    with right:
        bars = [("These", spot.rate, *spot.interval), ("The rest", spot.rest_rate, spot.rest_rate, spot.rest_rate)]
        charts.shares_that_fail(
            [
                {"name": name, "value": rate, "shown": wording.percent(rate), "low": low, "high": high}
                for name, rate, low, high in bars
            ],
            "The share that fails among these questions, and among the rest",
        )
    for column, example in zip(st.columns(_EXAMPLES), explorer.judged(spot.failing[:_EXAMPLES]), strict=False):
        with column:
            items.listing([example], survey.metric, judge, key=key)
    label = f"All {len(spot.items):,}{' in the sample' if survey.is_sample else ''}, the failing ones first"
    contents.fold(label, f"{key}:all", partial(_members, survey, spot, judge, key))


# A fragment, so that the click is about the spot on screen even if new scores have come since.
@st.fragment
def _make_problem(survey: Survey, spot: WeakSpot, author: str, key: str) -> None:
    problem, place = weak_spots.problem_of(survey.dataset, spot), st.empty()
    if not problem and access.may("edit") and place.button("Make a problem", key=f"{key}:make", icon=":material/add:"):
        with text.problems():
            problem = weak_spots.make_problem(survey, spot, author)
    if problem:
        with place.container():
            urls.link("problems", "It is a problem now: open it", problem=problem.id)


def _members(survey: Survey, spot: WeakSpot, judge: str, key: str) -> None:
    ordered = list(dict.fromkeys([*spot.failing, *spot.items]))
    pages = -(-len(ordered) // _PAGE)
    page = st.pagination(pages, key=f"{key}:page:{pages}") if pages > 1 else 1
    items.listing(explorer.judged(ordered[(page - 1) * _PAGE : page * _PAGE]), survey.metric, judge, key=f"{key}:all")
