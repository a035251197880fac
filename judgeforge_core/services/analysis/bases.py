"""Build the `Basis` of every figure. Which items count, and why the others do not, is decided here."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from judgeforge_core.domain.basis import Basis, LeftOut, Reason
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric, Scope
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Status
from judgeforge_core.services.analysis import levels, traffic_size
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, Reference
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import conversation_scores, datasets, traffic
from judgeforge_core.store.answers import RunItem
from judgeforge_core.store.selection import Chosen
from judgeforge_core.store.traffic import StatusCount

_BY_STATUS: dict[Status, Reason | None] = {"ok": None, "failed": "judge_error", "skipped": "skipped"}


@dataclass(frozen=True)
class Rated:
    """`reference` keeps the labels of the items that count, and of those with a judge error, which have no value."""

    reference: Reference
    basis: Basis
    held_out: bool  # labels that a rater was tuned on are left out


def of_agreement(
    ratings: RatingsTable,
    columns: Sequence[Column],
    reference: Reference,
    *,
    with_learnt: bool = False,
    errors_as_guesses: bool = False,
) -> Rated:
    """Choose the labelled items on which these raters are measured: those that all of them were asked.

    A rater that was tuned is not measured on what it learnt from, unless `with_learnt` or the dev side is asked for.
    With `errors_as_guesses`, an item counts as long as one of the raters has a value.
    """
    is_against_judge = bool(reference.column and reference.column.is_judge)
    keeps_learnt = with_learnt or is_against_judge or ratings.selection.split == "dev"
    learnt = set() if keeps_learnt else {row for column in columns for row in column.learnt}
    said = [(column, column.values, column.failed) for column in columns]

    def reason(row: int) -> Reason | None:
        if row in learnt:
            return "learnt_from"
        for column, values, failed in said:
            if values[row] is None and row not in failed:
                can_be_judged = ratings.rows[row].has_output or ratings.metric.spec.scope == "conversation"
                return column.left_out.get(row, "not_judged") if can_be_judged else "no_output"
        errors = [row in failed for _, _, failed in said]
        return "judge_error" if (all(errors) if errors_as_guesses else any(errors)) else None

    reasons = {row: reason(row) for row, label in enumerate(reference.values) if label is not None}
    asked = {row for row, why in reasons.items() if why in (None, "judge_error")}
    given_under = {column.given_under[row] for column in columns for row in asked if row in column.given_under}
    basis = Basis(
        dataset=ratings.dataset.name,
        metric=ratings.metric.name,
        metric_versions=_numbers(metric for metric, _ in given_under),
        judge=", ".join(column.name for column in columns),
        judge_versions=_numbers(judge for _, judge in given_under) if len(columns) == 1 else (),
        outdated=any(column.outdated for column in columns),
        n=sum(why is None for why in reasons.values()),
        left_out=_counted(reasons.values()),
        labels=reference.name,
        run=columns[0].run,
        where=ratings.selection.tags,
        split=ratings.selection.split,
        scope=ratings.metric.spec.scope,
    )
    return Rated(reference.only(asked), basis, held_out=bool(learnt & reasons.keys()))


def of_column(ratings: RatingsTable, column: Column) -> Basis:
    """Build the basis of a judge's values on all of a table's items, labelled or not."""
    everything = Reference("", [True] * len(ratings.rows))
    return replace(of_agreement(ratings, [column], everything, with_learnt=True).basis, labels=None)


def of_run(
    run: Run,
    metric: Versioned[Metric],
    rater: Rater,
    items: Sequence[RunItem],
    scores: Mapping[int, Score],
    *,
    limit: int | None,
) -> Basis:
    """Build the basis of one rater's values in a run. `scores` are by item."""

    def reason(item: RunItem) -> Reason | None:
        score = scores.get(item.item_pk)
        is_judged = score is not None and score.status != "skipped"  # on its steps alone
        if not (item.has_output or is_judged) and metric.spec.scope == "turn":
            return "no_output"
        if score is None:
            return "not_judged"
        return _BY_STATUS[score.status]

    reasons = [reason(item) for item in items]
    return Basis(
        dataset=datasets.by_id(run.dataset_id).name,
        metric=metric.name,
        metric_versions=_numbers([metric.version]),
        judge=rater.title,
        judge_versions=_numbers([rater.version]),
        outdated=Versions().is_outdated(metric, rater),
        n=reasons.count(None),
        left_out=_counted(reasons),
        run=run.id,
        limit=limit,
        scope=metric.spec.scope,
    )


class Traffic:
    """A dataset's items in one period and segment. They are counted once, for all the figures that are about them."""

    def __init__(self, dataset: Dataset, period: Period, segment: str = "", scope: Scope = "turn") -> None:
        self.dataset, self.period, self.segment, self.scope = dataset, period, segment, scope
        self.versions = Versions()
        self._tags = (segment,) if segment else ()
        self._by_day: dict[tuple[str, ...], dict[date, int]] = {}

    def counted_for(self, series: Series) -> "Traffic":
        """Give the traffic in the unit of a series' metric: turns, or conversations by their last turn."""
        return self if series.metric.spec.scope == self.scope else self._of_conversations

    def by_day(self, days: Collection[date], tags: tuple[str, ...] = ()) -> dict[date, int]:
        known = self._by_day.setdefault(tags, {})
        if missing := sorted(set(days) - known.keys()):
            known |= traffic.by_day(self.dataset.id, missing, tags, self.scope)
        return known

    @cached_property
    def first_values(self) -> list[Series]:
        return levels.series(self.dataset, self.period, self.segment, first=True)

    @cached_property
    def current_scores(self) -> list[Series]:
        return levels.series(self.dataset, self.period, self.segment)

    @cached_property
    def with_period_before(self) -> "Traffic":
        return Traffic(self.dataset, Period(self.period.before.first, self.period.last), self.segment)

    def blank_outputs(self) -> int:
        return traffic.with_blank_output(self._chosen).count() if self.scope == "turn" else 0

    def changed_since_scored(self, series: Series) -> list[int]:
        """Give the revisions of the items and conversations that are not as the series scored them."""
        metric_id, _, scale = series.key
        changed = [traffic.with_score_of_other_texts(self._chosen, metric_id, scale, series.rater_ids)]
        if self.scope == "conversation":
            changed.append(conversation_scores.changed_since_scored(self._chosen, metric_id, scale, series.rater_ids))
        return [revision_id for chosen in changed for revision_id in chosen.some(self._size)]

    def share_answered_again(self) -> float:
        return traffic.answered_again(self._chosen).count() / max(self._size, 1)

    def monitored_tags(self, series: Series) -> tuple[str, ...]:
        """The filter of the judge's monitors, if they share one. Its figure is then about that part of the traffic."""
        own = [each.spec for each in monitors.listing(self.dataset) if each.spec.rater == series.rater.name]
        filters = {tuple(spec.tags) for spec in own}
        return filters.pop() if len(filters) == 1 else ()

    def scored_by_any(self, of_one_metric: Sequence[Series]) -> int:
        if len(of_one_metric) < 2:
            return sum(one.tally(self.period).n for one in of_one_metric)
        judge_ids = [each for one in of_one_metric for each in one.rater_ids]
        return traffic.scored_by_any(self._chosen, of_one_metric[0].metric.id, judge_ids)

    def basis(
        self, series: Series, current: Series | None = None, *, other_version: int = 0, other_judge: int = 0
    ) -> Basis:
        """Build the basis of a series' level. First values need the `current` scores, to tell why others lack one."""
        counted = self.counted_for(series)
        left_out = counted._left_out(current or series)
        left_out["other_version"], left_out["misdated"] = other_version, series.misdated
        left_out["other_judge"] = other_judge
        if current:
            left_out["answer_replaced"] = 0  # its first value stands
        return counted._basis(series, series.tally(self.period).n, series.versions(self.period), left_out)

    def audited_basis(
        self, series: Series, n: int, versions: set[tuple[int, int]], labels: str, left_out: Mapping[Reason, int]
    ) -> Basis:
        """Build the basis of a corrected figure: the `n` scores of one version a day, on the days with an audit."""
        counted = self.counted_for(series)
        return replace(counted._basis(series, n, versions, counted._left_out(series) | dict(left_out)), labels=labels)

    def _basis(self, series: Series, n: int, used: set[tuple[int, int]], left_out: dict[Reason, int]) -> Basis:
        room = max(self._size - n, 0)
        for reason, count in left_out.items():  # an item can have a first value and a later error, and counts once
            left_out[reason] = min(count, room)
            room -= left_out[reason]
        given_under = [(self.versions.metric(metric), self.versions.rater(judge)) for metric, judge in used]
        return Basis(
            dataset=self.dataset.name,
            metric=series.metric.name,
            metric_versions=_numbers(metric.version for metric, _ in given_under),
            judge=series.rater.name,
            judge_versions=_numbers(judge.version for _, judge in given_under),
            outdated=bool(given_under) and all(self.versions.is_outdated(*each) for each in given_under),
            n=n,
            left_out=_left_out(left_out | {"not_judged": room}),
            period=None if self.period == ALWAYS else self.period,
            where=self._tags,
            scope=series.metric.spec.scope,
        )

    def _left_out(self, series: Series) -> dict[Reason, int]:
        tally = series.tally(self.period)
        own = (r for r in self._unanswered_scores if (r.metric_id, r.judge_id, r.schema_version) == series.key)
        unanswered = Counter({row.status: row.n for row in own})
        return {
            # A recorded judge may have a verdict on an item that came without its output.
            "no_output": self._unanswered - unanswered["ok"] - unanswered["failed"],
            "skipped": max(tally.skipped - unanswered["skipped"], 0),
            "judge_error": tally.failed,
            "answer_replaced": max(tally.replaced - unanswered["replaced"], 0),
        }

    @cached_property
    def _of_conversations(self) -> "Traffic":
        return Traffic(self.dataset, self.period, self.segment, "conversation")

    @cached_property
    def _chosen(self) -> Chosen:
        return traffic.in_period(self.dataset.id, self.period, self._tags, self.scope)

    @cached_property
    def _size(self) -> int:
        if self.scope == "turn":
            return traffic_size.count(self.dataset, self.period, self._tags)
        return self._chosen.count()

    @cached_property
    def _unanswered(self) -> int:
        return traffic.without_output(self._chosen).count() if self.scope == "turn" else 0

    @cached_property
    def _unanswered_scores(self) -> Sequence[StatusCount]:
        return traffic.statuses(traffic.without_output(self._chosen)) if self._unanswered else []


def _numbers(versions: Iterable[int | None]) -> tuple[int, ...]:
    """A draft has no number."""
    return tuple(sorted({version for version in versions if version}))


def _counted(reasons: Iterable[Reason | None]) -> LeftOut:
    return _left_out(Counter(reason for reason in reasons if reason))


def _left_out(counts: Mapping[Reason, int]) -> LeftOut:
    return LeftOut(**{str(reason): count for reason, count in counts.items()})
