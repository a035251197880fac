"""Two judges, or two versions of one, on the same labelled items."""

from dataclasses import dataclass, replace

import numpy as np

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import agreement, bases
from judgeforge_core.services.analysis.ratings_table import Column, Floats, RatingsTable, Reference, Values
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.analysis.sentences import agreement as sentences
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.stats.paired import Comparison, PairedDifference, compare_judges, compare_numbers
from judgeforge_core.store import definitions


@dataclass(frozen=True, kw_only=True)
class Compared:
    """B against A. `fixed` and `broken` are the table's rows where only B, or only A, is right."""

    a: Column
    b: Column
    basis: Basis
    accuracy: Comparison
    kappa: PairedDifference | None
    fixed: list[int]
    broken: list[int]
    weighted: bool = False  # by the chances of an audit's items. `fixed` and `broken` still list items.
    held_out: "Compared | None" = None  # the same without the labels that one of them was tuned on

    @property
    def quoted(self) -> "Compared":
        """The comparison to go by."""
        return self.held_out if self.held_out and self.held_out.basis.n else self

    @property
    def conclusion(self) -> str:
        return sentences.comparison(self)

    @property
    def outdated(self) -> list[Column]:
        """The earlier versions that are named as if they were in use. `name@3` says what it is."""
        return [side for side in (self.a, self.b) if side.outdated and side.version and side.name == side.version.name]


def compare(
    dataset: Dataset,
    metric: Versioned[Metric],
    a: str,
    b: str,
    selection: Selection = ALL,
    against: str | None = None,
) -> Compared:
    """Compare B with A. A name means a rater's current scores; `name@3` or `name@label` those of one version."""
    versions = [name for name in dict.fromkeys((a, b)) if "@" in name and not definitions.is_rater(name)]
    sources = tuple(Source(name, Catalog().get(Judge, name)) for name in versions)
    ratings = agreement.load_against(dataset, metric, selection, against, sources=sources, look=f"Compare {a} and {b}")
    reference = ratings.reference(against)
    if not reference.n:
        raise InputError(f"No item here has a label for '{metric.name}', so neither judge can be called right.")
    columns = (ratings.column(a), ratings.column(b))
    compared, fair = of_columns(ratings, *columns, reference), bases.of_agreement(ratings, columns, reference)
    if not fair.held_out:
        return compared
    return replace(compared, held_out=replace(of_columns(ratings, *columns, fair.reference), basis=fair.basis))


def of_columns(ratings: RatingsTable, a: Column, b: Column, reference: Reference) -> Compared:
    """Compare on all of the reference's labels, also those that a judge was tuned on."""
    metric, rated = ratings.metric.spec, bases.of_agreement(ratings, [a, b], reference, with_learnt=True)
    reference = rated.reference
    right_a, right_b = rightness(ratings, a, reference), rightness(ratings, b, reference)
    stands_for = ratings.weights_against(reference)
    result, kappa = compare_numbers(right_a, right_b, groups=ratings.groups, stands_for=stands_for), None
    if metric.grades:
        wanted, given_a, given_b = (ratings.grades(values) for values in (reference.values, a.values, b.values))
        weighted = bool(metric.step)
        judged = compare_judges(
            wanted,
            given_a,
            given_b,
            len(metric.grades),
            weights="quadratic" if weighted else "none",
            groups=ratings.groups,
            stands_for=stands_for,
        )
        kappa = judged.kappa
    fixed, broken = (np.flatnonzero(changed).tolist() for changed in (right_b > right_a, right_b < right_a))
    return Compared(
        a=a,
        b=b,
        basis=rated.basis,
        accuracy=result,
        kappa=kappa,
        fixed=fixed,
        broken=broken,
        weighted=stands_for is not None,
    )


def rightness(ratings: RatingsTable, column: Column, reference: Reference) -> Floats:
    """Score each row 1 where the rater matches the reference, else 0. A pair is the mean of its orders."""
    by_order = [matches(ratings, column.in_order(order), reference.values) for order in column.orders]
    return np.asarray(np.mean(by_order, axis=0), dtype=float)


def matches(ratings: RatingsTable, first: Values, second: Values) -> Floats:
    """Give 1 for the same grade, else 0; NaN for a gap. Without steps, values within a tenth of the range match."""
    one, other = ratings.positions(first), ratings.positions(second)
    if ratings.metric.spec.grades:
        same = np.floor(one + 0.5 + 1e-9) == np.floor(other + 0.5 + 1e-9)
    else:
        same = abs(one - other) <= 1 + 1e-9
    return np.asarray(np.where(np.isnan(one + other), np.nan, same), dtype=float)
