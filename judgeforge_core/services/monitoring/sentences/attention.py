"""The top of the overview, in words that need no statistics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.services.analysis import stretches
from judgeforge_core.services.monitoring.sentences.bots import NO_CLEAR_CHANGE, too_early, weakest

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.events import Event
    from judgeforge_core.services.monitoring.overview import MetricState, Overview

RAISE_THE_BUDGET = "Today's budget is spent. Raise it, judge a smaller sample, or let the rest wait for tomorrow."
READ_THE_FALL = "See what happened, and read some answers from that time."
WORK_ON_THE_PROBLEMS = "Work on the open problems, the largest first."


def news(state: "Overview", falls: Sequence["Event"], gain: str) -> str:
    """Tell the gravest fall. Without one, compare with the period before, and tell any gain."""
    if falls:
        return wording.sentences(stretches.describe_stalls(state.stalls), falls[0].what)
    if not any(each.change for each in state.metrics):
        return wording.sentences(state.comparison, weakest(state), gain)
    if state.too_early and not any(each.moved for each in state.metrics):
        stalled, switched = stretches.describe_stalls(state.stalls), stretches.describe(state.switches)
        return wording.sentences(stalled, too_early(state, "period"), switched, gain)
    return wording.sentences(state.comparison, gain, too_early(state, "period")) or NO_CLEAR_CHANGE


def metric_is_worse(state: "MetricState") -> str:
    metric = state.series.metric.spec
    before, now = (wording.on_scale(metric, level.value) for level in (state.before, state.now))
    return f"{state.name} went from {before} to {now}. Find out why."


def bots_in_brief(*, troubled: int, unmeasured: int, early: int, better: int, in_all: int) -> str:
    lead = f"{troubled:,} of {in_all:,} bots {'needs' if troubled == 1 else 'need'} attention." if troubled else ""
    if in_all == 1 and troubled:
        lead = "The bot needs attention."
    quiet = f"{wording.count(unmeasured, 'bot has', 'bots have')} no scores in this period." if unmeasured else ""
    young = f"It is too early to tell for {wording.count(early, 'bot')}." if early else ""
    gains = f"{wording.count(better, 'bot')} got better." if better else ""
    every = "the bot" if in_all == 1 else f"any of the {in_all:,} bots"
    return wording.sentences(lead, quiet, young, gains) or f"Nothing stands out in {every}."
