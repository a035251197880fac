"""The request that a metric would make, before it is saved."""

from dataclasses import dataclass
from itertools import islice

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.messages import Step
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.judging.item_text import item_text
from judgeforge_core.judging.prompt import group_metrics
from judgeforge_core.services.catalog import conversations, explorer, masking, splits
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs.requests import RequestBuilder
from judgeforge_core.services.setup import sentences

_PLACEHOLDERS = Item(
    input="(input)",
    output="(output)",
    output_b="(output B)",
    reference="(reference)",
    context="(context)",
    steps=[Step(name="(tool)", result="(result)")],
    tools=[{"name": "(tool)"}],
)


@dataclass(frozen=True)
class Preview:
    system: str
    user: str
    hash: str
    company: str  # which other metrics share its call in the default rubric, in a sentence


def preview(judge: Judge, metric: Metric, item: Item | None, dataset: Dataset | None = None) -> Preview:
    rule = masking.of_named(dataset, item.id if item else None)
    catalog = Catalog()
    rubric = catalog.find(Rubric, DEFAULT_RUBRIC)
    listed = {each.name: each.spec for each in catalog.metrics_of(rubric.spec)} if rubric else {}
    joins = metric.name in listed or not catalog.find(Metric, metric.name)
    metrics = list((listed | {metric.name: metric}).values()) if joins else [metric]
    group = next(group for group in group_metrics(metrics) if metric in group)
    instructions = RequestBuilder(judge, group, rule).instructions
    company = sentences.shared_call([each.name for each in group if each is not metric])
    shown = Masker(rule).item(item) if item else _PLACEHOLDERS
    return Preview(instructions.system, item_text(shown, group).text, instructions.prompt_hash, company)


def items_to_try(dataset: Dataset, metric: Metric, count: int) -> list[StoredItem]:
    """Pick recent items that have what the metric needs. Never a test item, nor one of its family."""
    recent = explorer.find(dataset, Selection(), cap=50).ids
    stored = explorer.stored_items(sorted(splits.clear_of_test(dataset, recent)))
    found = [stored[each] for each in recent if each in stored]
    return list(islice(conversations.fit_for(metric, found), count))
