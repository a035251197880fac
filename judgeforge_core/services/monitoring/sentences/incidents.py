"""An incident in words."""

from datetime import datetime
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import day_name
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.settings import zone

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.incidents import Incident

METHOD = (
    "The usual level comes from the four weeks before, allowing for nights and weekends. An incident is a fall of "
    "about a fifth of the scale or more that chance cannot explain. A conversation or a user counts about once, so "
    "no single one can cause it, and the metric and its judge were not edited at that moment."
)


def what_happened(incident: "Incident") -> str:
    metric, start, end = incident.series.metric.spec, incident.start, incident.end
    subject = f"{wording.unit(metric).capitalize()}s"
    if end is None and incident.lasting:
        when = f"broke at {_moment(start)}, and did not recover within a week"
    elif end is None:
        when = f"have been broken since {_moment(start)}"
    else:
        when = f"broke {_span(start, end)}"
    measured = _measured(incident.series, incident.during)
    told = f"{subject} {when}: {measured}, against {_level(metric, incident.usual)} usually."
    return wording.sentences(told, at_its_worst(incident))


def at_its_worst(incident: "Incident") -> str:
    if not (worst := incident.worst):
        return ""
    return f"In the worst hours, {_span(worst.start, worst.end)}, {_measured(incident.series, worst.level)}."


def _span(start: datetime, end: datetime) -> str:
    if start.utcoffset() != end.utcoffset():  # the clocks changed, so the end may even read earlier
        return f"from {start:%H:%M %Z} on {day_name(start)} to {end:%H:%M %Z} on {day_name(end)}"
    return f"from {f'{start:%H:%M}' if start.date() == end.date() else _moment(start)} to {_moment(end)}"


def in_brief(incident: "Incident") -> str:
    metric = incident.series.metric.spec
    return f"{incident.series.title} went from {_level(metric, incident.usual)} to {_level(metric, incident.during)}"


def until(end: datetime) -> str:
    return f"until {_moment(end)}"


def evidence(incident: "Incident") -> str:
    metric = incident.series.metric.spec
    return (
        f"{incident.series.rater.name} scored {wording.count(incident.n, wording.unit(metric))} in that time, at "
        f"{wording.on_scale(metric, incident.during)} ({wording.range_on_scale(metric, incident.interval)}). "
        f"The evidence sufficed at {_moment(min(incident.detected, datetime.now(zone())))}."
    )


def _measured(series: Series, value: float) -> str:
    metric = series.metric.spec
    level = _level(metric, value)
    if series.problem and metric.type == "boolean":
        return f"{level} had the problem {series.title}"
    if metric.type == "numeric":
        return f"'{metric.name}' averaged {level}"
    if metric.good:
        return f"{level} were {' or '.join(metric.good)} on '{metric.name}'"
    return f"{level} passed '{metric.name}'" if metric.higher_is_better else f"{level} were flagged as '{metric.name}'"


def _level(metric: Metric, value: float) -> str:
    return wording.on_scale(metric, value) if metric.type == "numeric" else wording.percent(round(value, 6))


def _moment(when: datetime) -> str:
    return f"{when:%H:%M} on {day_name(when)}"
