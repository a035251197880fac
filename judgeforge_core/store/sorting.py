"""Sort a selection's items by one judge's scores on one metric, over all of them and in bounded work.

The planner cannot tell a rare match from a common one, so this finds out. Few matches are fetched, and their scores
looked up. Many are met soon enough by walking the scores in the order of their index.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from judgeforge_core.domain.selection import Selection
from judgeforge_core.store import search
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import choose, score_conditions

# Matches are few while there are at most so many for each item that is asked for. In a million items, both ways then
# take about 30,000 look-ups at worst.
FEW = 30
# Of `current_scores c`: a pair that was judged in both orders counts once, and only where they agree.
_ORDERS_AGREE = """
    NOT EXISTS (SELECT FROM current_scores other
                WHERE (other.item_id, other.metric_id, other.judge_id) = (c.item_id, c.metric_id, c.judge_id)
                  AND (other.bucket <> c.bucket OR other.ordering < c.ordering) OFFSET 0)
"""


@dataclass(frozen=True, kw_only=True)
class Ranking:
    metric: str
    judge: str
    schema_version: int
    highest_first: bool = False
    categories: Sequence[str] = ()  # in the wanted order; they take the place of the number
    with_unscored: bool = False  # items without a value on this scale come last, instead of being left out
    of_pairs: bool = False

    @property
    def condition(self) -> str:
        """Which of the judge's scores on the metric have a place in the order."""
        conditions = {
            f"c.schema_version = {self.schema_version:d}": True,
            "c.number IS NOT NULL": not self.categories,
            _ORDERS_AGREE: self.of_pairs,
        }
        return db.all_of(conditions)


class _Ranked(NamedTuple):
    item_id: int
    number: float | None


def by_score(dataset_id: int, selection: Selection, ranking: Ranking, count: int) -> list[int]:
    """List item ids in the order of their scores. Among equals the latest comes first."""
    if search.has_several_sources(selection):
        selection = search.best_of_each(selection, lambda one: by_score(dataset_id, one, ranking, count))
    most = FEW * count
    with db.transaction():
        db.run("SET LOCAL enable_seqscan = off")  # under a LIMIT, a scan looks cheap even for a rare match
        chosen = choose(dataset_id, selection)
        some = f"(SELECT r.item_id, r.created_at FROM revisions r WHERE {chosen.where} LIMIT %(most)s)"
        sql = f"SELECT item_id FROM {some} AS r ORDER BY created_at DESC, item_id DESC"
        matches = db.column(sql, most=most, **chosen.values)
        are_few = len(matches) < most
        found = (
            _look_up(dataset_id, matches, ranking, count) if are_few else _walk(dataset_id, selection, ranking, count)
        )
        db.run("RESET enable_seqscan")
    if not ranking.with_unscored or len(found) == count:
        return found
    by_time = matches if are_few else search.newest(dataset_id, selection, count)
    return list(dict.fromkeys(found + by_time))[:count]


def _look_up(dataset_id: int, item_ids: list[int], ranking: Ranking, count: int) -> list[int]:
    column = Selection(metric=ranking.metric, judge=ranking.judge, status="ok")
    has_place = "c.bucket = ANY(%(categories)s::text[])" if ranking.categories else "true"
    by_number = "c.number DESC" if ranking.highest_first else "c.number"
    order = "array_position(%(categories)s::text[], c.bucket)" if ranking.categories else by_number
    return db.column(
        f"""
        SELECT c.item_id FROM unnest(%(ids)s::bigint[]) AS given (id)
        CROSS JOIN LATERAL (SELECT * FROM current_scores
                            WHERE (item_id, metric_id, judge_id) = (given.id, %(metric_id)s, %(judge_id)s) OFFSET 0) c
        WHERE {score_conditions(column)} AND {ranking.condition} AND {has_place}
        ORDER BY {order}, c.created_at DESC, c.item_id DESC LIMIT %(count)s
        """,
        ids=item_ids,
        categories=list(ranking.categories),
        count=count,
        **choose(dataset_id, column).values,
    )


def _walk(dataset_id: int, selection: Selection, ranking: Ranking, count: int) -> list[int]:
    is_same_score = selection.about_scores and (selection.metric, selection.judge) == (ranking.metric, ranking.judge)
    column = Selection(metric=ranking.metric, judge=ranking.judge, since=selection.since, until=selection.until)
    if is_same_score:  # its bounds then tell where in the index to start
        column, selection = selection, selection.without_scores()
    if ranking.categories:
        ids: list[int] = []
        for category in ranking.categories:
            if len(ids) < count and column.label in (None, category):
                of_category = _Walk(dataset_id, selection, replace(column, label=category), ranking)
                ids += [each.item_id for each in of_category.first(count - len(ids), "c.created_at DESC")]
        return ids
    if column.label in ("true", "false"):  # the index knows it by its number
        number = float(column.label == "true")
        column = replace(column, at_least=number, at_most=number)
    walk = _Walk(dataset_id, selection, column, ranking)
    if ranking.highest_first:
        return _highest_first(walk, count)
    return [each.item_id for each in walk.first(count, "c.number, c.created_at DESC")]


@dataclass(frozen=True)
class _Walk:
    dataset_id: int
    items: Selection
    scores: Selection
    ranking: Ranking

    def first(self, count: int, order: str, where: str = "true", **values: object) -> list[_Ranked]:
        chosen = choose(self.dataset_id, self.items, probing=True)
        # The two selections have the same placeholders, so those of the scores get a prefix.
        own = {f"own_{name}": value for name, value in choose(self.dataset_id, self.scores).values.items()}
        conditions = score_conditions(self.scores).replace("%(", "%(own_")
        return db.named_rows(
            _Ranked,
            f"""
            SELECT c.item_id, c.number FROM current_scores c
            CROSS JOIN LATERAL (SELECT FROM (SELECT * FROM revisions WHERE item_id = c.item_id AND latest OFFSET 0) r
                                WHERE {chosen.where} OFFSET 0) AS matching
            WHERE {conditions} AND {self.ranking.condition} AND {where}
            ORDER BY {order} LIMIT %(count)s
            """,
            count=count,
            **own | chosen.values | values,
        )


def _highest_first(walk: _Walk, count: int) -> list[int]:
    """Read backwards, the index gives the oldest first among equals, so the last value is read again forwards."""
    backwards = walk.first(count, "c.number DESC, c.created_at")
    if not backwards:
        return []
    last = backwards[-1].number
    higher = sorted((each for each in reversed(backwards) if each.number != last), key=lambda each: -(each.number or 0))
    of_last = walk.first(count - len(higher), "c.created_at DESC", "c.number = %(last)s", last=last)
    return [each.item_id for each in higher + of_last]
