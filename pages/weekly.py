from datetime import timedelta

import streamlit as st

from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.periods import Period
from judgeforge_core.files.report import as_html, as_markdown
from judgeforge_core.services import links
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import weekly
from judgeforge_core.settings import today
from judgeforge_core.ui.common import frame, text, urls

frame.open_page("Weekly review", "What changed and why, bot by bot, and what to do next.")
this_week, last_week = Period.week_of(today()), weekly.last_full_week()
first_day = min([today(), *(span.first for each in datasets.listing() if (span := levels.span(each)))])
mondays = {
    this_week.first - timedelta(weeks=back) for back in range(min((this_week.last - first_day).days // 7 + 1, 520))
}
if asked := urls.day("week"):
    mondays.add(Period.week_of(asked).first)
    urls.put(week=Period.week_of(asked).first)
weeks = {str(monday): Period.week_of(monday) for monday in sorted(mondays, reverse=True)}
with st.container(horizontal=True, vertical_alignment="bottom"):
    week = weeks[
        urls.pick(
            "Week",
            list(weeks),
            "week",
            default=str(last_week.first),
            shown=lambda key: f"{weeks[key]} (so far)" if weeks[key] == this_week else str(weeks[key]),
        )
    ]
    report = weekly.of_week(week.first)
    for label, render, ending in (
        ("Download HTML", as_html, "html"),
        ("Download Markdown", as_markdown, "md"),
    ):
        st.download_button(
            label,
            render(report, links.url),
            f"quality-review-{week.first}.{ending}",
            icon=":material/download:",
            on_click="ignore",
            disabled=not report.bots,
        )

text.lead(report.headline)
if not report.bots:
    urls.link("data", "Send your bot's traffic", view="Send traffic")
    st.stop()
st.markdown("\n".join(f"- **{plain(bot.name)}**: {plain(bot.summary)}" for bot in report.worst_first))
for bot in report.worst_first:
    st.divider()
    st.header(plain(f"{bot.dataset} (simulated data)" if bot.simulated else bot.dataset), anchor=False)
    left, right = st.columns([3, 2], gap="large")
    with left:
        text.heading("What changed, and why")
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
        if not bot.events:
            text.say(bot.headline)
        if bot.bot_errors:
            text.lead(bot.bot_errors.sentence)
            urls.link("explorer", "See the failed turns", dataset=bot.dataset, **bot.bot_errors.explorer)
        for loud in bot.loud_users:
            text.say(loud.sentence)
            urls.link("explorer", "See their items", dataset=bot.dataset, **loud.explorer)
        if bot.feedback:
            text.say(bot.feedback)
            days = {"from": week.first, "to": week.last}
            urls.link("explorer", "Read the thumbs down", dataset=bot.dataset, feedback="down", **days)
    with right:
        text.heading("What to do next")
        st.markdown("\n".join(f"1. {plain(step)}" for step in bot.next_steps))
        text.table([{"Operations": report.operation_title(name, bot), "": n} for name, n in bot.operations.items()])
    if bot.metrics:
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
        with st.expander("What these figures stand on", type="compact"):
            for line in bot.metrics:
                text.note(line.stands_on)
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
st.caption(text.KAPPA)
