"""How each bot is doing and what to do about it, for the overview."""

from collections.abc import Sequence

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.services.monitoring.attention import Attention, Verdict
from judgeforge_core.services.monitoring.overview import Overview
from judgeforge_core.services.monitoring.score_news import Step
from judgeforge_core.services.monitoring.sentences import attention as sentences
from judgeforge_core.ui.common import text, urls
from judgeforge_core.ui.monitor import weekly_lead

MOST_STEPS = 4
MOST_BOTS = 5
_BADGES: dict[Verdict, str] = {
    "got worse": ":red-badge[:material/trending_down: Got worse]",
    "needs attention": ":orange-badge[:material/warning: Needs attention]",
    "not measured": ":gray-badge[:material/help: Not measured]",
    "too early": ":gray-badge[:material/hourglass_empty: Too early to tell]",
    "scoring changed": ":gray-badge[:material/tune: Scoring changed]",
    "got better": ":blue-badge[:material/trending_up: Got better]",
    "nothing stands out": ":green-badge[:material/check: Nothing stands out]",
}


def show(bot: Attention) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(_BADGES[bot.verdict])
        text.lead(bot.news)
        if bot.problem:
            text.say(bot.problem)
        if bot.steps:
            st.markdown("#### What to do", anchors=False)
            _steps(bot.steps[:MOST_STEPS])
        if more := bot.steps[MOST_STEPS:]:
            with st.expander(f"{len(more)} more", type="compact"):
                _steps(more)
        if bot.trust:
            with text.how_we_know(bot.trust.sentence, label="Can the judges be trusted?"):
                if bot.trust.to_label:
                    urls.link("review", "Check the judges", **bot.trust.to_label)


def show_all(bots: Sequence[Attention]) -> None:
    """Give each bot a line, the worst first."""
    ranked = sorted(bots, key=lambda each: each.rank)
    verdicts = [each.verdict for each in bots]
    text.lead(
        sentences.bots_in_brief(
            troubled=verdicts.count("got worse") + verdicts.count("needs attention"),
            unmeasured=verdicts.count("not measured"),
            early=verdicts.count("too early") + verdicts.count("scoring changed"),
            better=verdicts.count("got better"),
            in_all=len(bots),
        )
    )
    for bot in ranked[:MOST_BOTS]:
        _line(bot)
    if more := ranked[MOST_BOTS:]:
        with st.expander(f"{len(more)} more", type="compact"):
            for bot in more:
                _line(bot)


def show_work(state: Overview) -> None:
    """Show how much was judged, what waits and what it cost."""
    scope = " in all segments" if state.segment else ""
    scored, failed, backlog, spend = st.columns(4)
    scored.metric(f"{state.unit.capitalize()}s scored", f"{state.scored:,}")
    failed.metric("Judge errors", f"{state.failed:,}")
    backlog.metric(f"Waiting{scope}", str(state.backlog))
    if 0 < state.spend.unpriced < state.spend.calls:
        spend.metric(f"Spend{scope}", wording.money(state.spend.cost), help=wording.cost(state.spend))
    else:
        spend.metric(f"Spend{scope}", wording.cost(state.spend))
    if saving := wording.saving(state.spend):
        text.note(saving)
    if state.failed or state.backlog.items:
        urls.link("queue", "See the judge errors, and what waits")


def _line(bot: Attention) -> None:
    name, words = st.columns((1, 3), vertical_alignment="center")
    with name:
        title = f"{bot.dataset.name} (simulated)" if bot.dataset.simulated else bot.dataset.name
        urls.link("overview", title, dataset=bot.dataset.name, **{key: urls.get(key) for key in ("days", "from", "to")})
    words.markdown(f"{_BADGES[bot.verdict]} {plain(bot.line)}")


def _steps(steps: Sequence[Step]) -> None:
    for step in steps:
        with weekly_lead.beside_link(step.link):
            text.say(step.text)
