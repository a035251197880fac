"""Offer to judge what a monitor has missed: whole items, or one metric of those that it has judged."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.services import access
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.monitoring import onboarding
from judgeforge_core.services.runs import backfills
from judgeforge_core.ui.common import launching, text, welcome


def show(monitor: StoredMonitor, *, is_held_up: bool) -> None:
    waiting, gaps = onboarding.count_backfill([monitor]), backfills.gaps(monitor, onboarding.BACKFILL_LOOKED_AT)
    if waiting.items:
        welcome.announce_backfill(waiting)
    if lacking := [f"{name} on {wording.count(n, _unit(name))}" for name, n in gaps.items() if n]:
        more = "" if waiting.exact else " or more"
        why = "A metric was not in use when some items were judged, or their conversation has changed."
        text.note(f"{why} Missing: {wording.listed(lacking)}{more}.")
    # Only both ends of a large dataset were looked at, so something may be missing in between.
    is_unknown = bool(monitor.spec.sample) and not waiting.exact and not is_held_up
    counts: dict[str | None, int] = {None: waiting.items} | gaps
    options = sorted((each for each, n in counts.items() if n or is_unknown), key=lambda each: not counts[each])
    if not (options and access.may("edit")):
        return
    key = f"backfill:{monitor.id}"
    opened = st.expander("Backfill", expanded=bool(waiting.items) and waiting.exact, on_change="rerun", key=key)
    if not opened.open:
        return
    with opened, text.problems():
        metric = None
        if options != [None]:
            named = {_title(each): each for each in options}
            metric = named[st.selectbox("What to judge", list(named), key=f"{key}:what", width=500)]
        if launching.accept(backfills.cost(monitor, metric), "Judge them", f"{key}:go:{metric or ''}"):
            backfills.start(monitor, metric)
            text.done("Queued, outside the daily budget. The Queue page shows how far it is.")


def _unit(metric: str) -> str:
    return wording.unit(lookup.stored(Metric, metric).spec, "item")


def _title(metric: str | None) -> str:
    return f"{metric}, on the judged items that lack it" if metric else "The items that wait, on every metric"
