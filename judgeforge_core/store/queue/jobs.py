"""procrastinate's tables, as far as other transactions write or read them."""

from collections.abc import Iterable
from datetime import datetime

from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_lock

STALLED_SECONDS = 20


def defer(task: str, once: str, **arguments: int) -> None:
    """Queue a job in the caller's transaction, unless one named `once` is waiting already."""
    db.run(
        """
        INSERT INTO procrastinate_jobs (queue_name, task_name, queueing_lock, args)
        VALUES ('default', %(task)s, %(once)s, %(arguments)s) ON CONFLICT DO NOTHING
        """,
        task=task,
        once=once,
        arguments=db.as_json(arguments),
    )


def defer_upkeep(part: str, dataset_id: int | None) -> None:
    """Queue a part of the upkeep, unless it is waiting already. It does not start while the same one is under way."""
    db.run(
        """
        INSERT INTO procrastinate_jobs (queue_name, task_name, lock, queueing_lock, args)
        VALUES ('default', 'upkeep', %(name)s, %(name)s, %(arguments)s) ON CONFLICT DO NOTHING
        """,
        name=f"upkeep:{part}:{dataset_id}",
        arguments=db.as_json({"part": part, "dataset_id": dataset_id}),
    )


def wake(judge_ids: Iterable[int]) -> None:
    """Ask for a drain job for each judge that nobody is draining.

    The job has no queueing lock, because a transaction that waits on another's uncommitted job would make
    ingest requests take turns. A second job finds the judge taken, and ends. Schedules go first.
    """
    # The subquery hides the number of ids, or Postgres would plan anew for each call.
    db.run(
        f"""{db.PREPARED}
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, args)
        SELECT 'default', 'drain', -1, jsonb_build_object('judge_id', id)
        FROM unnest((SELECT %(ids)s::bigint[])) AS j (id)
        WHERE id NOT IN (SELECT judge_id FROM ({judge_lock.HOLDERS}) AS holders)
          AND NOT EXISTS (SELECT FROM procrastinate_jobs
                          WHERE status = 'todo' AND task_name = 'drain' AND args = jsonb_build_object('judge_id', j.id))
          AND NOT EXISTS (SELECT FROM judge_states WHERE judge_id = j.id AND paused_reason IS NOT NULL
                          AND (probe_at IS NULL OR probe_at > now()))
        """,
        ids=sorted(set(judge_ids)),
    )


def heartbeats() -> dict[int, datetime]:
    """Tell when each live worker last reported."""
    sql = """
        SELECT id, last_heartbeat FROM procrastinate_workers
        WHERE last_heartbeat > now() - make_interval(secs => %(stalled)s) ORDER BY id
    """
    return {found.id: found.last_heartbeat for found in db.rows(sql, stalled=STALLED_SECONDS)}
