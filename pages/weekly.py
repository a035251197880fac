import time
from datetime import timedelta
from functools import partial

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import weekly
from judgeforge_core.services.monitoring.sentences.bots import HOW_TO_START
from judgeforge_core.settings import today
from judgeforge_core.ui.common import controls, frame, text, urls
from judgeforge_core.ui.monitor import weekly_appendix, weekly_lead

PATIENCE_SECONDS = 2
MOST_MADE_UNASKED = 5


def say_how_to_start(headline: str) -> None:
    text.lead(headline)
    text.say(HOW_TO_START)
    urls.link("data", "Send your bot's traffic", view="Send traffic")
    urls.link("data", "Import a log", view="Import a file")
    st.stop()


def show_progress(done: int, bots: int) -> None:
    """Only a review that the worker has not stored takes long."""
    if time.monotonic() - started > PATIENCE_SECONDS:
        waiting.progress(done / bots, f"Making the review: {done} of {bots} bots")


def ask_before_long_work(bots: list[Dataset], week: Period) -> None:
    """Stop the page if many bots' reviews are not stored, until the reader asks for them all."""
    if len(bots) <= MOST_MADE_UNASKED or st.session_state.get("whole review of") == week:
        return
    if (unmade := weekly.count_unmade(bots, week)) > MOST_MADE_UNASKED:
        text.lead(f"The reviews of {unmade} of {len(bots)} bots are not made yet.")
        text.say("Choose a bot above, or make them all now. That takes about a second for each.")
        if st.button("Review all bots", type="primary"):
            st.session_state["whole review of"] = week
            st.rerun()
        st.stop()


frame.open_page("Weekly review", "How each bot is doing, what is wrong with it, and what needs a decision.")
this_week, last_week = Period.week_of(today()), weekly.last_full_week()
spans = [span for each in datasets.listing() if (span := levels.span(each))]
if not spans and not (empty := weekly.of_week(this_week.first)).bots:  # and so no other week has any
    say_how_to_start(empty.headline)
first_day = min([today(), *(span.first for span in spans)])
mondays = {
    this_week.first - timedelta(weeks=back) for back in range(min((this_week.last - first_day).days // 7 + 1, 520))
}
if asked := urls.day("week"):
    mondays.add(Period.week_of(asked).first)
    urls.put(week=Period.week_of(asked).first)
weeks = {str(monday): Period.week_of(monday) for monday in sorted(mondays, reverse=True)}
choice, waiting, started = st.container(horizontal=True, vertical_alignment="bottom"), st.empty(), time.monotonic()
with choice:
    week = weeks[
        urls.pick(
            "Week",
            list(weeks),
            "week",
            default=str(last_week.first),
            shown=lambda key: f"{weeks[key]} (so far)" if weeks[key] == this_week else str(weeks[key]),
        )
    ]
    bots = {each.name: each for each in weekly.bots_of(week)}
    name = urls.pick_optional("Bot", list(bots), "bot", "All bots") if len(bots) > 1 else None
if not name:
    ask_before_long_work(list(bots.values()), week)
report = weekly.of_week(week.first, bots[name] if name else None, progress=show_progress)
waiting.empty()
with choice:
    for label, make, ending in (
        ("Download HTML", partial(weekly.as_document, report, "html"), "html"),
        ("Download Markdown", partial(weekly.as_document, report, "markdown"), "md"),
    ):
        controls.download(label, make, f"quality-review-{week.first}.{ending}", "read", disabled=not report.bots)

if not report.bots:
    say_how_to_start(report.headline)
text.lead(report.headline)
if report.bots[1:]:
    st.markdown("\n".join(f"- **{plain(bot.name)}**: {plain(bot.state)}" for bot in report.worst_first))
for bot in report.worst_first:
    weekly_lead.show(bot, week)
st.header("Appendix", anchor=False, divider="gray")
for bot in report.worst_first:
    weekly_appendix.fold(report, bot)
