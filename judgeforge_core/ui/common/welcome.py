"""What to do next, for someone who has just arrived or whose answers are not being judged."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.demo.stage import GOLDEN
from judgeforge_core.services.monitoring import onboarding
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.runs.queue import Waiting
from judgeforge_core.ui.common import controls, text, urls


def first_steps(catalog: Catalog, dataset: Dataset | None) -> None:
    """Show the three first steps, until a model has judged something."""
    if not access.may("edit"):
        return
    models, demo = catalog.model_judges(), datasets.find(GOLDEN)
    if models and onboarding.has_run_a_model():
        return
    first, second, third = st.columns(3, border=True)
    with first:
        st.markdown("**1. Connect a model** :material/check:" if models else "**1. Connect a model**")
        st.caption("Pick a provider, paste a key, press Test. A local server works too.")
        controls.link("judges", "Add another judge" if models else "Connect a model")
    with second:
        st.markdown("**2. See if it can be trusted**")
        st.caption("Run it on labelled answers and read its scorecard.")
        if demo:
            urls.link("runs", "Run it on the demo set" if models else "See a demo scorecard", dataset=demo.name)
        else:
            urls.link("runs" if dataset else "data", "Start a golden run" if dataset else "Import labelled answers")
    with third:
        st.markdown("**3. Judge your own answers**")
        st.caption("Bring a sheet, or point your bot at JudgeForge.")
        with st.container(gap=None):
            urls.link("score", "Score a file")
            urls.link("data", "Send traffic", view="Send traffic")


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
        f"{counted} came before the monitor had its judge, or from a file. Judging waits until someone "
        "accepts the cost."
    )
