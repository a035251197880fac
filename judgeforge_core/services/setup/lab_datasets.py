"""A dataset's entry in lab.yaml: its segments, masking and expiry."""

from judgeforge_core.domain import merging
from judgeforge_core.domain.datasets import Dataset, DatasetEntry
from judgeforge_core.services.catalog import datasets, segments
from judgeforge_core.services.setup import expiry_setting, mask_setting
from judgeforge_core.services.setup.lab_edits import reconcile
from judgeforge_core.store import applied_entries

_SETTINGS = ("segments", "mask", "mask_patterns", "keep_days")


def apply(dataset: Dataset, written: DatasetEntry, overwrite: bool) -> tuple[bool, str]:
    """Take the fields that the entry gives. Tells whether that changed something, with a note on later edits."""
    entry, note = written, ""
    if given := [name for name in _SETTINGS if getattr(written, name) is not None]:
        if last := applied_entries.digests("dataset", dataset.name):
            whole = _whole(dataset)
            now = DatasetEntry(name=dataset.name, **{name: getattr(whole, name) for name in given})
            # A field that the file gives for the first time has no edit to keep.
            last = merging.digests(now) | {name: digest for name, digest in last.items() if name in given}
            entry, note = reconcile(
                f"dataset '{dataset.name}'", written, now, merging.edits(last, written, now), overwrite
            )
        applied_entries.record("dataset", dataset.name, merging.digests(written), dataset_id=dataset.id)
    keep_days = entry.keep_days or dataset.keep_days
    changes = [
        segments.declare(dataset, entry),
        mask_setting.change(dataset, entry.mask, entry.mask_patterns),
        expiry_setting.change(dataset, None if keep_days == "forever" else keep_days),
    ]
    if dataset.kind == "golden" and isinstance(written.keep_days, int):
        note = f"{note} {expiry_setting.GOLDEN}".strip()
    return any(changes), note


def present() -> tuple[DatasetEntry, ...]:
    """Give an entry for each dataset that has a setting, with only those that it has."""
    entries = []
    for dataset in datasets.listing():
        declared = segments.declared(dataset).segments
        is_traffic = dataset.kind == "live" and not dataset.simulated  # which would be masked if nothing were said
        entry = DatasetEntry(
            name=dataset.name,
            segments=None if declared == "auto" else declared,
            mask=dataset.mask if dataset.mask != "off" or is_traffic else None,
            mask_patterns=dataset.mask_patterns or None,
            keep_days=dataset.keep_days,
        )
        if entry != DatasetEntry(name=dataset.name):
            entries.append(entry)
    return tuple(entries)


def _whole(dataset: Dataset) -> DatasetEntry:
    settings = {
        "mask": dataset.mask,
        "mask_patterns": dataset.mask_patterns,
        "keep_days": dataset.keep_days or "forever",
    }
    return segments.declared(dataset).changed(**settings)
