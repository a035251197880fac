"""How judges relate to each other. None of this needs labels."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from judgeforge_core.services.analysis import bases
from judgeforge_core.services.analysis.agreement import alpha_of, matrix
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, Reference
from judgeforge_core.services.analysis.sentences import juries as sentences
from judgeforge_core.stats.alpha import Alpha
from judgeforge_core.stats.breakout import breakout, spread
from judgeforge_core.stats.grades import graded
from judgeforge_core.stats.kappa import kappa_of


@dataclass(frozen=True)
class MemberPair:
    a: str
    b: str
    kappa: float | None
    n: int


@dataclass(frozen=True)
class Insight:
    alpha: Alpha
    finding: str
    tendencies: dict[str, str]


def pairs(ratings: RatingsTable, members: list[Column], reference: Reference) -> list[MemberPair]:
    """Measure the kappa of every two raters, the reference among them. Quadratic on a numeric scale."""
    metric = graded(ratings.metric.spec)
    named = {reference.name: reference.values} if reference.n else {}
    named |= {member.name: member.values for member in members}
    grades = {name: ratings.grades(values) for name, values in named.items()}
    labels = {
        each.name: ratings.grades(bases.of_agreement(ratings, [each], reference).reference.values) for each in members
    }
    found = []
    for a, b in combinations(grades, 2):
        first, second = labels[b] if a == reference.name else grades[a], grades[b]
        weights = ratings.weights_against(reference) if a == reference.name else None
        both, table = (first >= 0) & (second >= 0), np.zeros((len(metric.grades),) * 2)
        np.add.at(table, (first[both], second[both]), 1 if weights is None else weights[both])
        found.append(MemberPair(a, b, kappa_of(table, "quadratic" if metric.step else "none"), int(both.sum())))
    return found


def insight(ratings: RatingsTable, members: list[Column]) -> Insight:
    """Measure how far the judges agree with each other, and whether one keeps breaking out."""
    metric = graded(ratings.metric.spec)
    nominal = metric.type in ("categorical", "pairwise")
    result = breakout(matrix(ratings, members), 0, len(metric.grades) - 1, nominal=nominal, groups=ratings.groups)
    tendencies = {
        member.name: sentences.tendency(metric, each.direction)
        for member, each in zip(members, result.members, strict=False)
        if each.direction
    }
    together = alpha_of(ratings, members)
    if result.finding == "member" and result.member is not None:
        name = members[result.member].name
        rest = alpha_of(ratings, [member for member in members if member.name != name])
        finding = sentences.breaks_out(name, tendencies[name], together, rest)
    else:
        finding = sentences.nobody_breaks_out(result.finding, together)
    return Insight(together, finding, tendencies)


def splitting_rows(ratings: RatingsTable, members: list[Column]) -> list[int]:
    """Find the rows on which the judges differ, the widest split first."""
    distance = spread(matrix(ratings, members), nominal=ratings.metric.spec.type != "numeric")
    return [int(row) for row in np.argsort(-np.nan_to_num(distance), kind="stable") if distance[row] > 0]
