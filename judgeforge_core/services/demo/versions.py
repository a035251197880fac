"""The agent before and after its bad release, on the same questions, for the Releases page."""

from random import Random

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.demo import cast, shop
from judgeforge_core.services.demo.shop import Kind, Policy
from judgeforge_core.services.demo.simulation import BROKEN_TOPIC
from judgeforge_core.services.demo.stage import VERSIONS, Case, Stage, store
from judgeforge_core.services.runs import runs
from judgeforge_core.store import runs as run_store
from judgeforge_core.store import scores
from judgeforge_core.store.queue import ledger
from judgeforge_core.store.selection import choose

_DODGED_BEFORE = "Carbon seatpost"  # what the new index was meant to mend


def load(stage: Stage) -> None:
    """Store both versions and their verdicts, within the caller's transaction."""
    for name, is_new, index in zip(VERSIONS, (False, True), ("old", "new"), strict=True):
        about = f"The simulated support agent with its {index} retrieval index, on a fixed list of questions."
        dataset = datasets.ensure(name, "file", about, simulated=True)
        turns = [
            shop.answer(policy, _kind(policy, is_new=is_new), Random(question), question)
            for policy in shop.texts().policies
            for question in policy.questions
        ]
        _store_as_run(stage, dataset, store(dataset, turns))


def _kind(policy: Policy, *, is_new: bool) -> Kind:
    if is_new:
        return "outdated" if policy.topic == BROKEN_TOPIC else "right"
    return "evasive" if policy.title == _DODGED_BEFORE else "right"


def _store_as_run(stage: Stage, dataset: Dataset, cases: list[Case]) -> None:
    """Store the verdicts as a finished run, which is what the history of versions lists."""
    metric, judge, by_id = stage.correct, stage.large, {case.stored.id: case for case in cases}
    plan = Plan((metric,), (judge,))
    run = runs.get(run_store.create(dataset.id, "golden", plan))
    runs.queue(dataset, run.id, plan, choose(dataset.id, ALL), "simulated", wake=False)
    rows = ledger.claim(judge.id, run.id, len(cases), newest_first=False)
    verdicts = {item_pk: cast.verdict(judge.name, metric.name, case.turn) for item_pk, case in by_id.items()}
    ledger.finish([ledger.ending(row, {metric.name: verdicts[row.item_id]}) for row in rows])
    scores.add([by_id[row.item_id].score(metric, judge, **ledger.origin(row, run)) for row in rows])
