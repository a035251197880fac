"""Gather one judge's audit labels and traffic so that both were scored by the same version."""

import statistics
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date

from judgeforge_core.domain.labels import deciding_labels
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.scores import Review
from judgeforge_core.services.analysis.bases import Traffic
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.catalog import meanings
from judgeforge_core.stats.audits import Audited, Draw, Predicted, TrafficDay
from judgeforge_core.stats.ppi import LEAST_LABELS
from judgeforge_core.store import audit_forecasts, audits, reviews
from judgeforge_core.store.audit_forecasts import StoredForecast
from judgeforge_core.store.audits import AuditedItem

Pins = tuple[int, int]  # the ids of a metric's and a judge's version
_BY_CHANCE = 0.02
_STRAY_LABELS = 0.1  # up to this share of labels on unjudged items, the audit is taken as one of the judged items


@dataclass(frozen=True)
class Labels:
    """The audited items of one period on the days that the judge has scored."""

    items: list[AuditedItem]
    deciding: dict[int, list[Review]]  # by item; a skipped one has none
    reworded: int  # items whose labels are all of a wording that may mean something else
    beyond_judged: bool = False  # the audit was drawn from all items, also those that the judge was not asked about

    @property
    def count(self) -> int:
        return len(self.deciding)

    @property
    def by_model(self) -> list[bool]:
        return [labels[0].by_model for labels in self.deciding.values()]


@dataclass(frozen=True)
class Scores:
    """The scores that stand for one day: one version's, as first or as current values."""

    is_first: bool
    signature: str
    versions: set[Pins]
    tally: Tally


@dataclass(frozen=True)
class Sample:
    days: dict[int, TrafficDay]
    draws: dict[int, Draw]
    items: list[Audited]
    versions: dict[int, set[Pins]]  # by day


def load_labels(traffic: Traffic, series: Series) -> Labels:
    dataset, metric = traffic.dataset, series.metric
    standing = [each for each in reviews.standing(dataset.id, metric) if each.lane == "audit" or each.settles]
    audited = {each.item_pk for each in standing if not each.settles}
    if not audited:
        return Labels([], {}, 0)
    same = meanings.same_as(metric)
    by_item: dict[int, list[Review]] = {}
    for label in standing:
        if label.metric_version_id in same:
            by_item.setdefault(label.item_pk, []).append(label)
    skipped = set(audits.skipped(dataset.id, metric.id)) - audited
    mended = set(audits.labelled_before(dataset.id, metric.id, metric.schema_version))
    found = audits.judged(audited | skipped | mended, metric.id, metric.schema_version, series.rater.id)
    within = [row for row in found if row.day in traffic.period and row.day in series.days]
    unasked = [row for row in within if row.status is None and row.item_id in audited]
    beyond_judged = len(unasked) > _STRAY_LABELS * len(within)
    if not beyond_judged:
        within = [row for row in within if row.status]
    unknown = skipped | _unknown_after_mending(traffic, within, mended, audited)
    within = [row for row in within if row.item_id in unknown or (row.item_id in audited and not row.replaced)]
    known = (row.item_id for row in within if row.item_id not in unknown)
    deciding = {item_pk: labels for item_pk in known if (labels := deciding_labels(by_item.get(item_pk, ())))}
    usable = [row for row in within if row.item_id in deciding or row.item_id in unknown]
    return Labels(usable, deciding, reworded=len(within) - len(usable), beyond_judged=beyond_judged)


def _unknown_after_mending(traffic: Traffic, rows: list[AuditedItem], mended: set[int], audited: set[int]) -> set[int]:
    """Pick the items whose answer was replaced after its audit, and which can no longer stand for others.

    The answers that get mended are the bad ones. Where that befell the audited items far more than the rest, a new
    label on them says nothing of the rest either. Otherwise they are unknown until new answers have had an audit.
    """
    here = {row.item_id for row in rows if row.item_id in mended and row.answered_again}
    if here and len(here) / len(rows) > 1.5 * traffic.share_answered_again() + _BY_CHANCE:
        return here
    has_own_audit = sum(row.answered_again and row.item_id in audited for row in rows) >= LEAST_LABELS
    return set() if has_own_audit else here - audited


def gather(traffic: Traffic, series: Series, labels: Labels) -> Sample:
    """Pair the audit labels with each day's scores. `series` holds the current scores of at least the period."""
    metric, chosen = series.metric.spec, _choose_scores(traffic, series, labels)
    sizes = traffic.counted_for(series).by_day(chosen.keys(), traffic.monitored_tags(series))
    days = {}
    for day, scores in chosen.items():
        now, own = series.days[day], scores.tally
        errors = _of_signature(traffic, series, day, scores.signature).failed
        others = max(now.judged - own.n - errors, 0)
        judged = own.n + errors + others
        # The metric does not apply to the skipped ones, nor to as many of those that were not in the sample.
        applies = max(sizes[day] * judged / (judged + now.skipped), judged)
        unasked = round(applies - judged) if labels.beyond_judged else 0
        days[day.toordinal()] = TrafficDay(
            traffic=max(applies, judged + unasked),
            scored=own.n,
            total=own.total,
            squares=own.squares,
            errors=errors,
            others=others,
            unasked=unasked,
        )

    drawn = {row.draw for row in labels.items if row.draw}
    forecasts = audit_forecasts.of_draws(drawn, series.metric.id, series.metric.schema_version, series.rater.id)
    foreseen = {item: (expected, spread) for each in forecasts.values() for item, expected, spread in each["drawn"]}

    def audited(row: AuditedItem) -> Audited:
        scores, given = chosen[row.day], labels.deciding.get(row.item_id, ())
        numbers = [metric.number(each.value) or 0 for each in given if each.value is not None]
        is_current = False
        if row.metric_version_id and row.judge_version_id and not row.replaced:
            is_current = traffic.versions.signature_of(row.metric_version_id, row.judge_version_id) == scores.signature
        value = row.value if is_current else None
        if scores.is_first:
            is_own = (row.first_metric_version_id, row.first_judge_version_id) in scores.versions
            value = row.first_value if is_own else None
        prediction, spread = foreseen.get(row.item_id, (None, 0.0))
        return Audited(
            day=row.day.toordinal(),
            draw=row.draw,
            label=statistics.fmean(numbers) if numbers else None,
            value=None if value is None else metric.number(value),
            error=value is None and is_current and row.status == "failed",
            since=row.since.timestamp(),
            chance=row.chance or next((each.chance for each in given if each.chance), None),
            prediction=prediction,
            spread=spread,
        )

    items = [audited(row) for row in labels.items if row.day in chosen]
    versions = {day.toordinal(): scores.versions for day, scores in chosen.items()}
    return Sample(days, _draws(series, drawn, forecasts), items, versions)


def _choose_scores(traffic: Traffic, series: Series, labels: Labels) -> dict[date, Scores]:
    """For each day, the version that judged most of it.

    A version that was run on the labelled items alone has taken over their current scores. Their first values are
    then still from the version that judged all the rest.
    """
    first = next((one for one in traffic.first_values if one.key == series.key), None)
    options: dict[date, list[Scores]] = {}
    for day in (each for each, tally in series.days.items() if each in traffic.period and tally.judged):
        options[day] = _by_signature(traffic, series, day, is_first=False)
        if first and day in first.days:
            options[day] += _by_signature(traffic, first, day, is_first=True)

    def size(scores: Scores) -> int:
        return scores.tally.judged + scores.tally.replaced

    overall: Counter[str] = Counter()
    for of_day in options.values():
        for signature in {scores.signature for scores in of_day}:
            overall[signature] += max(size(scores) for scores in of_day if scores.signature == signature)
    prefers_first = bool(first and _only_audited_moved(traffic, series, first, labels))

    def merit(scores: Scores) -> tuple[int, int, bool, bool]:
        known = traffic.versions
        is_in_use = any(
            not known.is_outdated(known.metric(metric), known.rater(rater)) for metric, rater in scores.versions
        )
        return (size(scores), overall[scores.signature], is_in_use, scores.is_first == prefers_first)

    return {day: max(of_day, key=merit) for day, of_day in options.items()}


def _only_audited_moved(traffic: Traffic, current: Series, first: Series, labels: Labels) -> bool:
    """Whether judging again changed the audited items' values and no others', as a fresh run on them alone does."""
    number = current.metric.spec.number
    both = [
        (row.value, row.first_value) for row in labels.items if row.value is not None and row.first_value is not None
    ]
    moved = sum((number(now) or 0) - (number(then) or 0) for now, then in both)
    in_all = current.tally(traffic.period).total - first.tally(traffic.period).total
    return abs(moved) > 1e-9 and abs(in_all - moved) < 1e-6


def _by_signature(traffic: Traffic, series: Series, day: date, *, is_first: bool) -> list[Scores]:
    versions: dict[str, set[Pins]] = {}
    for pins in series.by_version[day]:
        versions.setdefault(traffic.versions.signature_of(*pins), set()).add(pins)
    return [Scores(is_first, each, pins, _of_signature(traffic, series, day, each)) for each, pins in versions.items()]


def _of_signature(traffic: Traffic, series: Series, day: date, signature: str) -> Tally:
    parts = series.by_version[day].items()
    return sum((tally for pins, tally in parts if traffic.versions.signature_of(*pins) == signature), Tally())


def _draws(series: Series, numbers: set[int], forecasts: dict[int, StoredForecast]) -> dict[int, Draw]:
    draws = {
        row.id: Draw(
            days=range(row.first_day.toordinal(), row.last_day.toordinal() + 1),
            made=row.drawn_at.timestamp(),
            reach=min(row.could_reach / max(row.scored, 1), 1),
            pool=row.population / max(row.could_reach, row.scored),
            taken=row.chance or 0,
        )
        for row in audits.draws(numbers, series.metric.id, series.metric.schema_version, series.rater.id)
    }
    for number, forecast in forecasts.items():
        predicted = {day: Predicted(n, total, squares) for day, n, total, squares in forecast["days"]}
        draws[number] = replace(draws[number], predicted=predicted, looked_at=forecast["looked_at"])
    return draws
