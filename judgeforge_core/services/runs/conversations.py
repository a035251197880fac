"""Queue a monitor's conversations once they have been quiet, and again if they go on."""

from contextlib import suppress

from judgeforge_core import wording
from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.store import conversations
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import of_revisions


def queue_quiet() -> int:
    """Queue the conversations that are due. Gives the number of calls."""
    due = conversations.monitors_with_open()
    queued = 0
    for monitor, plan in monitors.working() if due else ():
        if monitor.id not in due:
            continue
        with suppress(ConflictError), db.transaction():
            last_turns = conversations.take_quiet(monitor.id, monitor.dataset_id, monitor.spec.quiet_minutes)
            if last_turns and (metrics := plan.conversation_metrics):
                dataset = datasets.by_id(monitor.dataset_id)
                run_id = monitors.run_of(monitor, plan)
                conversations.drop_earlier_calls(run_id, last_turns, [metric.version_id for metric in metrics])
                chosen = of_revisions(last_turns)
                queued += runs.queue(dataset, run_id, plan, chosen, "ingest", scope="conversation", again=True)
    return queued


def count_open(monitor: StoredMonitor) -> int:
    """Count the monitor's conversations that are not yet quiet."""
    return conversations.count_open(monitor.id)


def describe_open(monitor: StoredMonitor) -> str:
    """Say how many conversations wait to be quiet. Empty if none does."""
    waiting = count_open(monitor)
    return wording.open_conversations(waiting, monitor.spec.quiet_minutes) if waiting else ""
