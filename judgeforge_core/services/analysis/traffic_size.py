"""Count a period's turns. A segment's count reads every row, so that of past days is kept."""

from collections.abc import Sequence

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.store import stamps, traffic

_PAST: Memo[int] = Memo(most=1000, weigh=lambda _: 1)


def count(dataset: Dataset, period: Period, tags: Sequence[str]) -> int:
    turns, edge = traffic.in_period(dataset.id, period, tags), stamps.end_of_the_past()
    past, recent = traffic.split_at(turns, edge)
    key = (dataset.id, repr(past))
    return _PAST.get(key, lambda: stamps.of_past_items(dataset.id), past.count) + recent.count()
