"""What keeps the queue moving when nobody asks."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.services.analysis import certifying
from judgeforge_core.services.catalog import datasets, indexing, segments
from judgeforge_core.services.data import erasing, expiring, feedback, trace_items, traces
from judgeforge_core.services.monitoring import alert_delivery, alerts, anchors, drift_alerts, overview, weekly
from judgeforge_core.services.monitoring.problems import fixes, round_schedule
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import conversations, monitors
from judgeforge_core.services.scoring import jury_scores
from judgeforge_core.settings import settings
from judgeforge_core.store import audits, retention, rollups, runs, sign_ins
from judgeforge_core.store.postgres import db, intake, sessions
from judgeforge_core.store.queue import jobs, judge_states, ledger

log = logging.getLogger(__name__)
STALLED_SECONDS = jobs.STALLED_SECONDS
configure_queue_session = sessions.configure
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


def index_explanations(is_ending: Callable[[], bool]) -> None:
    intake.merge_search_entries()
    indexing.index_waiting(is_ending)


def expire_old_text(is_ending: Callable[[], bool]) -> None:
    expiring.expire_due(is_ending)
    erasing.continue_deletions(is_ending)


def settle_quiet_traces() -> bool:
    """True if more may be due."""
    return trace_items.settle_quiet()


def sweep() -> None:
    """Do the steps that are due once a minute."""
    _do_each(
        _try_paused_judges,
        monitors.sweep,
        ledger.retry_after_outage,
        anchors.check_today,
        certifying.renew,
        segments.queue_rebuilds,
        alerts.notice_operations,
        drift_alerts.notice_incidents,
        alert_delivery.deliver,
    )


def review() -> None:
    """Do the steps that are due every ten minutes. A worker that was down on Monday catches up, once."""
    _do_each(
        _draw_audits,
        round_schedule.start_due,
        overview.warm_caches,
        fixes.settle_all,
        drift_alerts.notice_drift,
        alerts.notice_week,
        weekly.refresh_stored,
        _erase_old_replies,
        traces.expire,
        feedback.expire,
        sign_ins.remove_expired,
    )


def follow_time_zone() -> None:
    rollups.follow_zone()


def _do_each(*steps: Callable[[], object]) -> None:
    """A step that keeps failing must not silence the alerts after it."""
    for step in steps:
        try:
            step()
        except UnavailableError:
            raise
        except Exception:
            log.exception("The upkeep step %s failed, and will be tried again.", step.__name__)


def _try_paused_judges() -> None:
    with_work = {pair.judge_id for pair in ledger.pending_pairs()} | set(ledger.leased_judges())
    for state in judge_states.every().values():
        if state.probe_at:
            is_due = state.judge_id not in with_work  # nothing probes it, and it must not look down for ever
        else:
            is_due = state.paused_at is not None and datetime.now(UTC) - state.paused_at > TRY_PAUSED_AFTER
        if is_due:
            judge_states.resume(state.judge_id)


def _draw_audits() -> None:
    week = weekly.last_full_week()
    for monitor, plan in monitors.working():
        key = f"audit:{monitor.id}:{week.first}"
        if monitor.spec.audit_size and not audits.has_draw(key):
            dataset = datasets.by_id(monitor.dataset_id)
            # Its judge may have been changed during the week, or since.
            judge_ids = {plan.deciders[0].id, *runs.monitor_deciders(dataset.id, monitor.id)}
            labelling.draw_audit(
                dataset, plan.metrics, monitor.spec.audit_size, period=week, judge_ids=judge_ids, once_key=key
            )


def _erase_old_replies() -> None:
    if days := settings().judgeforge_call_retention_days:
        retention.blank_older_than(timedelta(days=days))
