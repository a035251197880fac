"""Whether cheaper judges can stand in for an expensive one: what a cascade of them certifies, spares and loses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.cascades import LOOSEST_DISAGREEMENT, MAX_DISAGREEMENT, Rule
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Order
from judgeforge_core.services.analysis import bases, call_prices, cascade_cases, jury_members, levels, load_ratings
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, Reference
from judgeforge_core.services.analysis.scorecards import Scorecard, scorecard
from judgeforge_core.services.analysis.sentences import cascades as sentences
from judgeforge_core.services.catalog import lookup
from judgeforge_core.stats import cascade
from judgeforge_core.stats.cascade import Cases, Shortfall
from judgeforge_core.stats.certificate_watch import CHECK_SHARE
from judgeforge_core.stats.intervals import Share
from judgeforge_core.stats.weighted import weighted_mean

NEWEST = 3000
MOST_CHEAP = 24
CHEAP_SHARE = 0.5  # of the last judge's price, that the members chosen by default may cost together
MOST_ESCALATED = 0.8  # of a cascade that is worth having, where prices are unknown


@dataclass(frozen=True, kw_only=True)
class Study:
    """Its figures are cross-validated: each item meets a cascade that it neither trained nor certified."""

    ratings: RatingsTable
    cheap: list[Column]
    final: Column
    missing: dict[str, str]  # by name, why a judge is not among the cheap ones
    max_disagreement: float
    basis: Basis
    rule: Rule | None  # certified on all the items
    is_one_sided: bool  # the last judge gave every item the same verdict
    shortfall: Shortfall | None
    escalated: Share
    disagreement: Share
    shift: float | None  # of the level, against the last judge's
    cards: tuple[Scorecard, Scorecard] | None  # against the labels: the cascade's, and the last judge's
    costs: tuple[float, float] | None  # of a call: the cascade's with its checks, and the last judge's

    @property
    def saving(self) -> float | None:
        return 1 - self.costs[0] / self.costs[1] if self.costs and self.costs[1] else None

    @property
    def is_worthwhile(self) -> bool:
        return (self.escalated.value or 0) <= MOST_ESCALATED if self.saving is None else self.saving > 0

    @property
    def conclusion(self) -> str:
        return sentences.conclusion(self)


def study(
    dataset: Dataset,
    metric: Versioned[Metric],
    final: str,
    cheap: Sequence[str] = (),
    *,
    max_disagreement: float = MAX_DISAGREEMENT,
    against: str | None = None,
    selection: Selection = ALL,
    look: str | None = "Cascade",
) -> Study:
    """Study the labelled and the newest items that the last judge has scored. `look` counts a look at test items."""
    if not 0 < max_disagreement <= LOOSEST_DISAGREEMENT:
        raise InputError(f"The disagreement that is allowed must be above 0 and at most {LOOSEST_DISAGREEMENT}.")
    final = lookup.stored(Judge, final).name
    scored = replace(selection, metric=metric.name, judge=final)
    ratings = load_ratings.load(dataset, metric, scored, unlabelled=NEWEST, look=look)
    if final not in {column.name for column in ratings.judges}:
        if final in levels.who_scored(dataset).get(metric.name, ()):
            raise InputError(f"None of the items that {final} has scored on '{metric.name}' is among those chosen.")
        raise InputError(f"{final} has no scores on '{metric.name}' in '{dataset.name}'. Run it there first.")
    return of_ratings(ratings, final, cheap, ratings.reference(against), max_disagreement)


def likely_last_first(members: Sequence[Column], reference: Reference) -> list[Column]:
    """Order judges by their price and, where that is unknown, by how many labels they match."""

    def merit(column: Column) -> tuple[float, int]:
        pairs = zip(column.values, reference.values, strict=True)
        return call_prices.of_usual_call(column) or 0, sum(said == label is not None for said, label in pairs)

    return sorted(members, key=merit, reverse=True)


def beside(ratings: RatingsTable, best: Sequence[str], members: Sequence[Column], reference: Reference) -> Study | None:
    """Study the cascade that ends in the best single judge, if any of the members is cheaper."""
    for last in (column for column in members if column.name in best):
        others = [column for column in members if column is not last and column.kind == "judge"]
        dear = _too_dear(others, last)
        cheap = [column.name for column in others if column.name not in dear]
        if cheap and last.kind == "judge" and call_prices.of_usual_call(last):
            return of_ratings(ratings, last.name, cheap[:MOST_CHEAP], reference, MAX_DISAGREEMENT)
    return None


def of_ratings(
    ratings: RatingsTable, final: str, names: Sequence[str], reference: Reference, max_disagreement: float
) -> Study:
    (last,) = jury_members.find(ratings, [final]).required(ratings.metric.name)
    cheap, missing = _cheap_members(ratings, last, names, reference)
    members = (*cheap, last)
    prices, since = tuple(map(call_prices.of_usual_call, members)), cascade_cases.last_withdrawal(ratings, members)
    key = ("cascade", members, prices, since, reference, max_disagreement)
    found = ratings.remember(key, lambda: _study(ratings, cheap, last, reference, max_disagreement))
    return replace(found, missing=missing)


def _study(
    ratings: RatingsTable, cheap: list[Column], last: Column, reference: Reference, max_disagreement: float
) -> Study:
    rows, cases = cascade_cases.of_scores(ratings, cheap, last)
    rule = cascade.certify(cases, max_disagreement)
    outcome = cascade.held_out(cases, max_disagreement) if rule else cascade.apply(None, cases)
    column, alone = (
        cascade_cases.as_column(ratings, [*cheap, last], rows, each) for each in (outcome, cascade.apply(None, cases))
    )
    escalated = weighted_mean(outcome.escalated.mean(axis=0), None, groups=cases.groups)
    is_labelled = any(reference.values[row] is not None for row in rows)
    return Study(
        ratings=ratings,
        cheap=cheap,
        final=last,
        missing={},
        max_disagreement=max_disagreement,
        basis=bases.of_column(ratings, replace(alone, by_order=_with_failures(alone, last))),
        rule=rule,
        is_one_sided=len(np.unique(cases.final)) == 1,
        shortfall=_shortfall(cases, rule, max_disagreement),
        escalated=escalated,
        disagreement=weighted_mean(cascade.differs(outcome.grades, cases.final), None, groups=cases.groups),
        shift=_shift(ratings, column, alone) if rows else None,
        cards=(scorecard(ratings, column, reference), scorecard(ratings, alone, reference)) if is_labelled else None,
        costs=_costs(cheap, last, escalated.value if rule else 1),
    )


def _cheap_members(
    ratings: RatingsTable, last: Column, names: Sequence[str], reference: Reference
) -> tuple[list[Column], dict[str, str]]:
    """Take those named. Else take the others that scored most of the same items and, where that is known, cost less."""
    found = jury_members.find(ratings, names)
    if names and found.missing:
        raise InputError(" ".join(jury_members.notes(found.missing)))
    if jury := next((column for column in found.present if column.kind == "jury"), None):
        raise InputError(f"'{jury.name}' is a jury. A cascade's members are judges.")
    cheap = [column for column in found.present if column is not last and column is not reference.column]
    missing = dict(found.missing)
    if not names:
        shared = {column.name: len(column.score_ids.keys() & last.score_ids.keys()) for column in cheap}
        missing |= {
            name: sentences.too_few_shared(n, last.name) for name, n in shared.items() if n < max(shared.values()) / 2
        }
        cheap = [column for column in cheap if column.name not in missing]
        missing |= dict.fromkeys(_too_dear(cheap, last), sentences.too_dear(last.name))
        cheap = [column for column in cheap if column.name not in missing][:MOST_CHEAP]
    if not cheap:
        nobody = f"A cascade needs a cheaper judge that has scored the same items as {last.name}."
        raise InputError(" ".join([nobody, *jury_members.notes(missing)]))
    return cheap, missing


def _too_dear(columns: Sequence[Column], last: Column) -> list[str]:
    """Name those beyond the cheapest, which together cost at most a share of the last. One that costs less stays."""
    prices = {column.name: price for column in columns if (price := call_prices.of_usual_call(column)) is not None}
    if not (price := call_prices.of_usual_call(last)):
        return []
    ranked = sorted(prices, key=prices.__getitem__)
    totals = np.cumsum([prices[name] for name in ranked])
    limits = [price * (CHEAP_SHARE if place else 1) for place in range(len(ranked))]
    return [name for name, total, limit in zip(ranked, totals, limits, strict=True) if total >= limit]


def _shortfall(cases: Cases, rule: Rule | None, max_disagreement: float) -> Shortfall | None:
    if len(cases) < cascade.FEWEST_ITEMS:
        return Shortfall(cascade.FEWEST_ITEMS - len(cases), None)
    return cascade.shortfall(cases, rule, max_disagreement)


def _with_failures(alone: Column, last: Column) -> dict[Order, dict[int, Value | None]]:
    return {order: dict.fromkeys(last.failed) | values for order, values in alone.by_order.items()}


def _shift(ratings: RatingsTable, column: Column, alone: Column) -> float | None:
    if not ratings.metric.spec.has_direction:
        return None
    return float(np.nanmean(ratings.numbers(column.values) - ratings.numbers(alone.values)))


def _costs(cheap: Sequence[Column], last: Column, escalated: float | None) -> tuple[float, float] | None:
    *prices, price = (call_prices.of_usual_call(column) for column in (*cheap, last))
    if price is None or escalated is None or None in prices:
        return None
    return sum(filter(None, prices)) + (escalated + CHECK_SHARE * (1 - escalated)) * price, price
