"""What a bot's scores say that needs attention. It is kept in memory while all that it stands on stays the same."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.report_lead import Link, Trust
from judgeforge_core.domain.reports import ChangeNote
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import (
    anchors,
    drift_details,
    events,
    feedback,
    overview,
    troubles,
    weekly_answers,
    weekly_figures,
    weekly_trust,
)
from judgeforge_core.services.monitoring.decisions import link_to
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.events import Event
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.overview import Overview
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.monitoring.sentences import attention as sentences
from judgeforge_core.settings import today, zone
from judgeforge_core.store import bridges
from judgeforge_core.store import reports as report_store

KEPT = 512  # each is a few sentences


class Step(NamedTuple):
    """Something to do, and where."""

    text: str
    link: Link


@dataclass(frozen=True, kw_only=True)
class ScoreNews:
    line: str
    gravest: tuple[ChangeNote, Link] | None  # the fall that the line tells
    steps: list[Step]  # about all else
    trust: Trust | None
    is_scored: bool
    is_stalled: bool
    is_too_early: bool  # to call its scores steady
    got_worse: bool  # the bot did, and not just its judge or its metric
    got_better: bool
    has_gain: bool  # a score rose, be it through the bot, its judge or an edit


def of_bot(dataset: Dataset, period: Period) -> ScoreNews:
    return _read(dataset.id, period, _basis(dataset, period))


def _basis(dataset: Dataset, period: Period) -> Hashable:
    anchor_sets = [each.id for each in anchors.sets_of(dataset)]
    last_week, tomorrow = Period.ending(period.last, 7), today() + timedelta(days=1)
    return (
        dataset.created_at,
        today(),
        zone(),
        report_store.report_basis(dataset.id, anchor_sets, last_week, tomorrow),
        repr(datasets.segments(dataset)),
        repr(bridges.of_dataset(dataset.id)),
        feedback.fingerprint(dataset, period),
        repr(ProblemNames.of(dataset)),
    )


@lru_cache(KEPT)
def _read(dataset_id: int, period: Period, _basis: Hashable) -> ScoreNews:
    state = overview.summarise(datasets.by_id(dataset_id), period, waiting=[])
    happened = [each for each in state.events if isinstance(each, Event)]
    falls = [event for event in happened if event.is_bad_news] + troubles.unmended(state.history, period)
    of_metrics = list(_about_metrics(state, falls))
    gravest, gain = None, ""
    if falls:
        gravest = (weekly_figures.change_note(state.dataset, falls[0].lead), _link_to(state, falls[0]))
    elif happened:
        gain = wording.sentences(happened[0].what, drift_details.switch_at(state.dataset, happened[0].lead))
    return ScoreNews(
        line=sentences.news(state, falls, gain),
        gravest=gravest,
        steps=[*(Step(each.what, _link_to(state, each)) for each in falls[1:]), *of_metrics, *_about_traffic(state)],
        trust=_trust(state, happened),
        is_scored=bool(state.scored),
        is_stalled=bool(state.stalls),
        is_too_early=bool(state.too_early) or not any(each.change for each in state.metrics),
        got_worse=bool(of_metrics) or any(_may_be_the_bots(each) and not each.is_made_up_for for each in falls),
        got_better=_got_better(state, happened),
        has_gain=any(not event.is_bad_news for event in happened),
    )


def _got_better(state: Overview, happened: Sequence[Event]) -> bool:
    """A gain that the judge or an edit made is not the bot's."""
    gains = [event for event in happened if not event.is_bad_news]
    explained = {name for event in gains for name in event.metrics}
    moved = (each for each in state.metrics if each.series.metric.name not in explained)
    return any(map(_may_be_the_bots, gains)) or any(each.moved == "better" for each in moved)


def _may_be_the_bots(event: Event) -> bool:
    return not isinstance(event.lead, Finding) or event.lead.cause not in ("judge", "definition")


def _trust(state: Overview, happened: Sequence[Event]) -> Trust | None:
    shown = weekly_answers.monitored(state.dataset, state.metrics) or state.metrics
    keys = {each.series.key for each in shown if each.now.n}
    watches = [state.history.watch(one) for one in state.history.series if one.key in keys]
    changed = weekly_trust.changed_judges(watches, happened, state.period)
    return weekly_trust.of_judges(state.dataset, state.period, [watch.series.own for watch in watches], changed)


def _about_metrics(state: Overview, falls: Sequence[Event]) -> Iterator[Step]:
    """Give a step for each metric that is worse than in the period before, unless a fall has told of it."""
    told = {name for event in falls for name in event.metrics}
    for each in state.metrics:
        if each.moved == "worse" and each.series.metric.name not in told:
            label = f"Read the worst {wording.unit(each.series.metric.spec)}s"
            link = link_to(state.dataset.name, label, "explorer", **each.explorer, sort="worst")
            yield Step(sentences.metric_is_worse(each), link)


def _about_traffic(state: Overview) -> Iterator[Step]:
    bot = state.dataset.name
    for rise in (each for each in state.told if isinstance(each, Rise)):
        label = "See the judge errors" if rise.kind == "judge_errors" else "See the missing answers"
        yield Step(rise.what, link_to(bot, label, "explorer", **rise.explorer))
    for loud in state.loud_users:
        yield Step(loud.sentence, link_to(bot, "See their items", "explorer", **loud.explorer))


def _link_to(state: Overview, event: Event) -> Link:
    series = event.lead.series
    about = {"metric": series.metric.name, "judge": series.rater.name, "change": events.address(event.lead)}
    return link_to(state.dataset.name, "Open the chart", "drift", **about)
