"""Random samples of a dataset's answers, which people read or a model sorts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from judgeforge_core.domain.periods import Period
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen

Kind = Literal["read", "sort"]
State = Literal["waiting", "done", "left out"]


class Part(NamedTuple):
    """A stratum, and how many to draw from it."""

    chosen: Chosen
    size: int


@dataclass(frozen=True, kw_only=True)
class Sample:
    id: int
    kind: Kind
    first_day: date
    last_day: date
    populations: list[int]
    problem_ids: list[int]  # that it measures, each as the one that it is merged into
    is_doubted: bool  # and nobody has kept it

    @property
    def period(self) -> Period:
        return Period(self.first_day, self.last_day)


class Drawn(NamedTuple):
    sample_id: int
    item_pk: int
    stratum: int
    state: State


class Find(NamedTuple):
    sample_id: int
    problem_id: int  # as the one that it is merged into
    item_pk: int


def draw(dataset_id: int, kind: Kind, period: Period, parts: Sequence[Part]) -> int:
    """Draw from strata that do not overlap. The sample's id is its seed."""
    with db.transaction():
        sample_id: int = db.value(
            """
            INSERT INTO samples (dataset_id, kind, first_day, last_day, populations)
            VALUES (%(dataset)s, %(kind)s, %(first)s, %(last)s, %(populations)s) RETURNING id
            """,
            dataset=dataset_id,
            kind=kind,
            first=period.first,
            last=period.last,
            populations=[part.chosen.count() for part in parts],
        )
        for stratum, part in enumerate(parts):
            db.run(
                f"""
                INSERT INTO sample_items (sample_id, item_id, stratum, place)
                SELECT %(sample)s, item_id, %(stratum)s, row_number() OVER (ORDER BY lot) FROM (
                    SELECT item_id, hashint8extended(item_id, %(sample)s) AS lot FROM {part.chosen.revisions} AS r
                    ORDER BY lot LIMIT %(size)s) AS drawn
                """,
                sample=sample_id,
                stratum=stratum,
                size=part.size,
                **part.chosen.values,
            )
        return sample_id


def every(dataset_id: int) -> list[Sample]:
    """List a dataset's samples that are not discarded, the oldest first."""
    sql = """
        SELECT id, kind, first_day, last_day, populations, doubted AND NOT kept AS is_doubted, ARRAY(
            SELECT coalesce(p.merged_into, p.id) FROM sample_measures JOIN problems p ON p.id = problem_id
            WHERE sample_id = samples.id) AS problem_ids
        FROM samples WHERE dataset_id = %(id)s AND NOT discarded ORDER BY id
    """
    return db.objects(Sample, sql, id=dataset_id)


def drawn(sample_ids: Sequence[int]) -> list[Drawn]:
    """List the samples' items in the order in which they are to be looked at, from the strata in turn."""
    sql = """
        SELECT sample_id, item_id AS item_pk, stratum, state FROM sample_items
        WHERE sample_id = ANY(%(ids)s) ORDER BY sample_id, place, stratum
    """
    return db.named_rows(Drawn, sql, ids=list(sample_ids))


def finds(sample_ids: Sequence[int]) -> list[Find]:
    """List what a model found in these samples, without what a person has ruled out."""
    sql = """
        SELECT m.sample_id, coalesce(p.merged_into, p.id) AS problem_id, m.item_id AS item_pk
        FROM problem_items m JOIN problems p ON p.id = m.problem_id
        WHERE m.sample_id = ANY(%(ids)s) AND NOT EXISTS (
            SELECT FROM problem_items word
            WHERE (word.problem_id, word.item_id, word.answer) = (m.problem_id, m.item_id, m.answer)
              AND word.by_person AND NOT word.belongs)
    """
    return db.named_rows(Find, sql, ids=list(sample_ids))


def problem_counts(sample_id: int) -> list[int]:
    """Count the problems that the model gave to each answer that it sorted."""
    sql = """
        SELECT count(m.problem_id) FROM sample_items d LEFT JOIN problem_items m USING (sample_id, item_id)
        WHERE d.sample_id = %(id)s AND d.state = 'done' GROUP BY d.item_id
    """
    return db.column(sql, id=sample_id)


def set_doubted(sample_id: int, doubted: bool) -> None:
    db.run("UPDATE samples SET doubted = %(doubted)s WHERE id = %(id)s", id=sample_id, doubted=doubted)


def set_discarded(sample_id: int, discarded: bool) -> None:
    """Whether it was kept is forgotten, so that one kept by mistake can be doubted again."""
    sql = "UPDATE samples SET discarded = %(to)s, kept = kept AND discarded = %(to)s WHERE id = %(id)s"
    db.run(sql, id=sample_id, to=discarded)


def keep(sample_id: int) -> None:
    db.run("UPDATE samples SET kept = true, discarded = false WHERE id = %(id)s", id=sample_id)


def set_state(sample_id: int, item_pks: Sequence[int], state: State) -> None:
    sql = "UPDATE sample_items SET state = %(state)s WHERE sample_id = %(id)s AND item_id = ANY(%(items)s)"
    db.run(sql, id=sample_id, items=list(item_pks), state=state)


def cover(sample_id: int, problem_ids: Sequence[int]) -> None:
    """Note the problems that a model is asked about in this sample."""
    sql = "INSERT INTO sample_problems SELECT %(id)s, unnest(%(problems)s::bigint[]) ON CONFLICT DO NOTHING"
    db.run(sql, id=sample_id, problems=list(problem_ids))


def cover_like(problem_id: int, parent_id: int) -> None:
    """Let a problem that was split off be measured by the samples of the one that it came from."""
    sql = """
        INSERT INTO sample_problems SELECT DISTINCT sample_id, %(id)s::bigint
        FROM sample_problems JOIN problems p ON p.id = problem_id WHERE %(parent)s IN (p.id, p.merged_into)
    """
    db.run(sql, id=problem_id, parent=parent_id)
