"""Find the single questions that are asked again and again, and fail more than the rest."""

from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from judgeforge_core.stats.intervals import Ints
from judgeforge_core.stats.spot_evidence import Mask

ALPHA = 0.05


class Repeat(NamedTuple):
    place: int  # of a copy that fails
    failures: int
    n: int


def failing_repeats(questions: Ints, failed: Mask, units: Ints) -> list[Repeat]:
    """Test each repeated question by Fisher's exact test with Bonferroni's correction; the most failures first.

    A user or conversation counts once for each question, in the test and in the counts.
    """
    _, once = np.unique(np.column_stack([questions, units]), axis=0, return_index=True)
    failing = once[failed[once]]
    n = np.bincount(questions[once])
    k = np.bincount(questions[failing], minlength=len(n))
    tested = np.flatnonzero(n > 1)
    chances = hypergeom.sf(k[tested] - 1, len(once), len(failing), n[tested])
    found = [
        Repeat(int(failing[questions[failing] == each][0]), int(k[each]), int(n[each]))
        for each in tested[chances * len(tested) <= ALPHA]
    ]
    return sorted(found, key=lambda each: -each.failures)
