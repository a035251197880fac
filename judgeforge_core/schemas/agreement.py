"""How far raters agree with a reference, and people with each other."""

from typing import Any, Literal, Self

from pydantic import Field

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.levels import Interval
from judgeforge_core.schemas.base import Schema, Sparse
from judgeforge_core.services.analysis.agreement import Agreement, People
from judgeforge_core.services.analysis.scorecards import Scorecard
from judgeforge_core.services.catalog import splits
from judgeforge_core.stats.classification import LabelQuality


class Card(Sparse):
    """One rater against the reference. A figure that the metric's type lacks is absent; an undefined one is null."""

    name: str
    kind: Literal["human", "model", "judge", "jury"]
    n: int
    failed: int
    unrated: int
    basis: Basis
    labels: list[str]
    confusion: list[list[int]] = Field(description="Rows are the reference's labels, and columns the rater's.")
    per_label: dict[str, LabelQuality]
    undefined: str | None = Field(description="Why there is no kappa.")
    conclusion: str
    accuracy: float | None
    accuracy_interval: Interval | None
    kappa: float | None
    kappa_interval: Interval | None
    quadratic_kappa: float | None = None
    quadratic_kappa_interval: Interval | None = None
    alpha: float | None = None
    alpha_interval: Interval | None = None
    within_tolerance: float | None = None
    within_tolerance_interval: Interval | None = None
    mean_abs_diff: float | None = None
    mean_abs_diff_interval: Interval | None = None
    position_agreement: float | None = None
    position_agreement_interval: Interval | None = None
    first_shown_rate: float | None = None
    first_shown_rate_interval: Interval | None = None
    accuracy_with_failures: float | None = None
    accuracy_with_failures_interval: Interval | None = None
    weighted: bool = Field(
        False, description="Audit labels count by the inverse of their chance, except in `confusion`."
    )
    weighted_confusion: list[list[float]] | None = Field(
        None, description="Where `weighted`: each cell's estimated share of all items. They add up to 1."
    )

    @classmethod
    def from_scorecard(cls, card: Scorecard, **own: object) -> Self:
        """Fill the card's fields. `own` holds those of a subclass."""
        left_out = card.basis.left_out
        fields = {
            "name": card.name,
            "kind": card.column.kind,
            "n": card.n,
            "failed": card.failed,
            "unrated": left_out.total - left_out.judge_error - left_out.learnt_from,
            "basis": card.basis,
            "weighted": card.weighted,
            "labels": card.labels,
            "confusion": card.confusion,
            "per_label": dict(zip(card.labels, card.per_label, strict=True)),
            "undefined": card.kappa.undefined,
            "conclusion": card.conclusion,
        }
        if card.weighted_confusion:
            fields["weighted_confusion"] = card.weighted_confusion
        return cls.model_validate(fields | _figures(card) | own)


class RaterCard(Card):
    test: Card | None = Field(description="Of a tuned rater: the figures to go by. The others are on all labels.")


class PairCard(Card):
    against: str


class HumanAgreement(Schema):
    names: list[str]
    alpha: float | None
    alpha_interval: Interval | None
    n: int
    pairs: list[PairCard]

    @classmethod
    def from_people(cls, people: People) -> Self:
        return cls(
            names=people.names,
            alpha=people.alpha.value,
            alpha_interval=people.alpha.interval,
            n=people.alpha.n,
            pairs=[PairCard.from_scorecard(pair, against=pair.against) for pair in people.pairs],
        )


class AgreementResult(Schema):
    dataset: str
    metric: str
    against: str
    labelled: int
    disputed: int
    raters: list[RaterCard]
    alpha: float | None = Field(description="Between the people.")
    warning: str | None
    humans: HumanAgreement | None
    test_looks: int

    @classmethod
    def from_agreement(cls, measured: Agreement) -> Self:
        ratings, people = measured.ratings, measured.people
        return cls(
            dataset=ratings.dataset.name,
            metric=ratings.metric.name,
            against=measured.reference.name,
            labelled=measured.reference.n,
            disputed=ratings.disputed,
            raters=[_rater_card(card, measured.with_learnt.get(card.name)) for card in measured.cards],
            alpha=people.alpha.value if people else None,
            warning=people.warning if people else None,
            humans=HumanAgreement.from_people(people) if people else None,
            test_looks=len(splits.looks(ratings.dataset, ratings.metric)),
        )


def _rater_card(card: Scorecard, with_learnt: Scorecard | None) -> RaterCard:
    if not with_learnt:
        return RaterCard.from_scorecard(card, test=None)
    return RaterCard.from_scorecard(with_learnt, conclusion=card.conclusion, test=Card.from_scorecard(card))


def _figures(card: Scorecard) -> dict[str, object]:
    """Give the figures that the card has, each beside its interval."""
    found: dict[str, object] = {}
    figures: dict[str, Any] = {
        "accuracy": card.accuracy,
        "kappa": card.kappa,
        "quadratic_kappa": card.quadratic_kappa,
        "alpha": card.alpha,
    }
    if card.closeness:
        figures |= {"within_tolerance": card.closeness.within, "mean_abs_diff": card.closeness.mean_absolute}
    if card.position:
        figures |= {
            "position_agreement": card.position.position_agreement,
            "first_shown_rate": card.position.first_shown_rate,
            "accuracy_with_failures": card.accuracy_with_failures,
        }
    elif card.metric.type == "pairwise":
        found |= {"position_agreement": None, "first_shown_rate": None}
    for name, figure in figures.items():
        if figure:
            found |= {name: figure.value, f"{name}_interval": figure.interval}
    return found
