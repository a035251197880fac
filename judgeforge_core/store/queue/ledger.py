"""`run_items`, the ledger of work: add rows, claim them, finish them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

from judgeforge_core.domain.cascades import Escalation
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.verdicts import Failure, Order, Verdict
from judgeforge_core.store.conversations import IS_LAST_TURN
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen

WORK_COLUMNS = """
    w.id, w.run_id, w.item_id, w.revision_id, w.judge_version_id, w.metric_version_ids, w.ordering,
    w.lease, w.attempts, w.pending_trigger, w.escalation
"""
# A failure that nothing has made good since: it is still an item's current score, or behind a cascade's.
STILL_FAILED = """
    (w.escalation = 'unsure' OR EXISTS (
        SELECT FROM scores s JOIN current_scores c ON c.item_id = s.item_id AND c.score_id = s.id
        WHERE (s.run_id, s.run_item_id, s.lease) = (w.run_id, w.id, w.lease) AND s.status = 'failed' OFFSET 0))
"""
_AGAIN = """
    (item_id, run_id, revision_id, metric_version_ids, ordering, judge_version_id) DO UPDATE
    SET state = excluded.state, attempts = 0, not_before = NULL, queued_at = now() WHERE run_items.state = 'done'
"""


@dataclass(frozen=True, slots=True)
class Work:
    id: int
    run_id: int
    item_id: int
    revision_id: int
    judge_version_id: int
    metric_version_ids: list[int]
    ordering: Order
    lease: int
    attempts: int
    pending_trigger: str
    escalation: Escalation | None


class PendingPair(NamedTuple):
    judge_id: int
    run_id: int


class PlannedCall(TypedDict):
    """What `add` queues for each item. A jury's row is `waiting` for its members."""

    judge_id: int
    judge_version_id: int
    metric_version_ids: list[int]
    ordering: Order
    state: Literal["pending", "waiting"]
    of_conversation: bool  # then only a conversation's last turn gets the call


class Ending(TypedDict):
    id: int
    lease: int
    state: Literal["done", "pending"]
    attempts: int
    delay: float  # seconds until it may be tried again
    failure: Failure | None
    ok: int
    failed: int
    skipped: int


class ScoreOrigin(TypedDict):
    """The columns that tie a score to the row that made it."""

    run_id: int
    run_item_id: int
    lease: int
    pending_trigger: str
    counts: bool


def add(run_id: int, chosen: Chosen, calls: Sequence[PlannedCall], trigger: str, *, again: bool = False) -> int:
    """Add one row for each chosen revision and each of `calls`. An edit not yet judged names its own trigger.

    With `again`, a row that is done goes back to the queue.
    """
    # Left out where it can be, since each ingest request would pay for its planning.
    is_last_turn = IS_LAST_TURN if any(call["of_conversation"] for call in calls) else "false"
    return db.run(
        f"""{db.PREPARED if chosen.is_one_revision else ""}
        INSERT INTO run_items (run_id, item_id, revision_id, judge_id, judge_version_id, metric_version_ids, ordering,
                               state, pending_trigger)
        SELECT %(run)s, r.item_id, r.id, c.judge_id, c.judge_version_id, c.metric_version_ids, c.ordering, c.state,
               CASE WHEN r.edit IS NULL THEN %(trigger)s
                    WHEN EXISTS (SELECT FROM scores s WHERE s.item_id = r.item_id AND s.revision = r.revision
                                 AND s.judge_id = c.judge_id OFFSET 0) THEN %(trigger)s
                    ELSE r.edit END
        FROM {chosen.revisions} AS r CROSS JOIN json_to_recordset(%(calls)s) AS c (
            judge_id bigint, judge_version_id bigint, metric_version_ids bigint[], ordering text, state text,
            of_conversation boolean)
        WHERE r.expired_at IS NULL AND (NOT c.of_conversation OR {is_last_turn})
        ORDER BY r.item_id
        ON CONFLICT {_AGAIN if again else "DO NOTHING"}
        """,
        run=run_id,
        calls=db.as_json(calls),
        trigger=trigger,
        **chosen.values,
    )


def drop_superseded(revision_ids: list[int]) -> None:
    """Delete the monitors' rows for the earlier revisions of these, unless a call is under way or gave a score."""
    db.run(
        """
        DELETE FROM run_items w USING revisions r, runs
        WHERE r.id = ANY(%(ids)s) AND w.item_id = r.item_id AND w.revision_id < r.id
          AND runs.id = w.run_id AND runs.purpose = 'monitor'
          AND (w.lease = 0 OR w.state = 'pending' AND NOT EXISTS (
              SELECT FROM scores WHERE (run_id, run_item_id) = (w.run_id, w.id) OFFSET 0))
        """,
        ids=revision_ids,
    )


def pending_pairs(judge_id: int | None = None) -> list[PendingPair]:
    """List each judge and run that has pending rows, by skipping along the index instead of reading it."""
    only = "" if judge_id is None else " AND judge_id = %(judge)s"
    step = f"SELECT judge_id, run_id FROM run_items WHERE state = 'pending'{only} {{}} ORDER BY 1, 2 LIMIT 1"
    later = "AND run_id > pair.run_id" if only else "AND (judge_id, run_id) > (pair.judge_id, pair.run_id)"
    return db.named_rows(
        PendingPair,
        f"""
        WITH RECURSIVE pair AS (
            ({step.format("")}) UNION ALL SELECT next.* FROM pair, LATERAL ({step.format(later)}) AS next)
        SELECT * FROM pair
        """,
        judge=judge_id,
    )


def leased_judges() -> list[int]:
    return db.column("SELECT DISTINCT judge_id FROM run_items WHERE state = 'leased'")


def claim(judge_id: int, run_id: int, count: int, *, newest_first: bool) -> list[Work]:
    found = db.rows(
        f"""
        UPDATE run_items w SET state = 'leased', lease = lease + 1
        WHERE id = ANY(ARRAY(
            SELECT id FROM run_items
            WHERE judge_id = %(judge)s AND run_id = %(run)s AND state = 'pending'
              AND (not_before IS NULL OR not_before <= now())
            ORDER BY id {"DESC" if newest_first else ""} LIMIT %(count)s FOR UPDATE SKIP LOCKED))
        RETURNING {WORK_COLUMNS}
        """,
        judge=judge_id,
        run=run_id,
        count=count,
    )
    return sorted((Work(*r) for r in found), key=lambda work: work.id)


def claim_least_tried(judge_id: int, run_id: int) -> list[Work]:
    """Claim one row for a probe, so that no item that always fails is the only one tried."""
    found = db.rows(
        f"""
        UPDATE run_items w SET state = 'leased', lease = lease + 1
        WHERE state = 'pending' AND id = (
            SELECT id FROM (SELECT id, lease FROM run_items
                            WHERE judge_id = %(judge)s AND run_id = %(run)s AND state = 'pending'
                            ORDER BY id LIMIT 1000) AS first
            ORDER BY lease, id DESC LIMIT 1)
        RETURNING {WORK_COLUMNS}
        """,
        judge=judge_id,
        run=run_id,
    )
    return [Work(*r) for r in found]


def last_answered(judge_id: int) -> Work | None:
    """Find a row that the judge gave a readable reply to of late."""
    found = db.row(
        f"""
        SELECT {WORK_COLUMNS} FROM (SELECT * FROM calls ORDER BY id DESC LIMIT 20000) AS c
        JOIN run_items w ON w.id = c.run_item_id
        WHERE c.judge_id = %(judge)s AND c.reusable ORDER BY c.id DESC LIMIT 1
        """,
        judge=judge_id,
    )
    return Work(*found) if found else None


def forgive(row_ids: Sequence[int]) -> None:
    """Give rows that failed in an outage their attempts back, unless their run may try each call only once."""
    _retry("w.id = ANY(%(ids)s) AND runs.attempts > 1 AND NOT runs.cancelled", ids=list(row_ids))
    db.run("UPDATE run_items SET attempts = 0 WHERE id = ANY(%(ids)s) AND state = 'pending'", ids=list(row_ids))


def move_unanswered_runs(judge_id: int, old_version_id: int, new_version_id: int) -> None:
    """Move the golden runs that have no verdict yet to the new version. Calls under way are dropped."""
    db.run(
        """
        WITH moved AS (
            UPDATE runs SET judge_version_ids = array_replace(judge_version_ids, %(old)s::bigint, %(new)s::bigint)
            WHERE purpose = 'golden' AND jury_version_id IS NULL AND %(old)s = ANY(judge_version_ids)
              AND NOT EXISTS (SELECT FROM run_items WHERE run_id = runs.id AND judge_id = %(judge)s AND state = 'done')
            RETURNING id)
        UPDATE run_items SET judge_version_id = %(new)s, state = replace(state, 'leased', 'pending')
        WHERE run_id IN (SELECT id FROM moved) AND judge_version_id = %(old)s
        """,
        judge=judge_id,
        old=old_version_id,
        new=new_version_id,
    )


def ending(work: Work, verdicts: Mapping[str, Verdict] | None, attempts: int = 0, delay: float = 0) -> Ending:
    """Make a row for `finish`. Without verdicts the work goes back to the queue."""
    statuses = [verdict.status for verdict in (verdicts or {}).values()]
    return {
        "id": work.id,
        "lease": work.lease,
        "state": "done" if verdicts else "pending",
        "attempts": attempts,
        "delay": 0 if verdicts else delay,
        "failure": next((verdict.failure for verdict in (verdicts or {}).values() if verdict.failure), None),
        "ok": statuses.count("ok"),
        "failed": statuses.count("failed"),
        "skipped": statuses.count("skipped"),
    }


def origin(work: Work, run: Run) -> ScoreOrigin:
    return {
        "run_id": run.id,
        "run_item_id": work.id,
        "lease": work.lease,
        "pending_trigger": work.pending_trigger,
        # Only the hard items would make a false figure of a cascade's last judge.
        "counts": run.counts and work.escalation != "unsure",
    }


def finish(endings: Sequence[Ending]) -> set[int]:
    """Set rows' state, for the holder of their lease alone. Gives the ids of those that it held."""
    return set(
        db.column(
            """
            UPDATE run_items w
            SET state = CASE WHEN e.state = 'pending' AND (SELECT cancelled FROM runs WHERE id = w.run_id)
                             THEN 'cancelled' ELSE e.state END,
                attempts = e.attempts, ok = e.ok, failed = e.failed, skipped = e.skipped, failure = e.failure,
                not_before = now() + make_interval(secs => e.delay)
            FROM json_to_recordset(%(rows)s) AS e (id bigint, lease integer, state text, attempts smallint,
                ok smallint, failed smallint, skipped smallint, failure text, delay float8)
            WHERE w.id = ANY(%(ids)s) AND w.id = e.id AND w.lease = e.lease AND w.state || '' = 'leased'
            RETURNING w.id
            """,
            rows=db.as_json(endings),
            ids=[ending["id"] for ending in endings],
        )
    )


def release(judge_id: int) -> None:
    """Take back the claims of whoever held this judge before."""
    db.run(
        """
        UPDATE run_items w
        SET state = CASE WHEN (SELECT cancelled FROM runs WHERE id = w.run_id) THEN 'cancelled' ELSE 'pending' END
        WHERE judge_id = %(judge)s AND state = 'leased'
        """,
        judge=judge_id,
    )


def retry_failed(
    *,
    run_id: int | None = None,
    dataset_id: int | None = None,
    judge_id: int | None = None,
    failure: str | None = None,
    most: int | None = None,
) -> int:
    """Queue failed rows again. A jury's row follows by itself when a member has judged anew."""
    conditions = {
        "w.run_id = %(run)s": run_id,
        "runs.dataset_id = %(dataset)s": dataset_id,
        "w.judge_id = %(judge)s": judge_id,
        "w.failure = %(failure)s": failure,
        STILL_FAILED: run_id is None,
    }
    where = db.all_of(conditions)
    return _retry(where, most, run=run_id, dataset=dataset_id, judge=judge_id, failure=failure)


def retry_after_outage() -> int:
    """Queue the last day's live items again that a provider dropped, now that it answers. At most twice each."""
    return _retry(
        f"""
        runs.purpose = 'monitor' AND NOT runs.cancelled AND w.failure IN ('timeout', 'connection', 'provider_error')
        AND w.queued_at > now() - interval '1 day' AND w.lease < 10 AND {STILL_FAILED}
        AND (SELECT max(id) FROM calls WHERE item_id = w.item_id AND run_item_id = w.id) < (
            SELECT max(id) FROM (SELECT * FROM calls ORDER BY id DESC LIMIT 1000) AS recent
            WHERE judge_id = w.judge_id AND error IS NULL)
        AND w.not_before < now() - interval '1 minute'
        """
    )


def _retry(where: str, most: int | None = None, **values: object) -> int:
    return db.run(
        f"""
        UPDATE run_items SET state = 'pending', attempts = 0, not_before = NULL, pending_trigger = 'retry'
        WHERE state = 'done' AND id = ANY(ARRAY(
            SELECT w.id FROM run_items w JOIN runs ON runs.id = w.run_id
            WHERE w.state = 'done' AND w.failed > 0
              AND w.judge_version_id IS DISTINCT FROM runs.jury_version_id AND {where}
              AND (SELECT expired_at FROM revisions WHERE id = w.revision_id) IS NULL
            ORDER BY w.id + 0 DESC LIMIT %(most)s))
        """,
        most=most,
        **values,
    )
