"""Settle an entry of lab.yaml against the edits made elsewhere, and say how."""

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.merging import E, Edits, merged
from judgeforge_core.services.setup import sentences


def _ways_out() -> str:
    return (
        "Nothing was applied. Copy the present values into the file from `judgeforge export-lab`, or let the file "
        f"overwrite later edits ({doors.flag('overwrite')})."
    )


def reconcile(what: str, written: E, stored: E, edits: Edits, overwrite: bool) -> tuple[E, str]:
    """Give the entry to save, and a note for the user. Raises `ConflictError` where both changed one field."""
    if not (edits.kept or edits.conflicts):
        return written, ""
    if overwrite:
        return written, sentences.overwritten_edits(sorted(edits.kept + edits.conflicts))
    if edits.conflicts:
        raise ConflictError(
            f"The {what} has a conflict in {', '.join(edits.conflicts)}: the file changes what was also edited or "
            f"promoted since. {_ways_out()}"
        )
    kept = ", ".join(edits.kept)
    try:
        entry = merged(written, stored, edits.kept)
    except InputError as error:
        raise ConflictError(
            f"The {what} has a conflict: the file does not fit the later edits of {kept} ({error}). {_ways_out()}"
        ) from None
    return entry, sentences.kept_edits(edits.kept)
