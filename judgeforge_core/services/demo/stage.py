"""Store the demo's definitions, and turns with what the recorded judges say of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.data import revising
from judgeforge_core.services.demo import cast
from judgeforge_core.services.demo.shop import Turn
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import items, scores

GOLDEN, TRAFFIC, ANCHORS = "support-golden", "simulated-bot", "simulated-anchors"
VERSIONS = ("simulated-v1", "simulated-v2")
DEFINITIONS = (*cast.METRICS, cast.RUBRIC, *cast.JUDGES, cast.JURY)


@dataclass(frozen=True)
class Case:
    stored: StoredItem
    turn: Turn

    def score(
        self, metric: Versioned[Metric], judge: Versioned[Judge], **source: Unpack[scores.ScoreSource]
    ) -> scores.NewScore:
        """Record what the judge says, or its variant if the version is a draft."""
        verdict = cast.verdict(judge.name if judge.version else judge.label, metric.name, self.turn)
        return scores.record(self.stored, metric, judge, "AB", verdict, **source)


class Stage:
    """The definitions as they are stored. Making one saves them."""

    def __init__(self) -> None:
        self.metrics = [definitions.save_alone(metric).stored for metric in cast.METRICS]
        self.correct, grounded, self.pretends, self.quotes_old = self.metrics
        self.in_rubric = (self.correct, grounded)
        self.judges = [definitions.save_alone(judge).stored for judge in cast.JUDGES]
        _, self.medium, self.large = self.judges
        self.jury = definitions.save_alone(cast.JURY).stored
        definitions.save_alone(cast.RUBRIC)


def store(dataset: Dataset, turns: Sequence[Turn], fields: Sequence[dict[str, Any]] = ()) -> list[Case]:
    """Store an item for each turn, from the turn's own fields unless others are given."""
    names = [f"sim-{number:05}" for number in range(1, len(turns) + 1)]
    fields = fields or [turn.fields() for turn in turns]
    revising.store(dataset, [Item.parse(each | {"id": name}) for name, each in zip(names, fields, strict=True)], "file")
    stored = items.by_name(dataset.id, names)
    return [Case(stored[name], turn) for name, turn in zip(names, turns, strict=True)]
