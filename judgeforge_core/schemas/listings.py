"""What there is, for the doors that list it."""

from pydantic import BaseModel

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric, RubricMetric
from judgeforge_core.domain.specs import Spec
from judgeforge_core.schemas.data import DatasetSummary
from judgeforge_core.schemas.definitions import (
    JudgeVersion,
    JuryVersion,
    MetricVersion,
    MonitorState,
    RubricVersion,
    Version,
)
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions

# What tells one from another at a glance.
COLUMNS = {
    "datasets": ("name", "kind", "items", "simulated", "mask", "keep_days"),
    "metrics": ("name", "type", "version", "requires_reference", "requires_context", "requires_steps", "scope"),
    "rubrics": ("name", "version", "metrics"),
    "judges": ("name", "provider", "model", "version"),
    "juries": ("name", "version", "judges"),
    "monitors": ("name", "sample", "enabled", "problem"),
}
_KINDS: dict[str, tuple[type[Spec], type[Version]]] = {
    "metrics": (Metric, MetricVersion),
    "rubrics": (Rubric, RubricVersion),
    "judges": (Judge, JudgeVersion),
    "juries": (Jury, JuryVersion),
}


def list_all(what: str) -> list[BaseModel]:
    if what == "datasets":
        return [DatasetSummary.from_dataset(each) for each in datasets.listing()]
    if what == "monitors":
        return [MonitorState.from_stored(each) for each in monitors.listing()]
    spec_type, version_type = _KINDS[what]
    return [version_type.from_stored(each) for each in definitions.listing(spec_type)]


def format_cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(each.metric if isinstance(each, RubricMetric) else str(each) for each in value)
    return "" if value is None else str(value)
