"""Launch a run, follow it, cancel, resume and retry it."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core import wording
from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.metrics import Scope
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.runs import ATTEMPTS, Plan, Progress, Purpose, Run
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.services import access
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.runs.requests import calls_of
from judgeforge_core.store import answers, calls, conversations, runs
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs, judge_states, jury_rows, ledger
from judgeforge_core.store.selection import Chosen, choose, of_revisions


@dataclass(frozen=True)
class RaterProgress:
    name: str
    version_id: int
    progress: Progress
    spend: Spend


@dataclass(frozen=True, kw_only=True)
class Status:
    """`progress` counts the verdicts of the jury, or else of all judges."""

    run: Run
    progress: Progress
    raters: list[RaterProgress]
    waiting_for: list[str]  # why it stands still
    held: bool = False  # for a judge that is being probed, so it may go on by itself

    @property
    def active(self) -> bool:
        return any(rater.progress.pending for rater in self.raters)

    @property
    def state(self) -> str:
        if self.active:
            return "waiting" if self.waiting_for else "running"
        return "cancelled" if self.progress.cancelled else "finished"


@access.needs("edit")
def launch(
    dataset: Dataset,
    plan: Plan,
    selection: Selection = ALL,
    *,
    purpose: Purpose = "golden",
    trigger: str = "run",
    title: str | None = None,
    fresh: bool = False,
    attempts: int = ATTEMPTS,
    alteration: str | None = None,
    once_key: str | None = None,
    wake: bool = True,
    revisions: list[int] | None = None,
) -> Run:
    """Queue the work. `wake` is false for a caller that will do it itself. `revisions` replace the selection."""
    if selection.split:
        splits.ensure(dataset)
    with db.transaction():
        run_id = runs.create(
            dataset.id,
            purpose,
            plan,
            title=title,
            fresh=fresh,
            attempts=attempts,
            alteration=alteration,
            once_key=once_key,
        )
        chosen = choose(dataset.id, selection) if revisions is None else of_revisions(revisions)
        added = queue(dataset, run_id, plan, chosen, trigger, wake=wake)
        if not added:
            message = f"No item of '{dataset.name}' matches, so there is nothing to judge."
            if chosen.count(1) and not chosen.with_text().count(1):
                message = f"The text of these items of '{dataset.name}' has expired, so they cannot be judged."
            elif selection.split:
                message += " Items get a dev or test side from the file, or once they are labelled."
            raise InputError(message)
        for judge in plan.judges:
            judge_states.resume(judge.id)  # asking for a run is asking to try again
        access.log("edit", "Started a run", f"run {run_id} of {dataset.name}")
    db.refresh_statistics(added)
    return get(run_id)


def queue(
    dataset: Dataset,
    run_id: int,
    plan: Plan,
    chosen: Chosen,
    trigger: str,
    *,
    wake: bool = True,
    scope: Scope | None = None,
    again: bool = False,
) -> int:
    """Add the chosen revisions to a run, within the caller's transaction.

    With `scope`, only for its metrics of that scope. With `again`, also those that it has judged.
    """
    refuse_paying_for_simulation(dataset, plan)
    raters: Sequence[Rater] = [*plan.first_judges, plan.jury] if plan.jury else plan.judges
    if again and plan.last_judge:
        asked = [metric.version_id for metric in plan.metrics if scope in (None, metric.spec.scope)]
        jury_rows.forget_escalations(run_id, chosen, plan.last_judge.id, asked)
    rows: list[ledger.PlannedCall] = [
        {
            "judge_id": rater.id,
            "judge_version_id": rater.version_id,
            "metric_version_ids": [metric.version_id for metric in metrics],
            "ordering": order,
            "state": "waiting" if rater is plan.jury else "pending",
            "of_conversation": metrics[0].spec.scope == "conversation",
        }
        for metrics, order in calls_of(plan)
        if scope in (None, metrics[0].spec.scope)
        for rater in raters
    ]
    added = ledger.add(run_id, judged_by(plan, chosen), rows, trigger, again=again)
    if added and wake:
        jobs.wake(judge.id for judge in plan.first_judges)
    return added


def judged_by(plan: Plan, chosen: Chosen) -> Chosen:
    """Narrow to the items that the plan has any call for."""
    return conversations.last_turns(chosen) if plan.is_of_conversations else chosen


def refuse_paying_for_simulation(dataset: Dataset, plan: Plan) -> None:
    if dataset.simulated and any(judge.spec.makes_calls for judge in plan.judges):
        raise InputError(f"'{dataset.name}' is simulated traffic, which is never sent to a model.")


def get(run_id: int) -> Run:
    found = runs.find(run_id) if 0 < run_id < 2**63 else None
    if not found:
        raise NotFoundError(f"There is no run {run_id}.")
    return found


def recent(
    dataset: Dataset | None, purposes: Sequence[Purpose] | None = None, limit: int = 50, offset: int = 0
) -> list[Run]:
    return runs.recent(dataset.id if dataset else None, purposes, limit, offset)


def status(run: Run, *, with_spend: bool = True) -> Status:
    counts, states = runs.progress(run.id), judge_states.every()
    spend = calls.spend_of_run(run.id) if with_spend else {}
    everyone = [*run.plan.judges, *filter(None, [run.plan.jury])]
    raters = [
        RaterProgress(r.title, r.version_id, counts.get(r.version_id, Progress()), spend.get(r.version_id, Spend()))
        for r in everyone
    ]
    stuck = {
        judge.name: reason
        for judge in run.plan.judges
        if counts.get(judge.version_id, Progress()).pending
        and (state := states.get(judge.id))
        and (reason := state.paused_reason or state.missing_key)
    }
    total = sum((counts.get(rater.version_id, Progress()) for rater in run.plan.deciders), Progress())
    held = any(states[judge.id].probe_at for judge in run.plan.judges if judge.name in stuck)
    waiting_for = [f"{name}: {reason.rstrip('.')}." for name, reason in stuck.items()]
    return Status(run=run, progress=total, raters=raters, waiting_for=waiting_for, held=held)


def unfinished_judges(run: Run) -> list[int]:
    return runs.unfinished_judges(run)


def unfinished_because(run: Run) -> dict[str, str | None]:
    """Name the judges that still have work in the run, each with the reason if it cannot go on."""
    unfinished = unfinished_judges(run)
    states = judge_states.every() if unfinished else {}
    reasons = {judge_id: state.paused_reason or state.missing_key for judge_id, state in states.items()}
    return {judge.name: reasons.get(judge.id) for judge in run.plan.judges if judge.id in unfinished}


def calls_made(run: Run) -> int:
    """Count the run's calls, with those that went wrong."""
    return calls.count_of_run(run.id)


def workers_alive() -> bool:
    return bool(jobs.heartbeats())


@access.needs("edit")
def cancel(run: Run) -> None:
    with db.transaction():
        if status(run, with_spend=False).active:
            access.log("edit", "Cancelled a run", f"run {run.id}")
        runs.cancel(run.id)


@access.needs("edit")
def resume(run: Run) -> int:
    with db.transaction():
        if queued := runs.resume(run):
            access.log("edit", "Resumed a run", f"run {run.id}")
        return _woken(run, queued)


@access.needs("edit")
def retry_failures(run: Run) -> int:
    with db.transaction():
        if queued := ledger.retry_failed(run_id=run.id):
            access.log("edit", f"Retried {wording.count(queued, 'failure')}", f"run {run.id}")
        return _woken(run, queued)


def _woken(run: Run, queued: int) -> int:
    if queued and (archived := [judge.name for judge in get(run.id).plan.judges if judge.archived]):
        raise InputError(f"The judge '{archived[0]}' is archived. Restore it first.")
    for judge in run.plan.judges:
        judge_states.resume(judge.id)
    jobs.wake(judge.id for judge in run.plan.judges)
    return queued


def of_dataset(dataset: Dataset, run_id: int) -> Run | None:
    """Find a run by its number, if it is this dataset's."""
    found = runs.by_id([run_id]).get(run_id)
    return found if found and found.dataset_id == dataset.id else None


def lacks(run: Run, selection: Selection = ALL) -> int:
    """Count the dataset's items that are not in the run."""
    return answers.outside_run(judged_by(run.plan, choose(run.dataset_id, selection)), run.id).count()
