"""Find items, and read everything about one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from judgeforge_core.domain.calls import CallRecord
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.probes import altered
from judgeforge_core.domain.scores import Review, Score
from judgeforge_core.domain.selection import NEWEST, Selection, Sort
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.judging.item_text import item_text
from judgeforge_core.services.catalog import conversations, feedback, indexing, lookup, sentences, splits
from judgeforge_core.services.catalog.pseudonyms import Pseudonyms
from judgeforge_core.store import (
    calls,
    datasets,
    definitions,
    item_batches,
    items,
    rearranging,
    reviews,
    scores,
    search,
    sorting,
)
from judgeforge_core.store import masking as mask_store

COUNT_CAP = 1000
# How long a search indexes new explanations first. A page says what is still missing; the API cannot.
PAGE_WAITS, API_WAITS = 0.2, 5


@dataclass(frozen=True)
class Found:
    """Item ids in order; `more` when the count stopped at its cap."""

    ids: list[int]
    more: bool


@dataclass(frozen=True, kw_only=True)
class Judged:
    """An item with its current scores. `metrics` holds the version that each score was given under."""

    stored: StoredItem
    scores: list[Score]
    pending: list[str]
    metrics: dict[int, Versioned[Metric]]

    @property
    def standing(self) -> list[Score]:
        """Its scores, without those that were given to an earlier answer."""
        return [score for score in self.scores if not score.answer_replaced]

    def score(self, metric: str, rater: str) -> Score:
        return next(score for score in self.scores if (score.metric, score.rater) == (metric, rater))

    def telling_score(self, metric: str, rater: str) -> Score:
        """Pick the score whose explanation says most. A jury's only lists votes, so an agreeing member speaks."""
        own = self.score(metric, rater)
        if not own.by_jury or own.decided_by:
            return own
        agreeing = (s for s in self.scores if s.metric == metric and s.rater != rater and s.value == own.value)
        return next(agreeing, own)

    def is_of_conversation(self, score: Score) -> bool:
        return self.metrics[score.metric_version_id].spec.scope == "conversation"

    def shown(self, score: Score) -> str:
        """Word a score's value, or give its status where it has none."""
        return self.metrics[score.metric_version_id].spec.show(score.value) or score.status


@dataclass(frozen=True, kw_only=True)
class HistoryPoint:
    score: Score
    metric: Metric
    schema_changed: bool
    prompt_changed: bool


@dataclass(frozen=True)
class RawCall:
    call: CallRecord
    system: str
    user: str
    schema: dict[str, Any]


def find(dataset: Dataset, selection: Selection, sort: Sort = NEWEST, *, cap: int = COUNT_CAP) -> Found:
    """Sort all that match, and give the first. Sorted by a metric, those without that score come last."""
    _catch_up(dataset, selection)
    if sort.metric:
        ids = _by_score(dataset, selection, sort, cap + 1, with_unscored=True)
    else:
        ids = search.newest(dataset.id, selection, cap + 1, reverse=sort.reverse)
    return Found(ids[:cap], len(ids) > cap)


def _catch_up(dataset: Dataset, selection: Selection) -> None:
    if selection.split:
        splits.ensure(dataset)
    if selection.feedback:
        feedback.catch_up(dataset.id)
    if selection.searches_explanations:
        indexing.catch_up(dataset.id, PAGE_WAITS)


def _by_score(
    dataset: Dataset, selection: Selection, sort: Sort, count: int, *, with_unscored: bool = False
) -> list[int]:
    if not (sort.metric and sort.judge):
        raise InputError("To sort by score, choose a metric and a judge.")
    metric = lookup.stored(Metric, sort.metric)
    # By category, not by stored number: which ones are good can have changed since.
    categories = sorted(metric.spec.categories, key=lambda each: each in metric.spec.good)
    if of_pairs := metric.spec.type == "pairwise":
        categories = ["A", "B"]  # the ties follow, among those without a score
    ranking = sorting.Ranking(
        metric=sort.metric,
        judge=sort.judge,
        schema_version=metric.schema_version,
        highest_first=sort.reverse == metric.spec.higher_is_better,
        categories=categories[::-1] if sort.reverse else categories,
        with_unscored=with_unscored,
        of_pairs=of_pairs,
    )
    return sorting.by_score(dataset.id, selection, ranking, count)


def worst(dataset: Dataset, metric: Metric, rater: str, selection: Selection, count: int) -> list[Judged]:
    """Find the lowest answers, among those in the bad half of the scale."""
    _catch_up(dataset, selection)
    of_rater = replace(selection, metric=metric.name, judge=rater)
    found = judged(_by_score(dataset, of_rater, Sort(metric=metric.name, judge=rater), count))
    values = (each.score(metric.name, rater).value or 0 for each in found)
    return [
        each for each, value in zip(found, values, strict=True) if metric.goodness(metric.number(value) or 0) <= 0.5
    ]


def page_after(dataset: Dataset, selection: Selection, item_id: int, count: int) -> tuple[list[Judged], int | None]:
    """Load up to `count` items after this one, with their scores, and fewer where they are large.

    Also gives the id to go on after, unless these are the last.
    """
    if selection.feedback:
        feedback.catch_up(dataset.id)
    if selection.searches_explanations:
        indexing.catch_up(dataset.id, API_WAITS)
    following = search.after(dataset.id, selection, item_id, count + 1)
    fitting = next(item_batches.split_items(following[:count]), [])
    return judged(fitting), fitting[-1] if len(following) > len(fitting) else None


def judged(item_ids: Sequence[int]) -> list[Judged]:
    """Load items with their current scores, in the order given."""
    stored, current, pending = items.by_id(item_ids), scores.current(item_ids), search.pending(list(item_ids))
    metrics = definitions.by_version_id(Metric, {score.metric_version_id for score in current})
    return [
        Judged(
            stored=stored[each],
            scores=[score for score in current if score.item_pk == each],
            pending=pending.get(each, []),
            metrics=metrics,
        )
        for each in item_ids
        if each in stored
    ]


def item(dataset: Dataset, name: str) -> StoredItem:
    """Find an item by the user's id, or raise `NotFoundError`."""
    found = items.by_name(dataset.id, [clean(name)]).get(name)
    if not found:
        raise NotFoundError(f"The dataset '{dataset.name}' has no item '{shorten(clean(name), 80)}'.")
    return found


def stored_items(item_ids: Sequence[int]) -> dict[int, StoredItem]:
    return items.by_id(item_ids)


def stored_scores(score_ids: Sequence[int]) -> dict[int, Score]:
    return scores.by_id(score_ids)


def of_other_texts(judged: Judged) -> set[int]:
    """Pick the scores that were given to another reference or context than their metric would now be shown."""
    earlier = [score.id for score in judged.standing if score.revision < judged.stored.revision]
    return (
        {each for each, fit in scores.fits(earlier).items() if fit == scores.OF_OTHER_REFERENCE} if earlier else set()
    )


def labels(stored: StoredItem) -> list[tuple[Review, Metric]]:
    """Load the item's labels. For a test item, that counts as a look at the test side."""
    found = list(map(Pseudonyms().review, reviews.standing_for([stored.id])))
    metrics = definitions.by_version_id(Metric, {review.metric_version_id for review in found})
    if stored.split == "test":
        for metric in {each.id: each for each in metrics.values()}.values():
            splits.count_look(datasets.by_id(stored.dataset_id), metric, "One item in the explorer", stored.id)
    return [(review, metrics[review.metric_version_id].spec) for review in found]


def history(stored: StoredItem) -> list[HistoryPoint]:
    """List every score, oldest first, marked where its schema or prompt differs from the judge's one before."""
    every = [score for score in scores.history(stored.id) if score.counts]
    metrics = definitions.by_version_id(Metric, {score.metric_version_id for score in every})
    last: dict[tuple[str, str, str], Score] = {}
    points = []
    for score in every:
        before = last.get((score.metric, score.rater, score.order), score)
        last[score.metric, score.rater, score.order] = score
        hashes = {before.judge_prompt_hash, score.judge_prompt_hash}
        schema_changed = before.metric_schema_version != score.metric_schema_version
        prompt_changed = len(hashes - {None}) == 2
        spec = metrics[score.metric_version_id].spec
        points.append(
            HistoryPoint(score=score, metric=spec, schema_changed=schema_changed, prompt_changed=prompt_changed)
        )
    return points


def raw_call(call_id: int) -> RawCall | None:
    """Load the reply, and the request as it was sent if that was in a run. None once it is deleted."""
    call, sent = calls.by_id(call_id), calls.sent(call_id)
    if not call:
        return None
    if not sent:
        return RawCall(call, "", "", {})
    versions = definitions.by_version_id(Metric, sent.metric_version_ids)
    metrics = [versions[each].spec for each in sent.metric_version_ids]
    stored = items.by_revision_id([sent.revision_id])[sent.revision_id]
    reformed_at = datasets.reformed_at(stored.dataset_id)
    if reformed_at and call.created_at < reformed_at and not isinstance(stored.item.input, str):
        return RawCall(call, sent.system, sentences.SENT_IN_AN_EARLIER_FORM, sent.schema)
    seen = altered(conversations.as_seen_by(metrics[0], stored), sent.alteration)
    if sent.mask_patterns is not None:
        seen = Masker(Masking(True, tuple(sent.mask_patterns), mask_store.key() or b"")).item(seen)
    return RawCall(call, sent.system, item_text(seen, metrics, sent.ordering).text, sent.schema)


def as_sent(stored: StoredItem) -> dict[str, object] | None:
    """Give the fields as they were stored before an upgrade arranged them as a turn. None if it changed none."""
    return rearranging.as_sent(stored.revision_id)


def credit_label(review: Review) -> str:
    """Name who gave a label, and say that it was a model unless the name does."""
    name_says_so = "model" in review.rater or "simulated" in review.rater
    return f"{review.rater} (model-labelled)" if review.by_model and not name_says_so else review.rater
