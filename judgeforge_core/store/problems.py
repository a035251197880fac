"""Problems, their history, and which answers have them."""

from collections.abc import Mapping, Sequence

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.problems import Description, Entry, EntryKind, Membership, Origin, Problem, Status
from judgeforge_core.domain.text import name_key
from judgeforge_core.store.postgres import db

_COLUMNS = "id, dataset_id, name, definition, owner, status, origin, tag, metric_id, merged_into, created_at"
# The answer that a row was given to, from the revision that was seen.
_SEEN = """
    (SELECT item_id, coalesce(same_answer_as, answer_since) AS answer FROM revisions
     WHERE id = ANY(%(revisions)s))
"""


def lock(dataset_id: int) -> None:
    """Hold a dataset's problems until the transaction ends."""
    db.lock(f"problems:{dataset_id}")


def every(dataset_id: int) -> list[Problem]:
    """List a dataset's problems, the oldest first, those that were merged into another too."""
    return db.objects(Problem, f"SELECT {_COLUMNS} FROM problems WHERE dataset_id = %(id)s ORDER BY id", id=dataset_id)


def by_id(problem_id: int) -> Problem | None:
    return next(iter(db.objects(Problem, f"SELECT {_COLUMNS} FROM problems WHERE id = %(id)s", id=problem_id)), None)


def add(dataset_id: int, described: Description, origin: Origin, tag: str | None) -> Problem:
    sql = f"""
        INSERT INTO problems (dataset_id, name, name_key, definition, owner, origin, tag)
        VALUES (%(dataset)s, %(name)s, %(key)s, %(definition)s, %(owner)s, %(origin)s, %(tag)s) RETURNING {_COLUMNS}
    """
    fields = described.model_dump() | {"key": name_key(described.name)}
    return db.objects(Problem, sql, dataset=dataset_id, origin=origin, tag=tag, **fields)[0]


def describe(problem_id: int, described: Description) -> None:
    sql = """
        UPDATE problems SET name = %(name)s, name_key = %(key)s, definition = %(definition)s, owner = %(owner)s
        WHERE id = %(id)s
    """
    db.run(sql, id=problem_id, key=name_key(described.name), **described.model_dump())


def set_status(problem_id: int, status: Status) -> None:
    db.run("UPDATE problems SET status = %(status)s WHERE id = %(id)s", id=problem_id, status=status)


def set_metric(problem_id: int, metric_id: int | None) -> None:
    db.run("UPDATE problems SET metric_id = %(metric)s WHERE id = %(id)s", id=problem_id, metric=metric_id)


def merge(problem_id: int, into: int) -> None:
    """Merge a problem, and those that it had taken in, into another."""
    db.run("UPDATE problems SET merged_into = %(into)s WHERE %(id)s IN (id, merged_into)", id=problem_id, into=into)


def unmerge(problem_id: int) -> None:
    db.run("UPDATE problems SET merged_into = NULL WHERE id = %(id)s", id=problem_id)


def add_entry(problem_id: int, kind: EntryKind | Status, author: str, text: str = "") -> None:
    sql = "INSERT INTO problem_entries (problem_id, kind, author, text) VALUES (%(id)s, %(kind)s, %(author)s, %(text)s)"
    db.run(sql, id=problem_id, kind=kind, author=author, text=text)


def entries(problem_id: int) -> list[Entry]:
    """List a problem's history, the oldest first, with the comments on those that were merged into it."""
    sql = """
        SELECT e.* FROM problem_entries e JOIN problems p ON p.id = e.problem_id
        WHERE p.id = %(id)s OR p.merged_into = %(id)s AND e.kind = 'comment' ORDER BY e.id
    """
    return db.objects(Entry, sql, id=problem_id)


def remove_comment(problem_id: int, entry_id: int) -> bool:
    sql = """
        DELETE FROM problem_entries e USING problems p
        WHERE e.id = %(entry)s AND e.kind = 'comment' AND p.id = e.problem_id AND %(id)s IN (p.id, p.merged_into)
    """
    return bool(db.run(sql, id=problem_id, entry=entry_id))


def memberships(dataset_id: int, problem_id: int | None = None) -> list[Membership]:
    """List the last word on each answer. Those that have the problem come first, people's, then the last round's."""
    where = db.all_of({"v.dataset_id = %(dataset)s": True, "v.problem_id = %(problem)s": problem_id})
    sql = f"""
        SELECT v.problem_id, v.item_id AS item_pk, i.external_id AS item_id, v.belongs, v.by_person, v.is_decided,
               v.author, v.reason
        FROM problem_verdicts v JOIN items i ON i.id = v.item_id
        WHERE {where} AND (v.belongs OR v.by_person)
        ORDER BY v.belongs DESC, v.by_person DESC, v.sample_id DESC NULLS LAST, v.item_id DESC
    """
    return db.objects(Membership, sql, dataset=dataset_id, problem=problem_id)


def decide(problem_id: int, seen: Sequence[StoredItem], belongs: bool, author: str) -> None:
    """Store a person's word. A no holds for the problems that were merged into this one too."""
    sql = f"""
        INSERT INTO problem_items (problem_id, item_id, answer, by_person, belongs, author, reason)
        SELECT p.id, seen.item_id, seen.answer, true, %(belongs)s, %(author)s, ''
        FROM {_SEEN} AS seen, problems p WHERE p.id = %(id)s OR p.merged_into = %(id)s AND NOT %(belongs)s
        ON CONFLICT (problem_id, item_id, answer, by_person) WHERE sample_id IS NULL
        DO UPDATE SET belongs = excluded.belongs, author = excluded.author, said_at = now()
    """
    db.run(sql, id=problem_id, revisions=[each.revision_id for each in seen], belongs=belongs, author=author)


def undecide(problem_id: int, seen: Sequence[StoredItem]) -> None:
    sql = f"""
        DELETE FROM problem_items m USING {_SEEN} AS seen, problems p
        WHERE (m.problem_id, m.item_id, m.answer) = (p.id, seen.item_id, seen.answer) AND m.by_person
          AND %(id)s IN (p.id, p.merged_into)
    """
    db.run(sql, id=problem_id, revisions=[each.revision_id for each in seen])


def sort(
    seen: StoredItem, asked: Sequence[int], found: Mapping[int, str], model: str, sample_id: int | None = None
) -> None:
    """Store which of the `asked` problems a model found in an answer, with its reasons.

    It takes the place of an earlier say in the same sample. Without a sample it is a suggestion, and in no share.
    """
    with db.transaction():
        db.run(
            """
            DELETE FROM problem_items
            WHERE item_id = %(item)s AND NOT by_person AND problem_id = ANY(%(asked)s)
              AND sample_id IS NOT DISTINCT FROM %(sample)s::bigint
            """,
            item=seen.id,
            asked=list(asked),
            sample=sample_id,
        )
        db.run(
            f"""
            INSERT INTO problem_items (problem_id, item_id, answer, by_person, belongs, author, reason, sample_id)
            SELECT found.id, seen.item_id, seen.answer, false, true, %(model)s, found.reason, %(sample)s::bigint
            FROM {_SEEN} AS seen, unnest(%(ids)s::bigint[], %(reasons)s::text[]) AS found (id, reason)
            ON CONFLICT DO NOTHING
            """,
            revisions=[seen.revision_id],
            ids=list(found),
            reasons=list(found.values()),
            model=model,
            sample=sample_id,
        )


def file_suggestions(problem_ids: Sequence[int], sample_id: int) -> None:
    """Let the examples that a round proposed with these problems stand and fall with its sample."""
    sql = """
        UPDATE problem_items SET sample_id = %(sample)s
        WHERE problem_id = ANY(%(ids)s) AND NOT by_person AND sample_id IS NULL
    """
    db.run(sql, ids=list(problem_ids), sample=sample_id)
