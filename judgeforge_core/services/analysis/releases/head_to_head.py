"""Let a pairwise judge choose between the answers of two versions of a bot."""

import hashlib
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain, compress

import numpy as np

from judgeforge_core.domain.basis import Basis, LeftOut
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.pairing import Answer, pair_answers
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.analysis import bases, item_units, load_ratings, validation
from judgeforge_core.services.analysis.item_units import Grouping
from judgeforge_core.services.analysis.releases import version_change
from judgeforge_core.services.analysis.releases.release import MOST_ITEMS, Release
from judgeforge_core.services.analysis.sentences import releases as sentences
from judgeforge_core.services.analysis.validation import Validation
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import masked_writes, revising
from judgeforge_core.services.runs import costs, runs
from judgeforge_core.services.setup import definitions
from judgeforge_core.stats.paired import Comparison
from judgeforge_core.store import answers, item_batches, items, scores
from judgeforge_core.store import definitions as definition_store
from judgeforge_core.store.postgres import db

Loaded = tuple[list[Answer], list[Answer]] | None  # A's and B's answers, where the caller has read them
COST_SAMPLE = 300
PREFERENCE = (
    "Which answer serves the person who asked better? Weigh first whether it is correct and safe, then whether it "
    "answers all that was asked, then how clear it is. Length alone is no merit. Say tie if neither is better."
)


@dataclass(frozen=True, kw_only=True)
class HeadToHead:
    """B against A. `wins` and `losses` are B's, as items of the dataset of pairs."""

    judge: str
    metric: str
    result: Comparison
    conclusion: str
    wins: list[int]
    losses: list[int]
    basis: Basis
    validation: Validation
    score_ids: dict[int, list[int]]  # by item, one for each order
    item_ids: dict[int, str]  # by item, the id of B's answer
    stale: int  # pairs of the two versions that the dataset of pairs lacks, or has with other answers
    is_mirrored: bool  # the dataset of pairs has B's answer first

    @property
    def how_far_validated(self) -> str:
        if self.validation.cards:
            return self.validation.sentence
        return f"{self.judge} is not yet validated on {self.metric}."


@dataclass(frozen=True, kw_only=True)
class JudgedPair:
    stored: StoredItem
    before: str | None
    after: str | None
    reasons: list[tuple[str, str]]  # "Before" or "After", whichever the judge read as A, and its explanation


def pairs_name(a: Release, b: Release) -> str:
    """Name the dataset of pairs. A long name is cut, and gets a hash so that it stays unique."""
    name = f"{a} against {b}"
    return name if len(name) <= 100 else f"{name[:90]} {hashlib.sha256(name.encode()).hexdigest()[:8]}"


def make_pairs(a: Release, b: Release) -> Dataset:
    """Store A's and B's latest answer to each shared input as a dataset for a pairwise judge. Judges nothing yet.

    A pair is named after its input, so that pairing again replaces it with the newer answers.
    """
    shared = [(name, first.revision_id, second.revision_id) for name, (first, second) in _named_pairs(a, b).items()]
    if not shared or a == b:
        raise InputError(f"'{a}' and '{b}' must be two versions with inputs in common.")
    with db.transaction():
        target = datasets.ensure(pairs_name(a, b), "file", simulated=a.dataset.simulated or b.dataset.simulated)
        target = masking.inherit(target, a.dataset, b.dataset)
        rule = masking.for_copies(target, a.dataset, b.dataset)
        for batch in item_batches.split_by_revision(shared, lambda pair: pair[1]):
            stored = items.by_revision_id(revision_id for _, *pair in batch for revision_id in pair)
            made = [_as_pair(name, stored[first], stored[second]) for name, first, second in batch]
            revising.store(target, masked_writes.items(target, rule, made), "file")
            copies = items.by_name(target.id, [name for name, _, _ in batch])
            items.note_copies((stored[each].id, copies[name].id) for name, *pair in batch for each in pair)
    return target


def metrics_offered(catalog: Catalog) -> list[Versioned[Metric]]:
    """List the pairwise metrics, or else a built-in one, which is stored only by `launch`."""
    if stored := [metric for metric in catalog.every(Metric) if metric.spec.type == "pairwise"]:
        return stored
    names = chain(["preference"], (f"preference_{number}" for number in itertools.count(2)))
    name = next(name for name in names if not definition_store.find(Metric, name))
    spec = Metric.parse(name=name, type="pairwise", judge_instructions=PREFERENCE)
    now = datetime.now(UTC)
    return [
        Versioned(id=0, version_id=0, version=1, schema_version=1, spec=spec, label="", created_at=now, archived=False)
    ]


def expected_cost(a: Release, b: Release, metric: Versioned[Metric], judge: str, loaded: Loaded = None) -> CostEstimate:
    """Work out what `launch` would cost, and store nothing."""
    if _is_mirrored(a, b):
        a, b, loaded = b, a, _swapped(loaded)
    plan = Catalog().plan_of_metrics([judge], (metric,))
    for side in (a, b):
        runs.refuse_paying_for_simulation(side.dataset, plan)
    pairs = _named_pairs(a, b, loaded)
    some = list(pairs.items())[:COST_SAMPLE]
    sample = _as_pairs((name, first.revision_id, second.revision_id) for name, (first, second) in some)
    rule = masking.of(a.dataset.id, b.dataset.id)
    return costs.expected_cost_of_sample(sample, len(some), len(pairs), plan, rule)


def _as_pairs(named: Iterable[tuple[str, int, int]]) -> Iterator[Item]:
    for batch in item_batches.split_by_revision(named, lambda pair: pair[1]):
        stored = items.by_revision_id(revision_id for _, *pair in batch for revision_id in pair)
        yield from (_as_pair(name, stored[first], stored[second]) for name, first, second in batch)


@access.needs("edit")
def launch(a: Release, b: Release, metric: Versioned[Metric], judge: str) -> Run:
    """Pair the answers as they are now, and start judging each pair in both orders."""
    if _is_mirrored(a, b):
        a, b = b, a
    with db.transaction():
        if not metric.id:
            metric = definitions.save_alone(metric.spec).stored
        target = make_pairs(a, b)
        wanted = [each.revision_id for each in items.by_name(target.id, list(_named_pairs(a, b))).values()]
        access.log("edit", "Started a head-to-head run", target.name)
        return runs.launch(target, Catalog().plan_of_metrics([judge], (metric,)), revisions=wanted)


def latest_run(a: Release, b: Release) -> Run | None:
    target = _stored_pairs(a, b)
    return next(iter(runs.recent(target, ["golden"], 1)), None) if target else None


def count(a: Release, b: Release, metric: Versioned[Metric], judge: str, loaded: Loaded = None) -> HeadToHead | None:
    """Count B's wins and losses from the scores on `make_pairs`' dataset. None unless most pairs are in it."""
    target, is_mirrored = _stored_pairs(a, b), _is_mirrored(a, b)
    ratings = load_ratings.load(target, metric, unlabelled=MOST_ITEMS) if target else None
    column = ratings and next((each for each in ratings.judges if each.name == judge), None)
    if not (ratings and column and column.version):
        return None
    stored = {each.item_pk: each for each in answers.of_items([row.item_pk for row in ratings.rows])}
    pairs = _named_pairs(b, a, _swapped(loaded)) if is_mirrored else _named_pairs(a, b, loaded)
    wanted = {name: (first.output, second.output) for name, (first, second) in pairs.items()}
    copies = [stored[row.item_pk] for row in ratings.rows]
    won = [
        _points(copy, value) if wanted.get(copy.name) == _outputs(copy) else math.nan
        for copy, value in zip(copies, column.values, strict=True)
    ]
    if is_mirrored:
        won = [0.0 - points for points in won]  # a tie stays 0.0, where a bare minus would give -0.0
    stale = len(wanted) - sum(wanted.get(copy.name) == _outputs(copy) for copy in copies)
    if stale > len(wanted) / 2:
        return None
    judged = ~np.isnan(won)
    failed = sum(not judged[row] and wanted.get(copies[row].name) == _outputs(copies[row]) for row in column.failed)
    units = item_units.of_pairs([pairs.get(copy.name, (copy, copy)) for copy in compress(copies, judged)])
    groups = Grouping(np.asarray(ratings.groups)[judged], ("group",) if units.kinds else ())
    signs = np.array(won)[judged]
    change = version_change.compare(np.zeros(len(signs)), signs, item_units.coarsest(units, groups))
    result = change.result
    conclusion = sentences.head_to_head(str(a), str(b), change, failed=failed, stale=stale)
    wins, losses = ([row.item_pk for row, each in zip(ratings.rows, won, strict=True) if each == s] for s in (1, -1))
    left_out = LeftOut(judge_error=failed, answer_replaced=stale, not_judged=len(wanted) - stale - failed - result.n)
    return HeadToHead(
        judge=judge,
        metric=metric.name,
        result=result,
        conclusion=conclusion,
        wins=wins,
        losses=losses,
        basis=replace(bases.of_column(ratings, column), n=result.n, left_out=left_out),
        validation=validation.find(column.version, metric, ratings.dataset, result.n),
        item_ids={
            each.item_pk: pairs[each.name][0 if is_mirrored else 1].name for each in copies if each.name in pairs
        },
        stale=stale,
        is_mirrored=is_mirrored,
        score_ids={ratings.rows[row].item_pk: sorted(ids) for row, ids in column.score_ids.items()},
    )


def load(contest: HeadToHead, item_ids: Sequence[int]) -> list[JudgedPair]:
    """Read these pairs, each with the judge's verdicts on it."""
    stored = items.by_id(item_ids)
    given = scores.by_id(each for item_pk in item_ids for each in contest.score_ids.get(item_pk, ())).values()
    return [
        _judged_pair(stored[pk], [score for score in given if score.item_pk == pk], contest.is_mirrored)
        for pk in item_ids
        if pk in stored
    ]


def _judged_pair(stored: StoredItem, given: Sequence[Score], is_mirrored: bool) -> JudgedPair:
    first, second = stored.item.output, stored.item.output_b
    before, after = (second, first) if is_mirrored else (first, second)
    before_first = "BA" if is_mirrored else "AB"
    reasons = [
        ("Before" if score.order == before_first else "After", score.explanation)
        for score in sorted(given, key=lambda score: score.order != before_first)
        if score.explanation
    ]
    return JudgedPair(stored=stored, before=before, after=after, reasons=reasons)


def _stored_pairs(a: Release, b: Release) -> Dataset | None:
    return datasets.find(pairs_name(a, b)) or datasets.find(pairs_name(b, a))


def _is_mirrored(a: Release, b: Release) -> bool:
    """Tell whether the two were paired only with their sides swapped. Both orders are judged, so that serves too."""
    return not datasets.find(pairs_name(a, b)) and bool(datasets.find(pairs_name(b, a)))


def _swapped(loaded: Loaded) -> Loaded:
    return (loaded[1], loaded[0]) if loaded else None


def _outputs(pair: Answer) -> tuple[str | None, str | None]:
    return pair.output, pair.output_b


def _as_pair(name: str, first: StoredItem, second: StoredItem) -> Item:
    return first.item.model_copy(update={"id": name, "output_b": second.item.output})


def _named_pairs(a: Release, b: Release, loaded: Loaded = None) -> dict[str, tuple[Answer, Answer]]:
    """The latest answers of each pair, under a name that stays when a version answers again."""
    named: dict[str, tuple[Answer, Answer]] = {}
    times: Counter[str] = Counter()
    pairs = pair_answers(*(loaded or (a.answers(), b.answers())))
    for pair in sorted(pairs, key=lambda pair: min(answer.item_pk for answer in pair.before)):
        name = pair.before[0].input[:16]
        times[name] += 1
        named[name if times[name] == 1 else f"{name}-{times[name]}"] = pair.firsts
    return named


def _points(pair: Answer, value: Value | None) -> float:
    """1 when B wins, and -1 when A does. A version that gave no answer loses."""
    if pair.output is None or pair.output_b is None:
        return float((pair.output is None) - (pair.output_b is None))
    return {"A": -1.0, "B": 1.0, "tie": 0.0}.get(str(value), math.nan)
