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

Kind = Literal["certified", "learning", "withdrawn", "lapsed"]


@dataclass(frozen=True, kw_only=True)
class CascadeState:
    metric: str
    state: Kind
    certificate: int | None  # the one that is in force, or was lost
    use: Use
    sentence: str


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
    learnt_on = datasets.by_id(standing.in_force.dataset_id).name if standing.in_force else ""
    return CascadeState(
        metric=standing.metric.name,
        state=kind,
        certificate=entry.id if entry else None,
        use=standing.use(),
        sentence=sentences.state(plan, standing, learnt_on),
    )
