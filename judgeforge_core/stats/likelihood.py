"""How strongly a share speaks against the one that was expected."""

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Floats


def evidence_below(seen: ArrayLike, expected: ArrayLike, n: ArrayLike) -> Floats:
    """The binomial log likelihood ratio of n values, or 0 where they are no lower. 8 is like four standard errors."""
    hoped = np.clip(expected, 1e-3, 1 - 1e-3)
    share = np.minimum(np.maximum(seen, 1e-9), hoped)
    return np.asarray(n * (share * np.log(share / hoped) + (1 - share) * np.log((1 - share) / (1 - hoped))))
