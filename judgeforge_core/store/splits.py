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
# The same, also of an expired revision. It is still the twin of those that it was, and of no other.
TWIN_QUESTION, TWIN_ANSWER = f"coalesce(r.twin_question, {QUESTION})", f"coalesce(r.twin_answer, {ANSWER})"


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


class HeldOutItem(NamedTuple):
    answer: str
    external_id: str
    dataset: str


def any_unassigned(dataset_id: int) -> bool:
    sql = """
        SELECT EXISTS (
            SELECT FROM items i JOIN revisions r ON r.item_id = i.id AND r.latest
            WHERE i.id IN (SELECT item_id FROM human_reviews WHERE dataset_id = %(id)s AND value IS NOT NULL)
              AND i.assigned_split IS NULL AND r.split IS NULL)
    """
    return bool(db.value(sql, id=dataset_id))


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


def on_test_side(answers: Sequence[str]) -> dict[str, HeldOutItem]:
    """Find a test item, from any dataset, for each answer that has one. Of live traffic only the labelled is read."""
    found = db.named_rows(
        HeldOutItem,
        f"""
        SELECT {TWIN_ANSWER} AS answer, i.external_id, d.name AS dataset
        FROM items i JOIN revisions r ON r.item_id = i.id AND r.latest JOIN datasets d ON d.id = i.dataset_id
        WHERE NOT d.deleted AND i.id IN (
            SELECT item_id FROM human_reviews
            UNION SELECT item_id FROM revisions
            WHERE dataset_id = ANY(ARRAY(SELECT id FROM datasets WHERE kind <> 'live')) AND latest AND split = 'test')
          AND coalesce(r.split, i.assigned_split) = 'test' AND {TWIN_ANSWER} = ANY(%(answers)s::text[])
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
