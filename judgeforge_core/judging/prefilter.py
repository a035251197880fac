"""Verdicts that need no call."""

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.verdicts import Verdict


def prefilter(item: Item, metric: Metric) -> Verdict | None:
    """The metric's fixed value for a rewrite that changed nothing. None when a judge must decide."""
    if metric.when_unchanged is None or item.output is None or item.input_text.strip() != item.output.strip():
        return None
    return Verdict("ok", metric.when_unchanged, "The output is the same as the input.", mark="prefiltered")
