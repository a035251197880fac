"""Name the user, or conversation, whose judge errors or missing answers would pass for a general rise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.reports import LoudUserNote
from judgeforge_core.services.analysis import levels, units
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring import failure_days
from judgeforge_core.services.monitoring.failure_days import FailureDays
from judgeforge_core.services.monitoring.sentences import failures as sentences
from judgeforge_core.settings import zone
from judgeforge_core.stats import clusters
from judgeforge_core.stats.rises import HISTORY_DAYS, LONGEST_WINDOW, Risen
from judgeforge_core.store import units as unit_store

# They are named with so many failures, this part of those beyond the usual, and this many times the others' share.
LEAST_FAILURES, LEAST_PART, LEAST_TIMES = 10, 0.2, 3
MOST_NAMED = 3


@dataclass(frozen=True, kw_only=True)
class FailingUser:
    series: Series | None  # whose judge errors they are; None for missing answers
    field: str  # user_id, session_id or group
    user: str
    first: date
    last: date
    n: int
    failed: int
    others: float  # the share of failures in the rest of the traffic
    is_alone: bool  # no general rise shows in those days

    @property
    def kind(self) -> str:
        return "user" if self.field == "user_id" else "conversation"

    @property
    def note(self) -> LoudUserNote:
        view = {"judge": self.series.rater.name, "status": "failed"} if self.series else {}
        days = {"from": str(self.first), "to": str(self.last)}
        return LoudUserNote(
            user=self.user,
            metric=self.series.metric.name if self.series else "",
            first_day=self.first,
            last_day=self.last,
            sentence=sentences.failing_user(self),
            explorer=view | units.explorer_filter(self.field, self.user) | days,
        )


def of_period(dataset: Dataset, period: Period) -> list[LoudUserNote]:
    if not units.has_units(dataset):
        return []
    lead_in = timedelta(days=HISTORY_DAYS + LONGEST_WINDOW)
    since = max(period.first, ALWAYS.first + lead_in) - lead_in
    return notes(dataset, levels.series(dataset, Period(since, period.last)), period)[:MOST_NAMED]


def notes(dataset: Dataset, current: Sequence[Series], period: Period = ALWAYS) -> list[LoudUserNote]:
    return [each.note for each in find(dataset, current, period)]


def find(dataset: Dataset, current: Sequence[Series], period: Period) -> list[FailingUser]:
    """List those with the most failures first, each once for all metrics. Their ids are never stored."""
    if not units.has_units(dataset):
        return []
    every = [failure_days.of_judge_errors(dataset, one) for one in current if not one.metric.archived]
    every.append(failure_days.of_missing_answers(dataset))
    found = [user for days in every for rise in days.of_items for user in _behind(days, rise)]
    told: dict[tuple[str, str, bool], FailingUser] = {}
    for each in sorted(found, key=lambda each: -each.failed):
        if each.first <= period.last and each.last >= period.first:
            told.setdefault((each.field, each.user, each.series is None), each)
    return list(told.values())


def _behind(source: FailureDays, rise: Risen) -> Iterator[FailingUser]:
    read = source.by_unit.days
    tables = {each.day: read[each.day].units for each in source.during(rise) if each.day in read}
    if not tables:
        return
    table, _ = clusters.merged(np.concatenate(list(tables.values())))
    size, failures = table["n"].sum(), table["total"].sum()
    least = max(LEAST_FAILURES, LEAST_PART * (failures - rise.before * size))
    for key, n, failed, _ in table[(table["key"] != clusters.ALONE) & (table["total"] >= least)].tolist():
        others = (failures - failed) / max(size - n, 1)
        if failed / n < LEAST_TIMES * others:
            continue
        days = [day for day, rows in tables.items() if rows["total"][rows["key"] == key].any()]
        if unit := unit_store.unit_with_key(source.scores, key, *Period(days[-1], days[-1]).bounds(zone())):
            field, _, user = unit.partition("=")
            yield FailingUser(
                series=source.series,
                field=field,
                user=user,
                first=days[0],
                last=days[-1],
                n=round(n),
                failed=round(failed),
                others=float(others),
                is_alone=not any(each.day in days for other in source.risen for each in source.during(other)),
            )
