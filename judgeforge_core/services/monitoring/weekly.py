"""The weekly quality review: for each bot, what moved, why, and what to do next."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.reports import BotReport, ChangeNote, Figure, MetricLine, Report, WorstAnswer
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.analysis import levels, stretches
from judgeforge_core.services.analysis.scorecards import Scorecard
from judgeforge_core.services.catalog import conversations, datasets, excerpts, explorer
from judgeforge_core.services.monitoring import (
    anchors,
    bot_errors,
    drift,
    drift_details,
    events,
    feedback,
    loud_users,
    overview,
)
from judgeforge_core.services.monitoring.drift import Watch
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.events import Sign
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.overview import MetricState, Overview
from judgeforge_core.services.monitoring.sentences import bots as sentences
from judgeforge_core.services.monitoring.sentences.drift import segment_against_rest, stuck_items
from judgeforge_core.services.monitoring.sentences.feedback import weekly_line
from judgeforge_core.services.review import corrected, labelling
from judgeforge_core.services.runs import queue
from judgeforge_core.services.runs.queue import Waiting
from judgeforge_core.settings import today, zone
from judgeforge_core.store import definitions
from judgeforge_core.store import reports as report_store

METHOD = 8  # raised when a figure is computed otherwise, so that stored reports are made again
TREND_DAYS = 56
WORST = 5
# A change late in a week is only detected, and its cause only settled, in the days after.
SETTLING_DAYS = 14
REFRESHED_WEEKS = 12
WEAK_KAPPA = 0.4


def last_full_week() -> Period:
    return Period.week_of(today() - timedelta(days=7))


def of_week(day: date, dataset: Dataset | None = None) -> Report:
    """Make the review of this day's week. A finished one is stored, and made again when labels or scores come late."""
    if not 1971 <= day.year <= 2199:
        raise InputError("The week must lie between the years 1971 and 2199.")
    week = Period.week_of(day)
    covered, waiting = [dataset] if dataset else _bots_of(week), queue.waiting()
    bots = [_with_present_state(_with_texts(_with_feedback(each, week)), each, week, waiting) for each in covered]
    return Report(
        monday=week.first,
        finished=week.last < today(),
        headline=sentences.weekly_lead(bots),
        summary=sentences.weekly_summary(bots),
        bots=bots,
        made=wording.moment(datetime.now(UTC)),
    )


def refresh_stored() -> None:
    for monday in report_store.stored_mondays(today() - timedelta(weeks=REFRESHED_WEEKS)):
        of_week(monday)


def _bots_of(week: Period) -> list[Dataset]:
    """The live and watched datasets, and imported logs: files whose scored answers span weeks around this one."""
    bots = overview.bots()
    files = (each for each in datasets.listing() if each.kind == "file" and not each.simulated and each not in bots)
    spans = [(each, span) for each in files if (span := levels.span(each))]
    return bots + [each for each, s in spans if s.days > week.days and s.first <= week.last and s.last >= week.first]


def _with_feedback(dataset: Dataset, week: Period) -> BotReport:
    """Feedback comes late, so its line is never stored."""
    return _of_bot(dataset, week).model_copy(update={"feedback": weekly_line(overview.thumbs_of(dataset, week))})


def _of_bot(dataset: Dataset, week: Period) -> BotReport:
    if week.last >= today():
        return _make(dataset, week)
    settled_on = min(today() - timedelta(days=1), week.last + timedelta(days=SETTLING_DAYS))
    anchor_sets = [each.id for each in anchors.sets_of(dataset)]
    basis = f"{METHOD} {settled_on} {zone()} {report_store.report_basis(dataset.id, anchor_sets, week, settled_on)}"
    basis += f" {list(datasets.segments(dataset))} {feedback.fingerprint(dataset, week)}"
    stored = report_store.stored_report(dataset.id, week.first)
    if stored and stored.basis == basis:
        return BotReport.model_validate(stored.content)
    made = _make(dataset, week)
    report_store.store_report(dataset.id, week.first, basis, made.as_stored())
    return made


def _make(dataset: Dataset, week: Period) -> BotReport:
    state = overview.summarise(dataset, week)
    history = drift.History(dataset)
    shown = {each.series.key for each in state.metrics}
    watches = {one.key: history.watch(one) for one in history.series if one.key in shown}
    happened = history.events_in(week)[::-1]
    signs = sorted((sign for event in happened for sign in event.one_sign_a_metric), key=lambda each: each.series.key)
    findings = [sign for sign in signs if isinstance(sign, Finding)]
    notes = {id(sign): _note(dataset, sign) for sign in signs}
    of_events = [notes[id(e.lead)].model_copy(update={"what": e.what, "worse": e.is_bad_news}) for e in happened]
    of_failures = [_rise_note(rise) for rise in history.rises_in(week)]
    of_anchors = [
        ChangeNote(metric=w.metric.name, judge=w.series.rater.name, worse=True, what=w.hidden_sentence(move), why="")
        for w in watches.values()
        for move in w.hidden_judge_changes
        if move.start <= week.last.toordinal() and move.detected >= week.first.toordinal()
    ]
    cards = {key: drift_details.agreement_by_week(dataset, w.series, week).get(week) for key, w in watches.items()}
    lines = [_line(week, each, watches.get(each.series.key), cards.get(each.series.key)) for each in state.metrics]
    steps = _next_steps(dataset, state, findings, of_anchors, [card for card in cards.values() if card])
    if len(findings) < len(signs):
        steps.insert(0, sentences.READ_THE_INCIDENT)
    return BotReport(
        dataset=dataset.name,
        simulated=dataset.simulated,
        headline=wording.sentences(
            stretches.describe_stalls(state.stalls),
            sentences.weekly_headline(state, happened, [*of_anchors, *of_failures]),
            stretches.describe(state.switches),
        ),
        changes=[*notes.values(), *of_anchors, *of_failures],
        events=[*of_events, *of_anchors, *of_failures],
        metrics=lines,
        worst=_worst(dataset, state),
        operations=sentences.operations(state),
        next_steps=steps,
        scored=state.scored,
        unit=state.unit,
        failed=state.failed,
        spend=state.spend,
        held_up=bool(state.stalls),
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
    if not state.scored:
        steps.append(sentences.CHECK_THE_TRAFFIC)
    return list(dict.fromkeys(steps))


def _with_present_state(report: BotReport, dataset: Dataset, week: Period, waiting: list[Waiting]) -> BotReport:
    """Add what is never stored: what waits and the bot's errors, which change while the scores stay, and users' ids."""
    backlog, owed = queue.backlog_of(dataset, waiting), labelling.audit_owed(dataset)
    steps = list(report.next_steps)
    if errors := bot_errors.count(dataset, week):
        steps.append(sentences.READ_THE_BOTS_ERRORS)
    if loud := loud_users.of_period(dataset, week):
        steps.append(sentences.READ_THE_LOUD_USERS_ITEMS)
    if owed:
        steps.append(sentences.give_owed_labels(owed))
    if backlog.items:
        steps.append(sentences.see_why_items_wait(backlog))
    stuck = queue.stuck_backlog(dataset, waiting)
    if stuck and any(line.basis and line.basis.left_out.not_judged for line in report.metrics):
        is_calm = not (report.changes or any(line.moved in ("worse", "better") for line in report.metrics))
        headline = wording.sentences(stuck_items(stuck), sentences.CALM_SO_FAR if is_calm else report.headline)
        report = report.model_copy(update={"headline": headline, "held_up": True})
    operations = report.operations | sentences.present_state(backlog, owed)
    steps = steps or [sentences.NOTHING_TO_DO]
    present = {"operations": operations, "next_steps": steps, "bot_errors": errors, "loud_users": loud}
    return report.model_copy(update=present)


def _grouped(findings: list[Finding], key: Callable[[Finding], object]) -> list[list[Finding]]:
    return [[each for each in findings if key(each) == group] for group in dict.fromkeys(map(key, findings))]


def _note(dataset: Dataset, sign: Sign) -> ChangeNote:
    return ChangeNote(
        metric=sign.series.metric.name,
        judge=sign.series.rater.name,
        worse=not isinstance(sign, Finding) or sign.is_worse is not False,
        what=sign.what,
        why=_why(dataset, sign),
        start=events.first_day(sign),
        kind=events.kind_of(sign),
        address=events.address(sign),
    )


def _why(dataset: Dataset, sign: Sign) -> str:
    if not isinstance(sign, Finding):
        return sign.evidence
    if sign.within:
        return f"{segment_against_rest(sign)} {sign.evidence}"
    if sign.cause in ("product", "both", "unknown"):
        return f"{sign.evidence} {drift_details.where(dataset, sign).sentence}"
    return sign.evidence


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
    agreement = "" if state.only_skipped and not card else sentences.weekly_agreement(card)
    days = [week.last - timedelta(days=back) for back in reversed(range(TREND_DAYS))]
    trend = [watch.series.level(Period(day, day)).value for day in days] if watch else []
    known = [value for value in trend if value is not None]
    rate = corrected.estimate_rate(state.traffic, state.series) if agreement and metric.has_direction else None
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
        stands_on=wording.sentences(wording.basis(state.basis), sentences.counted_by_unit(state.now)),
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


def _worst(dataset: Dataset, state: Overview) -> list[WorstAnswer]:
    """Taken from each metric in turn."""
    since, until = state.period.bounds(zone())
    found = []
    for each in (each.series for each in state.metrics if each.series.metric.spec.has_direction):
        worst = explorer.worst(dataset, each.metric.spec, each.rater.name, Selection(since=since, until=until), WORST)
        for rank, judged in enumerate(worst):
            score = judged.telling_score(each.metric.name, each.rater.name)
            shown = judged.shown(judged.score(each.metric.name, each.rater.name))
            found.append((rank, judged.stored.id, WorstAnswer(score_id=score.id, score=f"{each.metric.name}: {shown}")))
    by_item: dict[int, WorstAnswer] = {}
    for _, item_pk, answer in sorted(found, key=lambda entry: entry[0]):
        by_item.setdefault(item_pk, answer)
    return list(by_item.values())[:WORST]


def _with_texts(report: BotReport) -> BotReport:
    scores = explorer.stored_scores([answer.score_id for answer in report.worst])
    items = explorer.stored_items([score.item_pk for score in scores.values()])
    metrics = definitions.by_version_id(Metric, {score.metric_version_id for score in scores.values()})
    worst = [
        answer.model_copy(
            update={
                "item_id": score.item_id,
                "input": _asked(metrics[score.metric_version_id].spec, items[score.item_pk]),
                "output": excerpts.answer(items[score.item_pk].item, 500),
                "explanation": shorten(score.explanation, 400),
            }
        )
        for answer in report.worst
        if (score := scores.get(answer.score_id))
    ]
    return report.model_copy(update={"worst": worst})


def _asked(metric: Metric, stored: StoredItem) -> str:
    if metric.scope == "turn":
        return excerpts.question(stored.item, 300)
    return excerpts.users_words(conversations.as_seen_by(metric, stored), 500)
