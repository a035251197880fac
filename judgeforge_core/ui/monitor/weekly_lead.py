"""A bot on the first screen of the weekly review."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.report_lead import Link, Trend
from judgeforge_core.domain.reports import BotReport
from judgeforge_core.files import trend_chart
from judgeforge_core.files.report import BOT_CHART, PROBLEM_CHART
from judgeforge_core.ui.common import text, urls

HALVES = (3, 2)


def show(bot: BotReport, week: Period) -> None:
    st.header(plain(bot.title), anchor=False, divider="gray")
    if bot.origin:
        text.note(bot.origin)
    words, chart = st.columns(HALVES, gap="medium")
    with words, st.container(gap="xsmall"):
        _state(bot)
    if bot.trend:
        with chart, st.container(gap=None):
            text.note(bot.trend.title)
            _chart(bot.trend, week, BOT_CHART)
    with st.container(gap="xsmall"):
        _decisions(bot)
        _problems(bot, week)
        _fixes(bot)


def _state(bot: BotReport) -> None:
    text.lead(bot.state)
    if bot.bot_errors:
        text.lead(bot.bot_errors.sentence)
        urls.link("explorer", "See the failed turns", dataset=bot.dataset, **bot.bot_errors.explorer)
    for loud in bot.loud_users:
        text.say(loud.sentence)
        urls.link("explorer", "See their items", dataset=bot.dataset, **loud.explorer)
    if bot.trust:
        text.say(bot.trust.sentence)
        if bot.trust.to_label:
            urls.link("review", "Check the judges", dataset=bot.dataset, **bot.trust.to_label)


def _decisions(bot: BotReport) -> None:
    _heading("Needs a decision")
    for decision in bot.decisions:
        with beside_link(decision.link):
            text.say(decision.text)
    if not bot.decisions:
        text.say("Nothing this week.")


def _problems(bot: BotReport, week: Period) -> None:
    _heading("Top problems")
    for problem in bot.problems:
        words, chart = st.container(border=True).columns(HALVES, gap="medium")
        with words, st.container(gap="xxsmall"):
            st.markdown(f"**{plain(problem.name)}** · {plain(problem.standing)}")
            text.say(problem.size)
            if problem.example:
                st.text(f"Asked: {problem.example.input}\nAnswered: {problem.example.output}")
        with chart, st.container(gap="xsmall", horizontal_alignment="right"):
            if problem.trend and problem.trend.points[1:]:
                _chart(problem.trend, week, PROBLEM_CHART)
            _link(_to_problem(bot, problem.id))
    if bot.problems_link:
        with beside_link(bot.problems_link):
            text.say(bot.problems_note)


def _fixes(bot: BotReport) -> None:
    if bot.fixes or bot.problems:
        _heading("What became of the fixes")
    for fix in bot.fixes:
        with beside_link(_to_problem(bot, fix.problem_id)):
            st.markdown(f"**{plain(fix.problem)}** · {plain(fix.outcome)}. {plain(fix.shipped)}")
    if bot.problems and not bot.fixes:
        text.say("No fix was shipped in this week or the one before.")


def beside_link(link: Link) -> DeltaGenerator:
    """Draw a link at the right, and give the place for the words beside it."""
    words, end = st.columns((3, 1), vertical_alignment="center")
    with end, st.container(horizontal_alignment="right"):
        _link(link)
    return words


def _to_problem(bot: BotReport, problem_id: int) -> Link:
    return Link(
        label="Open the problem", page="problems", parameters={"dataset": bot.dataset, "problem": str(problem_id)}
    )


def _heading(words: str) -> None:
    st.markdown(f"#### {words}", anchors=False)


def _link(link: Link) -> None:
    urls.link(link.page, link.label, **link.parameters)


def _chart(trend: Trend, week: Period, height: int) -> None:
    # Safe as HTML, since the chart holds only numbers and dates.
    st.markdown(trend_chart.as_svg(trend, week, height), unsafe_allow_html=True)
