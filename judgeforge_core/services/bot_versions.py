"""Two versions of the user's own bot on the same inputs, compared by scores or by a pairwise judge."""

import hashlib
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.rubrics import Weighing
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import datasets, grids, ingest, levels, phrases
from judgeforge_core.services.imports import batches
from judgeforge_core.services.results import Results
from judgeforge_core.stats.paired import Comparison, compare_numbers, sign_test
from judgeforge_core.store import db, items, search
from judgeforge_core.store import grids as grid_store

MOST_ITEMS = 20_000


@dataclass(frozen=True)
class Arm:
    """One version: a dataset, or the part of one that has some metadata."""

    dataset: Dataset
    tags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((self.dataset.name, *self.tags))

    def item_ids(self) -> list[int]:
        return search.newest(self.dataset.id, Selection(tags=self.tags), MOST_ITEMS)


@dataclass(frozen=True)
class Outcome:
    """B against A. `gains` and `losses` are pairs of item ids, A's first; in a head-to-head both are the pair's."""

    result: Comparison
    conclusion: str
    gains: list[tuple[int, int]]
    losses: list[tuple[int, int]]


def by_scores(a: Arm, b: Arm, metric: Versioned[Metric], judge: str) -> Outcome:
    """From the judge's current scores. Several answers to one input count as their mean."""
    if not metric.spec.has_direction:
        raise InputError(f"'{metric.name}' has no good direction, so neither version can be better on it.")
    scored = [_goodness_of_arm(arm, metric, judge) for arm in (a, b)]
    inputs = [_by_input(each) for each in scored]
    shared = sorted(inputs[0].keys() & inputs[1].keys())
    before, after = paired(*scored)
    result = compare_numbers(before, after)
    if result.difference is None or not result.interval:
        raise InputError(f"'{a}' and '{b}' share no input that {judge} has scored on {metric.name}. Score both first.")
    spec = metric.spec
    scale = (spec.max - spec.min) * (1 if spec.goodness(spec.max) else -1)
    low, high = sorted(end * scale for end in result.interval)
    moved = phrases.change(spec, levels.Difference(result.difference * scale, (low, high)))
    pairs = [(inputs[0][key][0], inputs[1][key][0]) for key in shared]
    return Outcome(
        result,
        _conclusion(a, b, result, f"{metric.name} moves by {moved} on {phrases.count(result.n, 'shared input')}"),
        [pair for pair, old, new in zip(pairs, before, after, strict=True) if new > old],
        [pair for pair, old, new in zip(pairs, before, after, strict=True) if new < old],
    )


def pairs_name(a: Arm, b: Arm) -> str:
    """A long name is cut, and gets a hash so that it still names one pair of versions."""
    name = f"{a} against {b}"
    return name if len(name) <= 100 else f"{name[:90]} {hashlib.sha256(name.encode()).hexdigest()[:8]}"


def make_pairs(a: Arm, b: Arm) -> Dataset:
    """A dataset with A's and B's latest answer to each shared input, for a pairwise judge. Judges nothing yet.

    A pair is named after its input, so that pairing again replaces it with the newer answers.
    """
    inputs = [_by_input(dict.fromkeys(arm.item_ids(), 0.0)) for arm in (a, b)]
    shared = [(key[:16], inputs[0][key][0], inputs[1][key][0]) for key in inputs[0] if key in inputs[1]]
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
            ingest.store(target, made, monitored=False)
            copies = items.by_name(target.id, [name for name, _, _ in batch])
            items.note_copies((original, copies[name].id) for name, *pair in batch for original in pair)
    return target


def head_to_head(a: Arm, b: Arm, metric: Versioned[Metric], judge: str) -> Outcome | None:
    """From the scores on `make_pairs`' dataset; None before there are any."""
    target = datasets.find(pairs_name(a, b))
    grid = grids.load(target, metric, unlabelled=MOST_ITEMS) if target else None
    column = grid and next((each for each in grid.judges if each.name == judge), None)
    if not (grid and column):
        return None
    points = {"A": -1.0, "B": 1.0, "tie": 0.0}
    won = [points.get(str(value), float("nan")) for value in column.values]
    result = sign_test(won, groups=grid.groups)
    ties = result.n - result.wins - result.losses
    evidence = (
        f"it wins {result.wins:,}, loses {result.losses:,} and ties {ties:,}, a net share of "
        f"{phrases.figure(result.difference, result.interval)}; {phrases.count(len(column.failed), 'pair')} failed"
    )
    sides = [
        [(row.item_pk, row.item_pk) for row, each in zip(grid.rows, won, strict=True) if each == s] for s in (1, -1)
    ]
    return Outcome(result, _conclusion(a, b, result, evidence), *sides)


def raters_in_common(a: Arm, b: Arm) -> dict[str, list[str]]:
    """By metric, who has scored both."""
    first, second = (
        {(s.metric.name, s.rater.name) for s in levels.series(arm.dataset, ALWAYS) if s.metric.spec.has_direction}
        for arm in (a, b)
    )
    found: dict[str, list[str]] = {}
    for metric, rater in sorted(first & second):
        found.setdefault(metric, []).append(rater)
    return found


def goodness_of_run(found: Results, weighing: Weighing, metric: Metric | None) -> dict[int, float]:
    """From 0 to 1 by item: of one metric, or of the rubric's total."""
    if metric is None:
        totals = {each.item_pk: total.value for each in found.items if (total := each.total(weighing))}
        return {item_pk: (value - weighing.low) / (weighing.high - weighing.low) for item_pk, value in totals.items()}
    values = {each.item_pk: score.value for each in found.items if (score := each.scores.get(metric.name))}
    numbers = {item_pk: metric.number(value) for item_pk, value in values.items() if value is not None}
    return {item_pk: metric.goodness(number) for item_pk, number in numbers.items() if number is not None}


def paired(a: Mapping[int, float], b: Mapping[int, float]) -> tuple[list[float], list[float]]:
    """The two sides' values, by item id, lined up on the inputs that both have."""
    inputs = [_by_input(a), _by_input(b)]
    shared = sorted(inputs[0].keys() & inputs[1].keys())
    first, second = (
        [statistics.fmean(side[i] for i in own[key]) for key in shared]
        for side, own in zip((a, b), inputs, strict=True)
    )
    return first, second


def _goodness_of_arm(arm: Arm, metric: Versioned[Metric], judge: str) -> dict[int, float]:
    grid = grids.load(arm.dataset, metric, Selection(tags=arm.tags), unlabelled=MOST_ITEMS)
    numbers = grid.numbers(grid.column(judge).values)
    return {row.item_pk: metric.spec.goodness(n) for row, n in zip(grid.rows, numbers.tolist(), strict=True) if n == n}


def _by_input(values: Mapping[int, float]) -> dict[str, list[int]]:
    questions = grid_store.questions(list(values))
    found: dict[str, list[int]] = {}
    for item_id in (each for each in values if each in questions):
        found.setdefault(questions[item_id], []).append(item_id)
    return found


def _conclusion(a: Arm, b: Arm, result: Comparison, evidence: str) -> str:
    if result.verdict != "inconclusive":
        return f"{b} is {result.verdict} than {a}: {evidence}."
    more = f" It would take about {result.more_needed:,} more inputs to tell." if result.more_needed else ""
    return f"Inconclusive: for {b} against {a}, {evidence}.{more}"
