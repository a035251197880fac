"""Apply a lab.yaml, or write the present set-up as one."""

from dataclasses import dataclass

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.lab import Lab
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.text import name_key
from judgeforge_core.files.lab import read_lab, write_lab
from judgeforge_core.services import definitions, monitors
from judgeforge_core.services.catalog import Catalog
from judgeforge_core.services.definitions import Change
from judgeforge_core.store import db


@dataclass(frozen=True)
class Applied:
    kind: str
    name: str
    change: Change
    version: int | None = None


def apply_file(data: bytes) -> list[Applied]:
    return apply(read_lab(data))


def apply(lab: Lab) -> list[Applied]:
    """All or nothing. A new metric joins the default rubric, unless the file gives it, or that rubric, a place."""
    with db.transaction():
        applied = []
        for spec in (*lab.metrics, *lab.rubrics, *lab.judges, *lab.juries):
            saved = definitions.save_alone(spec)
            applied.append(Applied(type(spec).__name__.lower(), saved.stored.name, saved.change, saved.stored.version))
        if DEFAULT_RUBRIC not in {name_key(rubric.name) for rubric in lab.rubrics}:
            placed = {name_key(entry.metric) for rubric in lab.rubrics for entry in rubric.metrics}
            created = {each.name for each in applied if each.kind == "metric" and each.change == "created"}
            definitions.join_default_rubric(
                [m for m in lab.metrics if m.name in created and name_key(m.name) not in placed]
            )
        return applied + [Applied("monitor", spec.title, monitors.save(spec)) for spec in lab.monitors]


def as_yaml() -> str:
    """Holds no keys."""
    catalog = Catalog()
    metrics = tuple(each.spec for each in catalog.every(Metric))
    names = {metric.name for metric in metrics}
    rubrics = [
        each.spec.changed(metrics=kept, buckets=[r for r in each.spec.buckets if r.metric in (None, *names)])
        for each in catalog.every(Rubric)
        if (kept := [entry for entry in each.spec.metrics if entry.metric in names])
    ]
    return write_lab(
        Lab(
            metrics=metrics,
            rubrics=tuple(rubrics),
            judges=tuple(each.spec for each in catalog.every(Judge)),
            juries=tuple(each.spec for each in catalog.every(Jury)),
            monitors=tuple(each.spec for each in monitors.listing() if each.origin == "user"),
        )
    )
