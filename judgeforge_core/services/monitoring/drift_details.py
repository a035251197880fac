"""Look into a change: which segments account for it, and whether the judge still agrees with people."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import groupby

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import load_ratings, unit_days
from judgeforge_core.services.analysis.levels import Part, Series
from judgeforge_core.services.analysis.scorecards import Scorecard, scorecard
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.catalog.explorer import Judged
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.events import Sign
from judgeforge_core.services.monitoring.sentences import drift as sentences
from judgeforge_core.settings import zone
from judgeforge_core.stats.segments import Explanation, explaining_keys
from judgeforge_core.store import rollups

# Further back, the old level says less about the mix of traffic just before the change.
COMPARED_DAYS = 28
NO_VALUE = "(none)"
# A change's start may be some days off, so the days just before it are passed over.
SWITCH_DAYS, UNSURE_DAYS = 5, 2
PREVAILING_SHARE, NEWCOMERS_SHARE = 0.7, 0.05


@dataclass(frozen=True)
class Where:
    explanations: list[Explanation]  # the best first
    sentence: str
    compared: tuple[Period, Period] | None = None
    switch: str = ""  # what `switch_at` tells, with which the sentence begins

    @property
    def tags(self) -> tuple[str, ...]:
        """The segment most to blame, as a filter."""
        best = next(iter(self.explanations), None)
        return tuple(f"{best.key}={name}" for name in best.culprits[:1] if name != NO_VALUE) if best else ()


def where(dataset: Dataset, finding: Finding) -> Where:
    """Find the segments that account for a change."""
    metric, segments = finding.series.metric.spec, datasets.segments(dataset)
    if not segments:
        return Where([], sentences.NO_METADATA)
    old, new = finding.periods
    periods = (
        Period.ending(old.last, min(old.days, COMPARED_DAYS)),
        Period(new.first, min(new.last, date.fromordinal(new.first.toordinal() + COMPARED_DAYS - 1))),
    )
    before, after = (_sums(dataset, finding, period, segments) for period in periods)
    effects = (_design_effect(dataset, finding.series, periods[0]), _design_effect(dataset, finding.series, periods[1]))
    found = explaining_keys({key: (before[key], after[key]) for key in segments}, metric.min, metric.max, effects)
    switch = switch_at(dataset, finding)
    named = sentences.where(metric, found, segments) if found or not switch else ""
    return Where(found, wording.sentences(switch, named), periods, switch)


def switch_at(dataset: Dataset, sign: Sign) -> str:
    """Tell if the traffic went over to a new segment as the change began, as to a bot's next version."""
    is_not_the_bots = isinstance(sign, Finding) and sign.cause in ("judge", "definition")
    if is_not_the_bots or not (segments := datasets.segments(dataset)):
        return ""
    if isinstance(sign, Finding):
        before = Period.ending(sign.periods[0].last - timedelta(UNSURE_DAYS), SWITCH_DAYS).bounds(zone())
        after = Period.ending(sign.start + timedelta(SWITCH_DAYS - 1), SWITCH_DAYS).bounds(zone())
    else:  # its own hours, since a release may be taken back within a day
        before = (sign.start - timedelta(SWITCH_DAYS), sign.start)
        after = (sign.start, min(sign.until, sign.start + timedelta(SWITCH_DAYS)))
    earlier, later = (_shares(dataset, sign.series, bounds, segments) for bounds in (before, after))
    for tags in segments.values():
        then, now = (next((tag for tag in tags if side[tag] > PREVAILING_SHARE), None) for side in (earlier, later))
        if then and now and earlier[now] < NEWCOMERS_SHARE:
            return sentences.traffic_switched(then, now)
    return ""


def _shares(
    dataset: Dataset, series: Series, bounds: tuple[datetime, datetime], segments: dict[str, list[str]]
) -> dict[str, float]:
    """Give each segment's share of the series' first values in that time."""
    tags = [tag for own in segments.values() for tag in own]
    versions = {pair for part in series.sources for pair in part.series.versions()}
    metrics, judges = [metric for metric, _ in versions], [judge for _, judge in versions]
    counts: Counter[str] = Counter()
    for row in rollups.first_by_segment(dataset.id, bounds, ["", *tags], metrics, judges):
        counts[row.segment] += row.n
    return {tag: counts[tag] / max(counts[""], 1) for tag in tags}


def _design_effect(dataset: Dataset, series: Series, period: Period) -> float:
    """Tell how many of the period's first values are worth one independent item."""
    own = series.on([day for day in series.days if day in period])
    (by_unit,) = unit_days.read(dataset, [own], first=True, units_since=period.first)
    worth = by_unit.worth(list(own.days))
    return own.tally(period).n / worth.size if worth else 1


def examples(dataset: Dataset, finding: Finding, tags: tuple[str, ...], count: int = 3) -> list[Judged]:
    """Find answers from after the change that show it."""
    metric = finding.series.metric.spec
    since, until = finding.periods[1].bounds(zone())
    after = Selection(tags=tags, since=since, until=until, metric=metric.name, judge=finding.judge)
    if metric.has_direction:
        return explorer.worst(dataset, metric, finding.judge, after, count)
    return explorer.judged(explorer.find(dataset, replace(after, label=finding.change.category), cap=count).ids)


def agreement_by_week(dataset: Dataset, series: Series, within: Period = ALWAYS) -> dict[Period, Scorecard]:
    """Measure the judge against the audit labels, by the week of the answer and with that week's scores."""
    ratings = load_ratings.load(dataset, series.metric, lanes=("audit",), every_version=True)
    column = next((each for each in ratings.judges if each.name == series.rater.name), None)
    if not column:
        return {}
    reference = ratings.reference()
    weeks = [Period.week_of(row.created_at.astimezone(zone()).date()) for row in ratings.rows]
    cards = {}
    for week in sorted({each for each in weeks if each.first in within}, key=lambda each: each.first):
        labels = [value if its == week else None for its, value in zip(weeks, reference.values, strict=True)]
        cards[week] = scorecard(ratings, column, replace(reference, values=labels))
    return {week: card for week, card in cards.items() if card.n}


def _sums(
    dataset: Dataset, finding: Finding, period: Period, segments: dict[str, list[str]]
) -> dict[str, dict[str, list[float]]]:
    """n, total and squares by key and value. Items without the key are a segment of their own."""
    series, category = finding.series, finding.change.category
    tags = ["", *(tag for tags in segments.values() for tag in tags)]
    sums: dict[str, list[float]] = {}
    for part in series.sources:
        for days in _runs(series, part, period):
            for tag, added in _part_sums(dataset, part, days, tags, category).items():
                sums[tag] = [a + b for a, b in zip(sums.get(tag, (0, 0, 0)), added, strict=True)]
    by_key = {}
    for key, own in segments.items():
        values = {tag.partition("=")[2]: sums[tag] for tag in own if tag in sums}
        rest = [whole - sum(value[i] for value in values.values()) for i, whole in enumerate(sums.get("", (0, 0, 0)))]
        by_key[key] = values | ({NO_VALUE: rest} if rest[0] > 0 else {})
    return by_key


def _runs(series: Series, part: Part, period: Period) -> list[Period]:
    """Cut a period into the runs of days on which a part has values."""
    scored = [day for day, tally in series.days.items() if tally.n and day in period]
    own = {day for day, tally in part.series.days.items() if tally.n}
    runs = [list(days) for is_own, days in groupby(scored, key=own.__contains__) if is_own]
    return [Period(days[0], days[-1]) for days in runs]


def _part_sums(
    dataset: Dataset, part: Part, period: Period, tags: list[str], category: str | None
) -> dict[str, list[float]]:
    sums: dict[str, list[float]] = {}
    metrics, judges = (list(ids) for ids in zip(*part.series.versions(), strict=True))
    for row in rollups.first_by_segment(dataset.id, period.bounds(zone()), tags, metrics, judges):
        hits = row.n if row.bucket == category else 0
        added = (row.n, hits, hits) if category else (row.n, row.total, row.squares)
        sums[row.segment] = [a + b for a, b in zip(sums.get(row.segment, (0, 0, 0)), added, strict=True)]
    if not (part.is_bridged and sums):
        return sums
    mean = sums[""][1] / sums[""][0]
    return {tag: [own[0], *part.moved_among(mean, own[0], own[1], own[2], category)] for tag, own in sums.items()}
