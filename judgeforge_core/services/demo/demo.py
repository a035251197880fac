"""Load the demo: golden sets that a model labelled, judged for real by the code judges, and simulated traffic."""

import sys

from judgeforge_core.domain.judges import Judge
from judgeforge_core.files.items import LabelColumn
from judgeforge_core.files.tables import open_table
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import imports
from judgeforge_core.services.demo import simulation, versions
from judgeforge_core.services.lab import rewrites
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup.starter_set import starter
from judgeforge_core.settings import PACKAGE
from judgeforge_core.store.postgres import db

GOLDEN = "support-golden"
_ABOUT = "120 answers of a bicycle shop's support bot. A model wrote the answers and the labels."
_LABELS = ("correctness", "groundedness", "relevance", "completeness", "tone", "safety")
_CODE_JUDGES = ("code-exact-match", "code-contains", "code-overlap")


def load() -> None:
    """Add what is missing of the demo, without calling a model."""
    with db.transaction():
        db.lock("demo")
        if not datasets.find(GOLDEN):
            _load_golden()
            for language in rewrites.LANGUAGES:
                rewrites.golden_set(language)
        if not datasets.find(simulation.TRAFFIC):
            print("Simulating 90 days of traffic (once)...", file=sys.stderr)
            simulation.load()
        if not any(map(datasets.find, versions.NAMES)):
            versions.load()
    db.refresh_statistics(10**6)


def _load_golden() -> None:
    """Labels go only to the starter metrics that still have their scale."""
    catalog = Catalog()
    intact = {
        metric.name
        for metric in starter().metrics
        if (now := catalog.find(type(metric), metric.name)) and now.spec.value_schema == metric.value_schema
    }
    labels = [LabelColumn(name, name, "model-labelled", "model") for name in _LABELS if name in intact]
    dataset = datasets.ensure(GOLDEN, "golden", _ABOUT)
    with (PACKAGE / "builtin" / "support_golden.jsonl").open("rb") as file:
        imports.import_items(open_table(file, "golden.jsonl"), GOLDEN, labels=labels)
    judges = [name for name in _CODE_JUDGES if (judge := catalog.find(Judge, name)) and not judge.spec.makes_calls]
    if judges and "correctness" in intact:
        runs.launch(dataset, catalog.plan(judges, metrics=["correctness"]))
