"""Find items. Every query here reads a bounded number of rows, however large the dataset is."""

from collections.abc import Callable
from dataclasses import replace

from judgeforge_core.domain.selection import Selection, Source
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import EXPLAINED, choose, score_conditions

RECENT = 20_000


def newest(dataset_id: int, selection: Selection, count: int, *, reverse: bool = False) -> list[int]:
    """Find the selection's item ids, the latest answer first, or with `reverse` the oldest.

    The planner cannot tell a rare word or score from a common one, so this finds out: common matches are among
    the recent items, and rare ones are few enough to fetch through their own index and sort.
    """
    if has_several_sources(selection):
        selection = best_of_each(selection, lambda one: newest(dataset_id, one, count, reverse=reverse))
    direction = "ASC" if reverse else "DESC"
    if selection.status == "failed":
        return _failed(dataset_id, selection, direction, count)
    chosen = choose(dataset_id, selection)
    dated = choose(dataset_id, Selection(since=selection.since, until=selection.until))
    order = f"ORDER BY r.created_at {direction}, r.item_id {direction}"
    with db.transaction():
        db.run("SET LOCAL enable_seqscan = off")  # under a LIMIT, a scan looks cheap even for a rare match
        recent = f"(SELECT * FROM revisions r WHERE {dated.where} {order} LIMIT {RECENT})"
        probing = choose(dataset_id, selection, probing=True)
        sql = f"SELECT r.item_id FROM {recent} AS r WHERE {probing.where} {order} LIMIT %(count)s"
        found = db.column(sql, count=count, **chosen.values)
        if len(found) < count and dated.count(RECENT) == RECENT:
            # OFFSET 0 has the matches found first and sorted then, instead of sought along the index by time.
            matches = f"(SELECT r.item_id, r.created_at FROM revisions r WHERE {chosen.where} OFFSET 0)"
            found = db.column(
                f"SELECT item_id FROM {matches} AS r {order} LIMIT %(count)s", count=count, **chosen.values
            )
        db.run("RESET enable_seqscan")
        return found


def _failed(dataset_id: int, selection: Selection, direction: str, count: int) -> list[int]:
    """Judge errors have an index in the order of time. An item can have several."""
    others = choose(dataset_id, selection.without_scores())
    return db.column(
        f"""
        SELECT c.item_id FROM current_scores c
        WHERE {score_conditions(selection)} AND c.item_id IN (SELECT r.item_id FROM revisions r WHERE {others.where})
        GROUP BY c.created_at, c.item_id ORDER BY c.created_at {direction}, c.item_id {direction} LIMIT %(count)s
        """,
        count=count,
        **choose(dataset_id, selection).values,
    )


def after(dataset_id: int, selection: Selection, item_id: int, count: int) -> list[int]:
    """List a page of item ids, in the order they came."""
    if has_several_sources(selection):
        selection = best_of_each(selection, lambda one: after(dataset_id, one, item_id, count))
    chosen = choose(dataset_id, selection)
    if selection.searches_explanations:
        rare = _explained(dataset_id, selection, RECENT)
        if len(rare) < RECENT:
            chosen = chosen.narrowed("r.item_id = ANY(%(rare)s::bigint[])", rare=rare)
    sql = f"SELECT r.item_id FROM revisions r WHERE {chosen.where} AND r.item_id > %(after)s ORDER BY 1 LIMIT %(count)s"
    return db.column(sql, after=item_id, count=count, **chosen.values)


def holding(dataset_id: int, selection: Selection, source: Source, item_ids: list[int]) -> list[int]:
    """Tell which of these items have the selection's words in this source."""
    wanted = Selection(words=selection.words, words_in=(source,), unexplained=selection.unexplained)
    chosen = choose(dataset_id, wanted, probing=True)
    given = "(SELECT * FROM revisions WHERE item_id = ANY(%(ids)s::bigint[]) AND latest OFFSET 0)"
    return db.column(f"SELECT r.item_id FROM {given} AS r WHERE {chosen.where}", ids=item_ids, **chosen.values)


def _explained(dataset_id: int, selection: Selection, most: int) -> list[int]:
    """List up to `most` of the items whose explanations have the words. The planner cannot tell how many do."""
    sql = f"SELECT item_id FROM explanation_words w WHERE {EXPLAINED} LIMIT {most:d}"
    with db.transaction():
        db.run("SET LOCAL enable_seqscan = off")
        found = db.column(sql, **choose(dataset_id, selection).values)
        db.run("RESET enable_seqscan")
    return found


def has_several_sources(selection: Selection) -> bool:
    return bool(selection.words.strip()) and len(selection.words_in) > 1


def best_of_each(selection: Selection, find: Callable[[Selection], list[int]]) -> Selection:
    """Narrow to what each source finds alone, since a word may be common in one and rare in the next."""
    found = {each for source in selection.words_in for each in find(replace(selection, words_in=(source,)))}
    return replace(selection, words="", item_ids=tuple(found))


def pending(item_ids: list[int]) -> dict[int, list[str]]:
    """Give the triggers of the work that waits for these items, by item."""
    found = db.rows(
        """
        SELECT item_id, array_agg(DISTINCT pending_trigger) FROM run_items
        WHERE item_id = ANY(%(ids)s) AND state || '' IN ('pending', 'leased', 'waiting') GROUP BY 1
        """,
        ids=item_ids,
    )
    return {row[0]: row[1] for row in found}
