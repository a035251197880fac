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
    problem_ids: list[int]  # that a model was asked about, each as the one that it is merged into

    @property
    def period(self) -> Period:
        return Period(self.first_day, self.last_day)


class Drawn(NamedTuple):
    sample_id: int
    item_pk: int
    stratum: int
    state: State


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
    """List a dataset's samples, the oldest first."""
    sql = """
        SELECT id, kind, first_day, last_day, populations, ARRAY(
            SELECT coalesce(p.merged_into, p.id) FROM sample_problems JOIN problems p ON p.id = problem_id
            WHERE sample_id = samples.id) AS problem_ids
        FROM samples WHERE dataset_id = %(id)s ORDER BY id
    """
    return db.objects(Sample, sql, id=dataset_id)


def drawn(sample_ids: Sequence[int]) -> list[Drawn]:
    """List the samples' items in the order in which they are to be looked at, from the strata in turn."""
    sql = """
        SELECT sample_id, item_id AS item_pk, stratum, state FROM sample_items
        WHERE sample_id = ANY(%(ids)s) ORDER BY sample_id, place, stratum
    """
    return db.named_rows(Drawn, sql, ids=list(sample_ids))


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
