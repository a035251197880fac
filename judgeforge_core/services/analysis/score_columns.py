"""Turn stored scores into the columns of a `RatingsTable`, noting why a score does not count where it does not."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.basis import Reason
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis.ratings_table import Column
from judgeforge_core.services.catalog import learning, splits
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.store import rating_rows
from judgeforge_core.store.rating_rows import RatedItem, ScoreRow


@dataclass(frozen=True)
class Source:
    """A column other than a judge's current scores: what one version said, or said in one run."""

    name: str
    rater: Rater
    run: Run | None = None
    prompt_hash: str | None = None  # only what it said under this system prompt


class ScoreColumns:
    """Makes the columns for one table's items."""

    def __init__(self, dataset: Dataset, metric: Versioned[Metric], items: Sequence[RatedItem]) -> None:
        self._dataset, self._metric, self._items = dataset, metric, items
        self._rows = {item.id: row for row, item in enumerate(items)}
        self._versions = Versions()
        self._same_answer = rating_rows.with_same_answer(
            items, reference=metric.spec.sees_reference, context=metric.spec.sees_context
        )
        self._of_other_conversations: set[int] = set()
        if metric.spec.scope == "conversation":
            wanted = (list(self._rows), metric.id, metric.schema_version)
            self._of_other_conversations = rating_rows.of_other_conversations(*wanted)
        self.learnt: list[tuple[Rater, learning.Learnt]] = []  # as each column was made

    def current(self, *, every_version: bool) -> list[Column]:
        """One column for each judge or jury that has done more than skip."""
        wanted = (list(self._rows), self._metric.id, self._metric.schema_version)
        of_examples = rating_rows.scores_of_examples(*wanted) if self._metric.spec.sees_all else []
        columns = []
        # One judge at a time, since the rows take several times the memory of the column that is made from them.
        for judge_id in {*rating_rows.current_judges(*wanted), *(score.judge_id for score in of_examples)}:
            scores = rating_rows.current_scores(*wanted, judge_id)
            scores += [score for score in of_examples if score.judge_id == judge_id]
            if scores and not every_version:
                scores += self._from_before_an_undone_edit(scores)
            if any(score.status != "skipped" for score in scores):
                counted = {_pins(score) for score in scores} if every_version else self._one_version(scores)
                rater = self._versions.rater(max(judge for _, judge in counted))
                columns.append(self._column(Source(rater.name, rater), scores, counted))
        return sorted(columns, key=lambda column: column.name)

    def of_source(self, source: Source) -> Column:
        metric, item_ids = self._metric, list(self._rows)
        if source.run:
            of_run = rating_rows.scores_of_run(item_ids, metric.id, metric.schema_version, source.run.id)
            scores: Sequence[ScoreRow] = [each for each in of_run if each.judge_version_id == source.rater.version_id]
        else:
            metrics, judges = self._versions.alike(metric, source.rater)
            scores = rating_rows.scores_of_versions(item_ids, metrics, judges, source.prompt_hash)
        return self._column(source, scores, {_pins(score) for score in scores})

    def _from_before_an_undone_edit(self, scores: Sequence[ScoreRow]) -> list[ScoreRow]:
        """Find what the version in use said of the answers that another version has judged since."""
        in_use = self._versions.in_use(self._versions.rater(scores[0].judge_version_id))
        wanted = self._versions.signature(self._metric, in_use)
        other_pins = {pins for pins in set(map(_pins, scores)) if self._versions.signature_of(*pins) != wanted}
        others = [score.item_id for score in scores if _pins(score) in other_pins]
        earlier = rating_rows.counted_scores(others, *self._versions.alike(self._metric, in_use)) if others else ()
        return [score for score in earlier if not self._is_replaced(score)]

    def _one_version(self, scores: Sequence[ScoreRow]) -> set[tuple[int, int]]:
        """Choose the versions that ask as the one in use does or, if it has judged nothing here, as the newest."""
        standing = [score for score in scores if score.status != "skipped" and not self._is_replaced(score)] or scores
        used = sorted({_pins(score) for score in standing}, key=max)
        signatures = [self._versions.signature_of(*pins) for pins in used]
        in_use = self._versions.signature(self._metric, self._versions.in_use(self._versions.rater(used[0][1])))
        wanted = in_use if in_use in signatures else signatures[-1]
        return {pins for pins in set(map(_pins, scores)) if self._versions.signature_of(*pins) == wanted}

    def _is_replaced(self, score: ScoreRow) -> bool:
        if score.id in self._of_other_conversations:
            return True
        is_earlier = score.revision < self._items[self._rows[score.item_id]].revision
        return is_earlier and (score.item_id, score.revision) not in self._same_answer

    def _is_of_other_texts(self, score: ScoreRow) -> bool:
        """Tell whether its answer's reference or context was edited. A recorded verdict cannot be asked for again."""
        return score.run_id is not None and self._same_answer.get((score.item_id, score.revision), False)

    def _fit(self, score: ScoreRow) -> tuple[bool, bool]:
        return (not self._is_replaced(score), not self._is_of_other_texts(score))

    def _column(self, source: Source, scores: Sequence[ScoreRow], counted: set[tuple[int, int]]) -> Column:
        versions = {pins: (self._versions.metric(pins[0]), self._versions.rater(pins[1])) for pins in counted}
        shown = {pins: self._examples(judge) for pins, (_, judge) in versions.items()}
        numbers = {pins: (metric.version, judge.version) for pins, (metric, judge) in versions.items()}
        column = Column(
            name=source.name,
            kind="jury" if isinstance(source.rater.spec, Jury) else "judge",
            size=len(self._items),
            version=source.rater,
            run=source.run.id if source.run else None,
            signature=self._versions.signature_of(*max(counted)) if counted else None,
            outdated=bool(versions) and all(self._versions.is_outdated(*each) for each in versions.values()),
        )
        by_row: dict[int, dict[str, ScoreRow]] = {}
        for score in scores:
            by_order = by_row.setdefault(self._rows[score.item_id], {})
            held = by_order.get(score.ordering)
            if not held or self._fit(score) >= self._fit(held):  # an edit may have been undone
                by_order[score.ordering] = score
        for row, by_order in by_row.items():
            given = list(by_order.values())
            if reason := self._why_not(given, shown):
                column.left_out[row] = reason
                continue
            column.given_under[row] = numbers[_pins(given[0])]
            column.score_ids[row] = tuple(score.id for score in given)
            for score in given:
                column.by_order.setdefault(score.ordering, {})[row] = score.value

        learnt = learning.learnt_by(source.rater, self._metric, self._dataset, self._versions)
        self.learnt.append((source.rater, learnt))
        for row, item in enumerate(self._items):
            if learnt.includes(self._dataset, item.split, item.answer):
                column.learnt.add(row)
        return column

    def _why_not(self, given: list[ScoreRow], shown: dict[tuple[int, int], set[str]]) -> Reason | None:
        """Why one item's scores do not count. `shown` has the versions that count, each with its examples."""
        for score in given:
            if self._is_replaced(score):
                return "answer_replaced"
            if self._is_of_other_texts(score):
                return "reference_edited"
            if score.status == "skipped":
                return "skipped"
            if _pins(score) not in shown:
                return "other_version"
            if self._items[self._rows[score.item_id]].answer in shown[_pins(score)]:
                return "learnt_from"
        # A run asks both orders of a pair, while a recorded judge may have been asked only one.
        is_half_done = self._metric.spec.type == "pairwise" and len(given) == 1 and given[0].run_id is not None
        return "not_judged" if is_half_done else None

    def _examples(self, rater: Rater) -> set[str]:
        """The answers that a judge was shown with their labels. They, and their twins, are left out of its score."""
        if not isinstance(rater.spec, Judge):
            return set()
        return splits.answers_of(rater.spec.examples.get(self._metric.name, ()))


def _pins(score: ScoreRow) -> tuple[int, int]:
    return (score.metric_version_id, score.judge_version_id)
