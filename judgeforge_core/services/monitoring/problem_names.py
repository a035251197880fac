"""The problems behind a dataset's metrics, so that a sentence names the problem and not its metric."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.reports import BotReport
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.store import fixes, problem_metrics
from judgeforge_core.store.fixes import Shipped
from judgeforge_core.store.problem_metrics import ProblemMetric

# Unicode keeps these two code points out of all text, for a program's own use.
_BLANK = re.compile("\ufdd0[a-z]+ [0-9]+\ufdd1")


@dataclass(frozen=True)
class ProblemNames:
    metrics: list[ProblemMetric]
    fixes: list[Shipped]

    @classmethod
    @access.needs("read", "label")
    def of(cls, dataset: Dataset) -> Self:
        return cls(problem_metrics.of_dataset(dataset.id), fixes.shipped(dataset.id))

    def given_to(self, every: Iterable[Series]) -> list[Series]:
        names = {each.metric_id: each.problem for each in self.metrics}
        return [replace(one, problem=names.get(one.metric.id, "")) for one in every]

    def name_for(self, metric: Versioned[Metric]) -> str:
        """Give the present name of the problem that a metric tracks, else the metric's own."""
        return next((each.problem for each in self.metrics if each.metric_id == metric.id), metric.name)

    def on_monitor(self, monitor_id: int) -> list[ProblemMetric]:
        return [each for each in self.metrics if each.monitor_id == monitor_id]

    def blanked(self) -> "ProblemNames":
        """Put blanks for the names and notes, which may quote an item and so are never stored in a report."""
        return ProblemNames(
            [each._replace(problem=_blank("problem", each.problem_id)) for each in self.metrics],
            [
                replace(fix, problem=_blank("problem", fix.problem_id), note=_blank("fix", fix.id) if fix.note else "")
                for fix in self.fixes
            ],
        )

    @property
    def fingerprint(self) -> str:
        """All that a report with blanks depends on."""
        metrics = [(each.problem_id, each.metric_id) for each in self.metrics]
        return f"{metrics} {[(fix.id, fix.shipped_at.timestamp(), bool(fix.note)) for fix in self.fixes]}"

    def fill_in(self, stored: Mapping[str, object]) -> BotReport:
        """Read a report that was made with blanks."""
        texts = {_blank("problem", each.problem_id): each.problem for each in self.metrics}
        for fix in self.fixes:
            texts |= {_blank("problem", fix.problem_id): fix.problem, _blank("fix", fix.id): fix.note}
        source = json.dumps(stored, ensure_ascii=False)
        filled = _BLANK.sub(lambda blank: json.dumps(texts.get(blank[0], blank[0]))[1:-1], source)
        return BotReport.model_validate(json.loads(filled))


def _blank(kind: str, number: int) -> str:
    return f"\ufdd0{kind} {number}\ufdd1"
