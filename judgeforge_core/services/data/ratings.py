"""Store imported ratings: people's as reviews, judges' as scores."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from judgeforge_core.domain import doors
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.ratings import Rating
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import clean, name_key, shorten
from judgeforge_core.domain.values import read_value
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.files.items import ItemRow
from judgeforge_core.files.labels import LabelColumn
from judgeforge_core.services.catalog import masking, meanings
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.catalog.pseudonyms import ReturningNames
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.data import sentences
from judgeforge_core.services.data.rated_conversations import (
    Doubted,
    RatedConversations,
    TurnsInSheet,
    given_at,
    in_order_of_turns,
)
from judgeforge_core.services.data.restatements import LabelRound, Restatements, Rounds, ScoreRound
from judgeforge_core.services.data.reversals import LABEL_KEY, SCORE_KEY, Reversals
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import datasets, items, reviews, scores
from judgeforge_core.store import definitions as stored
from judgeforge_core.store.reviews import NewLabel
from judgeforge_core.store.scores import NewScore


class _Subject(NamedTuple):
    """What a rating is about."""

    item: StoredItem
    metric: Versioned[Metric]
    answer: int | str  # tells this answer or conversation from another that the item had


class RatingWriter:
    """Writes batches within the caller's transaction, and counts them."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.accepted = self.duplicates = self.failed = self.outdated = self.outdated_unless_new = self.kept = 0
        self.of_earlier_turns = 0
        self._catalog = Catalog()
        self._judges: dict[str, Rater] = {}
        self._people: dict[str, str] | None = None
        self._returning = ReturningNames()
        self._versions = Versions()
        self._label_rounds = Rounds(self._label_round)
        self._score_rounds = Rounds(self._score_round)
        self._label_reversals = Reversals[NewLabel](LABEL_KEY, reviews.last_imported)
        self._score_reversals = Reversals[NewScore](SCORE_KEY, scores.last_imported)
        self._undos: list[NewLabel] = []
        self._of_conversations: list[Rating] = []
        self._sheet = TurnsInSheet()

    def write(self, ratings: Sequence[Rating]) -> None:
        """Store a batch. A conversation's rating goes to its last turn, so it waits for the file's end."""
        if (rule := masking.in_storage(self.dataset)).is_on:
            mask = Masker(rule, for_storage=True).value
            ratings = [replace(rating, explanation=mask(rating.explanation)) for rating in ratings]
        of_turns: list[Rating] = []
        for rating in self._returning.restore(ratings):
            (self._of_conversations if self._is_of_conversations(rating.metric) else of_turns).append(rating)
        self._write(of_turns)

    def note_turns(self, rows: Sequence[ItemRow], columns: Sequence[LabelColumn]) -> None:
        if any(self._is_of_conversations(column.metric) for column in columns):
            self._sheet.note(self.dataset.id, {row.item.id or "": row.item for row in rows})

    def note_empty_cells(self, rows: Sequence[ItemRow], columns: Sequence[LabelColumn]) -> None:
        """Count the labels that these rows leave out, and that count all the same. An empty cell takes none back."""
        empty = {
            (row.item.id, name_key(column.metric), name_key(column.rater))
            for row in rows
            for column in columns
            if not any((each.metric, each.rater) == (column.metric, column.rater) for each in row.ratings)
        }
        known = items.by_name(self.dataset.id, {name for name, _, _ in empty if name})
        standing = reviews.standing_for([item.id for item in known.values()]) if known else []
        self.kept += len(empty & {(each.item_id, name_key(each.metric), name_key(each.rater)) for each in standing})

    def _is_of_conversations(self, metric_name: str) -> bool:
        metric = self._catalog.find(Metric, metric_name)
        return bool(metric and metric.spec.scope == "conversation")

    def _write(self, ratings: Sequence[Rating], *, of_conversations: bool = False) -> None:
        if not ratings:
            return
        known = items.by_name(self.dataset.id, {rating.item_id for rating in ratings})
        whole = RatedConversations(known.values(), self._sheet) if of_conversations else None
        labels: list[NewLabel] = []
        doubted = Doubted()
        verdicts: list[NewScore] = []
        for rating in in_order_of_turns(ratings, known) if whole else ratings:
            try:
                subject = self._subject(rating, known.get(rating.item_id), whole)
                if rating.outdated or (whole and whole.is_of_an_earlier_state(rating, subject.item)):
                    self.outdated += 1
                elif rating.rater_kind == "judge":
                    verdicts.append(self._score(rating, subject))
                elif rating.takes_back:
                    self._undos.append(self._review(rating, subject))
                elif not _blank(rating.value):
                    labels.append(self._review(rating, subject))
                    if whole and whole.may_be_a_repeat(rating, subject.item):
                        doubted.add(
                            labels[-1],
                            names_last_turn=subject.item.id == known[rating.item_id].id,
                            in_sheet=bool(rating.answer),
                        )
            except InputError as error:
                raise InputError(f"{rating.place}: {error}") from None
        repeats = doubted.repeats()
        self.of_earlier_turns += doubted.count_without_last_turn(repeats)
        repeated = sum(label["fingerprint"] in repeats for label in labels)
        self.outdated += repeated
        self.outdated_unless_new += repeated
        self._add([label for label in labels if label["fingerprint"] not in repeats], self._without_earlier(verdicts))

    def _add(self, labels: list[NewLabel], verdicts: list[NewScore]) -> None:
        self._label_rounds.note([label for label in labels if label["lane"] == "audit"])
        self._score_rounds.note(verdicts)
        new_labels, new_verdicts = reviews.add(labels), scores.add(verdicts)
        self._label_reversals.note(labels, all_new=new_labels == len(labels))
        self._score_reversals.note(verdicts, all_new=new_verdicts == len(verdicts))
        added = new_labels + new_verdicts
        self.accepted += added
        self.duplicates += len(labels) + len(verdicts) - added
        if self.dataset.kind == "file" and any(label["lane"] == "curated" for label in labels):
            datasets.set_kind(self.dataset.id, "golden")

    def _subject(self, rating: Rating, item: StoredItem | None, whole: RatedConversations | None) -> _Subject:
        if item is None:
            raise InputError(
                f"the dataset '{self.dataset.name}' has no item '{shorten(rating.item_id, 60)}'. "
                "Import the items first."
            )
        if rating.answer and not rating.answer.same_answer(item.item):  # a person has edited it since
            earlier = reversed(items.revisions(item.id))
            item = next((each for each in earlier if each.item.same_answer(rating.answer)), item)
        metric = self._metric(rating.metric)
        if not whole:
            return _Subject(item, metric, item.answer_since)
        turn = whole.rated_turn(rating, item)
        return _Subject(turn, metric, str(whole.digest(turn)))

    def _without_earlier(self, verdicts: list[NewScore]) -> list[NewScore]:
        """Leave out what a file repeats after an item has changed. Only a verdict's time tells it from a new one."""
        suspects = [
            each
            for each in verdicts
            if each.get("scored_at")
            and (each["revision"] > 1 or self._versions.metric(each["metric_version_id"]).spec.scope == "conversation")
        ]
        earlier = scores.given_earlier(suspects)
        new = [each for each in verdicts if each["fingerprint"] not in earlier]
        self.duplicates += len(verdicts) - len(new)
        return new

    def finish(self, *, only_new_undos: bool = False) -> None:
        """Store what had to wait for the file's end.

        Call it after the file's last batch. With `only_new_undos`, a file that adds nothing takes nothing back.
        """
        self._write(self._of_conversations, of_conversations=True)
        restated = sum(map(reviews.add, [*self._label_rounds.restated(), self._label_reversals.found]))
        restated += sum(map(scores.add, [*self._score_rounds.restated(), self._score_reversals.found]))
        restated = min(restated, self.duplicates)
        self.accepted += restated
        self.duplicates -= restated
        undone = reviews.add(self._undos) if self.accepted or not only_new_undos else 0
        self.accepted += undone
        self.duplicates += len(self._undos) - undone

    def _label_round(self, record: NewLabel) -> LabelRound | None:
        metric = self._versions.metric(record["metric_version_id"])
        same = meanings.same_as(metric)
        audited = partial(reviews.audit_labels_by, record["rater"], metric)
        return Restatements(audited, lambda row: row.metric_version_id in same) if metric.version != 1 else None

    def _score_round(self, record: NewScore) -> ScoreRound | None:
        known = self._versions
        metric = known.metric(record["metric_version_id"])
        judge = known.rater(record["judge_version_id"])
        if (metric.version, judge.version) == (1, 1):
            return None
        present = known.signature(metric, judge)
        return Restatements(
            partial(scores.imported_from, judge.id, metric),
            lambda row: known.signature_of(row.metric_version_id, row.judge_version_id) == present,
        )

    def _review(self, rating: Rating, subject: _Subject) -> NewLabel:
        item, metric = subject.item, subject.metric
        verdict = read_value(metric.spec, rating.value)
        if verdict.status != "ok" and not rating.takes_back:
            raise InputError(f"for the metric '{metric.name}', {verdict.explanation}")
        if self._people is None:
            self._people = {name_key(name): name for name in reviews.raters()}
        rater = self._people.get(name_key(rating.rater)) or Spec.parse(name=rating.rater).name
        self._people[name_key(rater)] = rater
        marks = _marks(rating, subject, verdict)
        return reviews.record(
            item,
            metric,
            rater,
            verdict.value,
            by_model=rating.rater_kind == "model",
            note=clean(rating.explanation),
            lane=rating.lane,
            chance=rating.chance,
            settles=rating.settles,
            rated_at=marks.when,
            fingerprint=marks.fingerprint,
        )

    def _score(self, rating: Rating, subject: _Subject) -> NewScore:
        item, metric = subject.item, subject.metric
        if _blank(rating.value):
            verdict = Verdict.failed("no_verdict", clean(rating.explanation) or sentences.NO_RECORDED_VALUE)
        else:
            verdict = read_value(metric.spec, rating.value, rating.explanation)
        if verdict.status == "failed":
            self.failed += 1
        marks = _marks(rating, subject, verdict)
        return scores.record(
            item,
            metric,
            self._judge(rating.rater),
            rating.order if rating.order and metric.spec.type == "pairwise" else "AB",
            verdict,
            pending_trigger="import",
            scored_at=marks.when,
            fingerprint=marks.fingerprint,
        )

    def _metric(self, name: str) -> Versioned[Metric]:
        try:
            return self._catalog.get(Metric, name)
        except NotFoundError as error:
            renamed = f"{shorten(name, 60)}=METRIC"
            how = doors.worded(
                f' (--as "{renamed}")', api=f" (as={renamed})", python=" (name that one in `labels`)", page=""
            )
            raise InputError(
                f"{error} Define it in lab.yaml or on the Metrics page, or import it as one of those{how}."
            ) from None

    def _judge(self, name: str) -> Rater:
        if name not in self._judges:
            found: Rater | None = stored.find(Jury, name)
            found = found or stored.find(Judge, name)
            self._judges[name] = found or definitions.save(Judge.parse(name=name, provider="recorded")).stored
        return self._judges[name]


def _blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


class _Marks(NamedTuple):
    when: datetime | None
    fingerprint: bytes


def _marks(rating: Rating, subject: _Subject, verdict: Verdict) -> _Marks:
    """When it was given, and what makes it the same rating in another import."""
    when = given_at(rating)
    about = (subject.item.id, subject.answer, subject.metric.id, subject.metric.schema_version)
    rater = (name_key(rating.rater), rating.rater_kind, rating.lane)
    said = (verdict.value, when and when.timestamp(), rating.order or "AB")
    # A time tells a settlement from its rater's own label. Without one, this must.
    marks = (about, rater, said, "settles") if rating.settles and not when else (about, rater, said)
    return _Marks(when, hashlib.sha256(repr(marks).encode()).digest()[:20])
