"""One version of the user's bot: its answers, and what a judge said of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.pairing import Answer
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import bases, levels, load_ratings, results
from judgeforge_core.services.analysis.results import Results
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.runs import runs
from judgeforge_core.store import answers, search

MOST_ITEMS = 20_000  # of a dataset as it stands; a run is read whole
RUNS_LOOKED_AT = 50


@dataclass(frozen=True)
class Release:
    """A run, with the answers that it judged; or a dataset as it stands, perhaps only its part with some metadata."""

    dataset: Dataset
    tags: tuple[str, ...] = ()
    run: Run | None = None

    @classmethod
    def of_run(cls, run: Run) -> "Release":
        return cls(datasets.by_id(run.dataset_id), run=run)

    def __str__(self) -> str:
        if self.run:
            return f"{self.dataset.name} (run {self.run.id})"
        return " ".join((self.dataset.name, *self.tags))

    def address(self, side: str) -> dict[str, object]:
        """Give the parameters that choose it on the Releases page, as side `a` or `b`."""
        if self.run:
            return {f"{side}_run": self.run.id}
        return {f"{side}_set": self.dataset.name, f"{side}_where": self.tags[0] if self.tags else None}

    def answers(self) -> list[Answer]:
        if self.run:
            return answers.of_run(self.run.id)
        return answers.of_items(search.newest(self.dataset.id, Selection(tags=self.tags), MOST_ITEMS))

    def scorers(self) -> dict[str, list[str]]:
        """List, by judge or jury, the metrics with a good direction that it was asked. A run's deciders come first."""
        if self.run:
            plan = self.run.plan
            metrics = [metric.name for metric in plan.metrics if metric.spec.has_direction]
            return {rater.name: metrics for rater in plan.scorers if metrics}
        found: dict[str, list[str]] = {}
        for series in levels.series(self.dataset, ALWAYS):
            if series.metric.spec.has_direction and series.metric.name not in found.get(series.rater.name, ()):
                found.setdefault(series.rater.name, []).append(series.metric.name)
        return found


@dataclass(frozen=True, kw_only=True)
class Scored:
    """One judge's results on one metric. The mappings are by item."""

    metric: Versioned[Metric]
    rater: Rater
    values: dict[int, Value | None]
    score_ids: dict[int, int]
    basis: Basis
    signature: str | None  # equal where judge and metric ask the same


@dataclass(frozen=True, kw_only=True)
class JudgedRelease:
    release: Release
    answers: list[Answer]
    metrics: dict[str, Scored]
    weights: dict[str, float]  # by metric, in the total


def judged(release: Release, judge: str, metrics: Sequence[str]) -> JudgedRelease:
    """Load what the judge said. Of a dataset, a metric that it has measured nothing on is left out."""
    if release.run:
        plan = release.run.plan
        rater = next(each for each in plan.scorers if each.name == judge)
        return from_results(release.run, results.of_run(release.run, rater, most=None))
    scored = {name: found for name in metrics if (found := _current(release, name, judge))}
    return JudgedRelease(
        release=release, answers=release.answers(), metrics=scored, weights=_latest_weights(release, list(scored))
    )


def from_results(run: Run, found: Results) -> JudgedRelease:
    known, scored = Versions(), {}
    for metric in run.plan.metrics:
        given = {each.item_pk: each.scores[metric.name] for each in found.items if metric.name in each.scores}
        scored[metric.name] = Scored(
            metric=metric,
            rater=found.rater,
            values={item_pk: score.value for item_pk, score in given.items()},
            score_ids={item_pk: score.id for item_pk, score in given.items()},
            basis=found.bases[metric.name],
            signature=known.signature(metric, found.rater),
        )
    release = Release.of_run(run)
    return JudgedRelease(release=release, answers=release.answers(), metrics=scored, weights=_weights(run))


def _current(release: Release, name: str, judge: str) -> Scored | None:
    metric = lookup.stored(Metric, name)
    ratings = load_ratings.load(release.dataset, metric, Selection(tags=release.tags), unlabelled=MOST_ITEMS)
    column = next((each for each in ratings.judges if each.name == judge), None)
    if not (column and column.version):
        return None
    return Scored(
        metric=metric,
        rater=column.version,
        values={row.item_pk: value for row, value in zip(ratings.rows, column.values, strict=True)},
        score_ids={ratings.rows[row].item_pk: min(ids) for row, ids in column.score_ids.items()},
        basis=bases.of_column(ratings, column),
        signature=column.signature,
    )


def _weights(run: Run) -> dict[str, float]:
    return {metric.name: entry.weight for entry, metric in run.plan.weighing.entries}


def _latest_weights(release: Release, metrics: Sequence[str]) -> dict[str, float]:
    """Weigh as the dataset's latest run of all these metrics did, which is the one that the gate would check."""
    of_runs = map(_weights, runs.recent(release.dataset, ["golden"], RUNS_LOOKED_AT))
    return next((weights for weights in of_runs if weights.keys() >= set(metrics)), dict.fromkeys(metrics, 1.0))
