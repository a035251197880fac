"""Who scored a problem's metric. Scores are compared only within one judge and one wording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.problems import Problem
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.monitoring.problems.tracked_metric import Watch
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import tracking
from judgeforge_core.store.tracking import Alike


class Scorer(NamedTuple):
    """A judge or jury, in the versions that ask the same."""

    metric_id: int
    rater_id: int
    alike: Alike


class Scored(NamedTuple):
    """One judge's scores under one wording."""

    series: Series
    is_whole: bool  # it gave none under another wording
    is_earlier: bool  # the definition or the monitor's judge is another now


def present(watch: Watch) -> Scorer:
    return Scorer(watch.plan.metrics[0].id, watch.plan.deciders[0].id, watch.alike)


def earlier(dataset: Dataset, problem: Problem, watch: Watch | None, period: Period) -> list[Scorer]:
    """List all but the present one that scored the period's answers, the latest first."""
    link = tracking.link_of(problem.id)
    if not link:
        return []
    versions, now = Versions(), watch.alike if watch else Alike([], [])
    found: dict[tuple[int, str], Scorer] = {}
    given = [
        (day, series.rater.id, pins)
        for series in _of_metric(levels.series(dataset, period), link.metric_id)
        for day, parts in series.by_version.items()
        for pins in parts
    ]
    for _, rater_id, (metric_version, rater_version) in sorted(given, reverse=True):
        if metric_version in now.metrics and rater_version in now.raters:
            continue
        key = (rater_id, versions.signature_of(metric_version, rater_version))
        alike = found.setdefault(key, Scorer(link.metric_id, rater_id, Alike([], []))).alike
        alike.metrics[:] = {*alike.metrics, metric_version}
        alike.raters[:] = {*alike.raters, rater_version}
    return list(found.values())


def by_wording(dataset: Dataset, every: Sequence[Series], metric_id: int) -> list[Scored]:
    """Part a metric's scores by judge and wording: the present ones first, and then the latest."""
    deciders, versions = {monitor.spec.rater for monitor in monitors.listing(dataset)}, Versions()
    found = []
    for series in _of_metric(every, metric_id):
        used = {version for version, _ in series.versions()}
        wording = {each: versions.signature(versions.metric(each), series.rater) for each in used}
        wordings, in_use = set(wording.values()), versions.signature(series.metric, series.rater)
        is_replaced = bool(deciders) and series.rater.name not in deciders
        for one in sorted(wordings):
            part = _of_versions(series, {each for each in used if wording[each] == one}) if wordings - {one} else series
            found.append(Scored(part, part is series, is_replaced or one != in_use))
    return sorted(found, key=lambda s: (not s.is_earlier, max(s.series.days), s.series.tally(ALWAYS).n), reverse=True)


def _of_metric(every: Sequence[Series], metric_id: int) -> list[Series]:
    return [one for one in every if one.metric.id == metric_id and one.metric.spec.type == "boolean"]


def _of_versions(series: Series, metric_versions: set[int]) -> Series:
    by_day = {
        day: [tally for (version, _), tally in parts.items() if version in metric_versions]
        for day, parts in series.by_version.items()
    }
    return replace(series.own, days={day: sum(tallies, Tally()) for day, tallies in by_day.items() if tallies})
