"""Save a person's edit of an item or a monitor, unless someone else changed it first."""

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.monitors import Monitor, StoredMonitor
from judgeforge_core.services import access
from judgeforge_core.services.data import ingest
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import items
from judgeforge_core.store.postgres import db


@access.needs("edit")
def edit_item(dataset: Dataset, based_on: StoredItem, **changed: object) -> bool:
    """Change these fields alone, if `based_on` is still the latest revision. True if that made a new one."""
    with db.transaction():
        latest = items.by_name(dataset.id, [based_on.name], lock=True).get(based_on.name)
        if latest and latest.revision_id != based_on.revision_id:
            raise ConflictError(
                f"Someone saved revision {latest.revision} of this item while you were editing revision "
                f"{based_on.revision}. Nothing was overwritten."
            )
        if is_new := ingest.edit(dataset, based_on.name, **changed):
            access.log("edit", "Edited an item", dataset.name)
        return is_new


@access.needs("edit")
def edit_monitor(based_on: StoredMonitor, spec: Monitor) -> None:
    """Replace the monitor's settings, if they are still those of `based_on`."""
    with db.transaction():
        db.lock("monitors")
        latest = next((each for each in monitors.listing() if each.id == based_on.id), None)
        if not latest:
            raise ConflictError("Someone removed this monitor while you were editing it.")
        if latest.spec not in (based_on.spec, spec):
            raise ConflictError("Someone changed this monitor while you were editing it. Nothing was overwritten.")
        if monitors.save(spec, latest) != "unchanged":
            access.log("edit", "Changed a monitor", spec.title)
