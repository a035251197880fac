"""Name the one user, or conversation, who sends much of the traffic and scores far worse than the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.reports import LoudUserNote
from judgeforge_core.services.analysis import levels, stretches, unit_days, units
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.unit_days import LoudUnit, UnitDays
from judgeforge_core.services.monitoring import failing_users
from judgeforge_core.services.monitoring.sentences import bots as sentences
from judgeforge_core.store import units as unit_store

# One long conversation that goes wrong is an everyday matter, so a single day needs more.
LEAST_ITEMS, LEAST_ITEMS_IN_A_DAY = 25, 50
LEAST_GAP = 0.2  # of the scale
MOST_NAMED = 3
_LONGEST_PAUSE = timedelta(days=3)


@dataclass(frozen=True, kw_only=True)
class LoudUser:
    series: Series
    field: str  # user_id, session_id or group
    user: str
    first: date
    last: date
    n: int
    share: float  # of the scored items on those of the days when they were loud and poor
    level: float
    others: float
    segment: str

    @property
    def kind(self) -> Literal["user", "conversation"]:
        return "user" if self.field == "user_id" else "conversation"

    @property
    def sentence(self) -> str:
        return sentences.loud_user(self)

    @property
    def explorer(self) -> dict[str, str]:
        """The Explorer's parameters. Where it cannot filter by the id, their items come first, as the worst."""
        view = {"metric": self.series.metric.name, "judge": self.series.rater.name, "sort": "worst"}
        days = {"from": str(self.first), "to": str(self.last)}
        return view | units.explorer_filter(self.field, self.user, self.segment) | days

    @property
    def note(self) -> LoudUserNote:
        return LoudUserNote(
            user=self.user,
            metric=self.series.metric.name,
            first_day=self.first,
            last_day=self.last,
            sentence=self.sentence,
            explorer=self.explorer,
        )


def find(days: UnitDays) -> list[LoudUser]:
    """List those of a series' days, the latest first. Their ids are read from the items, and never stored."""
    return sorted(_find(days, ALWAYS), key=lambda each: each.last, reverse=True)


def of_period(dataset: Dataset, period: Period) -> list[LoudUserNote]:
    if not units.has_units(dataset):
        return []
    shown = [stretch.series for stretch in stretches.find(dataset, levels.series(dataset, _with_lead_in(period)))]
    return notes(unit_days.read(dataset, shown), period) + failing_users.of_period(dataset, period)


def notes(every: Sequence[UnitDays], period: Period) -> list[LoudUserNote]:
    """Tell the loudest of a period, each once, by the first metric that shows them."""
    by_user: dict[tuple[str, str], LoudUser] = {}
    for days in every:
        for found in _find(days, _with_lead_in(period)):
            if found.last >= period.first:
                by_user.setdefault((found.field, found.user), found)
    return [each.note for each in sorted(by_user.values(), key=lambda each: -each.n)[:MOST_NAMED]]


def _with_lead_in(period: Period) -> Period:
    """They may have begun before the period."""
    return Period(period.before.first, period.last)


def _find(days: UnitDays, period: Period) -> Iterator[LoudUser]:
    return (found for own in days.by_judge for found in _of_one_judge(own, period))


def _of_one_judge(days: UnitDays, period: Period) -> Iterator[LoudUser]:
    series, metric = days.series, days.series.metric.spec
    if days.scores is None or not metric.has_direction:
        return
    for run in _runs(days, period):
        theirs = sum((Tally(n=each.n, total=each.total, squares=each.squares) for each in run.values()), Tally())
        whole = sum((series.days[day] for day in run), Tally())
        if theirs.n < (LEAST_ITEMS if len(run) > 1 else LEAST_ITEMS_IN_A_DAY):
            continue
        rest = Tally(n=whole.n - theirs.n, total=whole.total - theirs.total, squares=whole.squares - theirs.squares)
        own, others = levels.level_of(metric, theirs), levels.level_of(metric, rest)
        if own.value is None or others.value is None or not (own.interval and others.interval):
            continue
        is_worse = _gap(metric, own.value, others.value) >= LEAST_GAP
        are_apart = own.interval[1] < others.interval[0] or others.interval[1] < own.interval[0]
        if is_worse and are_apart and (unit := unit_store.unit_of(days.scores, run[max(run)].item)):
            field, _, user = unit.partition("=")
            yield LoudUser(
                series=series,
                field=field,
                user=user,
                first=min(run),
                last=max(run),
                n=theirs.n,
                share=theirs.n / whole.n,
                level=own.value,
                others=others.value,
                segment=days.scores.segment,
            )


def _runs(days: UnitDays, period: Period) -> list[dict[date, LoudUnit]]:
    """Group each unit's loud and poor days, which a weekend does not part.

    Its good days are left out, or they would hide the failure of a user who is always loud.
    """
    by_key: dict[int, list[dict[date, LoudUnit]]] = {}
    for day in (day for day in days.days if day in period):
        whole = days.series.days[day]
        for unit in days.days[day].loud:
            others = (whole.total - unit.total) / max(whole.n - unit.n, 1)
            if _gap(days.series.metric.spec, unit.total / unit.n, others) < LEAST_GAP / 2:
                continue
            runs = by_key.setdefault(unit.key, [])
            if not runs or day - max(runs[-1]) > _LONGEST_PAUSE:
                runs.append({})
            runs[-1][day] = unit
    return [run for runs in by_key.values() for run in runs]


def _gap(metric: Metric, own: float, others: float) -> float:
    """How much worse than the others, as a share of the scale."""
    gap = (others - own) / (metric.max - metric.min if metric.type == "numeric" else 1)
    return gap if metric.goodness(metric.max) == 1 else -gap
