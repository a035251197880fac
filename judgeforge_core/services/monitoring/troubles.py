"""Incidents and rises in failures, which a period's levels can hide."""

from datetime import timedelta

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import levels, stretches
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring import events, failures, incidents
from judgeforge_core.services.monitoring.events import Event
from judgeforge_core.services.monitoring.failures import Rise

LATEST_DAYS, MOST_TOLD = 14, 2
HISTORY_DAYS = 42  # what is read before the period, to know what is usual


def latest(dataset: Dataset, period: Period) -> list[str]:
    """Word the latest incidents and rises of a period's last two weeks."""
    lately = Period.ending(period.last, min(period.days, LATEST_DAYS))
    broken = [event.what for event in incidents_in(dataset, lately)[:MOST_TOLD]]
    return broken + [rise.what for rise in _rises_in(dataset, lately)[:MOST_TOLD]]


def incidents_in(dataset: Dataset, period: Period) -> list[Event]:
    """List the period's incidents, each once, the latest first. It reads far less than the whole history."""
    recent = stretches.find(dataset, _with_history(dataset, period, first=True))
    speaking = [each.series for each in recent if max(each.series.days) >= period.first]
    found = events.join(each for series in speaking for each in incidents.find(dataset, series, period.first))
    return [event for event in found if event.is_news_in(period)]


def _rises_in(dataset: Dataset, period: Period) -> list[Rise]:
    found = failures.find(dataset, _with_history(dataset, period, first=False))
    return [rise for rise in reversed(found) if rise.is_in(period)]


def _with_history(dataset: Dataset, period: Period, *, first: bool) -> list[Series]:
    return levels.series(dataset, Period(period.first - timedelta(days=HISTORY_DAYS), period.last), first=first)
