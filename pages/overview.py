import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.monitoring import attention, overview
from judgeforge_core.services.runs import queue
from judgeforge_core.settings import today
from judgeforge_core.ui.common import filters, first_steps, frame, text, urls, welcome
from judgeforge_core.ui.monitor import bot_states, metric_cards
from judgeforge_core.ui.monitor import feedback as feedback_views

frame.open_page("Overview", "How each bot is doing, and what needs attention.")
dataset = frame.current()
span = levels.span(dataset) if dataset else None
if not span:
    first_steps.show()
if not dataset:
    st.stop()

all_bots = st.container()
is_quiet = span and span.last not in Period.ending(today(), 7)
title, choices = st.columns((2, 3), vertical_alignment="bottom")
with title:
    text.heading(dataset.name)
with choices, st.container(horizontal=True):
    period = filters.period(Period.ending(span.last, min(span.days, 30)) if span and is_quiet else None)
frame.need_dataset()
waiting = queue.waiting()
own_waiting = [each for each in waiting if each.dataset_id == dataset.id]
bot = attention.of_bot(dataset, period, waiting)
bot_states.show(bot)
welcome.why_nothing_is_judged(dataset, own_waiting, scored=bool(span))

text.heading(f"Scores, {period}")
narrowing = st.container(horizontal=True, vertical_alignment="bottom")
with narrowing:
    segment = filters.segment(dataset)
state = overview.summarise(dataset, period, segment, waiting=waiting)
rater = None
if len(state.raters) > 1:
    with narrowing:
        if rater := urls.pick_optional("Judge", state.raters, "judge", "The leading one"):
            state = overview.summarise(dataset, period, segment, rater, waiting=waiting)
if segment:
    text.lead(f"In {segment}: {state.comparison}")
elif rates := overview.unequal_samples(dataset):
    text.note(rates)

shown = [each for each in state.metrics if each.now.n or each.now.failed or each.before.n]
shown.sort(key=lambda each: not each.now.n)
cards = len(shown) + bool(state.thumbs)
in_a_row = 2 if cards == 4 else 3
slots = [slot for _ in range(0, cards, in_a_row) for slot in st.columns(in_a_row)]
if state.thumbs:
    with slots.pop(min(2, len(shown))):  # in the first row
        feedback_views.card(dataset, state.thumbs, period, segment, rater)
metric_cards.show_all(shown, slots)
feedback_views.note_waiting(dataset)
if skipped := [each.series.metric.name for each in state.metrics if each.only_skipped]:
    text.note(f"Not judged, since the items lack the reference or context that it takes: {wording.listed(skipped)}.")
bot_states.show_work(state)
if span:
    first_steps.show()

bots = overview.bots()
if bots and dataset not in bots and dataset.kind == "file" and bot.verdict == "got worse":
    bots.append(dataset)  # an imported log, whose state the count above it must not contradict
if any(each.id != dataset.id for each in bots):  # last, so that nothing else waits for the other bots
    with all_bots:
        with st.spinner(f"Looking at {wording.count(len(bots), 'bot')}"):
            states = [bot if each.id == dataset.id else attention.of_bot(each, period, waiting) for each in bots]
        bot_states.show_all(states)
if state.backlog.items and own_waiting and not any(each.reason for each in own_waiting):
    frame.refresh_while_waiting(3 + max(len(bots), 1))
