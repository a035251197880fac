"""How far a set-up has come, and the defaults that follow from that."""

from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.monitors import LIVE, StoredMonitor
from judgeforge_core.domain.runs import Plan
from judgeforge_core.files.tables import open_table
from judgeforge_core.services import access
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import imports
from judgeforge_core.services.runs import backfills
from judgeforge_core.services.runs.requests import calls_of
from judgeforge_core.settings import PACKAGE

BACKFILL_LOOKED_AT = 1000
SAMPLE = "sample-answers"


@dataclass(frozen=True, kw_only=True)
class Backfill:
    items: int  # that wait for the monitor which is furthest behind
    exact: bool  # the whole dataset was looked at


@dataclass(frozen=True, kw_only=True)
class Progress:
    """How far the way to a first scored file has come, leaving simulated data and golden sets aside."""

    answers: Dataset | None  # the newest dataset that has any
    is_scored: bool


def progress() -> Progress:
    own = [each for each in datasets.listing() if not each.simulated and each.kind != "golden"]
    newest_first = sorted(own, key=lambda each: -each.id)
    return Progress(
        answers=next((each for each in newest_first if datasets.size(each, 1)), None),
        is_scored=any(levels.span(each) for each in own),
    )


@access.needs("edit")
def import_sample() -> Dataset:
    """Import ten made-up answers, for someone who has no file at hand."""
    dataset = datasets.ensure(SAMPLE, "file", "Ten made-up answers of a shop's support bot. A model wrote them.")
    with (PACKAGE / "builtin" / "sample_answers.csv").open("rb") as file:
        imports.import_items(open_table(file, "sample_answers.csv"), dataset.name)
    return dataset


def traffic_dataset_name(at_hand: Dataset | None) -> str:
    """Suggest where a bot's traffic should go: the dataset at hand if it holds real traffic."""
    return at_hand.name if at_hand and at_hand.kind == "live" and not at_hand.simulated else LIVE


def count_backfill(watching: list[StoredMonitor]) -> Backfill:
    """Count the items of one dataset that its monitors judge only once someone accepts the cost."""
    if not watching:
        return Backfill(items=0, exact=True)
    behind = max(backfills.size(each, BACKFILL_LOOKED_AT) for each in watching)
    size = datasets.size(datasets.by_id(watching[0].dataset_id), 2 * BACKFILL_LOOKED_AT + 1)
    return Backfill(items=behind, exact=size <= 2 * BACKFILL_LOOKED_AT)


def most_calls_per_item(plan: Plan) -> int:
    return len(calls_of(plan)) * sum(judge.spec.makes_calls for judge in plan.judges)
