"""Keep the scores of whole conversations in step with their turns."""

from collections.abc import Collection

from judgeforge_core.store.conversations import CONVERSATION_VERSIONS, IS_LAST_TURN, IS_TURN
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer
from judgeforge_core.store.selection import Chosen

_TURN = "item_id, dataset_id, session, created_at, answer_since, same_answer_as"
# The latest revisions of the items of these revisions, and of the turns in their sessions.
_ALL_TURNS = f"""
    SELECT turn.* FROM (SELECT DISTINCT dataset_id, session FROM revisions WHERE id = ANY(%(ids)s)) AS r,
         LATERAL (SELECT {_TURN} FROM revisions turn WHERE {IS_TURN} OFFSET 0) AS turn
    UNION SELECT {_TURN} FROM revisions WHERE id = ANY(%(ids)s) AND latest
"""


def scored_as_a_whole(item_ids: list[int]) -> list[int]:
    """Pick the items that have a current score for their conversation."""
    sql = """
        SELECT DISTINCT c.item_id FROM current_scores c JOIN scores s ON s.id = c.score_id
        JOIN versions v ON v.id = s.metric_version_id
        WHERE c.item_id = ANY(%(ids)s) AND v.spec ->> 'scope' = 'conversation' ORDER BY 1
    """
    return db.column(sql, ids=item_ids)


def changed_since_scored(last_turns: Chosen, metric_id: int, scale: int, judge_ids: Collection[int]) -> Chosen:
    """Narrow last turns to those whose conversation was scored, but not as it is now."""
    own = "s.metric_id = %(of_metric)s AND s.judge_id = ANY(%(by_judges)s)"
    condition = f"""
        NOT EXISTS (SELECT FROM current_scores s WHERE s.item_id = r.item_id AND {own} OFFSET 0)
        AND EXISTS (SELECT FROM scores s WHERE {own} AND s.metric_schema_version = %(on_scale)s AND s.counts
                      AND s.item_id = ANY(r.item_id || ARRAY(SELECT item_id FROM revisions turn WHERE {IS_TURN}))
                    OFFSET 0)
    """
    return last_turns.narrowed(condition, of_metric=metric_id, on_scale=scale, by_judges=list(judge_ids))


def come_late(revision_ids: list[int]) -> list[int]:
    """Pick a new turn from each conversation in which one belongs before a turn that was there already."""
    return db.column(f"{db.PREPARED} SELECT late_turns(%(ids)s::bigint[])", ids=revision_ids)


def retire_scores(revision_ids: list[int]) -> None:
    """Stop counting the scores of the conversations that these revisions were or are in. Their history stays.

    That of a replaced answer counts in no figure anyway, and stays to say so.
    """
    db.run(
        f"""
        DELETE FROM current_scores c USING ({_ALL_TURNS}) AS turn, scores s, versions v
        WHERE c.item_id = turn.item_id AND s.id = c.score_id AND v.id = s.metric_version_id
          AND v.spec ->> 'scope' = 'conversation' AND {has_answer("s.revision", "turn")}
        """,
        ids=revision_ids,
    )


def bring_scores_back(revision_ids: list[int]) -> None:
    """Where one of these revisions' conversations is again as it was once judged, have that score count."""
    db.run(
        f"""
        SELECT choose_current(array_agg(item_id), array_agg(metric_id), array_agg(judge_id), array_agg(ordering), true)
        FROM (
            SELECT DISTINCT s.item_id, s.metric_id, s.judge_id, s.ordering
            FROM (SELECT r.item_id FROM ({_ALL_TURNS}) AS r WHERE {IS_LAST_TURN}) AS last
            JOIN scores s ON s.item_id = last.item_id AND s.counts JOIN versions v ON v.id = s.metric_version_id
            WHERE CASE WHEN v.spec ->> 'scope' = 'conversation' THEN score_fit(s.id) > 0 END) AS fitting
        HAVING count(*) > 0
        """,
        ids=revision_ids,
    )


def erase_verdicts(item_ids: list[int]) -> None:
    """Delete what judges said of these turns' whole conversation, which may quote a turn that is being deleted."""
    versions = db.value(f"SELECT {CONVERSATION_VERSIONS}")
    rows = "FROM run_items WHERE item_id = ANY(%(ids)s) AND metric_version_ids && %(versions)s::bigint[]"
    scores = "FROM scores WHERE item_id = ANY(%(ids)s) AND metric_version_id = ANY(%(versions)s::bigint[])"
    # Current scores go first, while the rollup trigger can still read the scores that it takes out.
    for sql in (
        f"DELETE FROM calls WHERE item_id = ANY(%(ids)s) AND run_item_id IN (SELECT id {rows})",
        f"DELETE {rows}",
        f"DELETE FROM current_scores WHERE item_id = ANY(%(ids)s) AND score_id IN (SELECT id {scores})",
        f"DELETE {scores}",
    ):
        db.run(sql, ids=item_ids, versions=versions)
