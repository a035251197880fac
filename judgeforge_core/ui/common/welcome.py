"""What to do next, for someone whose answers are not being judged."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services.monitoring import onboarding
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.runs.queue import Waiting
from judgeforge_core.ui.common import text, urls


def why_nothing_is_judged(dataset: Dataset, waiting: list[Waiting], *, scored: bool) -> None:
    for reason in dict.fromkeys(each.reason for each in waiting if each.reason):
        text.alert("warning", f"Items are waiting. {reason}")
    watching = monitors.listing(dataset)
    if dataset.simulated:
        return
    if (backfill := onboarding.count_backfill(watching)).items:
        announce_backfill(backfill)
        urls.link("monitors", "See the cost of the backfill")
    elif dataset.kind == "live" and not watching:
        st.info("No monitor watches this dataset, so its items wait unjudged.")
        urls.link("monitors", "Add a monitor")
    elif not (scored or waiting or watching):
        urls.link("score", "Nothing here is scored yet: score this file")


def announce_backfill(backfill: onboarding.Backfill) -> None:
    items = wording.count(backfill.items, "item")
    counted = items if backfill.exact else f"At least {items}"
    st.info(
        f"{counted} came before the monitor was set up as it is now, or a file brought or changed the item or its "
        "conversation. Judging waits until someone accepts the cost."
    )
