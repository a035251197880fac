"""What a bot's users said of its answers over a period."""

from dataclasses import dataclass
from datetime import date

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Difference, Level, Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import unit_days, units
from judgeforge_core.services.analysis.period_change import Compared
from judgeforge_core.services.analysis.unit_days import ByUnit
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.catalog import feedback as lookup
from judgeforge_core.settings import zone
from judgeforge_core.stats.intervals import Share
from judgeforge_core.store import feedback, traffic
from judgeforge_core.store import units as unit_store
from judgeforge_core.store.selection import choose

# The share of thumbs up is counted, drawn and worded like a pass rate.
SCALE = Metric(name="thumbs up", type="boolean")


@dataclass(frozen=True, kw_only=True)
class Thumbs:
    """Each share is that of thumbs up, among the answers with a thumb. An answer counts on its own day."""

    now: Share
    units: int | None = None  # the users and conversations behind `now`, where fewer than its thumbs
    before: Share  # in the period before
    change: Difference | None  # its interval allows for the metrics beside it
    days: dict[date, Share]  # of both periods, like the judges' trends
    down: int
    answers: int  # with a thumb or without
    down_but_passed: int  # counted up to one past `explorer.COUNT_CAP`

    @property
    def moved(self) -> str | None:
        """'better' or 'worse' when the change is beyond chance."""
        if not (self.change and self.change.clear):
            return None
        return "better" if self.change.value > 0 else "worse"


def read_days(dataset: Dataset, period: Period, segment: str = "") -> ByUnit | None:
    """Read the thumbs of the period and the one before. None when neither has any."""
    if not lookup.has_thumbs(dataset):
        return None
    are_named = units.has_units(dataset)
    chosen = traffic.in_period(dataset.id, Period(period.before.first, period.last), (segment,) if segment else ())
    parts = unit_store.thumb_parts(chosen, units.shared_ids(dataset) if are_named else [])
    tallies: dict[date, Tally] = {}
    for part in parts:
        tally = tallies.setdefault(part.day, Tally())
        tally.n += part.n
        tally.total = tally.squares = tally.total + part.total
    return ByUnit(SCALE, tallies, unit_days.of_parts(parts) if are_named else {}) if parts else None


def fingerprint(dataset: Dataset, period: Period) -> str:
    """Give a text that changes with the thumbs of the period and the one before."""
    found = read_days(dataset, period)
    return str([(tally.n, tally.total) for tally in found.tallies.values()]) if found else ""


def summarise(
    dataset: Dataset, period: Period, segment: str, rater: str | None, days: ByUnit, compared: Compared
) -> Thumbs:
    """Sum up the period beside the one before. `rater` is the judge that passed."""
    tags = (segment,) if segment else ()
    since, until = period.bounds(zone())
    disputed = Selection(since=since, until=until, tags=tags, judge=rater, feedback="down_but_passed")
    return Thumbs(
        now=_share(compared.now),
        units=compared.now.units,
        before=_share(compared.before),
        change=compared.change,
        days={day: _share(days.level_on(day)) for day in days.tallies},
        down=round(sum(tally.n - tally.total for day, tally in days.tallies.items() if day in period)),
        answers=traffic.in_period(dataset.id, period, tags).count(),
        down_but_passed=choose(dataset.id, disputed).count(explorer.COUNT_CAP + 1),
    )


def waiting(dataset: Dataset) -> int:
    """Count the ids that feedback names and the dataset lacks."""
    return feedback.count_waiting(dataset.name)


def _share(level: Level) -> Share:
    return Share(level.value, level.interval, level.n)
