"""What a cascade certifies, spares and loses."""

from typing import Self

from pydantic import Field

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.levels import Interval
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.analysis.cascade_states import CascadeState
from judgeforge_core.services.analysis.cascade_study import Study


class Certificates(Schema):
    monitors: dict[str, list[CascadeState]] = Field(description="By monitor, how each metric of its cascade stands.")


class CascadeResult(Schema):
    """The figures are from items that neither trained nor certified the cascade that judged them."""

    dataset: str
    metric: str
    judges: list[str] = Field(description="The cheap members, and then the last judge.")
    missing: dict[str, str] = Field(description="By name, why a judge is not among the members.")
    basis: Basis
    certified: bool
    max_disagreement: float = Field(description="The bound; tighter than asked for where one verdict dominates.")
    n: int
    escalated: float | None
    escalated_interval: Interval | None
    disagreement: float | None
    disagreement_interval: Interval | None
    shift: float | None = Field(description="The cascade's rate or mean minus the last judge's.")
    against: str | None
    labelled: int
    kappa: float | None
    kappa_interval: Interval | None
    final_kappa: float | None
    final_kappa_interval: Interval | None
    saving: float | None = Field(description="A share of the last judge's cost; null unless every price is known.")
    more_items: int = Field(description="About how many more scored items would certify it, or let it spare more.")
    conclusion: str
    saved: str | None = Field(description="The jury's name, if it was saved.")

    @classmethod
    def from_study(cls, study: Study, saved: str | None = None) -> Self:
        own, final = (card.headline for card in study.cards) if study.cards else (None, None)
        return cls(
            dataset=study.ratings.dataset.name,
            metric=study.ratings.metric.name,
            judges=[column.name for column in (*study.cheap, study.final)],
            missing=study.missing,
            basis=study.basis,
            certified=study.rule is not None,
            max_disagreement=study.rule.bound if study.rule else study.max_disagreement,
            n=study.escalated.n,
            escalated=study.escalated.value,
            escalated_interval=study.escalated.interval,
            disagreement=study.disagreement.value,
            disagreement_interval=study.disagreement.interval,
            shift=study.shift,
            against=study.cards[0].against if study.cards else None,
            labelled=study.cards[0].n if study.cards else 0,
            kappa=own.value if own else None,
            kappa_interval=own.interval if own else None,
            final_kappa=final.value if final else None,
            final_kappa_interval=final.interval if final else None,
            saving=study.saving,
            more_items=study.shortfall.items if study.shortfall else 0,
            conclusion=study.conclusion,
            saved=saved,
        )
