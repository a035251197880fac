"""The part of a bot's weekly review that is stored: what its scores show."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.report_lead import Trend, TrendPoint
from judgeforge_core.domain.reports import BotReport, ChangeNote, Figure, MetricLine
from judgeforge_core.services.analysis import bridging, levels, stretches
from judgeforge_core.services.analysis.scorecards import Scorecard
from judgeforge_core.services.monitoring import (
    drift,
    drift_details,
    events,
    markers,
    overview,
    weekly_answers,
    weekly_trust,
)
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.drift_watch import Watch
from judgeforge_core.services.monitoring.events import Event, Sign
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.overview import MetricState, Overview
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.monitoring.sentences import bots as sentences
from judgeforge_core.services.monitoring.sentences import weekly as plain_words
from judgeforge_core.services.monitoring.sentences.drift import segment_against_rest
from judgeforge_core.services.monitoring.weekly_trust import WEAK_KAPPA
from judgeforge_core.services.review import corrected, labelling
from judgeforge_core.settings import today

TREND_DAYS = 56
NOTABLE_SHARE = 0.2  # of a change's size


def make(
    dataset: Dataset, week: Period, tracked: Mapping[int, int], names: ProblemNames, *, has_worse_fix: bool
) -> BotReport:
    """`tracked` gives the problem of each metric that is told as its problem, and so not as a metric that moved.

    Beside a fix that made its problem worse, the week is not called calm.
    """
    state = overview.summarise(dataset, week, names=names)
    shown = {each.series.key for each in state.metrics}
    history = drift.History(dataset, names=names, onto=shown, news_from=week.first)
    watches = {one.key: history.watch(one) for one in history.series if one.key in shown}
    every_event = history.events_in(week)[::-1]
    happened = [_told_for(week, rest) for event in every_event if (rest := _without(event, tracked))]
    untracked = [each for each in state.metrics if each.series.metric.id not in tracked]
    watched = weekly_answers.monitored(dataset, state.metrics)
    signs = sorted((sign for event in happened for sign in event.one_sign_a_metric), key=lambda each: each.series.key)
    findings = [sign for sign in signs if isinstance(sign, Finding)]
    notes = {id(sign): _explained_note(dataset, sign) for sign in signs}
    of_events = [notes[id(e.lead)].model_copy(update={"what": e.what, "worse": e.is_bad_news}) for e in happened]
    switches = [note.switch for note in of_events]
    of_failures = [_rise_note(rise) for rise in history.rises_in(week)]
    of_anchors = [
        ChangeNote(metric=w.metric.name, judge=w.series.rater.name, worse=True, what=w.hidden_sentence(move), why="")
        for w in watches.values()
        for move in weekly_trust.hidden_changes(w, week)
    ]
    cards = {key: drift_details.agreement_by_week(dataset, w.series, week).get(week) for key, w in watches.items()}
    lines = [_line(week, each, watches.get(each.series.key), cards.get(each.series.key)) for each in state.metrics]
    for line, each in zip(lines, state.metrics, strict=True):
        line.problem_id = tracked.get(each.series.metric.id)
    trusted = [
        watches[each.series.key] for each in watched or state.metrics if each.now.n and each.series.key in watches
    ]
    changed_judges = weekly_trust.changed_judges(watches.values(), every_event, week)
    steps = _next_steps(dataset, state, findings, of_anchors, [card for card in cards.values() if card])
    if len(findings) < len(signs):
        steps.insert(0, sentences.READ_THE_INCIDENT)
    return BotReport(
        dataset=dataset.name,
        simulated=dataset.simulated,
        headline=wording.sentences(
            stretches.describe_stalls(state.stalls),
            sentences.weekly_headline(
                state, untracked, happened, [*of_anchors, *of_failures], has_worse_fix=has_worse_fix
            ),
            stretches.describe(state.switches),
        ),
        movement=plain_words.movement(
            state, untracked, happened, of_anchors, of_failures, switches=switches, has_worse_fix=has_worse_fix
        ),
        trend=_trend(dataset, week, untracked, happened, watched),
        trust=weekly_trust.of_judges(dataset, week, [watch.series.own for watch in trusted], changed_judges),
        changes=[*notes.values(), *of_anchors, *of_failures],
        events=[*of_events, *of_anchors, *of_failures],
        metrics=lines,
        worst=weekly_answers.worst_of(dataset, week, watched),
        operations=sentences.operations(state),
        next_steps=steps,
        scored=state.scored,
        unit=state.unit,
        failed=state.failed,
        spend=state.spend,
        held_up=bool(state.stalls),
        too_early=bool(state.too_early),
    )


def _next_steps(
    dataset: Dataset, state: Overview, findings: list[Finding], of_anchors: list[ChangeNote], cards: list[Scorecard]
) -> list[str]:
    alike = _grouped(findings, lambda finding: (finding.cause, finding.series.rater.id))
    steps = [sentences.follow_up(same) for same in alike]
    steps += [sentences.retest(note.judge) for note in of_anchors]
    for card in cards:
        if card.headline.interval and card.headline.interval[1] < WEAK_KAPPA:
            steps.append(sentences.improve(card))
    if state.scored and not cards and not labelling.audit_owed(dataset):
        steps.append(sentences.START_AN_AUDIT)
    if state.failed:
        steps.append(sentences.look_at_failures(state.failed))
    if not (state.scored or state.archived):
        steps.append(sentences.CHECK_THE_TRAFFIC)
    return list(dict.fromkeys(steps))


def _grouped(findings: list[Finding], key: Callable[[Finding], object]) -> list[list[Finding]]:
    return [[each for each in findings if key(each) == group] for group in dict.fromkeys(map(key, findings))]


def change_note(dataset: Dataset, sign: Sign, why: str = "", switch: str | None = None) -> ChangeNote:
    """`switch` is what `switch_at` tells, where that is known already."""
    return ChangeNote(
        metric=sign.series.metric.name,
        problem=sign.series.problem,
        judge=sign.series.rater.name,
        worse=not isinstance(sign, Finding) or sign.is_worse is not False,
        what=sign.what,
        why=why,
        start=events.first_day(sign),
        kind=events.kind_of(sign),
        address=events.address(sign),
        release=_release_behind(sign),
        switch=drift_details.switch_at(dataset, sign) if switch is None else switch,
        explained=_is_explained(dataset, sign),
    )


def _explained_note(dataset: Dataset, sign: Sign) -> ChangeNote:
    if isinstance(sign, Finding) and not sign.within and sign.cause in ("product", "both", "unknown"):
        where = drift_details.where(dataset, sign)
        return change_note(dataset, sign, f"{sign.evidence} {where.sentence}", where.switch)
    place = segment_against_rest(sign) if isinstance(sign, Finding) and sign.within else ""
    switch = drift_details.switch_at(dataset, sign)
    return change_note(dataset, sign, wording.sentences(place, sign.evidence, switch), switch)


def _rise_note(rise: Rise) -> ChangeNote:
    return ChangeNote(
        metric=next(iter(rise.metrics), ""),
        judge=rise.judge or "",
        worse=True,
        what=rise.what,
        why=rise.consequence,
        start=rise.start,
        kind=rise.kind,
    )


def _line(week: Period, state: MetricState, watch: Watch | None, card: Scorecard | None) -> MetricLine:
    metric = state.series.metric.spec
    is_unclear = weekly_trust.verdict_of(card) == "unclear"
    agreement = "" if state.only_skipped and not card else sentences.weekly_agreement(card, is_unclear=is_unclear)
    days = [week.last - timedelta(days=back) for back in reversed(range(TREND_DAYS))]
    trend = [watch.series.level(Period(day, day)).value for day in days] if watch else []
    known = [value for value in trend if value is not None]
    rate = corrected.estimate_rate(state.traffic, state.series.own) if agreement and metric.has_direction else None
    estimate = rate.estimate if rate else None
    this_week = Figure(value=sentences.ALL_SKIPPED) if state.only_skipped else wording.level_figure(metric, state.now)
    last_week, change = wording.level_figure(metric, state.before), wording.change_figure(metric, state.change)
    return MetricLine(
        metric=metric.name,
        measure=wording.measure(metric),
        judge=state.series.rater.name,
        this_week=str(this_week),
        last_week=str(last_week),
        change=str(change),
        parts=[this_week, last_week, change],
        moved=state.moved,
        failed=state.now.failed,
        basis=state.basis,
        stands_on=wording.sentences(wording.basis(state.basis), sentences.counted_by_unit(state.now), state.bridging),
        corrected=rate.sentence if rate else "",
        agreement=agreement,
        sensitivity=watch.sensitivity(min(week.last, today())) if watch else "",
        trend=trend,
        trend_range=(wording.on_scale(metric, min(known)), wording.on_scale(metric, max(known))) if known else None,
        this_week_level=state.now,
        last_week_level=state.before,
        difference=state.change,
        corrected_value=estimate.corrected if estimate else None,
        corrected_interval=estimate.interval if estimate else None,
        kappa=card.headline.value if card else None,
        kappa_interval=card.headline.interval if card else None,
        accuracy=card.accuracy.value if card and card.labels else None,
        labelled=card.n if card else 0,
        smallest_detectable_fall=watch.detectable(min(week.last, today())) if watch else None,
    )


def _without(event: Event, metric_ids: Collection[int]) -> Event | None:
    """Leave out these metrics. What got better with a problem's fall at its fix keeps that cause."""
    fall = event.fall_at_fix
    signs = tuple(
        replace(sign, with_fix=fall) if fall and isinstance(sign, Finding) and sign.is_worse is False else sign
        for sign in event.signs
        if sign.series.metric.id not in metric_ids
    )
    return Event(signs) if signs else None


def _told_for(week: Period, event: Event) -> Event:
    """A change's new level takes in the days since, while the week's own figures do not."""
    signs = (
        replace(sign, outlasts_week=True) if isinstance(sign, Finding) and _has_moved_since(week, sign) else sign
        for sign in event.signs
    )
    return Event(tuple(signs))


def _has_moved_since(week: Period, finding: Finding) -> bool:
    days, category = finding.periods[1], finding.change.category
    if not days.first <= week.last < days.last:
        return False
    tallies = [finding.series.tally(each) for each in (Period(days.first, week.last), days)]
    own, whole = ((each.buckets[category] if category else each.total) / max(each.n, 1) for each in tallies)
    size = abs(finding.change.shift) * (finding.within.traffic_share if finding.within else 1)
    return abs(own - whole) > NOTABLE_SHARE * size


def _is_explained(dataset: Dataset, sign: Sign) -> bool:
    """Tell whether an edit, a change of the judge or a release note accounts for it."""
    if isinstance(sign, Finding):
        return (
            sign.cause in ("judge", "definition") or bool(sign.releases) or sign.is_fall_at_fix or bool(sign.with_fix)
        )
    return any(note.day == events.first_day(sign) for note in markers.release_notes(dataset))


def _release_behind(sign: Sign) -> str:
    if not isinstance(sign, Finding) or sign.cause in ("judge", "definition") or (sign.within and sign.within.end):
        return ""
    return "; ".join(dict.fromkeys(marker.text for marker in sign.releases))


def _trend(
    dataset: Dataset,
    week: Period,
    states: Sequence[MetricState],
    happened: Sequence[Event],
    watched: Sequence[MetricState],
) -> Trend | None:
    """Chart the metric that the state's line is about, else the monitored one that stands lowest."""
    told = sorted(happened, key=lambda event: not event.is_bad_news)[:1]

    def rank(state: MetricState) -> tuple[bool, bool, bool, bool, float]:
        is_told = any(event.lead.series.key == state.series.key for event in told)
        goodness = 2 if state.now.value is None else state.series.metric.spec.goodness(state.now.value)
        is_watched = any(each is state for each in watched)
        return (not is_told, state.moved != "worse", state.moved != "better", not is_watched, goodness)

    chosen = min((each for each in states if each.series.metric.spec.has_direction), key=rank, default=None)
    if not chosen:
        return None
    metric, shown = chosen.series.metric.spec, Period.ending(week.last, TREND_DAYS)
    every = bridging.Bridges(dataset).join(levels.series(dataset, shown), onto=[chosen.series.key])
    (series,) = (each for each in every if each.key == chosen.series.key)
    by_day = {day: series.level(Period(day, day)) for day in sorted(series.days)}
    points = [
        TrendPoint(day=day, value=level.value, n=level.n) for day, level in by_day.items() if level.value is not None
    ]
    scale = (metric.min, metric.max) if metric.type == "numeric" else None
    title = plain_words.metric_chart(chosen.series) + (plain_words.BRIDGED if series.bridged_days else "")
    return Trend(title=title, points=points, scale=scale) if points else None
