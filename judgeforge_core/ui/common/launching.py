"""Start work with its cost in sight, and watch it."""

import math
from collections.abc import Sequence

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.runs import Progress, Run
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import ended, runs
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.ui.common import controls, text, urls


def accept(estimate: CostEstimate, label: str, key: str, *, needs_items: bool = True, said: str = "") -> bool:
    """Show the estimate, or `said` in its place, beside a button, and tell whether that was pressed.

    The button's key holds the size of the job and the number of presses so far. So a click counts only for the
    estimate that was on the screen, and a double click counts once.
    """
    if not access.may("edit"):
        return False
    size, presses = round(math.log1p(estimate.calls) * 5), st.session_state.get(f"presses:{key}", 0)
    button, before = f"{key}:{presses}:{size}", st.session_state.get(f"button:{key}")
    outdated = before not in (None, button) and st.session_state.get(before)
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            plain(label),
            type="primary",
            key=button,
            disabled=needs_items and not estimate.items,
            icon=":material/play_arrow:",
        )
        cost = said or wording.expected_cost(estimate)
        text.say(f"{cost} That has changed, so press again." if outdated else cost)
    st.session_state.update({f"button:{key}": None if pressed else button, f"presses:{key}": presses + pressed})
    return pressed


def invite_a_model(catalog: Catalog) -> None:
    if not catalog.model_judges():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                "**No model is connected yet.** Code judges only compare words or check a rule.", width="content"
            )
            controls.link("judges", "Connect a model")


def follow(watched: Sequence[Run]) -> bool:
    """Show progress, with cancel, resume and retry. Give true once nothing is left to wait for."""
    statuses = [ended.status(run, with_spend=False) for run in watched]
    if any(status.active for status in statuses):
        # Counting a run's rows takes longer the more it has.
        size = sum(status.progress.total for status in statuses)
        st.fragment(_progress, run_every=1.5 + size / 200_000)(watched, _working(statuses))
        return False
    total = sum((status.progress for status in statuses), Progress())
    failed = sum(
        rater.progress.failed
        for status in statuses
        for rater in status.raters
        if not _is_jury(status, rater.version_id)
    )
    cancelled = any(rater.progress.cancelled for status in statuses for rater in status.raters)
    if cancelled or failed:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{'Cancelled' if cancelled else 'Finished'}: {_counts(total)}.", width="content")
            for wanted, label, act in (
                (cancelled, "Resume", runs.resume),
                (failed, "Retry failures", runs.retry_failures),
            ):
                if wanted and controls.button(label, key=f"{label}:{watched[0].id}"):
                    for run in watched:
                        act(run)
                    st.rerun()
    return True


def follow_until_results(run: Run) -> bool:
    """Follow a run, and give true once it has ended or all that is left waits for a paused judge."""
    return follow([run]) or all(runs.unfinished_because(run).values())


def show_spend(run: Run) -> None:
    """Show what each judge was paid in this run. Reused verdicts are not among its calls."""
    for rater in ended.status(run).raters:
        if rater.spend.calls:
            st.caption(plain(f"{rater.name}: {wording.spend(rater.spend)}"))


def _working(statuses: Sequence[Status]) -> list[tuple[list[str], list[str]]]:
    return [([r.name for r in status.raters if r.progress.pending], status.waiting_for) for status in statuses]


def _progress(watched: Sequence[Run], working: list[tuple[list[str], list[str]]]) -> None:
    """Draws the whole page again when a judge finishes, is paused or goes on."""
    statuses = [runs.status(run, with_spend=False) for run in watched]
    if _working(statuses) != working:
        st.rerun()
    total = sum((rater.progress for status in statuses for rater in status.raters), Progress())
    with st.container(border=True):
        st.progress(
            total.done / max(total.total, 1),
            f"Judging: {total.done:,} of {total.total:,} verdicts ({_counts(total)}).",
        )
        for judge, reason in _stuck_judges(statuses).items():
            text.alert("warning", f"Waiting for {judge}: {reason}")
            urls.link("judges", "Mend it on the Judges page", judge=judge)
        if not runs.workers_alive():
            st.caption("No worker is running. If this stays, start one: `judgeforge worker`.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if controls.button("Cancel", key=f"cancel:{watched[0].id}"):
                for run in watched:
                    runs.cancel(run)
                st.rerun()
            st.caption("It goes on if you close this tab.")


def _stuck_judges(statuses: Sequence[Status]) -> dict[str, str]:
    waiting = [status.run for status in statuses if status.state == "waiting"]
    return {judge: reason for run in waiting for judge, reason in runs.unfinished_because(run).items() if reason}


def _is_jury(status: Status, version_id: int) -> bool:
    return bool(status.run.plan.jury and status.run.plan.jury.version_id == version_id)


def _counts(progress: Progress) -> str:
    left = f", {progress.cancelled:,} not judged" if progress.cancelled else ""
    errors = wording.count(progress.failed, "judge error")
    return f"{progress.ok:,} scored, {errors}, {progress.skipped:,} skipped{left}"
