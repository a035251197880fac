"""How many more calls a judge may start for a monitor's run: within the budget, and in step with its cascade."""

from datetime import date

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.providers.presets import in_flight_limit
from judgeforge_core.services.runs import budgets
from judgeforge_core.services.runs.monitors import why_stopped
from judgeforge_core.store import monitors
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_states, jury_rows

LEAD = 200  # calls that may wait for a cascade's last judge, beyond what keeps it busy


def room(run: Run, judge: Versioned[Judge], wanted: int, day: date) -> int:
    """Give how many of the `wanted` calls may start. Within the transaction that claims them.

    A cascade's cheap members wait for its last judge. Running ahead, they would settle only the easy items, and
    those would be taken for the bot's rate.
    """
    last = run.plan.last_judge
    is_cheap = last is not None and last.id != judge.id
    if not (run.monitor_id and (judge.spec.makes_calls or is_cheap or run.plan.archived)):
        return wanted
    db.lock(f"budget:{run.monitor_id}")
    monitor = next((each for each in monitors.every() if each.id == run.monitor_id), None)
    if monitor is None or not monitor.spec.enabled or (run.plan.archived and why_stopped(monitor)):
        return 0
    escalated = 0
    if last and is_cheap:
        state, lead = judge_states.get(last.id), LEAD + 2 * in_flight_limit(last.spec)
        escalated = jury_rows.count_escalated(last.id, run.id, lead)
        if state.paused_reason or (state.missing_key and escalated):
            return 0
        if last.spec.makes_calls and not judge.spec.makes_calls:
            lead = min(lead, budgets.allowance(monitor, last, run.plan, day))
        wanted = max(min(wanted, lead - escalated), 0)
    if judge.spec.makes_calls:
        return min(wanted, budgets.allowance(monitor, judge, run.plan, day, escalated))
    return wanted
