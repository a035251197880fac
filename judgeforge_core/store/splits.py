"""The dev and test sides of labelled items, and the looks that were taken at the test side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.items import Item, Split
from judgeforge_core.store.postgres import db

# Items that differ only in letter case or spacing ask the same question.
FOLDED = r"""md5(regexp_replace(lower({}), '(\s|\\[nrt]|")+', '', 'g'))"""
QUESTION = FOLDED.format("r.input::text")
ANSWER = FOLDED.format("concat(r.input::text, '|', r.output, '|', r.output_b)")
# The same as stored, where it is. An expired revision is still the twin of those that it was, and of no other.
# Whatever else changes a revision's text in place must clear both columns.
TWIN_QUESTION, TWIN_ANSWER = f"coalesce(r.twin_question, {QUESTION})", f"coalesce(r.twin_answer, {ANSWER})"
_UNDIGESTED = "r.twin_answer IS NULL AND r.expired_at IS NULL"


@dataclass(frozen=True)
class Look:
    looked_at: datetime
    door: str
    what: str


class SplitMember(NamedTuple):
    id: int
    external_id: str
    group_key: str | None
    question: str
    answer: str
    split: Split | None
    stratum: str | None  # its first label


class Lacking(NamedTuple):
    """What any of a dataset's labelled items still lacks."""

    sides: bool
    digests: bool


class HeldOutItem(NamedTuple):
    answer: str
    external_id: str
    dataset: str


def lacking(dataset_id: int) -> Lacking:
    labelled = "ANY(ARRAY(SELECT item_id FROM human_reviews WHERE dataset_id = %(id)s AND value IS NOT NULL))"
    sql = f"""
        SELECT (SELECT count(*) > 0 FROM items i WHERE id = {labelled} AND assigned_split IS NULL AND EXISTS (
                    SELECT FROM revisions WHERE item_id = i.id AND latest AND split IS NULL OFFSET 0)) AS sides,
               (SELECT count(*) > 0 FROM revisions r WHERE item_id = {labelled} AND latest AND {_UNDIGESTED}) AS digests
    """
    return db.named_rows(Lacking, sql, id=dataset_id)[0]


def without_digests(dataset_id: int, *, only_labelled: bool) -> list[int]:
    """List the latest revisions whose digests are not stored yet."""
    labelled = "item_id IN (SELECT item_id FROM human_reviews WHERE dataset_id = %(id)s)"
    sql = f"""
        SELECT id FROM revisions r WHERE {labelled if only_labelled else "dataset_id = %(id)s"}
          AND latest AND {_UNDIGESTED}
    """
    return db.column(sql, id=dataset_id)


def store_digests(revision_ids: list[int]) -> None:
    """Store the digests of these revisions, but for those that are being changed."""
    sql = f"""
        UPDATE revisions r SET twin_question = {QUESTION}, twin_answer = {ANSWER}
        WHERE id = ANY(ARRAY(
            SELECT id FROM revisions r WHERE id = ANY(%(ids)s) AND {_UNDIGESTED} FOR NO KEY UPDATE SKIP LOCKED))
    """
    db.run(sql, ids=revision_ids)


def any_assigned(dataset_id: int) -> bool:
    sql = """
        SELECT EXISTS (
            SELECT FROM human_reviews h JOIN items i ON i.id = h.item_id
            WHERE h.dataset_id = %(id)s AND i.assigned_split IS NOT NULL)
    """
    return bool(db.value(sql, id=dataset_id))


def members(dataset_id: int, *, only_labelled: bool, also: Sequence[int] = ()) -> list[SplitMember]:
    """List each item with what ties it to others, its side if it has one, and its first label."""
    few = "SELECT item_id FROM human_reviews WHERE dataset_id = %(id)s UNION SELECT unnest(%(also)s::bigint[])"
    labelled = f"AND i.id IN ({few})" if only_labelled else ""
    return db.named_rows(
        SplitMember,
        f"""
        SELECT i.id, i.external_id, r.group_key, {TWIN_QUESTION} AS question, {TWIN_ANSWER} AS answer,
               coalesce(r.split, i.assigned_split) AS split,
               (SELECT metric_id || ':' || value::text FROM human_reviews h
                WHERE h.item_id = i.id AND value IS NOT NULL ORDER BY metric_id, id LIMIT 1) AS stratum
        FROM items i JOIN revisions r ON r.item_id = i.id AND r.latest
        WHERE i.dataset_id = %(id)s {labelled}
        """,
        id=dataset_id,
        also=list(also),
    )


def assign(sides: Mapping[int, Split]) -> None:
    db.run(
        """
        UPDATE items SET assigned_split = g.side FROM unnest(%(ids)s::bigint[], %(sides)s::text[]) AS g (id, side)
        WHERE items.id = g.id AND assigned_split IS NULL
        """,
        ids=list(sides),
        sides=list(sides.values()),
    )


def answers_of(items: Sequence[Item]) -> list[str]:
    """Compute what `ANSWER` would be for each, stored or not."""
    if not items:
        return []
    return db.column(
        f"""
        SELECT {ANSWER} FROM unnest(%(inputs)s::text[], %(outputs)s::text[], %(others)s::text[])
        WITH ORDINALITY AS r (input, output, output_b, place) ORDER BY place
        """,
        inputs=[db.as_json(item.input) for item in items],
        outputs=[item.output for item in items],
        others=[item.output_b for item in items],
    )


def answers_of_stored(item_ids: Sequence[int]) -> dict[int, str]:
    sql = f"SELECT r.item_id, {TWIN_ANSWER} FROM revisions r WHERE r.item_id = ANY(%(ids)s) AND r.latest"
    return {row[0]: row[1] for row in db.rows(sql, ids=list(item_ids))}


def on_test_side(answers: Sequence[str]) -> dict[str, HeldOutItem]:
    """Find a test item, from any dataset, for each answer that has one. Of live traffic only the labelled is read."""
    found = db.named_rows(
        HeldOutItem,
        f"""
        SELECT * FROM (
            SELECT {TWIN_ANSWER} AS answer, i.external_id, d.name AS dataset
            FROM items i JOIN revisions r ON r.item_id = i.id AND r.latest JOIN datasets d ON d.id = i.dataset_id
            WHERE NOT d.deleted AND coalesce(r.split, i.assigned_split) = 'test' AND r.item_id = ANY(ARRAY(
                SELECT item_id FROM human_reviews
                UNION SELECT item_id FROM revisions WHERE latest AND split = 'test'
                  AND dataset_id = ANY(ARRAY(SELECT id FROM datasets WHERE kind <> 'live'))))
            OFFSET 0  -- or the planner would hash every revision first
        ) AS tested WHERE answer IN (SELECT unnest(%(answers)s::text[]))
        """,
        answers=list(answers),
    )
    return {row.answer: row for row in found}


def add_look(dataset_id: int, metric_id: int, door: str, what: str, visit: str | None) -> None:
    db.run(
        """
        INSERT INTO test_looks (dataset_id, metric_id, door, what, visit)
        VALUES (%(dataset)s, %(metric)s, %(door)s, %(what)s, %(visit)s) ON CONFLICT DO NOTHING
        """,
        dataset=dataset_id,
        metric=metric_id,
        door=door,
        what=what,
        visit=visit,
    )


def looks(dataset_id: int, metric_id: int) -> list[Look]:
    sql = "SELECT looked_at, door, what FROM test_looks WHERE dataset_id = %(d)s AND metric_id = %(m)s ORDER BY id DESC"
    return db.objects(Look, sql, d=dataset_id, m=metric_id)
