"""A fall within one segment, as the Drift page shows it."""

from judgeforge_core import wording
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.monitoring import drift_details
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.drift_watch import Watch
from judgeforge_core.services.monitoring.sentences import drift as sentences
from judgeforge_core.ui.common import charts, items, text, urls


def show_against_rest(watch: Watch, finding: Finding, period: Period) -> None:
    if not finding.within:
        return
    metric, segment = watch.metric, finding.within.segment
    text.say(sentences.segment_against_rest(finding))
    rows = [
        {"day": charts.midnight(each.day), "line": line, "value": value}
        for each in watch.days_of(segment)
        for line, value in ((segment, each.value), ("all other traffic", each.rest))
        if value is not None and each.day in period
    ]
    if rows:
        charts.segment_against_rest(metric, rows, segment)


def show(watch: Watch, finding: Finding, period: Period, detected: str) -> None:
    if not finding.within:
        return
    metric, rater, segment = watch.metric, finding.judge, finding.within.segment
    show_against_rest(watch, finding, period)
    text.heading(f"{wording.unit(metric).capitalize()}s from after the fall")
    items.listing(drift_details.examples(watch.dataset, finding, (segment,)), metric, rater)
    days = {"from": finding.start, "to": finding.within.end}
    urls.link("explorer", "More examples", metric=metric.name, judge=rater, where=segment, sort="worst", **days)
    text.how_we_know(detected, sentences.segment_method(finding), finding.evidence)
