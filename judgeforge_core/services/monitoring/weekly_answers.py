"""The worst answers of a week, and the monitored scores that they come from."""

from collections.abc import Sequence
from contextlib import suppress

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.reports import BotReport, WorstAnswer
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.catalog import conversations, excerpts, explorer
from judgeforge_core.services.monitoring.overview import MetricState
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import zone
from judgeforge_core.store import definitions

WORST = 5


def monitored(dataset: Dataset, states: Sequence[MetricState]) -> list[MetricState]:
    """Keep the monitors' metrics and judges, or all where there is no monitor.

    Where a monitor's judge gave a metric no score in the week, the judge that it took over from stands in.
    """
    watching = monitors.listing(dataset)
    if not watching:
        return list(states)
    pairs: set[tuple[int, int]] = set()
    for monitor in watching:
        with suppress(NotFoundError, InputError):  # its judge or rubric is archived
            plan = monitors.plan_of(monitor)
            pairs |= {(metric.id, rater.id) for metric in plan.metrics for rater in plan.deciders}
    own = [each for each in states if each.now.n and (each.series.metric.id, each.series.rater.id) in pairs]
    unscored = {metric_id for metric_id, _ in pairs} - {each.series.metric.id for each in own}
    return own + [each for each in states if each.series.metric.id in unscored]


def worst_of(dataset: Dataset, week: Period, states: Sequence[MetricState]) -> list[WorstAnswer]:
    """Take the worst answers from each metric in turn."""
    since, until = week.bounds(zone())
    found = []
    directed = (state.series for state in states if state.series.metric.spec.has_direction)
    for each in (part.series for series in directed for part in series.sources if part.series.tally(week).n):
        worst = explorer.worst(dataset, each.metric.spec, each.rater.name, Selection(since=since, until=until), WORST)
        for rank, judged in enumerate(worst):
            score = judged.telling_score(each.metric.name, each.rater.name)
            shown = judged.shown(judged.score(each.metric.name, each.rater.name))
            found.append((rank, judged.stored.id, WorstAnswer(score_id=score.id, score=f"{each.metric.name}: {shown}")))
    by_item: dict[int, WorstAnswer] = {}
    for _, item_pk, answer in sorted(found, key=lambda entry: entry[0]):
        by_item.setdefault(item_pk, answer)
    return list(by_item.values())[:WORST]


def with_texts(report: BotReport) -> BotReport:
    scores = explorer.stored_scores([answer.score_id for answer in report.worst])
    items = explorer.stored_items([score.item_pk for score in scores.values()])
    metrics = definitions.by_version_id(Metric, {score.metric_version_id for score in scores.values()})
    worst = [
        answer.model_copy(
            update={
                "item_id": score.item_id,
                "input": _asked(metrics[score.metric_version_id].spec, items[score.item_pk]),
                "output": excerpts.answer(items[score.item_pk].item, 500),
                "explanation": shorten(excerpts.masked(score.explanation), 400),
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
