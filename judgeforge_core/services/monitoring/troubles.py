"""Changes, incidents and rises in failures, which a period's levels can hide."""

from datetime import date, timedelta

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import bridging, levels, stretches
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring import drift, events, failures, incidents
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.events import Event, Sign
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.problem_names import ProblemNames

LATEST_DAYS = 14
UNMENDED_DAYS = 28  # after which a lower level counts as the usual one
HISTORY_DAYS = 42  # what is read before the period, to know what is usual


def history_for(dataset: Dataset, period: Period) -> drift.History:
    """Read a bot's history, with only the incidents that can be news in this period."""
    return drift.History(dataset, since=_lately(period).first - timedelta(days=LATEST_DAYS))


def latest(history: drift.History, period: Period) -> list[Event | Rise]:
    """List the events and then the rises of a period's last two weeks, as Drift tells them, the latest first."""
    happened = sorted(history.events_in(_lately(period)), key=lambda event: not event.is_bad_news)
    return [*happened, *_rises_in(history.dataset, _lately(period))]


def unmended(history: drift.History, period: Period) -> list[Event]:
    """List the falls of the weeks before that are no longer news, yet still stand at the period's end."""
    recent = Period.ending(period.last, UNMENDED_DAYS)
    earlier = (event for event in history.events_in(recent) if not event.is_news_in(_lately(period)))
    return [event for event in earlier if _still_stands(history, event.lead, period.last)]


def _still_stands(history: drift.History, fall: Sign, day: date) -> bool:
    if not isinstance(fall, Finding) or not fall.is_worse or fall.cause in ("judge", "definition"):
        return False
    if fall.within:
        return fall.within.end is None or fall.within.end >= day
    own = history.watch(fall.series).findings
    return not any(each.is_worse is False and fall.start < each.start <= day for each in own)


def _lately(period: Period) -> Period:
    return Period.ending(period.last, min(period.days, LATEST_DAYS))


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
