"""Every rater of a metric against a reference, and the people against each other."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Lane
from judgeforge_core.services.analysis import bases, load_ratings
from judgeforge_core.services.analysis.ratings_table import Column, Floats, RatingsTable, Reference
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.analysis.scorecards import Scorecard, scorecard
from judgeforge_core.services.analysis.sentences import agreement as sentences
from judgeforge_core.stats.alpha import RELIABLE, Alpha, Level, alpha
from judgeforge_core.stats.alt_test import EPSILON, AltTest, alt_test
from judgeforge_core.store import definitions

# Against a judge there may be no labels to narrow the items down.
MOST_UNLABELLED = 100_000
MOST_PAIRS = 15


@dataclass(frozen=True)
class People:
    """Agreement between people is the ceiling: a judge cannot be shown to agree with them much better."""

    names: list[str]
    alpha: Alpha
    pairs: list[Scorecard]

    def ceiling(self) -> str:
        return sentences.ceiling(self.alpha, weighted=any(pair.weighted for pair in self.pairs))

    @property
    def warning(self) -> str | None:
        if self.alpha.value is None or self.alpha.value >= RELIABLE:
            return None
        return sentences.unreliable_labels(self.alpha)


@dataclass(frozen=True)
class Agreement:
    ratings: RatingsTable
    reference: Reference
    cards: list[Scorecard]
    with_learnt: dict[str, Scorecard]  # of the tuned raters, on the labels that they learnt from too
    people: People | None


def measure(
    dataset: Dataset,
    metric: Versioned[Metric],
    selection: Selection = ALL,
    against: str | None = None,
    lanes: tuple[Lane, ...] = load_ratings.USUAL_LANES,
) -> Agreement:
    """Measure the judges against the people's majority, or everyone else against the rater that is named."""
    ratings = load_against(dataset, metric, selection, against, look="Agreement", lanes=lanes)
    reference = ratings.reference(against)
    others = [column for column in (ratings.columns if against else ratings.judges) if column is not reference.column]
    cards = [scorecard(ratings, column, reference) for column in others]
    with_learnt = {c.name: scorecard(ratings, c.column, reference, with_learnt=True) for c in cards if c.held_out}
    return Agreement(
        ratings=ratings, reference=reference, cards=cards, with_learnt=with_learnt, people=among_people(ratings)
    )


def load_against(
    dataset: Dataset,
    metric: Versioned[Metric],
    selection: Selection,
    against: str | None,
    *,
    look: str,
    sources: tuple[Source, ...] = (),
    lanes: tuple[Lane, ...] = load_ratings.USUAL_LANES,
) -> RatingsTable:
    is_judge = against is not None and definitions.is_rater(against)
    unlabelled = MOST_UNLABELLED if is_judge else 0
    return load_ratings.load(
        dataset,
        metric,
        selection,
        sources=sources,
        current=True,
        unlabelled=unlabelled,
        lanes=lanes,
        look=look,
    )


def disputed_note(ratings: RatingsTable) -> str:
    return sentences.disputed_labels(ratings.disputed)


def among_people(ratings: RatingsTable) -> People | None:
    return ratings.remember("people", lambda: _among_people(ratings))


def _among_people(ratings: RatingsTable) -> People | None:
    people = ratings.people
    if len(people) < 2:
        return None
    shared = [(a, b) for a, b in combinations(people, 2) if a.by_order["AB"].keys() & b.by_order["AB"].keys()]
    pairs = [scorecard(ratings, b, ratings.reference(a.name)) for a, b in shared[:MOST_PAIRS]]
    return People([column.name for column in people], alpha_of(ratings, people), pairs) if pairs else None


def alpha_of(ratings: RatingsTable, columns: list[Column]) -> Alpha:
    metric = ratings.metric.spec
    level: Level = "nominal" if metric.type != "numeric" else "ordinal" if metric.step else "interval"
    given = matrix(ratings, columns)
    weights = None if all(column.is_judge for column in columns) else ratings.stands_for
    return alpha(
        np.floor(given + 0.5 + 1e-9) if metric.step else given, level, groups=ratings.groups, stands_for=weights
    )


def matrix(ratings: RatingsTable, columns: list[Column]) -> Floats:
    return np.column_stack([ratings.positions(column.values) for column in columns])


def could_replace_a_person(ratings: RatingsTable, judge: Column, reviewers: str = "skilled") -> AltTest | None:
    if len(ratings.people) < 2:
        return None
    is_graded = ratings.metric.spec.type == "numeric"
    measured = bases.of_agreement(ratings, [judge], Reference(judge.name, judge.values)).reference
    people, given = matrix(ratings, ratings.people), ratings.positions(measured.values)
    return alt_test(
        people,
        given,
        graded=is_graded,
        epsilon=EPSILON[reviewers],
        groups=ratings.groups,
        stands_for=ratings.stands_for,
    )
