"""How each metric of a cascade stands on a dataset, for every door."""

from dataclasses import dataclass
from typing import Literal

from judgeforge_core.domain.cascades import Use
from judgeforge_core.domain.errors import UserError
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.runs import Plan
from judgeforge_core.services.analysis.sentences import cascades as sentences
from judgeforge_core.services.catalog import certificates, datasets
from judgeforge_core.services.catalog.certificates import Standing
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.runs.requests import calls_of
from judgeforge_core.stats.cascade import FEWEST_ITEMS
from judgeforge_core.store import certificates as certificate_store
from judgeforge_core.store.queue import judge_states

Kind = Literal["certified", "learning", "withdrawn", "lapsed"]


@dataclass(frozen=True, kw_only=True)
class CascadeState:
    metric: str
    state: Kind
    certificate: int | None  # the one that is in force, or was lost
    use: Use
    saving: float | None  # so far, of the last judge's cost
    needs_attention: bool
    sentence: str


@dataclass(frozen=True, kw_only=True)
class Practice:
    """What has come of a certificate in force on one dataset."""

    learnt_on: str
    use: Use
    saving: float | None
    sharing: list[str]  # the other metrics in its call
    paused: list[str]  # the cheap members that cannot work

    @property
    def is_in_vain(self) -> bool:
        return bool(self.paused) or (self.use.decided >= FEWEST_ITEMS and (self.saving or 0) < 0)


def of_monitor(monitor: StoredMonitor) -> list[CascadeState]:
    """None for a monitor that has no cascade, or cannot judge."""
    try:
        return of_plan(monitors.plan_of(monitor), monitor.dataset_id) if monitor.spec.jury else []
    except UserError:
        return []


def of_plan(plan: Plan, dataset_id: int) -> list[CascadeState]:
    return [_state(plan, standing) for standing in certificates.standings(plan, dataset_id)]


def _state(plan: Plan, standing: Standing) -> CascadeState:
    kind: Kind = "learning"
    if standing.in_force:
        kind = "certified"
    elif standing.withdrawal:
        kind = "withdrawn"
    elif standing.lapsed:
        kind = "lapsed"
    entry = standing.in_force or standing.withdrawal or standing.lapsed
    practice = _practice(plan, standing) if standing.in_force else None
    return CascadeState(
        metric=standing.metric.name,
        state=kind,
        certificate=entry.id if entry else None,
        use=standing.use(),
        saving=practice.saving if practice else None,
        needs_attention=practice.is_in_vain if practice else kind != "learning",
        sentence=sentences.in_force(plan, standing, practice)
        if practice
        else sentences.without_certificate(plan, standing),
    )


def _practice(plan: Plan, standing: Standing) -> Practice:
    assert standing.in_force
    use, states = standing.use(), judge_states.every()
    paid = certificate_store.mean_costs(standing.dataset_id, standing.in_force.created_at)
    *cheap, last = (paid.get(judge.id) if judge.spec.makes_calls else 0 for judge in plan.judges)
    saving = None
    if last and use.decided and None not in cheap:
        saving = 1 - sum(filter(None, cheap)) / last - use.escalated / use.decided
    call = next(group for group, _ in calls_of(plan) if standing.metric in group)
    return Practice(
        learnt_on=datasets.by_id(standing.in_force.dataset_id).name,
        use=use,
        saving=saving,
        sharing=[each.name for each in call if each.id != standing.metric.id and each.spec.type != "text"],
        paused=[
            judge.name
            for judge in plan.first_judges
            if (state := states.get(judge.id)) and (state.paused_reason or state.missing_key)
        ],
    )
