"""The dev and test sides of labelled items, and the looks that were taken at the test side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from judgeforge_core.domain.items import Split
from judgeforge_core.store import db

# Items that differ only in letter case or spacing ask the same question.
_FOLDED = r"""md5(regexp_replace(lower({}), '(\s|\\[nrt]|")+', '', 'g'))"""
QUESTION = _FOLDED.format("r.input::text")
ANSWER = _FOLDED.format("concat(r.input::text, '|', r.output, '|', r.output_b)")


@dataclass(frozen=True)
class Look:
    looked_at: datetime
    door: str
    what: str


def any_unassigned(dataset_id: int) -> bool:
    sql = """
        SELECT EXISTS (
            SELECT FROM items i JOIN revisions r ON r.item_id = i.id AND r.latest
            WHERE i.id IN (SELECT item_id FROM human_reviews WHERE dataset_id = %(id)s)
              AND i.assigned_split IS NULL AND r.split IS NULL)
    """
    return bool(db.value(sql, id=dataset_id))


def members(dataset_id: int, *, only_labelled: bool) -> Sequence[db.Row]:
    """Each item with what ties it to others, its side if it has one, and its first label."""
    labelled = "AND i.id IN (SELECT item_id FROM human_reviews WHERE dataset_id = %(id)s)" * only_labelled
    return db.rows(
        f"""
        SELECT i.id, i.external_id, r.group_key, {QUESTION} AS question, {ANSWER} AS answer,
               coalesce(r.split, i.assigned_split) AS split,
               (SELECT metric_id || ':' || value::text FROM human_reviews h
                WHERE h.item_id = i.id AND value IS NOT NULL ORDER BY metric_id, id LIMIT 1) AS stratum
        FROM items i JOIN revisions r ON r.item_id = i.id AND r.latest
        WHERE i.dataset_id = %(id)s {labelled}
        """,
        id=dataset_id,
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


def test_item_like(input_json: str, output: str | None, output_b: str | None) -> db.Row | None:
    """A labelled test item, in any dataset, with this question and answer."""
    given = "(SELECT %(input)s::json AS input, %(output)s::text AS output, %(output_b)s::text AS output_b) AS r"
    return db.row(
        f"""
        SELECT i.external_id, d.name FROM items i JOIN revisions r ON r.item_id = i.id AND r.latest
        JOIN datasets d ON d.id = i.dataset_id
        WHERE i.id IN (SELECT item_id FROM human_reviews) AND coalesce(r.split, i.assigned_split) = 'test'
          AND {ANSWER} = (SELECT {ANSWER} FROM {given}) LIMIT 1
        """,
        input=input_json,
        output=output,
        output_b=output_b,
    )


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
