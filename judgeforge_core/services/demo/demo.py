"""Load the demo: one story of a shop's support agent, told in stored rows that the real analysis reads."""

import sys

from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.demo import golden, simulation, versions
from judgeforge_core.services.demo.stage import ANCHORS, DEFINITIONS, GOLDEN, TRAFFIC, VERSIONS, Stage
from judgeforge_core.services.lab import rewrites
from judgeforge_core.store import definitions
from judgeforge_core.store.postgres import db


def load() -> None:
    """Load all of it or none of it, without calling a model. Nothing that has one of its names is touched."""
    with db.transaction():
        db.lock("demo")
        if taken := _taken_names():
            if not ((found := datasets.find(GOLDEN)) and found.description == golden.ABOUT and TRAFFIC in taken):
                print(
                    f"The demo was not loaded, since these names are in use: {', '.join(taken)}. If they are an "
                    "earlier demo's, press 'Remove the demo' in the sidebar, delete on the Data page any dataset that "
                    "it keeps, and start again.",
                    file=sys.stderr,
                )
            return
        print("Loading the demo (once)...", file=sys.stderr)
        stage = Stage()
        golden.load(stage)
        simulation.load(stage)
        versions.load(stage)
        for language in rewrites.LANGUAGES:
            if not datasets.find(f"corrections-{language}"):
                rewrites.golden_set(language)
    db.refresh_statistics(10**6)


def _taken_names() -> list[str]:
    """A definition that outlived a removal unchanged can be used again."""
    taken = [name for name in (GOLDEN, TRAFFIC, ANCHORS, *VERSIONS) if datasets.find(name)]
    for spec in DEFINITIONS:
        if (found := definitions.find(type(spec), spec.name)) and found.spec != spec:
            taken.append(spec.name)
    return taken
