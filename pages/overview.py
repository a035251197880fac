from functools import partial

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.monitoring import overview
from judgeforge_core.services.monitoring.events import Event
from judgeforge_core.services.runs import queue
from judgeforge_core.settings import today
from judgeforge_core.ui.common import filters, frame, text, urls, welcome
from judgeforge_core.ui.monitor import feedback as feedback_views
from judgeforge_core.ui.monitor import metric_cards

frame.open_page("Overview", "How good your bots' answers are, and whether that moved.")
dataset = frame.current()
welcome.first_steps(Catalog(), dataset)
if not dataset:
    st.stop()

summary = st.container()
text.heading(dataset.name)
frame.need_dataset()
span = levels.span(dataset)
quiet = span and span.last not in Period.ending(today(), 7)
controls = st.container(horizontal=True, vertical_alignment="bottom")
with controls:
    period = filters.period(Period.ending(span.last, min(span.days, 30)) if span and quiet else None)
    segment = filters.segment(dataset)
waiting = queue.waiting()
state = overview.summarise(dataset, period, segment, waiting=waiting)
rater = None
if len(state.raters) > 1:
    with controls:
        if rater := urls.pick_optional("Judge", state.raters, "judge", "The leading one"):
            state = overview.summarise(dataset, period, segment, rater, waiting=waiting)

other_bots = [each for each in overview.bots() if each.id != dataset.id]
if other_bots:
    bots = overview.summarise_all(period, waiting)
    if not (segment or rater):
        bots = [state if each.dataset.id == dataset.id else each for each in bots]
    with summary:
        text.heading(f"All bots, {period}")
        text.table(
            [
                {
                    "Bot": f"{each.dataset.name} (simulated)" if each.dataset.simulated else each.dataset.name,
                    "What happened": each.headline,
                    "Scored": each.scored,
                    "Judge errors": each.failed,
                    "Backlog": str(each.backlog),
                    "Spend": wording.cost(each.spend),
                }
                for each in bots
            ]
        )

for event in state.told:
    text.alert("info" if isinstance(event, Event) and not event.is_bad_news else "warning", event.what)
if state.told:
    urls.link("drift", "See it on Drift", days="custom", **{"from": period.first, "to": period.last})
if state.comparison:
    text.lead(state.comparison)
if state.bot_errors:
    text.alert("warning", f"{state.bot_errors.sentence} A failed turn has no answer to judge.")
    urls.link("explorer", "See the failed turns", **state.bot_errors.explorer)
for loud in state.loud_users:
    text.alert("info", loud.sentence)
    urls.link("explorer", "See their items", **loud.explorer)
own_problem = st.container()
scored, failed, backlog, spend = st.columns(4)
scope = " in all segments" if segment else ""
scored.metric(f"{state.unit.capitalize()}s scored", f"{state.scored:,}")
failed.metric("Failed verdicts", f"{state.failed:,}")
backlog.metric(f"Waiting{scope}", str(state.backlog))
if 0 < state.spend.unpriced < state.spend.calls:
    spend.metric(f"Spend{scope}", wording.money(state.spend.cost), help=wording.cost(state.spend))
else:
    spend.metric(f"Spend{scope}", wording.cost(state.spend))
if saving := wording.saving(state.spend):
    st.caption(plain(saving))
welcome.why_nothing_is_judged(dataset, [each for each in waiting if each.dataset_id == dataset.id], scored=bool(span))
if state.failed or state.backlog.items:
    urls.link("queue", "See what waits or failed, and why")

shown = [each for each in state.metrics if each.now.n or each.now.failed or each.before.n]
shown.sort(key=lambda each: not each.now.n)
cards = [partial(metric_cards.show, each, period, segment) for each in shown]
if thumbs := state.thumbs:
    cards.insert(2, partial(feedback_views.card, dataset, thumbs, period, segment, rater))  # in the first row
for start in range(0, len(cards), 3):
    for slot, draw in zip(st.columns(3), cards[start : start + 3], strict=False):
        with slot:
            draw()
feedback_views.note_waiting(dataset)
if skipped := [each.series.metric.name for each in state.metrics if each.only_skipped]:
    text.note(f"Not judged, since the items lack the reference or context that it takes: {wording.listed(skipped)}.")
for bot in (dataset, *other_bots):  # last, so that nothing else waits for the problems to be measured
    if largest := overview.largest_problem(bot):
        problem_id, line = largest
        with own_problem if bot is dataset else summary:
            urls.link("problems", line, dataset=bot.name, problem=problem_id)
if state.backlog.items and not any(each.reason for each in waiting if each.dataset_id == dataset.id):
    frame.refresh_while_waiting()
