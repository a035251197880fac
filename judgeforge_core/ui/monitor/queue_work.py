"""Why items have no score: they wait, their judge gave an error, or no monitor takes them."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.monitoring import onboarding
from judgeforge_core.services.runs import monitors, queue, runs, sentences, unwatched
from judgeforge_core.services.runs.queue import Backlog, Failures, Trouble, Waiting
from judgeforge_core.services.runs.unwatched import Unwatched
from judgeforge_core.services.setup import connections
from judgeforge_core.ui.common import controls, text, urls, welcome

JUST_NOW = timedelta(minutes=1)
# By a dataset's kind: why its items are not judged, and the page that mends it, with the link's words.
_WITHOUT_MONITOR = {
    "live": ("no monitor watches this dataset", "monitors", "Add a monitor"),
    "file": ("no monitor or run covers them", "score", "Score this file"),
    "golden": ("no monitor or run covers them", "runs", "Start a run"),
}


def lead(
    dataset: Dataset, backlog: Backlog, waiting: list[Waiting], failures: list[Failures], troubles: list[Trouble]
) -> None:
    """Say first why items have no score, and link to what gets them one."""
    errors = f"Judge errors: {count_errors(failures)}." if failures else ""
    if backlog.items:
        reasons = [each.reason for each in backlog.stopped]
        reasons += [each.reason for each in waiting if each.reason]
        reason = reasons[0] if reasons else _going_on(waiting, troubles)
        text.lead(wording.sentences(f"Items waiting in {dataset.name}: {backlog}.", reason, errors))
        welcome.why_nothing_is_judged(dataset, [], scored=True)
    elif alone := unwatched.without_monitor(dataset):
        why, page, label = _WITHOUT_MONITOR[dataset.kind]
        text.lead(wording.sentences(_not_judged(alone.items, why, at_least=alone.has_older), errors))
        urls.link(page, label)
    elif not dataset.simulated and (backfill := onboarding.count_backfill(monitors.listing(dataset))).items:
        why = "they came before the monitor was set up as it is now, or a file brought or changed them"
        said = _not_judged(backfill.items, why, at_least=not backfill.exact)
        text.lead(wording.sentences(said, "Judging waits until someone accepts the cost.", errors))
        urls.link("monitors", "See the cost of the backfill")
    else:
        said = "Only the daily check of anchors waits" if waiting else "Nothing is queued"
        text.lead(wording.sentences(f"{said} in {dataset.name}.", errors))


def _going_on(waiting: list[Waiting], troubles: list[Trouble]) -> str:
    """A provider that turns calls away is tried for a while, before its judge is held."""
    since, judges = datetime.now(UTC) - JUST_NOW, {each.judge for each in waiting}
    for each in troubles:
        if each.judge in judges and each.last_error_at and each.last_error_at > since:
            return f"{each.judge} goes on trying, and has just had an error: {shorten(each.last_error or '', 200)}"
    return "They are being judged."


def _not_judged(items: int, why: str, *, at_least: bool) -> str:
    return f"{'At least ' if at_least else ''}{wording.count(items, 'item is', 'items are')} not judged: {why}."


def count_errors(failures: list[Failures]) -> str:
    count = sum(each.n for each in failures)
    return f"{count:,}+" if count >= queue.COUNTED_FAILURES else f"{count:,}"


def show_pauses(troubles: list[Trouble]) -> None:
    for trouble in (each for each in troubles if each.reason):
        with st.container(border=True):
            since = f" for {wording.age(trouble.paused_at)}" if trouble.paused_at else ""
            text.alert("warning", f"{trouble.judge} has been paused{since}. {trouble.reason}")
            with st.container(horizontal=True, vertical_alignment="center"):
                if controls.button("Try again", key=f"resume:{trouble.judge}"):
                    connections.resume(lookup.stored(Judge, trouble.judge))
                    text.done(f"{trouble.judge} will try again.")
                urls.link("judges", "Edit the judge", judge=trouble.judge)


def show_last_errors(troubles: list[Trouble]) -> None:
    for each in troubles:
        if each.last_error_at and not each.reason:
            text.note(f"The last error of {each.judge}, {wording.age(each.last_error_at)} ago: {each.last_error}")


def show_waiting(backlog: Backlog, waiting: list[Waiting]) -> None:
    stopped = [each for each in backlog.stopped if each.missed]
    if waiting or stopped:
        text.heading("Waiting")
    for monitor in stopped:
        with st.container(border=True):
            st.text(f"{monitor.monitor} is stopped. {sentences.came_since(monitor.missed)}")
    for each in waiting:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            said = f"{each.title}: {each.items_wait} for {each.judge}, the oldest for {wording.age(each.oldest)}."
            st.text(f"{said}\n{each.reason}" if each.reason else said, width="stretch")
            urls.link("explorer", "Items", judge=each.judge, status="pending")
            if each.purpose != "monitor" and controls.button("Cancel", key=f"cancel:{each.run}:{each.judge}"):
                runs.cancel(runs.get(each.run))
                text.done(f"Run {each.run} is cancelled.")


def show_errors(dataset: Dataset, failures: list[Failures]) -> None:
    if failures:
        text.heading("Judge errors")
    if sum(each.n for each in failures) >= queue.COUNTED_FAILURES:
        st.caption(f"These are the newest {queue.COUNTED_FAILURES:,}; there are more.")
    for failed in failures:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.text(
                f"{failed.judge}: {failed.n:,} × {failed.failure.replace('_', ' ')}\n{shorten(failed.example, 300)}",
                width="stretch",
            )
            urls.link("explorer", "Items", judge=failed.judge, status="failed")
            if failed.retryable and controls.button(
                f"Retry {failed.n:,}", help="At most one call each.", key=f"retry:{failed.judge}:{failed.failure}"
            ):
                queued = queue.retry(dataset, failed.judge, failed.failure, failed.n)
                text.done(f"{wording.count(queued, 'call')} queued again.")


def show_unwatched(every: list[Unwatched]) -> None:
    if not every:
        return
    text.heading("Outside a filter or sample")
    for found in every:
        with st.container(border=True, gap="xsmall"):
            text.lead(sentences.unwatched(found))
            if found.outside_filter:
                text.say(sentences.outside_filter(found))
            if found.outside_sample:
                text.say(sentences.outside_sample(found))
            with st.container(horizontal=True):
                urls.link("explorer", "Items that it has not judged", judge=found.monitor.rater, status="not judged")
                urls.link("monitors", "Change the monitor")
    st.caption("These items are not queued. To have them judged, widen the monitor and then start its backfill.")


def show_others(waiting: list[Waiting], troubles: list[Trouble]) -> None:
    """Show the other datasets' waiting work, what is held up first, and the judges that this one does not use."""
    if not (waiting or troubles):
        return
    text.heading("Other bots and judges")
    show_pauses(troubles)
    by_id = {dataset.id: dataset for dataset in datasets.listing()}
    held_up_first = sorted(waiting, key=lambda each: each.reason is None)
    for dataset_id, reason in _first_reasons(held_up_first).items():
        if (dataset := by_id.get(dataset_id)) and (backlog := queue.backlog_of(dataset, waiting)).items:
            with st.container(horizontal=True, vertical_alignment="center", border=True):
                st.text(f"Items waiting in {dataset.name}: {backlog}. {reason or ''}", width="stretch")
                urls.link("queue", "Its queue", dataset=dataset.name)
    show_last_errors(troubles)


def _first_reasons(waiting: list[Waiting]) -> dict[int, str | None]:
    reasons: dict[int, str | None] = {}
    for each in waiting:
        reasons.setdefault(each.dataset_id, each.reason)
    return reasons
