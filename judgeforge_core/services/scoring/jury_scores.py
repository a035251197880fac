"""Give a jury's scores once its members have given theirs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from judgeforge_core.domain import juries
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.scoring import cascades
from judgeforge_core.services.scoring.calibrated import Calibrations
from judgeforge_core.store import item_batches, items, runs, scores
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jury_rows, ledger
from judgeforge_core.store.queue.jury_rows import MemberRow
from judgeforge_core.store.queue.ledger import Work

BATCH = 500


def decide(rows: Sequence[Work], as_version: Versioned[Jury] | None = None, *, holds: bool = True) -> None:
    """Score the locked jury rows. A paused member is not waited for once the others make a quorum.

    When it does answer later, the jury decides again.
    """
    for batch in item_batches.split_by_revision(rows, lambda row: row.revision_id):
        _decide(batch, as_version, holds=holds)


def _decide(rows: Sequence[Work], as_version: Versioned[Jury] | None, *, holds: bool) -> None:
    by_run = runs.by_id({row.run_id for row in rows})
    heard: dict[int, list[MemberRow]] = {}
    for member in jury_rows.members([row.id for row in rows]):
        heard.setdefault(member.jury_row, []).append(member)
    ready = [row for row in rows if _is_ready(by_run[row.run_id].plan, heard.get(row.id, []))]
    if not ready:
        return
    judged = items.by_revision_id({row.revision_id for row in ready})
    calibrations, in_turn = Calibrations(), cascades.Cascades(holds=holds)
    decided = []
    for row in ready:
        run, members = by_run[row.run_id], heard.get(row.id, [])
        plan = replace(run.plan, jury=as_version) if as_version else run.plan
        assert plan.jury
        metrics = [metric for metric in plan.metrics if metric.version_id in row.metric_version_ids]
        votes = {metric.name: _votes(plan, metric, members) for metric in metrics}
        if run.plan.last_judge:
            verdicts = in_turn.verdicts(row, run, judged[row.revision_id], members, votes)
        else:
            verdicts = {m.name: verdict_of(plan.jury, m, plan, votes[m.name], calibrations) for m in metrics}
            is_short = any(member.state != "done" for member in members)
            if is_short and any(verdict.status == "failed" for verdict in verdicts.values()):
                continue
        if verdicts:
            decided.append((replace(row, lease=row.lease + 1), plan.jury, metrics, verdicts))
    in_turn.take_turn()
    if decided:
        jury_rows.lease_jury_rows([row.id for row, *_ in decided])
        ledger.finish([ledger.ending(row, verdicts) for row, _, _, verdicts in decided])
    scores.add(
        [
            scores.record(
                judged[row.revision_id],
                metric,
                jury,
                row.ordering,
                verdicts[metric.name],
                **ledger.origin(row, by_run[row.run_id]),
            )
            for row, jury, metrics, verdicts in decided
            for metric in metrics
        ]
    )
    in_turn.store()
    decide(in_turn.released(), holds=False)


def _is_ready(plan: Plan, members: Sequence[MemberRow]) -> bool:
    """Tell whether nobody is left to wait for. A paused member is not waited for, unless it is a cascade's last."""
    needed = plan.last_judge.version_id if plan.last_judge else None
    absent = [member for member in members if member.state != "done"]
    return all(each.stuck and each.state != "cancelled" and each.judge_version_id != needed for each in absent)


def decide_without_the_stuck() -> None:
    """Decide the rows whose last working member finished before another was paused."""
    after = 0
    while True:
        with db.transaction():
            rows = jury_rows.lock_waiting_jury_rows(after, BATCH)
            decide(rows)
        if len(rows) < BATCH:
            return
        after = rows[-1].id


def decide_again(jury: Versioned[Jury], metric: Versioned[Metric]) -> None:
    """Give the live items that went without a calibration their verdicts, from the members' stored ones."""
    known = Versions()
    for run in runs.by_id(jury_rows.runs_with_failure(jury.id, "no_calibration")).values():
        asked = next((each for each in run.plan.metrics if each.id == metric.id), None)
        wanted = sorted(known.signature(metric, member) for member in known.members(jury))
        if asked and sorted(known.signature(asked, judge) for judge in run.plan.judges) == wanted:
            _decide_failed(run.id, jury)


def _decide_failed(run_id: int, jury: Versioned[Jury]) -> None:
    after = 0
    while True:
        with db.transaction():
            rows = jury_rows.lock_failed_rows(run_id, jury.id, "no_calibration", after, BATCH)
            decide(rows, jury)
        if len(rows) < BATCH:
            return
        after = rows[-1].id


def verdict_of(
    jury: Versioned[Jury],
    metric: Versioned[Metric],
    plan: Plan,
    votes: Mapping[str, Verdict],
    calibrations: Calibrations,
) -> Verdict:
    if undecided := juries.without_quorum(jury.spec, metric.spec, votes):
        return undecided
    strategy = jury.spec.strategy_for(metric.spec)
    if strategy == "calibrated":
        return calibrations.verdict(jury, metric, plan.judges, votes)
    return juries.combine(strategy, metric.spec, votes)


def _votes(plan: Plan, metric: Versioned[Metric], members: Sequence[MemberRow]) -> dict[str, Verdict]:
    said = {m.judge_version_id: m for m in members if m.metric_version_id == metric.version_id}
    return {
        judge.name: Verdict(vote.status, vote.value, vote.explanation or "", vote.failure)
        for judge in plan.judges
        if (vote := said.get(judge.version_id)) and vote.status
    }
