"""Apply a lab.yaml, or write the present set-up as one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from judgeforge_core import wording
from judgeforge_core.domain import merging
from judgeforge_core.domain.datasets import DatasetEntry
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.lab import Applied, LabFile
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.files.lab_yaml import read_lab, write_lab
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, segments
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions, lab_datasets, lab_monitors, sentences
from judgeforge_core.services.setup.lab_edits import reconcile
from judgeforge_core.store import applied_entries
from judgeforge_core.store import definitions as stored
from judgeforge_core.store.postgres import db


def apply_file(data: bytes, *, overwrite: bool = False) -> list[Applied]:
    return apply(read_lab(data), overwrite=overwrite)


@access.needs("edit")
def apply(lab: LabFile, *, overwrite: bool = False) -> list[Applied]:
    """Apply all or nothing. What was changed elsewhere since the last apply stays, unless `overwrite`.

    A new metric joins the default rubric, unless the file gives it, or that rubric, a place.
    """
    specs = (*lab.metrics, *lab.rubrics, *lab.judges, *lab.juries)
    with db.transaction():
        db.lock("definitions")
        db.lock("monitors")
        # Read first, since saving a metric refits its rubrics, and that is nobody's edit.
        before = [stored.find(type(spec), spec.name) for spec in specs]
        applied = [_apply_definition(spec, old, overwrite) for spec, old in zip(specs, before, strict=True)]
        joined = []
        if DEFAULT_RUBRIC not in {name_key(rubric.name) for rubric in lab.rubrics}:
            placed = {name_key(entry.metric) for rubric in lab.rubrics for entry in rubric.metrics}
            created = {each.name for each in applied if each.kind == "metric" and each.change == "created"}
            joined = definitions.join_default_rubric(
                [m for m in lab.metrics if m.name in created and name_key(m.name) not in placed]
            )
        applied += lab_monitors.apply(lab, overwrite)
        applied += [_apply_dataset(entry, overwrite) for entry in lab.datasets]
        if changed := [each for each in applied if each.change in ("created", "updated")]:
            names = ", ".join(each.name for each in changed)
            access.log("edit", f"Applied a lab.yaml with {wording.count(len(changed), 'change')}", names[:300])
        joins = {("metric", name): definitions.joined_by(name) for name in joined}  # with the file's own monitors
        return [replace(each, joined=joins.get((each.kind, each.name))) for each in applied]


def _apply_definition(written: Spec, before: Versioned[Spec] | None, overwrite: bool) -> Applied:
    kind, note = stored.kind_of(type(written)), ""
    written = written.changed(name=before.name) if before else written
    with suppress(InputError):  # a fault that the later edits do not mend is raised by the save
        written = definitions.resolved(written)
    spec, record = written, merging.digests(written)
    if before:
        history = [each for each in stored.history(before) if each.version and each.version_id <= before.version_id]
        last = applied_entries.digests(kind, before.name) or merging.presumably_applied(written, history)
        edits, record = merging.edits(last, written, before.spec), merging.to_record(last, written, before.spec)
        now = stored.by_id(Spec, before.id).spec
        spec, note = reconcile(f"{kind} '{before.name}'", written, now, edits, overwrite)
    saved = definitions.save_alone(spec)
    applied_entries.record(kind, written.name, record)
    return Applied(kind, saved.stored.name, saved.change, version=saved.stored.version, note=note)


def _apply_dataset(written: DatasetEntry, overwrite: bool) -> Applied:
    found = datasets.find(written.name)
    dataset = found or datasets.ensure(written.name, "live")
    changed, note = lab_datasets.apply(dataset, written.changed(name=dataset.name), overwrite)
    state = segments.state(dataset)
    known = {key.name for key in state.keys}
    if unseen := [key for key in state.declared or () if known and key not in known]:
        note = wording.sentences(note, sentences.unseen_keys(unseen))
    if not found:
        return Applied("dataset", dataset.name, "created")
    return Applied("dataset", dataset.name, "updated" if changed else "unchanged", note=note)


@access.needs("edit")
def as_yaml() -> str:
    access.log("export", "Exported lab.yaml")
    return write_lab(present())


def present() -> LabFile:
    """Describe the present set-up as a lab.yaml would.

    Without keys, and without what is archived or cannot work for that reason, so that it applies anywhere.
    """
    catalog = Catalog()
    metrics = {each.name: each.spec for each in catalog.every(Metric)}

    def for_these(by_metric: Mapping[str, object]) -> dict[str, object]:
        return {name: value for name, value in by_metric.items() if name in metrics}

    rubrics = {
        each.name: each.spec.changed(
            metrics=kept, buckets=[r for r in each.spec.buckets if r.metric in (None, *metrics)]
        )
        for each in catalog.every(Rubric)
        if (kept := [entry for entry in each.spec.metrics if entry.metric in metrics]) and any(e.weight for e in kept)
    }
    judges = {
        each.name: each.spec.changed(
            instructions=for_these(each.spec.instructions), examples=for_these(each.spec.examples)
        )
        for each in catalog.every(Judge)
    }
    juries = {
        each.name: each.spec.changed(strategies=for_these(each.spec.strategies))
        for each in catalog.every(Jury)
        if set(each.spec.judges) <= judges.keys()
    }
    watching = [each.spec for each in monitors.listing() if each.origin == "user"]
    return LabFile(
        metrics=tuple(metrics.values()),
        rubrics=tuple(rubrics.values()),
        judges=tuple(judges.values()),
        juries=tuple(juries.values()),
        monitors=tuple(spec for spec in watching if spec.rubric in rubrics and spec.rater in (*judges, *juries)),
        datasets=lab_datasets.present(),
    )
