"""Which versions of a bot there are to compare, and which two to begin with."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.pairing import pair_answers
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets
from judgeforge_core.store import answers, bot_versions, runs, search

RUNS_OFFERED = 30
DATASETS_TRIED = 12
ITEMS_TRIED = 1000
LARGEST_RUN = 100_000  # in calls; a larger one is opened only by its address


def offered() -> list[Dataset]:
    """List the datasets that hold single answers, the latest first."""
    every = {dataset.id: dataset for dataset in datasets.listing()}
    return [every[each] for each in bot_versions.datasets_by_recency() if each in every]


def earlier_runs(dataset: Dataset) -> list[Run]:
    """List the dataset's runs whose answers have changed since, the newest first."""
    ids = bot_versions.runs_of_versions(RUNS_OFFERED, dataset.id)
    ids = [each for each in ids if bot_versions.calls_in(each, LARGEST_RUN) < LARGEST_RUN]
    return sorted(filter(answers.any_changed, runs.by_id(ids).values()), key=lambda run: -run.id)


def usual_scorer(release: Release, judges: list[str]) -> str:
    """Choose the one that decided the version's latest run, as the gate would. `judges` must not be empty."""
    recent = [release.run] if release.run else runs.recent(release.dataset.id, ["golden"], RUNS_OFFERED)
    return next((rater.name for run in recent for rater in run.plan.deciders if rater.name in judges), judges[0])


def share_questions(a: Release, b: Release) -> bool:
    """Tell whether any answer or conversation of one can be paired with the other's."""
    before, after = a.answers(), b.answers()
    sessions = {answer.session for answer in before if answer.session}
    return any(answer.session in sessions for answer in after) or bool(pair_answers(before, after))


def latest_two(among: list[Dataset], after: Dataset | None = None) -> tuple[Release, Release] | None:
    """Find the two latest versions that share questions, or the one to compare `after` with. Traffic is none.

    Simulated versions are compared only with each other, and only where there are no two real ones.
    """
    files = [dataset for dataset in among if dataset.kind != "live"]
    real, simulated = ([each for each in files if each.simulated == wanted] for wanted in (False, True))
    if after:
        return _latest_two(simulated if after in simulated else real, after)
    return _latest_two(real, None) or _latest_two(simulated, None)


def _latest_two(among: list[Dataset], after: Dataset | None) -> tuple[Release, Release] | None:
    files = among[:DATASETS_TRIED]
    asked: dict[int, set[str]] = {}

    def overlap(*two: Dataset) -> bool:
        for dataset in two:
            if dataset.id not in asked:
                newest = answers.of_items(search.newest(dataset.id, ALL, ITEMS_TRIED))
                asked[dataset.id] = {answer.input for answer in newest}
        return bool(asked[two[0].id] & asked[two[1].id])

    for later in [after] if after else files:
        if earlier := earlier_runs(later):
            return Release(later, run=earlier[0]), Release(later)
        older = files[files.index(later) + 1 :] if later in files else files
        if found := next((each for each in older if overlap(later, each)), None):
            return Release(found), Release(later)
    return None
