"""Metrics, rubrics, judges, juries and monitors: the fields of lab.yaml, and what is known about them besides."""

from collections import Counter
from datetime import datetime
from typing import Any, Self, cast

from pydantic import Field

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.lab import Applied, Joined
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor, Origin, StoredMonitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.runs import budgets, queue
from judgeforge_core.services.runs.budgets import Spent
from judgeforge_core.services.setup.definitions import Change


class Version(Schema):
    version: int | None = Field(description="Null for a draft, which has a label.")
    schema_version: int
    label: str
    created_at: datetime
    author: str | None
    archived: bool

    @classmethod
    def from_stored(cls, stored: Versioned[Spec], **added: object) -> Self:
        """Join the definition's fields with its version's. They were validated when they were stored."""
        about = {key: getattr(stored, key) for key in Version.model_fields}
        fields: dict[str, Any] = dict(stored.spec) | about | added
        return cast(Self, cls.model_construct(**fields))


class MetricVersion(Version, Metric):
    pass


class RubricVersion(Version, Rubric):
    pass


class JudgeVersion(Version, Judge):
    pass


class JuryVersion(Version, Jury):
    pass


class SavedMetric(MetricVersion):
    change: Change
    joined: Joined | None


class SavedRubric(RubricVersion):
    change: Change


class SavedJudge(JudgeVersion):
    change: Change


class SavedJury(JuryVersion):
    change: Change


class MetricHistory(MetricVersion):
    versions: list[MetricVersion]


class RubricHistory(RubricVersion):
    versions: list[RubricVersion]


class JudgeHistory(JudgeVersion):
    versions: list[JudgeVersion]


class JuryHistory(JuryVersion):
    versions: list[JuryVersion]


class MonitorState(Monitor):
    spent_today: Spent
    problem: str | None
    origin: Origin

    @classmethod
    def from_stored(cls, stored: StoredMonitor) -> "MonitorState":
        fields: dict[str, Any] = dict(stored.spec) | {"name": stored.spec.title}
        return cls.model_construct(
            **fields, spent_today=budgets.spent(stored), problem=queue.monitor_problem(stored), origin=stored.origin
        )


class SavedMonitor(Schema):
    change: Change


class AppliedLab(Schema):
    created: int
    updated: int
    unchanged: int
    entries: list[Applied]

    @classmethod
    def from_entries(cls, entries: list[Applied]) -> Self:
        counts = Counter(each.change for each in entries)
        return cls(created=counts["created"], updated=counts["updated"], unchanged=counts["unchanged"], entries=entries)
