"""Changes, incidents and rises in failures, which a period's levels can hide."""

from datetime import timedelta

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import bridging, levels, stretches
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring import drift, events, failures, incidents
from judgeforge_core.services.monitoring.events import Event, Sign
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.problem_names import ProblemNames

LATEST_DAYS = 14
HISTORY_DAYS = 42  # what is read before the period, to know what is usual


def latest(dataset: Dataset, period: Period) -> list[Event | Rise]:
    """List the events and then the rises of a period's last two weeks, as Drift tells them, the latest first."""
    lately = Period.ending(period.last, min(period.days, LATEST_DAYS))
    history = drift.History(dataset, since=lately.first - timedelta(days=LATEST_DAYS))
    # Segments take the longest to read, so they wait until all traffic shows something.
    signs: list[Sign] = [finding for watch in history.reported for finding in watch.findings]
    signs += [incident for watch in history.reported for incident in watch.incidents]
    is_calm = not any(event.is_news_in(lately) for event in events.join(signs))
    happened = [] if is_calm else sorted(history.events_in(lately), key=lambda event: not event.is_bad_news)
    return [*happened, *_rises_in(dataset, lately)]


def incidents_in(dataset: Dataset, period: Period) -> list[Event]:
    """List the period's incidents, each once, the latest first. It reads far less than the whole history."""
    recent = stretches.find(dataset, bridging.Bridges(dataset).join(_with_history(dataset, period, first=True)))
    speaking = [each.series for each in recent if max(each.series.days) >= period.first]
    found = events.join(each for series in speaking for each in incidents.find(dataset, series, period.first))
    return [event for event in found if event.is_news_in(period)]


def _rises_in(dataset: Dataset, period: Period) -> list[Rise]:
    found = failures.find(dataset, _with_history(dataset, period, first=False))
    return [rise for rise in reversed(found) if rise.is_in(period)]


def _with_history(dataset: Dataset, period: Period, *, first: bool) -> list[Series]:
    every = levels.series(dataset, Period(period.first - timedelta(days=HISTORY_DAYS), period.last), first=first)
    return ProblemNames.of(dataset).given_to(every)
