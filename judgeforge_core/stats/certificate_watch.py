"""Tell from random checks when a cascade differs from its last judge more than is certified.

The suspicion is a CUSUM of the log odds that it differs twice as often as its bound, against just as often.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

CHECK_SHARE = 0.05
CLOSE_CHECK_SHARE = 0.25
_CLOSE_FROM, ALARM = 2.0, 5.0
# A certificate from another dataset starts under suspicion, so that its first answers here are checked closely.
BORROWED = 3.0
_TURN_Z, _FEWEST_A_SIDE = 4.0, 20


def check_share(suspicion: float) -> float:
    return CLOSE_CHECK_SHARE if suspicion >= _CLOSE_FROM else CHECK_SHARE


def after(suspicion: float, differed: Iterable[bool], bound: float) -> float:
    """Give the suspicion after these checks. Once it has reached `ALARM`, it stays."""
    for differs in differed:
        if suspicion >= ALARM:
            break
        suspicion = max(suspicion + math.log(2 if differs else (1 - 2 * bound) / (1 - bound)), 0)
    return suspicion


def last_turn(agrees: ArrayLike) -> int:
    """Find the place from which a run of agreements has had one rate. It is 0 unless the rate clearly changed."""
    hits = np.asarray(agrees, dtype=float)
    n = len(hits)
    if n < 2 * _FEWEST_A_SIDE or not hits.std():
        return 0
    cuts = np.arange(_FEWEST_A_SIDE, n - _FEWEST_A_SIDE + 1)
    z = np.abs(np.cumsum(hits - hits.mean())[cuts - 1]) / (hits.std() * np.sqrt(cuts * (n - cuts) / n))
    cut = int(cuts[z.argmax()])
    return cut + last_turn(hits[cut:]) if z.max() > _TURN_Z else 0
