"""Turn stored scores into the cases that a cascade learns from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judgeforge_core.domain.verdicts import Order
from judgeforge_core.services.analysis import item_units
from judgeforge_core.services.analysis.item_units import Grouping
from judgeforge_core.services.analysis.ratings_table import Column, Ints, RatingsTable
from judgeforge_core.stats import certificate_watch
from judgeforge_core.stats.cascade import Cases, Outcome
from judgeforge_core.stats.cascade_signals import TRAITS, signals
from judgeforge_core.stats.grades import graded
from judgeforge_core.stats.text_signals import text_signals
from judgeforge_core.store import audit_forecasts, certificates

LARGEST_GROUP = 0.2  # of the items


def of_scores(ratings: RatingsTable, cheap: Sequence[Column], final: Column) -> tuple[list[int], Cases]:
    """Give the rows that all were asked about and the last judge has a value for, and their cases.

    Scores from before a certificate was withdrawn are left out: they show the judges as they no longer are.
    """
    members = [*cheap, final]
    since = last_withdrawal(ratings, members)
    texts = audit_forecasts.texts([row.item_pk for row in ratings.rows])
    rows = [
        row
        for row, value in enumerate(final.values)
        if value is not None
        and all(min(member.score_ids.get(row, ()), default=0) > since for member in members)
        and (text := texts.get(ratings.rows[row].item_pk))
        and not text.is_expired
    ]
    if since:
        rows = _since_the_last_turn(ratings, cheap, final, rows)
    own = [texts[ratings.rows[row].item_pk] for row in rows]
    of_texts = [text_signals(each.output, each.output_b, each.reference) for each in own]
    by_order, complete = [], []
    for order in final.orders:
        said = [[values[row] for row in rows] for values in (_in_order(m, order).in_order(order) for m in cheap)]
        by_order.append(signals(ratings.metric.spec, said, of_texts, order))
        complete.append([None not in values for values in zip(*said, strict=True)])
    return rows, Cases(
        signals=np.array(by_order),
        votes=by_order[0].shape[1] - TRAITS,
        complete=np.array(complete, dtype=bool),
        final=np.array([ratings.grades(final.in_order(order))[rows] for order in final.orders]),
        groups=_groups(ratings.groups[rows], item_units.of_items([each.revision_id for each in own]).numbers),
    )


def last_withdrawal(ratings: RatingsTable, members: Sequence[Column]) -> int:
    ids = [member.version.id for member in members if member.version]
    return certificates.last_withdrawal(ratings.dataset.id, ratings.metric.id, ids)


def _since_the_last_turn(ratings: RatingsTable, cheap: Sequence[Column], final: Column, rows: list[int]) -> list[int]:
    """A member stays broken for a while after a withdrawal. Once it is mended, only the later rows show it as it is."""
    wanted = ratings.grades(final.values)
    for member in cheap:
        rows = sorted(rows, key=lambda row: min(member.score_ids[row]))
        rows = rows[certificate_watch.last_turn((ratings.grades(member.values) == wanted)[rows]) :]
    return sorted(rows)


def as_column(ratings: RatingsTable, members: Sequence[Column], rows: list[int], outcome: Outcome) -> Column:
    """Give what a cascade said as a rater's column. Where it escalated, that is its last member's own value."""
    final, grades = members[-1], graded(ratings.metric.spec).grades
    by_order = {
        order: {
            row: final.by_order[order].get(row) if is_escalated else grades[grade]
            for row, grade, is_escalated in zip(rows, outcome.grades[place], outcome.escalated[place], strict=True)
        }
        for place, order in enumerate(final.orders)
    }
    return replace(final, by_order=by_order, learnt={row for member in members for row in member.learnt})


def _in_order(member: Column, order: Order) -> Column:
    """A judge that was recorded in one order alone has that verdict in both."""
    return member if order in member.orders else replace(member, by_order={order: member.by_order[member.orders[0]]})


def _groups(questions: Ints, units: Ints) -> Ints:
    """Join the items of one question and those of one user or conversation, unless that joins too many."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not len(questions):
        return questions
    first_unit = questions.max() + 1
    size = first_unit + units.max() + 1
    links = coo_array((np.ones(len(units)), (questions, first_unit + units)), shape=(size, size))
    joined = connected_components(links, directed=False)[1][questions]
    if np.bincount(joined).max() > LARGEST_GROUP * len(joined):
        joined = item_units.coarsest(Grouping(questions, ()), Grouping(units, ())).numbers
    return np.asarray(np.unique(joined, return_inverse=True)[1], dtype=np.int64)
