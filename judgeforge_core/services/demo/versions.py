"""Two simulated versions of the shop's bot, for the Releases page. The second reads an outdated policy."""

import csv

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.selection import ALL
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import revising
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import PACKAGE
from judgeforge_core.store import definitions as definition_store
from judgeforge_core.store import items, scores
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.queue import ledger
from judgeforge_core.store.selection import choose

NAMES = ("simulated-v1", "simulated-v2")
_METRIC = Metric(
    name="sim-correct",
    type="boolean",
    judge_instructions="True if the answer agrees with the reference.",
    explanation="Whether the answer agrees with the reference. Simulated for the demo.",
)
_JUDGE = Judge(name="sim-judge-a", provider="recorded")


def load() -> None:
    """Store both versions and their verdicts, within the caller's transaction."""
    metric = definition_store.find(Metric, _METRIC.name) or definitions.save_alone(_METRIC).stored
    judge = definition_store.find(Judge, _JUDGE.name) or definitions.save_alone(_JUDGE).stored
    if metric.spec.type != _METRIC.type or judge.spec.provider != _JUDGE.provider:
        return  # the names are those of someone's own definitions
    with (PACKAGE / "builtin" / "simulated_versions.csv").open(encoding="utf-8", newline="") as file:
        rows = {f"q{number:02}": row for number, row in enumerate(csv.DictReader(file), 1)}
    for name in NAMES:
        dataset = datasets.ensure(name, "file", "A simulated version of a bicycle shop's bot.", simulated=True)
        made, verdicts = [], {}
        for item_id, row in rows.items():
            is_right = row["wrong_in"] != name
            said = row["right" if is_right else "wrong"]
            output = row["answer"].format(said)
            made.append(Item(id=item_id, input=row["question"], output=output, reference=row["right"]))
            source = "as the reference does" if is_right else f"but the reference says '{row['right']}'"
            verdicts[item_id] = Verdict("ok", is_right, f"The answer says '{said}', {source}. (simulated)")
        revising.store(dataset, made, "file")
        stored = items.by_name(dataset.id, list(rows))
        _store_as_run(dataset, metric, judge, {stored[item_id].id: verdict for item_id, verdict in verdicts.items()})


def _store_as_run(
    dataset: Dataset, metric: Versioned[Metric], judge: Versioned[Judge], verdicts: dict[int, Verdict]
) -> None:
    """Store verdicts, given by item, as a finished run, which is what the history of versions lists."""
    plan = Plan((metric,), (judge,))
    run = runs.get(run_store.create(dataset.id, "golden", plan))
    runs.queue(dataset, run.id, plan, choose(dataset.id, ALL), "simulated", wake=False)
    rows, stored = ledger.claim(judge.id, run.id, len(verdicts), newest_first=False), items.by_id(verdicts)
    ledger.finish([ledger.ending(row, {metric.name: verdicts[row.item_id]}) for row in rows])
    scores.add(
        [
            scores.record(stored[row.item_id], metric, judge, "AB", verdicts[row.item_id], **ledger.origin(row, run))
            for row in rows
        ]
    )
