"""What people do with problems: make, describe, merge, split and dismiss them, and say which answers have them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import ConflictError, InputError, NotFoundError, TooLargeError
from judgeforge_core.domain.problems import (
    LONGEST_COMMENT,
    MOST_PROBLEMS,
    Description,
    Entry,
    Membership,
    Origin,
    Problem,
    Status,
)
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.text import clean, name_key
from judgeforge_core.services import access
from judgeforge_core.services.catalog import authors, datasets, lookup, masking
from judgeforge_core.services.data import curation
from judgeforge_core.services.data.imports import Imported
from judgeforge_core.services.monitoring.problems import tracked_metric
from judgeforge_core.store import problems, samples
from judgeforge_core.store.postgres import db


def listing(dataset: Dataset) -> list[Problem]:
    """List the problems that stand on their own, the oldest first."""
    return [each for each in problems.every(dataset.id) if not each.merged_into]


def get(dataset: Dataset, wanted: int | str) -> Problem:
    """Find a problem by its number or name. One that was merged gives the one that it joined."""
    every = {each.id: each for each in problems.every(dataset.id)}
    found = every.get(wanted) if isinstance(wanted, int) else _named(list(every.values()), wanted)
    if not found:
        raise lookup.missing("problem", str(wanted), [each.name for each in every.values() if not each.merged_into])
    return every[found.merged_into] if found.merged_into else found


def find(dataset: Dataset, problem_id: int) -> Problem | None:
    """Find a problem itself, also one that was merged into another."""
    found = problems.by_id(problem_id)
    return found if found and found.dataset_id == dataset.id else None


def by_id(problem_id: int) -> Problem:
    found = problems.by_id(problem_id)
    if not found:
        raise NotFoundError(f"There is no problem {problem_id}.")
    return found


def merged_into(problem: Problem) -> list[Problem]:
    return [each for each in problems.every(problem.dataset_id) if each.merged_into == problem.id]


def history(problem: Problem) -> list[Entry]:
    return problems.entries(problem.id)


def memberships(problem: Problem) -> list[Membership]:
    """List the answers that have the problem, the confirmed ones first, and then those that people ruled out."""
    return problems.memberships(problem.dataset_id, problem.id)


@access.needs("edit")
def create(
    dataset: Dataset, described: Description, author: str, *, origin: Origin = "person", tag: str | None = None
) -> Problem:
    """Make a problem. With a tag, every answer that has or gets the tag belongs to it."""
    described = described.changed(**_storable(dataset.id, dict(described)))
    tag = name_key(tag or "").removeprefix("#") or None
    with db.transaction():
        problems.lock(dataset.id)
        every = problems.every(dataset.id)
        if len(every) >= MOST_PROBLEMS:
            raise TooLargeError(f"A dataset has at most {MOST_PROBLEMS} problems.")
        if tagged := next((each for each in every if tag and each.tag == tag), None):
            raise ConflictError(f"The tag '{tag}' is already the problem '{get(dataset, tagged.id).name}'.")
        _refuse_taken_name(every, described.name)
        made = problems.add(dataset.id, described, "tag" if tag else origin, tag)
        problems.add_entry(made.id, "created", clean(author) if origin == "model" else authors.signed(author))
        access.log("edit", "Made a problem", as_logged(made))
        return made


@access.needs("edit")
def edit(opened: Problem, described: Description, author: str) -> Problem:
    """Save the fields that differ from those that were `opened`. Someone else's change to another field stays."""
    with held(opened) as now:
        changes = {field: value for field, value in described if value != getattr(opened, field)}
        for field, value in changes.items():
            if getattr(now, field) not in (getattr(opened, field), value):
                raise ConflictError(f"Someone changed its {field} to '{getattr(now, field)}' meanwhile.")
        wanted = now.description.changed(**_storable(now.dataset_id, changes))
        _refuse_taken_name([each for each in problems.every(now.dataset_id) if each.id != now.id], wanted.name)
        problems.describe(now.id, wanted)
        if wanted.name != now.name:
            problems.add_entry(now.id, "renamed", authors.signed(author), now.name)
        if wanted.definition != now.definition:
            problems.add_entry(now.id, "redefined", authors.signed(author), now.definition)
            tracked_metric.reword(replace(now, name=wanted.name, definition=wanted.definition))
        if wanted.owner != now.owner:
            problems.add_entry(now.id, "owner", authors.signed(author), wanted.owner)
        if wanted != now.description:
            access.log("edit", "Edited a problem", as_logged(now))
        return by_id(now.id)


def _storable(dataset_id: int, fields: dict[str, str]) -> dict[str, str]:
    """An owner is one of the team, and stays as written."""
    return {name: text if name == "owner" else masking.storable(dataset_id, text) for name, text in fields.items()}


def as_logged(problem: Problem) -> str:
    """Name it for the activity log: by its number, since its name may quote an item."""
    return f"problem {problem.id} of {datasets.by_id(problem.dataset_id).name}"


@access.needs("edit")
def comment(problem: Problem, text: str, author: str) -> None:
    if not text.strip():
        raise InputError("The comment is empty.")
    text = masking.storable(problem.dataset_id, clean(text).strip())
    if len(text) > LONGEST_COMMENT:
        raise TooLargeError(f"A comment has at most {LONGEST_COMMENT:,} characters.")
    with db.transaction():
        problems.add_entry(problem.id, "comment", authors.signed(author), text)
        access.log("edit", "Commented on a problem", as_logged(problem))


@access.needs("edit")
def remove_comment(problem: Problem, entry_id: int) -> None:
    with db.transaction():
        for entry in problems.entries(problem.id):
            if entry.id == entry_id:
                authors.whose_to_remove(entry.author)
        if problems.remove_comment(problem.id, entry_id):
            access.log("deletion", "Removed a comment", as_logged(problem))


@access.needs("edit")
def dismiss(problem: Problem, author: str) -> None:
    """Put it aside. Later rounds of discovery know it, and do not propose it again."""
    with held(problem) as now:
        tracked_metric.stop(now, author)
        set_status(now, "dismissed", authors.signed(author))
        if now.status != "dismissed":
            access.log("edit", "Dismissed a problem", as_logged(now))


@access.needs("edit")
def reopen(problem: Problem, author: str) -> None:
    with held(problem) as now:
        if not now.is_active:
            set_status(now, "open", authors.signed(author))
            access.log("edit", "Opened a problem again", as_logged(now))


def set_status(problem: Problem, status: Status, author: str, note: str = "") -> None:
    """Store a change of status with its entry, for a caller that has `held` the problem."""
    if status != problem.status:
        problems.set_status(problem.id, status)
        problems.add_entry(problem.id, status, author, masking.storable(problem.dataset_id, clean(note)))


@access.needs("edit")
def merge(problem: Problem, into: Problem, author: str) -> None:
    """Count a problem's answers and comments as another's. `unmerge` takes that back."""
    with held(problem) as joining, held(into) as staying:
        if joining.id == staying.id or joining.dataset_id != staying.dataset_id:
            raise InputError("Choose another problem of the same dataset to merge it into.")
        if joining.metric_id:
            raise InputError(f"'{joining.name}' is tracked. Merge the other one into it, or stop tracking it first.")
        if joining.is_active and not staying.is_active:
            raise InputError(f"'{staying.name}' is {staying.status}, which would hide this one. Open it again first.")
        problems.merge(joining.id, staying.id)
        problems.add_entry(staying.id, "merged", authors.signed(author), joining.name)
        access.log("edit", "Merged a problem", f"problem {joining.id} into {as_logged(staying)}")


@access.needs("edit")
def unmerge(problem: Problem, author: str) -> None:
    with db.transaction():
        problems.lock(problem.dataset_id)
        if into := by_id(problem.id).merged_into:
            problems.unmerge(problem.id)
            problems.add_entry(into, "unmerged", authors.signed(author), problem.name)
            access.log("edit", "Took a merge back", as_logged(problem))


@access.needs("edit")
def split(problem: Problem, described: Description, moved: Sequence[StoredItem], author: str) -> Problem:
    """Move some of a problem's answers to a new one. Merging it back undoes that."""
    with held(problem) as now:
        members = {each.item_pk for each in memberships(now) if each.belongs}
        if not moved or any(each.id not in members for each in moved):
            raise InputError(f"Choose the answers to split off from those that have '{now.name}'.")
        made = create(datasets.by_id(now.dataset_id), described, author)
        decide(now, moved, False, author)
        decide(made, moved, True, author)
        samples.cover_like(made.id, now.id)
        problems.add_entry(now.id, "split", authors.signed(author), made.name)
        access.log("edit", "Split a problem", as_logged(now))
        return made


@access.needs("edit")
def decide(problem: Problem, seen: Sequence[StoredItem], belongs: bool | None, author: str) -> None:
    """Say that answers have the problem, or do not. None takes a person's word back."""
    if any(each.dataset_id != problem.dataset_id for each in seen):
        raise InputError("A problem's examples come from its own dataset.")
    with held(problem) as now:
        if belongs is None:
            problems.undecide(now.id, seen)
        else:
            problems.decide(now.id, seen, belongs, authors.signed(author))
        tracked_metric.follow_labels(now)


def golden_set_name(dataset: Dataset) -> str:
    return f"{dataset.name[:90]}-golden"


@access.needs("edit")
def copy_examples(problem: Problem, golden_set: str) -> Imported:
    """Copy its examples into a golden set, with the answers that people ruled out, and their labels."""
    with held(problem) as now:
        tracked_metric.follow_labels(now)
    item_ids = tuple(each.item_pk for each in memberships(problem))
    copied = curation.copy_to_golden(datasets.by_id(problem.dataset_id), Selection(item_ids=item_ids), golden_set)
    if copied.accepted or copied.labels:
        access.log("edit", "Copied a problem's examples", f"{as_logged(problem)} to {copied.dataset}")
    return copied


@contextmanager
def held(problem: Problem) -> Iterator[Problem]:
    """Give the problem as it stands, in a transaction in which nobody else changes its dataset's problems."""
    with db.transaction():
        problems.lock(problem.dataset_id)
        now = by_id(problem.id)
        if now.merged_into:
            raise ConflictError(f"Someone merged '{now.name}' into another problem meanwhile. Nothing was changed.")
        yield now


def _named(every: Sequence[Problem], name: str) -> Problem | None:
    return next((each for each in every if name_key(each.name) == name_key(name)), None)


def _refuse_taken_name(others: Sequence[Problem], name: str) -> None:
    if taken := _named(others, name):
        merged = ", which was merged into another" if taken.merged_into else ""
        raise ConflictError(f"There is already a problem '{taken.name}'{merged}. Choose another name.")
