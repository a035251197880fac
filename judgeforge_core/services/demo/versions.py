"""Two simulated versions of the shop's bot, for the Releases page. The second reads an outdated policy."""

import csv

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import revising
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import PACKAGE
from judgeforge_core.store import definitions as definition_store
from judgeforge_core.store import items, scores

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
        scores.add(
            [
                scores.record(stored[item_id], metric, judge, "AB", verdict, pending_trigger="simulated")
                for item_id, verdict in verdicts.items()
            ]
        )
