"""What a bot's users said of its answers over a period."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Difference
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.catalog import feedback as lookup
from judgeforge_core.settings import zone
from judgeforge_core.stats.intervals import Share, difference_interval, share
from judgeforge_core.store import feedback, traffic
from judgeforge_core.store.feedback import DayCount
from judgeforge_core.store.selection import choose


@dataclass(frozen=True, kw_only=True)
class Thumbs:
    """Each share is that of thumbs up, among the answers with a thumb. An answer counts on its own day."""

    now: Share
    before: Share  # in the period before
    days: dict[date, Share]  # of both periods, like the judges' trends
    down: int
    answers: int  # with a thumb or without
    down_but_passed: int  # counted up to one past `explorer.COUNT_CAP`

    @property
    def change(self) -> Difference | None:
        before, now = self.before, self.now
        if before.value is None or now.value is None or not (before.interval and now.interval):
            return None
        interval = difference_interval(before.value, before.interval, now.value, now.interval)
        return Difference(now.value - before.value, interval)

    @property
    def moved(self) -> str | None:
        """'better' or 'worse' when the change is beyond chance."""
        if not (self.change and self.change.clear):
            return None
        return "better" if self.change.value > 0 else "worse"


def summarise(dataset: Dataset, period: Period, segment: str = "", rater: str | None = None) -> Thumbs | None:
    """Sum up the period beside the one before. None when neither has a thumb. `rater` is the judge that passed."""
    if not lookup.has_thumbs(dataset):
        return None
    tags = (segment,) if segment else ()
    counts = feedback.by_day(traffic.in_period(dataset.id, Period(period.before.first, period.last), tags))
    if not counts:
        return None
    now = [each for each in counts if each.day in period]
    since, until = period.bounds(zone())
    disputed = Selection(since=since, until=until, tags=tags, judge=rater, feedback="down_but_passed")
    return Thumbs(
        now=_share(now),
        before=_share([each for each in counts if each.day not in period]),
        days={each.day: _share([each]) for each in counts},
        down=sum(each.n - each.up for each in now),
        answers=traffic.in_period(dataset.id, period, tags).count(),
        down_but_passed=choose(dataset.id, disputed).count(explorer.COUNT_CAP + 1),
    )


def waiting(dataset: Dataset) -> int:
    """Count the ids that feedback names and the dataset lacks."""
    return feedback.count_waiting(dataset.name)


def _share(counts: Sequence[DayCount]) -> Share:
    return share(sum(each.up for each in counts), sum(each.n for each in counts))
