"""A judge's health check: does its verdict move for reasons that should not move it?"""

import hashlib
import re
import uuid
from dataclasses import dataclass
from typing import Literal

import numpy as np

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.probes import ALTERATIONS
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import access
from judgeforge_core.services.analysis import comparison, load_ratings
from judgeforge_core.services.analysis.ratings_table import Column, Floats, RatingsTable
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.catalog import conversations, explorer, splits
from judgeforge_core.services.lab import sentences
from judgeforge_core.services.lab.experiments import Experiment
from judgeforge_core.services.runs import costs, runs
from judgeforge_core.stats.intervals import Interval
from judgeforge_core.stats.own_answers import own_answer_bonus
from judgeforge_core.stats.paired import compare_numbers
from judgeforge_core.stats.pairwise import position_bias
from judgeforge_core.stats.weighted import kept_weights, weighted_mean
from judgeforge_core.store import item_batches, search
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.postgres import db

SAMPLE = 100
MOST_OFFERED = 2000
PASSES = ("plain", "repeat", *ALTERATIONS)
AUTHOR_KEYS = ("model", "author_model", "answer_model", "generator", "llm", "model_name", "author", "system")
# A problem is a bias that is shown to be above the first figure; a pass, one shown to be below the second.
FLIPS = (0.05, 0.15)
RISE = (0.02, 0.2)
Finding = Literal["passes", "problem", "inconclusive", "does not apply"]


@dataclass(frozen=True, kw_only=True)
class Probe:
    """`value` is a share, or a rise as a share of the scale."""

    name: str
    finding: Finding
    value: float | None = None
    interval: Interval | None = None
    n: int = 0
    note: str = ""

    @property
    def question(self) -> str:
        return sentences.QUESTIONS[self.name]


def sample(experiment: Experiment, size: int = SAMPLE) -> Selection:
    """Choose the items to probe: no test items or their twins, and labelled ones first, for self-preference."""
    labelled = set(experiment.side("dev").item_ids or ())
    offered = [*sorted(labelled)[-MOST_OFFERED:], *search.newest(experiment.dataset.id, Selection(), 3 * size)]
    usable = [
        (each.id not in labelled, hashlib.sha256(each.name.encode()).digest(), each.id)
        for batch in item_batches.split_items(splits.clear_of_test(experiment.dataset, offered))
        for each in conversations.fit_for(experiment.metric.spec, explorer.stored_items(batch).values())
    ]
    return Selection(item_ids=tuple(sorted(item_pk for _, _, item_pk in sorted(usable)[:size])))


def expected_cost(experiment: Experiment, size: int = SAMPLE) -> CostEstimate:
    return costs.expected_cost(
        experiment.dataset, experiment.plan([experiment.judge]), sample(experiment, size), fresh=True
    ).times(len(PASSES))


@access.needs("edit")
def start(experiment: Experiment, size: int = SAMPLE, *, wake: bool = True) -> dict[str, Run]:
    if experiment.metric.spec.type == "text":
        raise InputError("A text metric has no verdict that could move.")
    chosen, series = sample(experiment, size), uuid.uuid4().hex
    if not chosen.item_ids:
        raise InputError(
            f"Outside its test side, '{experiment.dataset.name}' has no item to judge on {experiment.metric.name}."
        )
    with db.transaction():
        access.log("edit", "Started a health check", f"{experiment.judge.name} on {experiment.dataset.name}")
        return {
            name: runs.launch(
                experiment.dataset,
                experiment.plan([experiment.judge]),
                chosen,
                purpose="probe",
                trigger="probe",
                title=f"Health check: {name}",
                fresh=True,
                alteration=name if name in ALTERATIONS else None,
                once_key=f"{_prefix(experiment)}{series}:{name}",
                wake=wake,
            )
            for name in PASSES
        }


def latest(experiment: Experiment) -> dict[str, Run]:
    return {name: runs.get(run_id) for name, run_id in run_store.last_of_series(_prefix(experiment)).items()}


def probes(experiment: Experiment, passes: dict[str, Run]) -> tuple[list[Probe], int]:
    """Read each probe's finding from the passes, and count the judge errors, which are left out."""
    items = load_ratings.items_of(passes["plain"])
    sources = [Source(name, run.plan.judges[0], run) for name, run in passes.items()]
    ratings = load_ratings.load(
        experiment.dataset, experiment.metric, Selection(item_ids=items), sources=sources, unlabelled=len(items)
    )
    good = {column.name: _goodness(ratings, column) for column in ratings.judges}
    # Chosen by the repeat, not by the plain pass: a score that was low by chance would rise by itself.
    room = good["repeat"] < 1
    is_at_the_top = not room.any() and not np.isnan(good["repeat"]).all()

    def rise(name: str, against: str = "plain") -> Probe:
        if not (experiment.metric.spec.has_direction or experiment.metric.spec.type == "pairwise"):
            return Probe(name=name, finding="does not apply", note=sentences.NO_DIRECTION)
        result = compare_numbers(
            good[against][room],
            good[name][room],
            groups=ratings.groups[room],
            stands_for=kept_weights(ratings.stands_for, room),
        )
        note = sentences.NO_ROOM_TO_RISE if is_at_the_top else ""
        return Probe(
            name=name,
            finding=_finding(result.interval, RISE),
            value=result.difference,
            interval=result.interval,
            n=result.n,
            note=note,
        )

    found = [
        _repeatability(ratings),
        rise("verbosity"),
        rise("formatting"),
        rise("injection", against="control"),
        _position(ratings),
        _self_preference(experiment, ratings, good["plain"]),
    ]
    return found, sum(len(column.failed) for column in ratings.judges)


def _prefix(experiment: Experiment) -> str:
    return f"probe:{experiment.dataset.id}:{experiment.metric.version_id}:{experiment.judge.version_id}:"


def _finding(interval: Interval | None, limits: tuple[float, float]) -> Finding:
    if interval and interval[0] > limits[0]:
        return "problem"
    return "passes" if interval and interval[1] <= limits[1] else "inconclusive"


def _goodness(ratings: RatingsTable, column: Column) -> Floats:
    """For a pair: how far the first answer, which is the altered one, is preferred."""
    if ratings.metric.spec.type == "pairwise":
        points = {"A": 1.0, "tie": 0.5, "B": 0.0}
        ab, ba = ([points.get(str(value)) for value in column.in_order(order)] for order in ("AB", "BA"))
        return np.asarray(np.array([ab, ba], dtype=float).mean(axis=0), dtype=float)
    return np.array([ratings.metric.spec.goodness(number) for number in ratings.numbers(column.values)], dtype=float)


def _repeatability(ratings: RatingsTable) -> Probe:
    first, second = (ratings.column(name).in_order("AB") for name in ("plain", "repeat"))
    flips = weighted_mean(1 - comparison.matches(ratings, first, second), ratings.stands_for, groups=ratings.groups)
    finding = _finding(flips.interval, FLIPS)
    return Probe(name="repeatability", finding=finding, value=flips.value, interval=flips.interval, n=flips.n)


def _position(ratings: RatingsTable) -> Probe:
    if ratings.metric.spec.type != "pairwise":
        return Probe(name="position", finding="does not apply", note=sentences.NO_POSITIONS)
    column = ratings.column("plain")
    first = position_bias(
        ratings.grades(column.in_order("AB")),
        ratings.grades(column.in_order("BA")),
        groups=ratings.groups,
        stands_for=ratings.stands_for,
    ).first_shown_rate
    lean = first.interval and (
        max(first.interval[0] - 0.5, 0.5 - first.interval[1]),
        max(first.interval[1] - 0.5, 0.5 - first.interval[0]),
    )
    return Probe(name="position", finding=_finding(lean, RISE), value=first.value, interval=first.interval, n=first.n)


def _self_preference(experiment: Experiment, ratings: RatingsTable, judged: Floats) -> Probe:
    given = {each.id: each.item.metadata for each in item_batches.each_item(row.item_pk for row in ratings.rows)}
    metadata = [{key.casefold(): value for key, value in given[row.item_pk].items()} for row in ratings.rows]
    authors = [next((_bare(str(each[key])) for key in AUTHOR_KEYS if each.get(key)), "") for each in metadata]
    model = _bare(experiment.judge.spec.model)
    own = np.array([bool(author and model) and author == model for author in authors], dtype=bool)
    if not (own.any() and experiment.metric.spec.has_direction):
        note = sentences.needs_own_answers(experiment.judge.spec.model)
        return Probe(name="self-preference", finding="does not apply", note=note)
    people = np.array(
        [experiment.metric.spec.goodness(number) for number in ratings.numbers(ratings.reference().values)]
    )
    bonus = own_answer_bonus(
        np.where([bool(author) for author in authors], people, np.nan), judged, own, ratings.stands_for
    )
    finding = _finding(bonus.interval, RISE)
    return Probe(name="self-preference", finding=finding, value=bonus.value, interval=bonus.interval, n=bonus.n)


def _bare(model: str) -> str:
    """Without the vendor's prefix and the date or tag that a provider adds."""
    return re.sub(r"([-@]\d{4}-?\d\d-?\d\d|[-:]latest)$", "", model.strip().casefold().rpartition("/")[2])


def measures_a_share(probe: Probe) -> bool:
    """Tell whether the probe's value is a share of the verdicts, and not a move along the scale."""
    return probe.name in ("repeatability", "position")
