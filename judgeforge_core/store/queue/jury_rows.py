"""A jury's rows in the ledger. They make no call: each waits for its members' rows, and is decided from them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.cascades import Escalation
from judgeforge_core.domain.metrics import Value
from judgeforge_core.domain.verdicts import Failure, Status
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue.ledger import STILL_FAILED, WORK_COLUMNS, Work
from judgeforge_core.store.selection import Chosen

_SAME_CALL = """
    ({a}.item_id, {a}.run_id, {a}.revision_id, {a}.metric_version_ids, {a}.ordering)
    = ({b}.item_id, {b}.run_id, {b}.revision_id, {b}.metric_version_ids, {b}.ordering)
"""


class MemberRow(NamedTuple):
    """A member's row in the ledger with one of its scores. The score's fields are None while it has none."""

    jury_row: int
    judge_version_id: int
    state: str
    metric_version_id: int | None
    status: Status | None
    value: Value | None
    explanation: str | None
    stuck: bool  # the member is paused, or lacks its key
    escalation: Escalation | None
    failure: Failure | None
    reused: bool | None


class Escalated(NamedTuple):
    jury_row: int
    judge_id: int
    judge_version_id: int
    escalation: Escalation | None


class Reopened(NamedTuple):
    jury_row: int
    item_time: datetime


def lock_jury_rows(member_row_ids: list[int]) -> list[Work]:
    """Lock the jury rows that these rows feed. Members that finish together take turns here."""
    found = db.rows(
        f"""
        SELECT {WORK_COLUMNS} FROM run_items w
        WHERE w.id = ANY(ARRAY(
            SELECT j.id FROM run_items m JOIN runs ON runs.id = m.run_id,
            LATERAL (SELECT id FROM run_items j
                     WHERE {_SAME_CALL.format(a="j", b="m")}
                       AND j.judge_version_id = runs.jury_version_id OFFSET 0) AS j
            WHERE m.id = ANY(%(ids)s)))
        ORDER BY w.id FOR UPDATE
        """,
        ids=member_row_ids,
    )
    return [Work(*r) for r in found]


def lock_waiting_jury_rows(after: int, count: int) -> list[Work]:
    """Lock the jury rows that wait only for members who cannot work now, or for nobody."""
    found = db.rows(
        f"""
        SELECT {WORK_COLUMNS} FROM run_items w
        WHERE w.state = 'waiting' AND w.id > %(after)s AND NOT EXISTS (
            SELECT FROM run_items m WHERE {_SAME_CALL.format(a="m", b="w")} AND m.state IN ('pending', 'leased')
              AND m.judge_id NOT IN (SELECT judge_id FROM judge_states WHERE coalesce(paused_reason, missing_key) > '')
            OFFSET 0)
        ORDER BY w.id LIMIT %(count)s FOR UPDATE SKIP LOCKED
        """,
        after=after,
        count=count,
    )
    return [Work(*r) for r in found]


def runs_with_failure(judge_id: int, failure: str) -> list[int]:
    """List the monitors' runs in which this judge or jury has rows that failed so."""
    sql = """
        SELECT id FROM runs WHERE purpose = 'monitor' AND EXISTS (
            SELECT FROM run_items
            WHERE run_id = runs.id AND state = 'done' AND failed > 0 AND failure = %(failure)s AND judge_id = %(judge)s)
    """
    return db.column(sql, judge=judge_id, failure=failure)


def lock_failed_rows(run_id: int, judge_id: int, failure: str, after: int, count: int) -> list[Work]:
    found = db.rows(
        f"""
        SELECT {WORK_COLUMNS} FROM run_items w
        WHERE w.run_id = %(run)s AND w.state = 'done' AND w.failed > 0 AND w.failure = %(failure)s
          AND w.judge_id = %(judge)s AND w.id > %(after)s AND {STILL_FAILED}
        ORDER BY w.id LIMIT %(count)s FOR UPDATE
        """,
        run=run_id,
        judge=judge_id,
        failure=failure,
        after=after,
        count=count,
    )
    return [Work(*r) for r in found]


def members(jury_row_ids: list[int]) -> list[MemberRow]:
    """Load each member's row with its scores, if it has any yet."""
    return db.named_rows(
        MemberRow,
        f"""
        SELECT w.id AS jury_row, m.judge_version_id, m.state, s.metric_version_id, s.status, s.value, s.explanation,
               m.judge_id IN (SELECT judge_id FROM judge_states WHERE coalesce(paused_reason, missing_key) > '')
                   AS stuck,
               m.escalation, s.failure, s.reused
        FROM run_items w
        CROSS JOIN LATERAL (
            SELECT * FROM run_items m WHERE {_SAME_CALL.format(a="m", b="w")} AND m.id <> w.id OFFSET 0) AS m
        LEFT JOIN LATERAL (
            SELECT * FROM scores s
            WHERE (s.run_id, s.run_item_id, s.lease) = (m.run_id, m.id, m.lease) AND m.state = 'done' OFFSET 0
        ) AS s ON true
        WHERE w.id = ANY(%(ids)s)
        """,
        ids=jury_row_ids,
    )


def lease_jury_rows(ids: list[int]) -> None:
    db.run("UPDATE run_items SET state = 'leased', lease = lease + 1 WHERE id = ANY(%(ids)s)", ids=ids)


def escalate(rows: Sequence[Escalated]) -> None:
    """Queue the call of a cascade's last judge for these jury rows. Paused members need no longer answer."""
    db.run(
        f"""
        WITH dropped AS (
            DELETE FROM run_items m USING run_items w
            WHERE w.id = ANY(%(ids)s) AND {_SAME_CALL.format(a="m", b="w")} AND m.state || '' = 'pending')
        INSERT INTO run_items (run_id, item_id, revision_id, judge_id, judge_version_id, metric_version_ids, ordering,
                               state, pending_trigger, queued_at, escalation)
        SELECT w.run_id, w.item_id, w.revision_id, e.judge_id, e.judge_version_id, w.metric_version_ids, w.ordering,
               CASE WHEN w.state = 'cancelled' THEN 'cancelled' ELSE 'pending' END, w.pending_trigger, w.queued_at,
               e.escalation
        FROM json_to_recordset(%(rows)s) AS e (
            jury_row bigint, judge_id bigint, judge_version_id bigint, escalation text)
        JOIN run_items w ON w.id = e.jury_row WHERE w.id = ANY(%(ids)s) ORDER BY w.id
        """,
        ids=[row.jury_row for row in rows],
        rows=db.as_json([row._asdict() for row in rows]),
    )


def hold(jury_row_ids: list[int]) -> None:
    db.run("UPDATE run_items SET escalation = 'held' WHERE id = ANY(%(ids)s)", ids=jury_row_ids)


def lock_held(run_id: int) -> list[Work]:
    sql = f"""
        SELECT {WORK_COLUMNS} FROM run_items w
        WHERE w.run_id = %(run)s AND w.state = 'waiting' AND w.escalation = 'held'
        ORDER BY w.id FOR UPDATE SKIP LOCKED
    """
    return [Work(*r) for r in db.rows(sql, run=run_id)]


def owes_verdicts(last_judge_id: int, run_id: int) -> bool:
    rows = "EXISTS (SELECT FROM run_items WHERE (judge_id, run_id) = (%(judge)s, %(run)s) AND state = '{}')"
    return bool(
        db.value(f"SELECT {rows.format('pending')} OR {rows.format('leased')}", judge=last_judge_id, run=run_id)
    )


def reopen_cheap_verdicts(run_id: int, jury_id: int, last_judge: str, after_score_id: int) -> list[Reopened]:
    """Put the rows back to waiting that a cascade has decided without its last judge since a score."""
    return db.named_rows(
        Reopened,
        """
        UPDATE run_items w SET state = 'waiting', escalation = NULL, pending_trigger = 'retry' FROM revisions r
        WHERE r.id = w.revision_id AND r.latest AND r.expired_at IS NULL AND w.id = ANY(ARRAY(
            SELECT j.id FROM scores s JOIN run_items j ON (j.id, j.lease, j.state) = (s.run_item_id, s.lease, 'done')
            WHERE s.id > %(after)s AND (s.run_id, s.judge_id) = (%(run)s, %(jury)s) AND s.decided_by <> %(last)s
            FOR UPDATE OF j SKIP LOCKED))
        RETURNING w.id AS jury_row, r.created_at AS item_time
        """,
        run=run_id,
        jury=jury_id,
        last=last_judge,
        after=after_score_id,
    )


def forget_escalations(run_id: int, chosen: Chosen, last_judge_id: int, metric_version_ids: list[int]) -> None:
    """Take out what a cascade's last judge has done on these, which are about to be judged again."""
    db.run(
        f"""
        DELETE FROM run_items w USING {chosen.revisions} AS r
        WHERE (w.item_id, w.run_id, w.revision_id, w.judge_id) = (r.item_id, %(run)s, r.id, %(judge)s)
          AND w.state = 'done' AND w.metric_version_ids && %(metrics)s::bigint[]
        """,
        run=run_id,
        judge=last_judge_id,
        metrics=metric_version_ids,
        **chosen.values,
    )


def count_escalated(last_judge_id: int, run_id: int, cap: int) -> int:
    """Count the calls that wait for a cascade's last judge, up to `cap`."""
    sql = """
        SELECT count(*) FROM (
            SELECT FROM run_items WHERE (judge_id, run_id) = (%(judge)s, %(run)s) AND state = 'pending' LIMIT %(cap)s
        ) AS waiting
    """
    return int(db.value(sql, judge=last_judge_id, run=run_id, cap=cap))
