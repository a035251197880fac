"""The figures behind a bot's weekly review."""

import streamlit as st

from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.reports import BotReport, Report
from judgeforge_core.ui.common import text, urls


@st.fragment  # so that unfolding makes no review again
def fold(report: Report, bot: BotReport) -> None:
    figures = st.expander(plain(f"The figures of {bot.name}"), on_change="rerun")
    if figures.open:
        with figures:
            _show(report, bot)


def _show(report: Report, bot: BotReport) -> None:
    text.say(bot.summary)
    left, right = st.columns([3, 2], gap="large")
    with left:
        _changes(bot, report.week)
    with right:
        _steps(report, bot)
    if measured := [problem for problem in bot.problems if problem.stands_on]:
        text.heading("How the problems were measured")
        for problem in measured:
            text.say(f"{problem.name}: {problem.stands_on}")
    if bot.metrics:
        _metrics(bot)
    _worst(bot)
    text.how_we_know(text.KAPPA, label="What kappa means")


def _changes(bot: BotReport, week: Period) -> None:
    text.heading("What changed, and why")
    if not bot.events:
        text.say("No event was found in this week.")
    for change in bot.events:
        with st.container(border=True, gap="xsmall"):
            text.lead(change.what)
            text.say(change.why)
            urls.link(
                "drift",
                "Open the chart",
                dataset=bot.dataset,
                metric=change.metric,
                judge=change.judge,
                change=change.address,
            )
    if bot.feedback:
        text.say(bot.feedback)
        days = {"from": week.first, "to": week.last}
        urls.link("explorer", "Read the thumbs down", dataset=bot.dataset, feedback="down", **days)


def _steps(report: Report, bot: BotReport) -> None:
    text.heading("What to do next")
    st.markdown("\n".join(f"1. {plain(step)}" for step in bot.next_steps))
    text.table([{"Operations": report.operation_title(name, bot), "": n} for name, n in bot.operations.items()])


def _metrics(bot: BotReport) -> None:
    text.heading("Each metric against last week")
    text.table(
        [
            {
                "Metric": f"{line.metric} ({line.measure})",
                "Judge": line.judge,
                "This week": line.this_week,
                "Last week": line.last_week,
                "Change": f"{line.change} {line.moved or ''}",
                "Judge errors": line.failed,
            }
            for line in bot.metrics
        ]
    )
    text.how_we_know(*(line.stands_on for line in bot.metrics))
    text.heading("Do the judges still agree with people?")
    text.table(
        [
            {
                "Metric": f"{line.metric}, by {line.judge}",
                "Agreement": line.agreement,
                "Corrected": line.corrected,
                "What could show": line.sensitivity,
            }
            for line in bot.metrics
            if line.agreement
        ]
    )
    urls.link("review", "Give audit labels", dataset=bot.dataset, lane="audit")


def _worst(bot: BotReport) -> None:
    if bot.worst:
        text.heading(f"The worst {bot.unit}s")
    for answer in bot.worst:
        with st.container(border=True, gap="xsmall"):
            urls.link(
                "explorer",
                f"{answer.item_id}, {answer.score}",
                "open_in_new",
                dataset=bot.dataset,
                item=answer.item_id,
            )
            st.text(f"Input: {answer.input}\nOutput: {answer.output}\nJudge: {answer.explanation}")
