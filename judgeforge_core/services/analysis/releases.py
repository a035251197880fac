"""Two versions of the user's own bot on the same inputs, compared by scores or by a pairwise judge."""

import hashlib
import math
from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.levels import Difference
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.pairing import Answer, pair_answers, pair_for
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import bases, item_units, levels, load_ratings, paired_scores, version_change
from judgeforge_core.services.analysis.item_units import Grouping
from judgeforge_core.services.analysis.paired_scores import PairedScores
from judgeforge_core.services.analysis.sentences import releases as sentences
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import revising
from judgeforge_core.services.data.imports import batches
from judgeforge_core.stats.paired import Comparison, compare_numbers
from judgeforge_core.store import answers, items, search
from judgeforge_core.store.postgres import db

MOST_ITEMS = 20_000


@dataclass(frozen=True)
class Release:
    """One version: a dataset, or the part of one that has some metadata."""

    dataset: Dataset
    tags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((self.dataset.name, *self.tags))

    def item_ids(self) -> list[int]:
        return search.newest(self.dataset.id, Selection(tags=self.tags), MOST_ITEMS)


@dataclass(frozen=True)
class ReleaseComparison:
    """B against A. `gains` and `losses` are pairs of item ids, A's first; in a head-to-head both are the pair's."""

    result: Comparison
    conclusion: str
    gains: list[tuple[int, int]]
    losses: list[tuple[int, int]]
    bases: list[Basis]


def by_scores(a: Release, b: Release, metric: Versioned[Metric], judge: str) -> ReleaseComparison:
    """Compare one judge's current scores on paired answers. A missing output counts as the worst value."""
    spec = metric.spec
    if not spec.has_direction:
        raise InputError(f"'{metric.name}' has no good direction, so neither version can be better on it.")
    first, second = (_Scored.load(arm, metric, judge) for arm in (a, b))
    if first.signature != second.signature:
        differ = f"different versions of {judge} or of {metric.name}"
        raise InputError(f"'{a}' and '{b}' were scored under {differ}. Score both again.")
    earlier = [each for each in answers.of_items(a.item_ids()) if spec.scope == "turn" or each.is_last_turn]
    pairs = pair_for(spec.scope, earlier, answers.of_items(b.item_ids()))
    sides = paired_scores.line_up(pairs, spec, first.values, second.values)
    change = version_change.of_scores(pairs, sides)
    result = change.result
    if result.difference is None or not result.interval:
        raise InputError(f"'{a}' and '{b}' share no input that {judge} has scored on {metric.name}. Score both first.")

    scale = (spec.max - spec.min) * (1 if spec.goodness(spec.max) else -1)
    low, high = sorted(end * scale for end in result.interval)
    moved = Difference(result.difference * scale, (low, high))
    if sides.lost > sides.measured / 2 or _hangs_on_gaps(result, sides):
        change = change.undecided()
    unpaired = len(earlier) - sum(len(pair.before) for pair in pairs)
    conclusion = sentences.by_scores(
        str(a), str(b), spec, change, moved, sides, answers=len(earlier), unpaired=unpaired
    )
    shown = [(pair.before[0].item_pk, pair.after[0].item_pk) for pair in pairs]
    return ReleaseComparison(
        change.result,
        conclusion,
        gains=[pair for pair, better in zip(shown, sides.after > sides.before, strict=True) if better],
        losses=[pair for pair, worse in zip(shown, sides.after < sides.before, strict=True) if worse],
        bases=[first.basis, second.basis],
    )


def _hangs_on_gaps(result: Comparison, sides: PairedScores) -> bool:
    """Whether the verdict could turn round if the answers without a score had gone against it."""
    if result.verdict == "inconclusive":
        return False
    is_better = result.verdict == "better"
    filled = sides.with_gaps_as(before=float(is_better), after=float(not is_better))
    difference = compare_numbers(filled.before, filled.after).difference or 0
    return difference <= 0 if is_better else difference >= 0


def pairs_name(a: Release, b: Release) -> str:
    """Name the dataset of pairs. A long name is cut, and gets a hash so that it stays unique."""
    name = f"{a} against {b}"
    return name if len(name) <= 100 else f"{name[:90]} {hashlib.sha256(name.encode()).hexdigest()[:8]}"


def make_pairs(a: Release, b: Release) -> Dataset:
    """Store A's and B's latest answer to each shared input as a dataset for a pairwise judge. Judges nothing yet.

    A pair is named after its input, so that pairing again replaces it with the newer answers.
    """
    shared = [(name, first.item_pk, second.item_pk) for name, (first, second) in _named_pairs(a, b).items()]
    if not shared or a == b:
        raise InputError(f"'{a}' and '{b}' must be two versions with inputs in common.")
    with db.transaction():
        target = datasets.ensure(pairs_name(a, b), "file", simulated=a.dataset.simulated or b.dataset.simulated)
        for batch in batches(iter(shared)):
            stored = items.by_id(item_id for _, *pair in batch for item_id in pair)
            made: list[Item] = [
                stored[first].item.model_copy(update={"id": name, "output_b": stored[second].item.output})
                for name, first, second in batch
            ]
            revising.store(target, made, "file")
            copies = items.by_name(target.id, [name for name, _, _ in batch])
            items.note_copies((original, copies[name].id) for name, *pair in batch for original in pair)
    return target


def head_to_head(a: Release, b: Release, metric: Versioned[Metric], judge: str) -> ReleaseComparison | None:
    """Count B's wins and losses from the scores on `make_pairs`' dataset. None before there are any."""
    target = datasets.find(pairs_name(a, b))
    ratings = load_ratings.load(target, metric, unlabelled=MOST_ITEMS) if target else None
    column = ratings and next((each for each in ratings.judges if each.name == judge), None)
    if not (ratings and column):
        return None
    stored = {each.item_pk: each for each in answers.of_items([row.item_pk for row in ratings.rows])}
    pairs = _named_pairs(a, b)
    wanted = {name: (first.output, second.output) for name, (first, second) in pairs.items()}
    copies = [stored[row.item_pk] for row in ratings.rows]
    won = [
        _points(copy, value) if wanted.get(copy.name) == (copy.output, copy.output_b) else math.nan
        for copy, value in zip(copies, column.values, strict=True)
    ]
    stale = len(wanted) - sum(wanted.get(copy.name) == (copy.output, copy.output_b) for copy in copies)
    judged = ~np.isnan(won)
    units = item_units.of_pairs([pairs.get(copy.name, (copy, copy)) for copy in compress(copies, judged)])
    groups = Grouping(np.asarray(ratings.groups)[judged], ("group",) if units.kinds else ())
    signs = np.array(won)[judged]
    change = version_change.compare(np.zeros(len(signs)), signs, item_units.coarsest(units, groups))
    result = change.result
    conclusion = sentences.head_to_head(str(a), str(b), change, failed=len(column.failed), stale=stale)
    gains, losses = (
        [(row.item_pk, row.item_pk) for row, each in zip(ratings.rows, won, strict=True) if each == s] for s in (1, -1)
    )
    return ReleaseComparison(result, conclusion, gains=gains, losses=losses, bases=[bases.of_column(ratings, column)])


def raters_in_common(a: Release, b: Release) -> dict[str, list[str]]:
    """List, by metric, who has scored both versions."""
    first, second = (
        {(s.metric.name, s.rater.name) for s in levels.series(arm.dataset, ALWAYS) if s.metric.spec.has_direction}
        for arm in (a, b)
    )
    found: dict[str, list[str]] = {}
    for metric, rater in sorted(first & second):
        found.setdefault(metric, []).append(rater)
    return found


@dataclass(frozen=True)
class _Scored:
    """One judge's values on one version's items."""

    values: dict[int, Value | None]
    basis: Basis
    signature: str | None

    @classmethod
    def load(cls, arm: Release, metric: Versioned[Metric], judge: str) -> "_Scored":
        ratings = load_ratings.load(arm.dataset, metric, Selection(tags=arm.tags), unlabelled=MOST_ITEMS)
        column = next((each for each in ratings.judges if each.name == judge), None)
        if not column:
            raise InputError(f"{judge} has measured nothing on {metric.name} in '{arm}', so it cannot be compared.")
        values = {row.item_pk: value for row, value in zip(ratings.rows, column.values, strict=True)}
        return cls(values, bases.of_column(ratings, column), column.signature)


def _named_pairs(a: Release, b: Release) -> dict[str, tuple[Answer, Answer]]:
    """The latest answers of each pair, under a name that stays when a version answers again."""
    named: dict[str, tuple[Answer, Answer]] = {}
    times: Counter[str] = Counter()
    pairs = pair_answers(answers.of_items(a.item_ids()), answers.of_items(b.item_ids()))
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
