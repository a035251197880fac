"""The turns that share a session, and the conversations that wait to be quiet."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.metrics import Scope
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen

# Of `revisions r`. OFFSET 0 keeps it a look-up in the index for each row.
IS_LAST_TURN = """
    (r.session IS NULL OR NOT EXISTS (
        SELECT FROM revisions later WHERE (later.dataset_id, later.session) = (r.dataset_id, r.session)
          AND later.latest AND (later.created_at, later.item_id) > (r.created_at, r.item_id) OFFSET 0))
"""
# A log that is sent late comes turn by turn, and its conversations are long quiet by their own times.
SETTLE_SECONDS = 5
# Of `revisions turn`: it is in the session of `r`.
IS_TURN = "turn.latest AND (turn.dataset_id, turn.session) = (r.dataset_id, r.session)"
CONVERSATION_VERSIONS = "ARRAY(SELECT id FROM versions WHERE spec ->> 'scope' = 'conversation')"
# Of a rating `given`: its item and, if it is of a conversation, the other turns at which that may have been rated.
RATED_ITEMS = f"""
    ARRAY(SELECT given.item_id UNION ALL SELECT turn.item_id FROM revisions r JOIN revisions turn ON {IS_TURN}
          WHERE r.item_id = given.item_id AND r.latest AND given.metric_version_id = ANY({CONVERSATION_VERSIONS}))
"""
_IS_EDITED_BY_HAND = """
    turn.answer_since > 1 AND turn.same_answer_as IS NULL AND EXISTS (
        SELECT FROM unnest(ARRAY['input', 'output', 'output_b', 'steps']) AS field
        WHERE turn.overrides -> field ->> 'by' = 'person')
"""


class Conversation(NamedTuple):
    last_turn: int
    digest: str | None
    turn_names: list[str]  # the users' ids; empty without a session
    has_just_got_an_answer: bool  # this transaction added a turn, or replaced the answer of one
    edited_at: datetime | None  # when a person last put a new text in place of a turn's


def last_turns(chosen: Chosen) -> Chosen:
    """Narrow to the items that end their conversation, which hold its scores and labels."""
    return chosen.narrowed(IS_LAST_TURN)


def units(chosen: Chosen, scope: Scope) -> Chosen:
    """Narrow to the items that a metric of this scope has a value for."""
    return last_turns(chosen) if scope == "conversation" else chosen


def without_session(chosen: Chosen) -> Chosen:
    return chosen.narrowed("r.session IS NULL")


def not_open(chosen: Chosen, monitor_id: int) -> Chosen:
    waits = "SELECT FROM open_conversations o WHERE (o.monitor_id, o.session) = (%(open_for)s, r.session) OFFSET 0"
    return chosen.narrowed(f"NOT EXISTS ({waits})", open_for=monitor_id)


def earlier_turns(revision_ids: Collection[int]) -> dict[int, list[int]]:
    """Give, for each of these revisions that has any, the latest revisions of the turns before it, in order."""
    found = db.rows(
        f"""
        SELECT r.id, array_agg(turn.id ORDER BY turn.created_at, turn.item_id)
        FROM revisions r JOIN revisions turn ON {IS_TURN} AND turn.item_id <> r.item_id
          AND (turn.created_at, turn.item_id) < (r.created_at, r.item_id)
        WHERE r.id = ANY(%(ids)s) AND r.session IS NOT NULL GROUP BY r.id
        """,
        ids=list(revision_ids),
    )
    return {row[0]: row[1] for row in found}


def last_turn_of(item_ids: Collection[int]) -> dict[int, int]:
    """Give the item that ends the conversation, for each of these that is not the last turn itself."""
    found = db.rows(
        f"""
        SELECT r.item_id, last.item_id FROM revisions r CROSS JOIN LATERAL (
            SELECT turn.item_id FROM revisions turn WHERE {IS_TURN}
            ORDER BY turn.created_at DESC, turn.item_id DESC LIMIT 1) AS last
        WHERE r.item_id = ANY(%(ids)s) AND r.latest AND r.session IS NOT NULL AND last.item_id <> r.item_id
        """,
        ids=list(item_ids),
    )
    return {row[0]: row[1] for row in found}


def turns_with(item_id: int) -> list[int]:
    """List the items of this one's session, in order. Empty if it names none."""
    sql = f"""
        SELECT turn.item_id FROM revisions r JOIN revisions turn ON {IS_TURN}
        WHERE r.item_id = %(id)s AND r.latest AND r.session IS NOT NULL ORDER BY turn.created_at, turn.item_id
    """
    return db.column(sql, id=item_id)


def other_turns(item_ids: list[int]) -> list[int]:
    """List the items that share a conversation with one of these, and are not among them."""
    sql = f"""
        SELECT turn.item_id
        FROM (SELECT DISTINCT dataset_id, session FROM revisions WHERE item_id = ANY(%(ids)s) AND latest) AS r,
             LATERAL (SELECT item_id FROM revisions turn WHERE {IS_TURN} OFFSET 0) AS turn
        EXCEPT SELECT unnest(%(ids)s::bigint[]) ORDER BY 1
    """
    return db.column(sql, ids=item_ids)


def turn_names(item_id: int) -> list[str]:
    sql = f"""
        SELECT i.external_id FROM revisions r JOIN revisions turn ON {IS_TURN} JOIN items i ON i.id = turn.item_id
        WHERE r.item_id = %(id)s AND r.latest AND r.session IS NOT NULL ORDER BY turn.created_at, turn.item_id
    """
    return db.column(sql, id=item_id)


def ending_with(item_ids: Collection[int]) -> dict[int, Conversation]:
    """Give the conversation of each of these last turns."""
    sql = f"""
        SELECT r.item_id AS last_turn, conversation_at(r.item_id)::text AS digest, own.*
        FROM revisions r CROSS JOIN LATERAL (
            SELECT coalesce(array_agg((SELECT external_id FROM items WHERE id = turn.item_id)), '{{}}') AS turn_names,
                   coalesce(bool_or(turn.received_at = now() AND turn.answer_since = turn.revision), false)
                       AS has_just_got_an_answer,
                   max((SELECT received_at FROM revisions WHERE item_id = turn.item_id
                        AND revision = turn.answer_since)) FILTER (WHERE {_IS_EDITED_BY_HAND}) AS edited_at
            FROM revisions turn WHERE {IS_TURN}) AS own
        WHERE r.item_id = ANY(%(ids)s) AND r.latest
    """
    return {each.last_turn: each for each in db.named_rows(Conversation, sql, ids=list(item_ids))}


def labelled_as_a_whole(revision_ids: list[int]) -> list[int]:
    """Pick the revisions that have a label for their whole conversation."""
    sql = """
        SELECT r.id FROM revisions r WHERE r.id = ANY(%(ids)s) AND r.session IS NOT NULL AND EXISTS (
            SELECT FROM human_reviews h JOIN versions v ON v.id = h.metric_version_id
            WHERE h.item_id = r.item_id AND v.spec ->> 'scope' = 'conversation')
    """
    return db.column(sql, ids=revision_ids)


def digest(item_id: int) -> str | None:
    """Tell the conversation that ends with this item from any in which a turn is another. None if it went on."""
    found: str | None = db.value("SELECT conversation_at(%(id)s)::text", id=item_id)
    return found


def in_labelled_conversations(item_ids: list[int]) -> list[int]:
    """Pick the turns of conversations that have a label as a whole."""
    sql = f"""
        SELECT unnest(r.item_ids) FROM (
            SELECT dataset_id, session, array_agg(item_id) AS item_ids FROM revisions
            WHERE item_id = ANY(%(ids)s) AND latest GROUP BY 1, 2) AS r
        WHERE EXISTS (
            SELECT FROM (SELECT item_id FROM revisions turn WHERE {IS_TURN}
                         ORDER BY turn.created_at DESC, turn.item_id DESC LIMIT 1) AS last
            WHERE conversation_at(last.item_id) = ANY(ARRAY(
                SELECT conversation FROM human_reviews WHERE item_id = last.item_id AND value IS NOT NULL)) OFFSET 0)
    """
    return db.column(sql, ids=item_ids)


def note_turns(monitor_id: int, chosen: Chosen) -> int:
    """Note that these turns came or changed, so that their conversations are judged once they are quiet."""
    return db.run(
        f"""
        INSERT INTO open_conversations AS o
        SELECT %(monitor)s, turn.session, max(least(turn.created_at, turn.received_at)), now()
        FROM {chosen.revisions} AS chosen JOIN revisions turn ON turn.id = chosen.id
        WHERE turn.session IS NOT NULL GROUP BY turn.session ORDER BY turn.session
        ON CONFLICT (monitor_id, session) DO UPDATE
        SET spoke_at = greatest(o.spoke_at, excluded.spoke_at), noted_at = excluded.noted_at
        """,
        **chosen.values | {"monitor": monitor_id},
    )


def monitors_with_open() -> set[int]:
    sql = "SELECT id FROM monitors WHERE EXISTS (SELECT FROM open_conversations WHERE monitor_id = monitors.id)"
    return set(db.column(sql))


def count_open(monitor_id: int) -> int:
    return int(db.value("SELECT count(*) FROM open_conversations WHERE monitor_id = %(id)s", id=monitor_id))


def take_quiet(monitor_id: int, dataset_id: int, quiet_minutes: float) -> list[int]:
    """Take out the conversations that have been quiet so long. Gives the revisions of their last turns.

    One whose call is under way stays, since that call cannot have seen the change.
    """
    return db.column(
        """
        WITH quiet AS (
            SELECT o.session, last.id FROM open_conversations o LEFT JOIN LATERAL (
                SELECT id, item_id FROM revisions turn
                WHERE turn.latest AND (turn.dataset_id, turn.session) = (%(dataset)s, o.session)
                ORDER BY turn.created_at DESC, turn.item_id DESC LIMIT 1) AS last ON true
            WHERE o.monitor_id = %(monitor)s AND o.spoke_at <= now() - make_interval(secs => %(quiet)s)
              AND o.noted_at <= now() - make_interval(secs => least(%(quiet)s, %(settle)s))
              AND NOT EXISTS (SELECT FROM run_items w WHERE w.item_id = last.item_id AND w.state = 'leased' OFFSET 0)
            FOR UPDATE OF o SKIP LOCKED
        ), taken AS (
            DELETE FROM open_conversations WHERE monitor_id = %(monitor)s AND session IN (SELECT session FROM quiet))
        SELECT id FROM quiet WHERE id IS NOT NULL
        """,
        monitor=monitor_id,
        dataset=dataset_id,
        quiet=quiet_minutes * 60.0,
        settle=float(SETTLE_SECONDS),
    )


def drop_earlier_calls(run_id: int, revision_ids: list[int], metric_version_ids: list[int]) -> None:
    """Take out a run's calls on these conversations as they stood at earlier turns, unless they have started."""
    db.run(
        f"""
        DELETE FROM run_items w USING revisions r JOIN revisions turn ON {IS_TURN} AND turn.item_id <> r.item_id
        WHERE r.id = ANY(%(ids)s) AND w.item_id = turn.item_id AND w.run_id = %(run)s AND w.lease = 0
          AND w.state IN ('pending', 'waiting') AND w.metric_version_ids && %(metrics)s::bigint[]
        """,
        ids=revision_ids,
        run=run_id,
        metrics=metric_version_ids,
    )
