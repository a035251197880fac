"""A share of a population from random samples of its strata."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from judgeforge_core.stats.intervals import Share, wilson


class Stratum(NamedTuple):
    population: int
    n: int  # looked at
    hits: int


def stratified_share(strata: Sequence[Stratum]) -> Share:
    """Weigh the strata's shares by their populations, and join their Wilson intervals (MOVER).

    With one stratum it is Wilson's interval. There is no value while a stratum that has members was not looked at.
    """
    present = [each for each in strata if each.population]
    total, n = sum(each.population for each in present), sum(each.n for each in present)
    value = below = above = 0.0
    for each in present:
        if not (interval := wilson(each.hits, each.n)):
            return Share(None, None, n)
        weight, share = each.population / total, each.hits / each.n
        value += weight * share
        below += (weight * (share - interval[0])) ** 2
        above += (weight * (interval[1] - share)) ** 2
    if not present:
        return Share(None, None, 0)
    value = min(value, 1.0)
    return Share(value, (max(value - math.sqrt(below), 0.0), min(value + math.sqrt(above), 1.0)), n)
