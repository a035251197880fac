"""Notice what people should hear of, and store one alert for each event."""

from datetime import UTC, datetime, timedelta

from judgeforge_core.domain.judges import Judge
from judgeforge_core.services import links
from judgeforge_core.services.analysis import cascade_states
from judgeforge_core.services.monitoring import overview, weekly
from judgeforge_core.services.monitoring.sentences import alerts as sentences
from judgeforge_core.services.runs import budgets, monitors, queue
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import today
from judgeforge_core.store import alerts as alert_store
from judgeforge_core.store import calls
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store.alerts import Alert
from judgeforge_core.store.queue import judge_states

BACKLOG_AGE = timedelta(minutes=30)
BACKLOG_ITEMS = 20


def recent(limit: int = 30) -> list[Alert]:
    return alert_store.alerts(limit)


def notice_operations() -> None:
    _notice_paused_judges()
    _notice_spent_budgets()
    _notice_backlogs()
    _notice_lost_certificates()


def notice_week() -> None:
    """Store an alert with last week's review. Making the review stores that too."""
    monday = weekly.last_full_week().first
    if alert_store.has_alert([f"week:{monday}"]):
        return
    report = weekly.of_week(monday)
    real = [bot for bot in report.worst_first if not bot.simulated and (bot.metrics or bot.problems or bot.fixes)]
    if real:
        body = sentences.headlines(real)
        alert_store.add(f"week:{monday}", None, report.title, body, links.url("weekly", week=monday))


def _notice_paused_judges() -> None:
    states = judge_states.every()
    for judge in definitions.listing(Judge):
        if (state := states.get(judge.id)) and (reason := state.paused_reason or state.missing_key):
            # A pause that is tried again in vain is the same event: no call has been answered in between.
            answered = calls.answered_calls(judge.id) if state.paused_reason else "no key"
            event = f"paused:{judge.version_id}:{answered}"
            title, body = sentences.judge_paused(judge.name, reason, is_held=bool(state.probe_at))
            alert_store.add(event, None, title, body, links.url("queue"))


def _notice_spent_budgets() -> None:
    spending = monitor_store.with_calls_on(today())
    for monitor, _ in monitors.working():
        if monitor.id in spending and (spent := budgets.spent(monitor)).exhausted and spent.calls:
            title, body = sentences.budget_spent(monitor.spec.title, spent.calls, spent.cost)
            link = links.url("monitors", dataset=monitor.spec.dataset)
            alert_store.add(f"budget:{monitor.id}:{today()}", monitor.dataset_id, title, body, link)


def _notice_lost_certificates() -> None:
    for monitor, plan in monitors.working():
        for each in cascade_states.of_plan(plan, monitor.dataset_id):
            if each.state in ("withdrawn", "lapsed"):
                title, body = sentences.certificate_lost(monitor.spec.rater, monitor.spec.dataset, each.sentence)
                link = links.url("monitors", dataset=monitor.spec.dataset)
                alert_store.add(f"certificate:{monitor.id}:{each.certificate}", monitor.dataset_id, title, body, link)


def _notice_backlogs() -> None:
    """A backlog is one event until it has nearly cleared, however its oldest item changes."""
    waiting = [each for each in queue.waiting() if each.purpose == "monitor"]
    for dataset in overview.bots():
        backlog, event = queue.backlog_of(dataset, waiting), f"backlog:{dataset.id}"
        if not backlog.oldest or (age := datetime.now(UTC) - backlog.oldest) < BACKLOG_AGE / 2:
            alert_store.end_event(event)
        elif backlog.items >= BACKLOG_ITEMS and age > BACKLOG_AGE:
            title, body = sentences.backlog_grows(dataset.name, backlog, backlog.oldest)
            link = links.url("queue", dataset=dataset.name)
            alert_store.add(event, dataset.id, title, body, link)
