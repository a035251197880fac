"""What waits in the ledger, and what failed. Counts stop at a cap, so that they are quick under any backlog."""

from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.runs import Purpose
from judgeforge_core.domain.verdicts import Failure
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import ledger
from judgeforge_core.store.selection import NOT_REPLACED

CAP = 50_000
COUNTED_FAILURES = 2000
SEARCHED_ERRORS = 1000  # of a judge's newest, for one of a dataset


class WaitingWork(NamedTuple):
    judge_id: int
    run_id: int
    dataset_id: int
    monitor_id: int | None
    title: str
    purpose: Purpose
    calls: int
    items: int
    oldest: datetime
    is_escalated: bool  # they wait for a cascade's last judge, and so for no other member


class FailureCount(NamedTuple):
    judge: str
    failure: Failure
    n: int
    example: str
    retryable: bool


class LastError(NamedTuple):
    judge_id: int
    error: str
    created_at: datetime


def waiting() -> list[WaitingWork]:
    """Count the calls and items that wait, for each judge and run, the longest wait first."""
    pairs = {(pair.judge_id, pair.run_id) for pair in ledger.pending_pairs()}
    pairs |= {
        (r.judge_id, r.run_id)
        for r in db.rows("SELECT DISTINCT judge_id, run_id FROM run_items WHERE state = 'leased'")
    }
    if not pairs:
        return []
    rows = "SELECT item_id, queued_at FROM run_items WHERE (judge_id, run_id) = (p.judge_id, p.run_id) AND state ="
    return db.named_rows(
        WaitingWork,
        f"""
        SELECT p.judge_id, p.run_id, runs.dataset_id, runs.monitor_id, runs.title, runs.purpose, w.*,
               EXISTS (SELECT FROM versions jury, versions last
                       WHERE jury.id = runs.jury_version_id AND jury.spec ->> 'strategy' = 'cascade'
                         AND last.id = runs.judge_version_ids[cardinality(runs.judge_version_ids)]
                         AND last.definition_id = p.judge_id) AS is_escalated
        FROM unnest(%(judges)s::bigint[], %(runs)s::bigint[]) AS p (judge_id, run_id)
        JOIN runs ON runs.id = p.run_id
        CROSS JOIN LATERAL (
            SELECT count(*) AS calls, count(DISTINCT item_id) AS items, min(queued_at) AS oldest
            FROM (({rows} 'pending' ORDER BY id LIMIT {CAP}) UNION ALL {rows} 'leased') AS every
        ) AS w
        WHERE w.calls > 0 ORDER BY w.oldest
        """,
        judges=[judge_id for judge_id, _ in sorted(pairs)],
        runs=[run_id for _, run_id in sorted(pairs)],
    )


def count_items(run_ids: list[int]) -> int:
    """Count the items that wait in any of these runs, each once, up to the cap."""
    rows = "SELECT item_id FROM run_items WHERE run_id = ANY(%(runs)s) AND state ="
    sql = f"SELECT count(DISTINCT item_id) FROM (({rows} 'pending' LIMIT {CAP}) UNION ALL {rows} 'leased') AS every"
    return int(db.value(sql, runs=run_ids))


def failures(dataset_id: int) -> list[FailureCount]:
    """Count the newest current scores that are failures, by judge and reason, each with an example.

    A cascade's failure is its last judge's.
    """
    return db.named_rows(
        FailureCount,
        f"""
        SELECT coalesce(s.decided_by, j.name) AS judge, s.failure,
               count(DISTINCT (s.item_id, s.metric_id, s.ordering)) AS n, max(s.explanation) AS example,
               bool_or(s.run_id IS NOT NULL AND (j.kind = 'judge' OR s.decided_by IS NOT NULL)) AS retryable
        FROM (SELECT score_id FROM current_scores c WHERE dataset_id = %(dataset)s AND status = 'failed'
              AND {NOT_REPLACED} ORDER BY created_at DESC LIMIT %(cap)s) AS c
        JOIN scores s ON s.id = c.score_id JOIN definitions j ON j.id = s.judge_id
        GROUP BY 1, 2 ORDER BY n DESC
        """,
        dataset=dataset_id,
        cap=COUNTED_FAILURES,
    )


def last_errors(dataset_id: int | None = None) -> dict[int, LastError]:
    """Find each judge's last call that went wrong within a day, in any dataset or in one, by the judge's id."""
    found = db.named_rows(
        LastError,
        """
        SELECT j.id AS judge_id, c.* FROM definitions j, LATERAL (
            SELECT error, created_at FROM (
                SELECT id, dataset_id, error, created_at FROM calls WHERE judge_id = j.id AND error IS NOT NULL
                ORDER BY id DESC LIMIT %(searched)s) AS newest
            WHERE dataset_id = coalesce(%(dataset)s::bigint, dataset_id) ORDER BY id DESC LIMIT 1) AS c
        WHERE j.kind = 'judge' AND c.created_at > now() - interval '1 day'
        """,
        dataset=dataset_id,
        searched=SEARCHED_ERRORS,
    )
    return {row.judge_id: row for row in found}
