"""Blind review: fill a lane, hand out its items one at a time, and keep the labels.

Nothing here reads a judge's verdict for the item that is being labelled.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.labels import TAKEN_BACK_BY
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.review import LaneCount, ReviewStep, ReviewTask
from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import clean, name_key
from judgeforge_core.domain.values import read_value
from judgeforge_core.domain.verdicts import Lane
from judgeforge_core.services import access
from judgeforge_core.services.analysis import jury_insight, levels, load_ratings
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.catalog import authors, conversations, masking
from judgeforge_core.services.catalog.pseudonyms import Pseudonyms
from judgeforge_core.services.review import drawing
from judgeforge_core.store import audits, datasets, definitions, items, people, review_queue, reviews
from judgeforge_core.store import conversations as conversation_store
from judgeforge_core.store.postgres import db

OVERLAP = 0.2
DISPUTES_AMONG = 3000
ALL_LANES: tuple[Lane, ...] = ("audit", "disputed", "curated")
Change = Literal["answer", "conversation", "scale"]


@dataclass(frozen=True)
class LabellingQueue:
    """One reviewer at one lane."""

    dataset: Dataset
    metric: Versioned[Metric]
    lane: Lane
    rater: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "rater", authors.signed(self.rater))

    @access.needs("label")
    def next(self, *, with_skipped: bool = False) -> tuple[ReviewTask, StoredItem] | None:
        """Hold the next item for ten minutes. `with_skipped` goes on to this reviewer's skips after the rest."""
        task = review_queue.claim_next(
            self.dataset.id, self.metric.id, self.lane, self.rater, with_skipped=with_skipped
        )
        return (task, items.by_id([task.item_id])[task.item_id]) if task else None

    @access.needs("label")
    def turns_of(self, stored: StoredItem) -> str | None:
        """Give the digest of the conversation that is about to be shown, if the metric is of conversations."""
        return conversation_store.digest(stored.id) if self.metric.spec.scope == "conversation" else None

    @access.needs("label")
    def label(
        self, task: ReviewTask, stored: StoredItem, raw: object, note: str = "", turns: str | None = None
    ) -> Change | None:
        """Store the label for the answer, turns and scale that were shown. If one has changed, the task stays."""
        with db.transaction():
            change = _changed_since(stored, self.metric)
            if turns and turns != self.turns_of(stored):
                change = "conversation"
            label(stored, self.metric, self.rater, raw, note, lane=self.lane, chance=task.chance, turns=turns)
            review_queue.add_label(task.id, reviewer(self.rater))
            if not change:
                review_queue.release(task.id, self.rater)
        return change

    @access.needs("label")
    def skip(self, task: ReviewTask) -> None:
        with db.transaction():
            review_queue.add_skip(task.id, self.rater)
            review_queue.release(task.id, self.rater)

    @access.needs("label")
    def last_step(self) -> ReviewStep | None:
        return review_queue.last_step(self.dataset.id, self.metric.id, self.lane, self.rater)

    @access.needs("label")
    def undo(self, step: ReviewStep | None = None) -> None:
        """Take this label or skip back, or else the last, and offer its item again. A label's record stays."""
        with db.transaction():
            step = step or self.last_step()
            if step and review_queue.remove_step(step.id):
                if step.review_id:
                    review_queue.take_back(step.review_id)
                review_queue.hold(step.task_id, self.rater)


def _changed_since(shown: StoredItem, metric: Versioned[Metric]) -> Change | None:
    """Find what keeps a label for this revision and this version of the metric from counting now."""
    now = items.by_id([shown.id]).get(shown.id)
    if not now:
        raise NotFoundError(f"Item {shown.name} was deleted meanwhile, so it cannot be labelled.")
    is_whole = metric.spec.scope == "conversation"
    if not now.item.same_answer(shown.item):
        return "conversation" if is_whole else "answer"
    if is_whole and conversations.last_turn(now).id != now.id:
        return "conversation"
    return "scale" if definitions.by_id(Metric, metric.id).schema_version != metric.schema_version else None


@access.needs("read", "label")
def has_labelled(name: str) -> bool:
    return name_key(name) in map(name_key, reviews.raters())


@access.needs("read", "label")
def reviewer(name: str) -> str:
    """Give the name under which the actor labels: their account's, or else the one that they typed."""
    return authors.own_name() or _as_first_written(authors.signed(name))


def _as_first_written(name: str) -> str:
    """Ana and ana are one person."""
    known = {name_key(each): each for each in reviews.raters()}
    return known.get(name_key(name)) or Spec.parse(name=name).name


@access.needs("label")
def label(
    stored: StoredItem,
    metric: Versioned[Metric],
    rater: str,
    raw: object,
    note: str = "",
    *,
    lane: Lane = "curated",
    chance: float | None = None,
    settles: bool = False,
    passed_on: bool = False,
    turns: str | None = None,
) -> Value:
    """Store a label. One that is `passed_on` by an admin without an account may name any rater, as a file does."""
    may_name_anyone = passed_on and access.may("administer") and not authors.own_name()
    name = _as_first_written(rater) if may_name_anyone else reviewer(rater)
    verdict = read_value(metric.spec, raw)
    if verdict.value is None:
        raise InputError(verdict.explanation)
    note = masking.storable(stored.dataset_id, clean(note))
    with db.transaction():
        record = reviews.record(
            stored, metric, name, verdict.value, note=note, lane=lane, chance=chance, settles=settles
        )
        if turns:
            record["conversation"] = turns
        reviews.add([record])
        if lane == "curated" and datasets.by_id(stored.dataset_id).kind == "file":
            datasets.set_kind(stored.dataset_id, "golden")
    return verdict.value


@access.needs("read", "label")
def lanes(dataset: Dataset, rater: str = "") -> list[LaneCount]:
    return review_queue.counts(dataset.id, rater and authors.signed(rater))


def audit_owed(dataset: Dataset) -> int:
    return sum(count.owed for count in lanes(dataset) if count.lane == "audit")


@access.needs("edit")
def fill(desk: LabellingQueue, size: int, overlap: float, period: Period | None = None) -> int:
    """Add items to the desk's lane, an audit's from `period` if it is given. Gives how many."""
    if desk.lane == "audit":
        added = draw_audit(desk.dataset, [desk.metric], size, period=period, overlap=overlap)
    else:
        queue = _queue_disputed if desk.lane == "disputed" else _queue_unlabelled
        added = queue(desk.dataset, desk.metric, size, overlap)
    if added:
        access.log("edit", f"Added {wording.count(added, 'item')} to the {desk.lane} lane", desk.dataset.name)
    return added


@access.needs("edit")
def draw_audit(
    dataset: Dataset,
    metrics: Sequence[Versioned[Metric]],
    size: int,
    *,
    period: Period | None = None,
    judge_ids: Collection[int] = (),
    overlap: float = OVERLAP,
    once_key: str | None = None,
) -> int:
    """Draw judged items, each with a known chance, of all days unless a period is given. Gives how many."""
    period = period or levels.span(dataset)
    wanted = list({metric.id: metric for metric in metrics if metric.spec.type != "text"}.values())
    with db.transaction():
        db.lock(f"audit:{dataset.id}")  # two draws at once would overlap, and record the wrong chances
        if not period or (once_key and audits.has_draw(once_key)):
            return 0
        taken: set[int] = set()
        for group in drawing.drawn_together(dataset, wanted, period):
            if drawn := drawing.draw(dataset, group, size, period, judge_ids, once_key):
                once_key = None  # the first draw holds it for all
                taken |= drawn.chances.keys()
                for metric in group:
                    own = [item for item, judged_on in drawn.metrics.items() if metric.id in judged_on]
                    _queue(dataset, metric.id, "audit", own, overlap, drawn)
        if taken:
            access.log("edit", f"Added {wording.count(len(taken), 'item')} to the audit lane", dataset.name)
    return len(taken)


def _queue_disputed(dataset: Dataset, metric: Versioned[Metric], size: int, overlap: float) -> int:
    """The items on which the judges differ most, among the newest that nobody has labelled or queued."""
    ratings = load_ratings.load(dataset, metric, unlabelled=DISPUTES_AMONG, lanes=ALL_LANES)
    members = [column for column in ratings.judges if column.kind == "judge"]
    if len(members) < 2:
        raise InputError(f"Disputes need two judges' scores on '{metric.name}'. Run a jury first.")
    labelled = {row for column in ratings.people for row in column.by_order["AB"]}
    taken = review_queue.queued(dataset.id, metric.id) | {ratings.rows[row].item_pk for row in labelled}
    split = [ratings.rows[row].item_pk for row in jury_insight.splitting_rows(ratings, members)]
    free = items.by_id(item for item in split if item not in taken)
    complete = [each.id for each in conversations.fit_for(metric.spec, [free[item] for item in split if item in free])]
    return _queue(dataset, metric.id, "disputed", complete[:size], overlap)


def _queue_unlabelled(dataset: Dataset, metric: Versioned[Metric], size: int, overlap: float) -> int:
    newest = review_queue.unlabelled(dataset.id, metric.id, size)
    return _queue(dataset, metric.id, "curated", sorted(newest), overlap)


def conflicts(ratings: RatingsTable) -> list[int]:
    """Find the rows where people differ and nobody has settled it."""
    said = [ratings.grades(column.values) for column in ratings.people]
    differing = [row for row in range(len(ratings.rows)) if len({each[row] for each in said} - {-1}) > 1]
    return sorted(set(differing) - ratings.settled)


@access.needs("edit")
def settle(stored: StoredItem, metric: Versioned[Metric], rater: str, raw: object) -> Change | None:
    """Make this label the reference for the answer and scale that were shown. The reviewers' own stay as they were."""
    change = _changed_since(stored, metric)
    label(stored, metric, rater, raw, lane="disputed", settles=True)
    access.log("edit", "Settled a conflict", f"{metric.name} in {datasets.by_id(stored.dataset_id).name}")
    return change


def settlements(dataset: Dataset, metric: Versioned[Metric]) -> list[Review]:
    """List the settlements that stand, the newest first. Of several on one item, the newest decides."""
    shown = Pseudonyms()
    standing = [shown.review(each) for each in reviews.standing(dataset.id, metric) if each.settles]
    return sorted(standing, key=lambda each: (each.rated_at, each.id), reverse=True)


@access.needs("edit")
def unsettle(settlement: Review, rater: str) -> None:
    """Take a settlement back. The row that voids it must bear the settler's name, so its note says who did."""
    with db.transaction():
        name = reviewer(rater)
        people.add([name])
        review_queue.take_back(settlement.id, f"{TAKEN_BACK_BY}{name}.")
        access.log("edit", "Took a settlement back", settlement.metric)


def _queue(
    dataset: Dataset,
    metric_id: int,
    lane: Lane,
    item_ids: list[int],
    overlap: float,
    drawn: drawing.Drawn | None = None,
) -> int:
    """An even share of the items, the first among them, asks for a second reviewer."""
    seconds = [
        math.ceil((place + 1) * overlap - 1e-9) - math.ceil(place * overlap - 1e-9) for place in range(len(item_ids))
    ]
    return review_queue.add(
        [
            review_queue.NewTask(
                dataset_id=dataset.id,
                item_id=item_id,
                metric_id=metric_id,
                lane=lane,
                draw_id=drawn.draw_id if drawn else None,
                chance=drawn.chances[item_id] if drawn else None,
                reviewers=1 + second,
            )
            for item_id, second in zip(item_ids, seconds, strict=True)
        ]
    )
