"""Which single judge or jury agrees best with people for its cost, and saving that choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import STRATEGIES, Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.analysis import bases, call_prices, jury_members, load_ratings
from judgeforge_core.services.analysis.jury_members import Members
from judgeforge_core.services.analysis.ratings_table import Column, Floats, Ints, RatingsTable, Reference
from judgeforge_core.services.analysis.sentences import juries as sentences
from judgeforge_core.services.catalog import lookup, splits
from judgeforge_core.services.scoring import calibrated, jury_scores
from judgeforge_core.services.scoring.calibrated import Standing
from judgeforge_core.services.setup import definitions
from judgeforge_core.stats.calibration import fit
from judgeforge_core.stats.effective_votes import EffectiveVotes, effective_votes
from judgeforge_core.stats.grades import graded
from judgeforge_core.stats.held_out import Scale
from judgeforge_core.stats.jury_options import MIN_LABELS, JuryOptions, Option, jury_options
from judgeforge_core.stats.pairwise import case_groups
from judgeforge_core.store import calibrations
from judgeforge_core.store import definitions as stored
from judgeforge_core.store.postgres import db

UNLABELLED = 3000


@dataclass(frozen=True, kw_only=True)
class Choice:
    ratings: RatingsTable
    members: list[Column]
    reference: Reference
    basis: Basis
    missing: dict[str, str]  # by name, why a judge is not among the members
    options: JuryOptions
    votes: EffectiveVotes

    def names(self, option: Option) -> list[str]:
        return [self.members[index].name for index in option.members]

    def describe(self, option: Option) -> str:
        """Name an option. No two read alike, since people pick one by this text."""
        return sentences.option_name(self, option)

    @property
    def conclusion(self) -> str:
        return sentences.recommendation(self)


def load(dataset: Dataset, metric: Versioned[Metric], selection: Selection = ALL) -> RatingsTable:
    return load_ratings.load(dataset, metric, selection, unlabelled=UNLABELLED, look="Jury comparison")


def compare(
    dataset: Dataset,
    metric: Versioned[Metric],
    selection: Selection,
    names: Sequence[str],
    against: str | None,
) -> Choice:
    ratings = load(dataset, metric, selection)
    return choose(ratings, jury_members.find(ratings, names, against), ratings.reference(against))


def choose(ratings: RatingsTable, candidates: Members, reference: Reference) -> Choice:
    """Compare the options on the labelled items that every member was asked, and that none was tuned on."""
    costs = {member: call_prices.of_usual_call(member) for member in candidates.present}
    key = ("choice", tuple(costs.items()), tuple(candidates.missing.items()), reference)
    return ratings.remember(key, lambda: _choose(ratings, candidates, reference, costs))


def _choose(
    ratings: RatingsTable, candidates: Members, reference: Reference, prices: dict[Column, float | None]
) -> Choice:
    kept = jury_members.with_labels_in_common(ratings, candidates, reference)
    members = kept.required(ratings.metric.name)
    rated = bases.of_agreement(ratings, members, reference, errors_as_guesses=True)
    reference = rated.reference
    if rated.held_out:
        reference = replace(reference, name=f"{reference.name}, on the test items")
    values, wanted, groups, weights = _cases(ratings, members, reference)
    metric = graded(ratings.metric.spec)
    scale: Scale = "graded" if metric.step else "boolean" if metric.type == "boolean" else "nominal"
    costs = [prices[member] for member in members]
    options = jury_options(values, wanted, len(metric.grades), scale, groups=groups, costs=costs, stands_for=weights)
    votes = effective_votes(
        values, np.where(wanted < 0, np.nan, wanted), graded=bool(metric.step), groups=groups, stands_for=weights
    )
    return Choice(
        ratings=ratings,
        members=members,
        reference=reference,
        basis=rated.basis,
        missing=kept.missing,
        options=options,
        votes=votes,
    )


@access.needs("edit")
def save(choice: Choice, option: Option, name: str, *, overwrite: bool = False) -> Versioned[Jury]:
    """Save an option as a jury, even with one member. One of that name that decides otherwise needs `overwrite`."""
    metric = choice.ratings.metric
    strategy = "calibrated" if option.method == "calibrated" else STRATEGIES[metric.spec.type][0]
    jury = Jury.parse(name=name, judges=choice.names(option), strategies={metric.name: strategy})
    with db.transaction():
        db.lock("definitions")
        if before := stored.find(Jury, jury.name):
            differs = _how_it_differs(before, jury, choice.ratings)
            if differs and not overwrite:
                raise ConflictError(
                    f"There is already a jury '{before.name}', which {differs}. {sentences.rename_or_replace()}"
                )
            is_alike = set(before.spec.judges) == set(jury.judges) and not before.spec.is_cascade
            kept = before.spec if is_alike else jury
            jury = kept.changed(strategies=before.spec.strategies | jury.strategies) if differs else kept
        saved = definitions.save(jury).stored
        if strategy == "calibrated":
            calibrate(
                saved,
                choice.ratings.dataset,
                metric,
                choice.reference.column.name if choice.reference.column else None,
            )
        if saved != before or strategy == "calibrated":
            access.log("edit", "Saved a jury", saved.name)
        return lookup.stored(Jury, saved.name)


@access.needs("edit")
def calibrate(
    jury: Versioned[Jury], dataset: Dataset, metric: Versioned[Metric], against: str | None = None
) -> Standing:
    """Learn from the dev items alone, and store that as the jury's next calibration."""
    if jury.spec.is_cascade:
        raise InputError(f"'{jury.name}' is a cascade, which is certified and not calibrated.")
    dev = Selection(item_ids=tuple(sorted(splits.safe_to_learn_from(dataset))))
    ratings = load_ratings.load(dataset, metric, dev)
    usable_now = {column.name: column for column in ratings.judges if not column.outdated}
    if absent := [name for name in jury.spec.judges if name not in usable_now]:
        raise InputError(
            f"No labelled dev item of '{dataset.name}' has a score from the present version of {', '.join(absent)} "
            f"on the present '{metric.name}'. Run the jury on that dataset first."
        )
    members = [usable_now[name] for name in jury.spec.judges]
    values, wanted, _, weights = _cases(ratings, members, ratings.reference(against))
    scored = (wanted[:, None] >= 0) & ~np.isnan(values)
    usable = int(scored.sum(axis=0).min())
    if usable < MIN_LABELS:
        raise InputError(
            f"A calibration needs {MIN_LABELS} labelled dev items from each member; '{dataset.name}' has {usable}."
        )
    scale = graded(metric.spec)
    model = fit(values, wanted, len(scale.grades), ordered=scale.type in ("numeric", "boolean"), stands_for=weights)
    judges = [member.version.version_id for member in members if member.version]
    with db.transaction():
        definitions.save(
            jury.spec.changed(strategies=jury.spec.strategies | {metric.name: "calibrated"}), based_on=jury.version
        )
        calibrations.add(jury.id, metric.id, metric.version_id, judges, dataset.name, model)
        definitions.renew_juries()
        access.log("edit", "Calibrated a jury", f"{jury.name} on {metric.name}")
    jury_scores.decide_again(lookup.stored(Jury, jury.name), metric)
    return standing_now(jury, metric)


def standing_now(jury: Versioned[Jury], metric: Versioned[Metric]) -> Standing:
    return calibrated.standing(jury, metric, [lookup.stored(Judge, name) for name in jury.spec.judges])


def calibrated_metrics(jury: Versioned[Jury]) -> list[str]:
    metrics = (metric.spec for metric in lookup.Catalog().every(Metric))
    return [metric.name for metric in metrics if jury.spec.strategy_for(metric) == "calibrated"]


def calibration_problems(jury: Versioned[Jury]) -> dict[str, str]:
    """Say, by metric, why the jury cannot use the calibration that it is set to use."""
    wanted = calibrated_metrics(jury)
    return {name: why for name in wanted if (why := standing_now(jury, lookup.stored(Metric, name)).problem)}


def _how_it_differs(before: Versioned[Jury], wanted: Jury, ratings: RatingsTable) -> str | None:
    metric, strategy = ratings.metric, before.spec.strategy_for(ratings.metric.spec)
    if before.archived:
        return "is archived"
    if before.spec.is_cascade:
        return "is a cascade"
    if set(before.spec.judges) != set(wanted.judges):
        return f"has other members ({', '.join(before.spec.judges)})"
    if strategy != wanted.strategy_for(metric.spec):
        return f"combines {metric.name} in another way ({strategy})"
    learnt = standing_now(before, metric).stored if strategy == "calibrated" else None
    if learnt and learnt.dataset != ratings.dataset.name:
        return f"was calibrated on another dataset ({learnt.dataset})"
    return None


def _cases(
    ratings: RatingsTable, members: list[Column], reference: Reference
) -> tuple[Floats, Ints, Ints, Floats | None]:
    """Members' values, the reference's grades, groups and weights, where all were asked. Each order is one case.

    A judge that was recorded in one order alone has that verdict in both.
    """
    orders = sorted({order for member in members for order in member.orders})
    said = [[m.in_order(order if order in m.orders else m.orders[0]) for m in members] for order in orders]
    values = np.vstack([np.column_stack(list(map(ratings.positions, in_order))) for in_order in said])
    wanted = ratings.grades(reference.values)
    groups = ratings.groups if len(orders) == 1 else case_groups(len(wanted), ratings.groups)
    judged = np.tile([all(row in member.score_ids for member in members) for row in range(len(wanted))], len(orders))
    kept = judged.astype(bool)
    weights = ratings.weights_against(reference)
    of_cases = None if weights is None else np.tile(weights, len(orders))[kept]
    return values[kept], np.tile(wanted, len(orders))[kept], groups[kept], of_cases
