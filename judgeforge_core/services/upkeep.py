"""What keeps the queue moving when nobody asks."""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.services.analysis import certifying, unit_days
from judgeforge_core.services.catalog import datasets, indexing, segments
from judgeforge_core.services.data import erasing, expiring, feedback, trace_items, traces
from judgeforge_core.services.monitoring import alert_delivery, alerts, anchors, drift_alerts, overview, weekly
from judgeforge_core.services.monitoring.problems import fixes, round_schedule
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import conversations, monitors
from judgeforge_core.services.scoring import jury_scores
from judgeforge_core.settings import settings, today, zone
from judgeforge_core.store import audits, retention, rollups, runs, sign_ins, upkeep_marks
from judgeforge_core.store import fixes as fix_store
from judgeforge_core.store.postgres import db, intake, sessions
from judgeforge_core.store.queue import jobs, judge_states, ledger

log = logging.getLogger(__name__)
STALLED_SECONDS = jobs.STALLED_SECONDS
configure_queue_session = sessions.configure
queue_part = jobs.defer_upkeep
Start = Callable[[str, int | None], None]  # given a part's name, and the dataset's id if it is a bot's
# A quota may be refilled, or a key mended at the provider, without anyone telling JudgeForge.
TRY_PAUSED_AFTER = timedelta(minutes=10)


def queue_address() -> str:
    db.value("SELECT 1")
    return db.conninfo()


def wake_judges_with_work() -> None:
    """Queue a drain for work whose job was lost with its process, or whose retry or new day has come."""
    with db.transaction():
        if waiting := {pair.judge_id for pair in ledger.pending_pairs()} | set(ledger.leased_judges()):
            jobs.wake(waiting)


def settle_juries() -> None:
    """Let juries decide without their paused members."""
    if any(state.paused_reason or state.missing_key for state in judge_states.every().values()):
        jury_scores.decide_without_the_stuck()


def queue_quiet_conversations() -> None:
    conversations.queue_quiet()


def tend_search(is_ending: Callable[[], bool]) -> None:
    intake.merge_search_entries()
    indexing.index_waiting(is_ending)


def expire_and_delete(is_ending: Callable[[], bool]) -> None:
    expiring.expire_due(is_ending)
    erasing.continue_deletions(is_ending)


def settle_quiet_traces() -> bool:
    """True if more may be due."""
    return trace_items.settle_quiet()


def do_part(part: str, dataset_id: int | None) -> None:
    """Do one of `PARTS`. A failure is logged, and the part is tried again when it is next due."""
    if dataset_id is None:
        _do_each(_SHARED_PARTS[part])
        return
    # Read before the work, so that what changes meanwhile makes it due again.
    mark = upkeep_marks.due(part, [dataset_id], _occasion()).get(dataset_id)
    if mark or part == "fixes":
        dataset = next((each for each in datasets.listing() if each.id == dataset_id), None)
        if dataset and _do_each(_BOT_PARTS[part], dataset) and mark:
            upkeep_marks.note_done(part, dataset_id, mark)


def do_and_tell(part: str, dataset_id: int | None) -> None:
    """Do a part, and have any alert that it stored sent at once."""
    before = alerts.recent(1)
    do_part(part, dataset_id)
    if part != "delivery" and [each.id for each in alerts.recent(1)] != [each.id for each in before]:
        queue_part("delivery", None)


def sweep(start: Start = do_part) -> None:
    """Start the parts that are due once a minute."""
    for part in ("judges", "monitors", "anchors", "cascades", "segments", "operations"):
        start(part, None)
    upkeep_marks.add_up_changes()
    for dataset_id in upkeep_marks.due("incidents", [each.id for each in overview.bots()], _occasion()):
        start("incidents", dataset_id)
    start("delivery", None)


def review(start: Start = do_part) -> None:
    """Start the parts that are due every ten minutes. A worker that was down on Monday catches up, once."""
    start("discovery", None)
    for dataset_id in fix_store.datasets_to_settle():  # a fix's verdict also moves with the clock
        start("fixes", dataset_id)
    reviewed = {each.id for each in overview.bots()} | weekly.datasets_with_stored()
    for dataset_id in upkeep_marks.due("review", list(reviewed), _occasion()):
        start("review", dataset_id)
    start("week", None)
    start("retention", None)


def follow_time_zone() -> None:
    rollups.follow_zone()


def _occasion() -> str:
    """What makes every bot's upkeep due, whatever its data."""
    return f"{today()} {zone()} {weekly.METHOD}"


def _do_each(steps: Sequence[Callable[..., object]], *arguments: Dataset) -> bool:
    """Tell whether all succeeded. A step that keeps failing must not silence the alerts after it."""
    succeeded = True
    for step in steps:
        try:
            step(*arguments)
        except UnavailableError:
            raise
        except Exception:
            log.exception("The upkeep step %s failed, and will be tried again.", step.__name__)
            succeeded = False
    return succeeded


def _try_paused_judges() -> None:
    with_work = {pair.judge_id for pair in ledger.pending_pairs()} | set(ledger.leased_judges())
    for state in judge_states.every().values():
        if state.probe_at:
            is_due = state.judge_id not in with_work  # nothing probes it, and it must not look down for ever
        else:
            is_due = state.paused_at is not None and datetime.now(UTC) - state.paused_at > TRY_PAUSED_AFTER
        if is_due:
            judge_states.resume(state.judge_id)


def _draw_audits(dataset: Dataset) -> None:
    week = weekly.last_full_week()
    for monitor, plan in monitors.working(dataset):
        key = f"audit:{monitor.id}:{week.first}"
        if monitor.spec.audit_size and not audits.has_draw(key):
            # Its judge may have been changed during the week, or since.
            judge_ids = {plan.deciders[0].id, *runs.monitor_deciders(dataset.id, monitor.id)}
            labelling.draw_audit(
                dataset, plan.metrics, monitor.spec.audit_size, period=week, judge_ids=judge_ids, once_key=key
            )


def _erase_old_replies() -> None:
    if days := settings().judgeforge_call_retention_days:
        retention.blank_older_than(timedelta(days=days))


def _settle_fixes(dataset: Dataset) -> None:
    fixes.settle(dataset, afresh=True)


# In the worker each part is a job of its own, and one for each bot, so that a slow one holds up no other.
_SHARED_PARTS: dict[str, Sequence[Callable[[], object]]] = {
    "judges": (_try_paused_judges, ledger.retry_after_outage),
    "monitors": (monitors.sweep,),
    "anchors": (anchors.check_today,),
    "cascades": (certifying.renew,),
    "segments": (segments.queue_rebuilds,),
    "operations": (alerts.notice_operations,),
    "delivery": (alert_delivery.deliver,),
    "discovery": (round_schedule.start_due,),
    "week": (alerts.notice_week,),
    "retention": (_erase_old_replies, traces.expire, feedback.expire, sign_ins.remove_expired),
}
_BOT_PARTS: dict[str, Sequence[Callable[[Dataset], object]]] = {
    "incidents": (drift_alerts.notice_incidents,),
    "fixes": (_settle_fixes,),
    "review": (_draw_audits, unit_days.warm, drift_alerts.notice_drift, weekly.refresh_stored),
}
PARTS = (*_SHARED_PARTS, *_BOT_PARTS)
