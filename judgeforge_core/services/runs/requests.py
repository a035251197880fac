"""What it takes to judge an item: verdicts that need no call, or the prompt to send."""

import hashlib
import json
from dataclasses import dataclass, field

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.finding import PLACEHOLDER
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.messages import as_text
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Order, Verdict
from judgeforge_core.judging.code import judge_by_code
from judgeforge_core.judging.item_text import ItemText, item_text
from judgeforge_core.judging.prefilter import prefilter
from judgeforge_core.judging.prompt import Instructions, Prompt, group_metrics, instructions_for
from judgeforge_core.judging.providers.client import request_hash
from judgeforge_core.judging.providers.keys import address
from judgeforge_core.services.catalog import masking
from judgeforge_core.services.runs import sentences
from judgeforge_core.settings import environment


@dataclass(frozen=True, slots=True)
class Request:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    prompt: Prompt | None = None
    hash: bytes = b""


class RequestBuilder:
    """Prepares the requests of one judge on one group of metrics. What they quote is masked by `rule`."""

    def __init__(self, judge: Judge, metrics: tuple[Metric, ...], rule: Masking) -> None:
        self.judge = judge
        self.metrics = tuple(masking.with_masked_problem(metric, rule) for metric in metrics)
        self.rule = rule
        self.route = judge.route
        self.address = address(judge, environment()) if judge.makes_calls else None
        self.instructions: Instructions = instructions_for(masking.with_masked_examples(judge, rule), self.metrics)
        fixed = self.instructions.system + json.dumps(self.instructions.schema)
        if rule.is_on:  # the stored prompt tells how its items were masked
            fixed += json.dumps(rule.patterns)
        self.digest = hashlib.sha256(fixed.encode()).digest()

    def request(self, item: Item, order: Order = "AB") -> Request:
        """Build an item's prompt, or the verdicts that need no call.

        The metrics of a group need the same fields, so they are skipped or pre-filtered together.
        """
        if item.is_expired:
            return self._skipped("The item's text has expired.")
        if reason := self.metrics[0].skip_reason(item):
            return self._skipped(reason)
        if unchanged := {m.name: verdict for m in self.metrics if (verdict := prefilter(item, m))}:
            return Request(unchanged)
        if not self.judge.makes_calls:
            return Request({metric.name: judge_by_code(self.judge, item, metric) for metric in self.metrics})
        real, item = item, Masker(self.rule).item(item)
        shown = item_text(item, self.metrics, order)
        if self._has_lost_an_image(item, shown):
            return self._skipped(sentences.IMAGE_CANNOT_BE_MASKED)
        # A file that masking took out is still one that the judge would need.
        if unseen := (item_text(real, self.metrics, order) if "<FILE_" in shown.text else shown).unseen:
            return self._skipped(sentences.cannot_be_shown(unseen))
        if shown.images and self.judge.provider == "claude-cli":
            return self._skipped(sentences.TAKES_NO_IMAGES)
        prompt = Prompt(self.instructions, shown.text, item, self.metrics, order, shown.images, masking=self.rule)
        return Request({}, prompt, request_hash(self.judge, self.address, prompt))

    def _has_lost_an_image(self, item: Item, shown: ItemText) -> bool:
        """A verdict without the image would be a guess. An unmasked dataset may hold a copy that was stored masked."""
        text = as_text(item.input) if shown.unseen else shown.text
        if self.rule.is_on:
            return bool(shown.images) or "<IMAGE_" in text
        return "<IMAGE_" in text and any(each[1] == "IMAGE" and each[2] for each in PLACEHOLDER.finditer(text))

    def _skipped(self, reason: str) -> Request:
        return Request({metric.name: Verdict.skipped(reason) for metric in self.metrics})


def calls_of(plan: Plan) -> list[tuple[tuple[Versioned[Metric], ...], Order]]:
    """List the metrics and order of each call that one judge makes for one item."""
    by_name = {metric.name: metric for metric in plan.metrics}
    return [
        (tuple(by_name[metric.name] for metric in group), order)
        for group in group_metrics([metric.spec for metric in plan.metrics])
        for order in orders(group[0])
    ]


def orders(metric: Metric) -> tuple[Order, ...]:
    return ("AB", "BA") if metric.type == "pairwise" else ("AB",)
