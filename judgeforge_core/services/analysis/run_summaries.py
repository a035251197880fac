"""What the pages and the API show of a run: its kept summary, and the few scores whose words they quote."""

from dataclasses import dataclass, fields
from functools import partial

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.rubrics import Total
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.services.analysis import buckets, results
from judgeforge_core.services.analysis.results import Summary, Weighed
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.services.runs import ended
from judgeforge_core.store import items, scores

MOST_KEPT_ITEMS = 100_000

_summaries: Memo[Summary] = Memo(MOST_KEPT_ITEMS, lambda summary: summary.size)
_labels: Memo[dict[int, int]] = Memo(MOST_KEPT_ITEMS, len)


@dataclass(frozen=True, kw_only=True)
class Answer:
    stored: StoredItem  # as the run judged it
    scores: dict[str, Score]
    total: Total


def of_run(run: Run, rater: Rater) -> Summary:
    def make() -> Summary:
        found = results.of_run(run, rater)
        return Summary(**{field.name: getattr(found, field.name) for field in fields(Summary)})

    return ended.kept(_summaries, rater.version_id, run, make)


def bucket_labels(run: Run, found: Summary) -> dict[int, int]:
    return ended.kept(_labels, found.rater.version_id, run, partial(buckets.labels_of, found))


def answers(run: Run, found: Summary, shown: list[Weighed]) -> list[Answer]:
    """Load some of the summary's worst items with their scores. One that was deleted just now is left out."""
    stored = items.by_revision_id(each.revision_id for each in shown)
    given = {each.item_pk: each.scores for each in results.by_item(run, found.rater, [each.item_pk for each in shown])}
    return [
        Answer(stored=stored[each.revision_id], scores=given[each.item_pk], total=each.total)
        for each in shown
        if each.revision_id in stored and each.item_pk in given
    ]


def reasons(found: Summary) -> list[tuple[Score, int]]:
    """Give an example of each reason for a score without a value, and how many have that reason."""
    examples = scores.by_id(found.unscored)
    return [(examples[score_id], count) for score_id, count in found.unscored.items() if score_id in examples]
