"""Who is acting, and what each role may do."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["admin", "analyst", "labeller", "viewer"]
Right = Literal["read", "label", "edit", "ingest", "administer"]
_RIGHTS: dict[str | None, tuple[Right, ...]] = {
    "admin": ("read", "label", "edit", "ingest", "administer"),
    "analyst": ("read", "label", "edit", "ingest"),
    "labeller": ("label",),
    "viewer": ("read",),
    "ingest": ("ingest",),
    None: (),
}


@dataclass(frozen=True, kw_only=True)
class Actor:
    """`ingest` is a role of keys alone."""

    name: str  # as the activity log shows it
    role: Role | Literal["ingest"] | None
    door: str
    account_id: int | None = None
    only_dataset: str | None = None  # the one that an ingest key may send to

    def may(self, right: Right) -> bool:
        return right in _RIGHTS[self.role]


# What JudgeForge does by itself: the worker, the schedules, start-up, and finding out who is asking.
SYSTEM = Actor(name="JudgeForge", role="admin", door="system")
NOBODY = Actor(name="nobody", role=None, door="page")
