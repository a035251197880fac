"""Apply the monitors of a lab.yaml. One without a name changes its title with its judge, yet stays the same."""

from contextlib import suppress

from judgeforge_core.domain import merging
from judgeforge_core.domain.errors import NotFoundError
from judgeforge_core.domain.lab import Applied, LabFile
from judgeforge_core.domain.monitors import Monitor, StoredMonitor
from judgeforge_core.domain.text import name_key
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import sentences
from judgeforge_core.services.setup.lab_edits import reconcile
from judgeforge_core.store import applied_entries, replacements
from judgeforge_core.store.applied_entries import MonitorEntry


def apply(lab: LabFile, overwrite: bool) -> list[Applied]:
    """Save the file's monitors, within the caller's transaction, which holds the lock on monitors."""
    entries = [_resolved(entry) for entry in lab.monitors]
    every, records = monitors.listing(), applied_entries.of_monitors()
    matched = _match(entries, every, records, {name_key(rubric.name) for rubric in lab.rubrics})
    unlisted = [each for each in every if each.origin == "user" and each.spec.rubric and each not in matched.values()]
    applied = []
    for place, written in enumerate(entries):
        before = matched.get(place)
        last = _last_applied(written, before, records.get(before.id)) if before else None
        spec, notes = _reconciled(written, before, last, overwrite) if before else (written, [])
        # Saving an earlier entry may have removed the default monitor.
        change = monitors.save(spec, before if before and before.origin != "default" else None)
        saved = monitors.get(spec.title)
        record = merging.to_record(last, written, before.spec) if before and last else merging.digests(written)
        applied_entries.record("monitor", written.title, record, monitor_id=saved.id)
        notes += [
            sentences.unlisted_monitor(other.spec.title)
            for other in unlisted
            if other.dataset_id == saved.dataset_id and other.spec.enabled
        ]
        unlisted = [other for other in unlisted if other.dataset_id != saved.dataset_id]
        applied.append(Applied("monitor", saved.spec.title, change, note=" ".join(filter(None, notes))))
    return applied


def _resolved(entry: Monitor) -> Monitor:
    with suppress(NotFoundError):  # the save raises it, unless the monitor has been given another judge since
        return monitors.resolved(entry)
    return entry


def _under_other_judges(monitor: StoredMonitor) -> list[Monitor]:
    """Give the monitor with each judge that it was switched from or to."""
    mine = (each for each in replacements.parties() if each.monitor_id == monitor.id)
    return [monitor.spec.with_rater(each.kind, each.name) for each in mine]


def _last_applied(written: Monitor, before: StoredMonitor, record: MonitorEntry | None) -> merging.Digests | None:
    """Without a record, an entry that names a judge from before a switch is taken to be older than the switch."""
    if record and record.digests:
        return record.digests
    return next((merging.digests(each) for each in _under_other_judges(before) if each.rater == written.rater), None)


def _match(
    entries: list[Monitor], every: list[StoredMonitor], records: dict[int, MonitorEntry], rubrics: set[str]
) -> dict[int, StoredMonitor]:
    """Find each entry's monitor: by its title now, at the last apply or before a switch, or as the one it succeeds."""
    matched: dict[int, StoredMonitor] = {}
    from_files = [each for each in every if each.id in records]
    for titles in (
        {name_key(each.spec.title): each for each in every},
        {records[each.id].name_key: each for each in from_files},
        {name_key(spec.title): each for each in every for spec in _under_other_judges(each)},
    ):
        for place, entry in enumerate(entries):
            if (found := titles.get(name_key(entry.title))) and found not in matched.values():
                matched.setdefault(place, found)
    pairs = [
        (old.spec.rubric != entry.rubric, len(_changed_fields(old.spec, entry)), place, number)
        for place, entry in enumerate(entries)
        for number, old in enumerate(from_files)
        if place not in matched and _may_succeed(entry, old.spec, rubrics)
    ]
    for *_, place, number in sorted(pairs):
        if from_files[number] not in matched.values():
            matched.setdefault(place, from_files[number])
    return matched


def _may_succeed(entry: Monitor, old: Monitor, rubrics: set[str]) -> bool:
    if old.name or old.dataset != entry.dataset:
        return False
    if old.tags and entry.tags and old.tags != entry.tags and old.rater != entry.rater:
        return False  # another judge for another part of the traffic
    if entry.name:
        return (old.rubric, old.rater) == (entry.rubric, entry.rater)
    # A monitor on a rubric that this file does not even define may be another file's.
    return old.rubric == entry.rubric or name_key(old.rubric or "") in rubrics


def _reconciled(
    written: Monitor, before: StoredMonitor, last: merging.Digests | None, overwrite: bool
) -> tuple[Monitor, list[str]]:
    old, spec, note = before.spec, written, ""
    if last:
        edits = merging.edits(last, written, old)
        spec, note = reconcile(f"monitor '{old.title}'", written, old, edits, overwrite)
    notes = [note]
    if name_key(spec.title) != name_key(old.title):
        notes.append(sentences.replaced_monitor(old.title))
    # Monitors have no versions, so this is the only trace of the earlier values.
    values = merging.fields(old)
    if earlier := [name for name in _changed_fields(old, spec) if name not in ("name", "rubric", "judge", "jury")]:
        notes.append(sentences.earlier_values({name: values[name] for name in earlier}))
    return spec, notes


def _changed_fields(old: Monitor, new: Monitor) -> list[str]:
    return sorted(merging.differing(merging.digests(old), merging.digests(new)))
