"""What a cascade knows of an item before it asks its last judge, as numbers."""

from collections.abc import Sequence

import numpy as np

from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.verdicts import Order
from judgeforge_core.stats.grades import positions
from judgeforge_core.stats.intervals import Floats

TRAITS = 5  # the last signals, which describe the item: those of its text, and its order


def signals(
    metric: Metric, said: Sequence[Sequence[Value | None]], texts: Sequence[list[float]], order: Order
) -> Floats:
    """Give a row for each item. `said` has each cheap member's values, and `texts` each item's `text_signals`."""
    columns: list[Floats] = []
    for values in said:
        places = positions(metric, values)
        if metric.type in ("numeric", "boolean"):
            columns.append(places)
        else:
            columns += [(places == grade).astype(float) for grade in range(len(metric.grades))]
    return np.column_stack([*columns, np.reshape(texts, (len(texts), TRAITS - 1)), np.full(len(texts), order == "BA")])
