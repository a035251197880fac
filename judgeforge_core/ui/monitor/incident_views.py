"""An incident, and a rise of errors, as the Drift page shows them."""

from datetime import datetime, timedelta

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services.monitoring import incidents
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.services.monitoring.sentences.incidents import METHOD
from judgeforge_core.ui.common import charts, items, text, urls


def show(dataset: Dataset, incident: Incident, detected: str) -> None:
    metric, rater = incident.series.metric.spec, incident.judge
    hours, half = incidents.hours_around(dataset, incident), timedelta(minutes=30)
    rows = [
        {
            "time": _wall_clock(hour.start + half),
            "value": hour.value,
            "when": wording.moment(hour.start),
            "level": wording.on_scale(metric, hour.value),
            "n": hour.n,
        }
        for hour in hours
    ]
    span = (_wall_clock(incident.start), _wall_clock(min(incident.until, hours[-1].start + 2 * half)))
    is_share = metric.type != "numeric"
    charts.episode(
        rows, span, incident.usual, f"{wording.measure(metric)}, by the hour", is_share=is_share, hourly=True
    )
    unit = wording.unit(metric)
    text.heading(f"{unit.capitalize()}s from that time")
    items.listing(incidents.examples(dataset, incident), metric, rater, key=f"incident:{incident.series.key}")
    days = "that day" if incident.explorer["from"] == incident.explorer["to"] else "those days"
    urls.link("explorer", f"All {unit}s of {days}, the worst first", dataset=dataset.name, **incident.explorer)
    text.how_we_know(detected, incident.evidence, METHOD)


def show_rise(dataset: Dataset, rise: Rise) -> None:
    text.say(rise.consequence)
    rows = [
        {
            "time": charts.midnight(each.day),
            "value": each.failed / each.n,
            "when": str(each.day),
            "level": wording.percent(each.failed / each.n, 1),
            "n": each.n,
        }
        for each in rise.days
    ]
    first, last = (datetime.fromisoformat(charts.midnight(day)) for day in (rise.start, rise.end or rise.days[-1].day))
    span = (_wall_clock(first - timedelta(hours=12)), _wall_clock(last + timedelta(hours=12)))
    what = "judge errors" if rise.kind == "judge_errors" else "missing answers"
    charts.episode(rows, span, rise.before, f"{what}, by the day", is_share=True, hourly=False)
    urls.link("explorer", f"See the {what}", dataset=dataset.name, **rise.explorer)
    text.how_we_know(rise.evidence)


def _wall_clock(when: datetime) -> str:
    """Write a time without its zone, so that every browser shows the configured zone's."""
    return when.replace(tzinfo=None).isoformat()
