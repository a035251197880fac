"""Review tasks, who holds them, and the labels and skips that Undo walks back.

No task is marked as done. It is done while its labels stand, so it follows every edit of its answer or scale.
"""

from collections.abc import Sequence
from typing import TypedDict

from judgeforge_core.domain.review import LaneCount, ReviewStep, ReviewTask
from judgeforge_core.domain.verdicts import Lane
from judgeforge_core.store import people
from judgeforge_core.store.conversations import IS_LAST_TURN
from judgeforge_core.store.postgres import db

HOLD_MINUTES = 10
# `Metric.missing_field`, of the revision `r` and the metric's version `v`.
HAS_WHAT_IT_NEEDS = rf"""(
    CASE WHEN v.spec->>'scope' = 'conversation' THEN {IS_LAST_TURN} ELSE
    (r.output IS NOT NULL OR 'true' IN (v.spec->>'requires_steps', v.spec->>'sees_all') AND r.steps::text <> '[]'
                             AND r.metadata->>'error' IS NULL) IS TRUE
    AND ((v.spec->>'requires_steps')::boolean IS NOT TRUE OR r.steps IS NOT NULL)
    AND (v.spec->>'type' <> 'pairwise' OR r.output_b IS NOT NULL)
    AND ((v.spec->>'requires_reference')::boolean IS NOT TRUE OR (r.reference ~ '\S') IS TRUE)
    AND ((v.spec->>'requires_context')::boolean IS NOT TRUE
         OR jsonb_path_exists(r.context::jsonb, '$[*] ? (@ like_regex "\\S")') IS TRUE) END)
"""
METRIC_IN_USE = """
    JOIN definitions m ON m.id = %(metric)s JOIN versions v ON (v.definition_id, v.version) = (m.id, m.version)
"""
_LANE = "t.dataset_id = %(dataset)s AND t.metric_id = %(metric)s AND t.lane = %(lane)s"
_SKIPS = "FROM review_steps s WHERE s.task_id = t.id AND s.review_id IS NULL"
# The people behind the names of the reviewer, a step and a claim.
_ME, _STEPPER, _HOLDER = people.person("%(rater)s"), people.person("s.rater"), people.person("c.rater")


def _states(which: str) -> str:
    """Give the query `states`: how each of these tasks `t` stands for the rater."""
    return f"""
        WITH labels AS MATERIALIZED (
            SELECT item_id, metric_id, lane, metric_schema_version, array_agg(rater) AS raters FROM standing_reviews
            WHERE dataset_id = %(dataset)s AND NOT settles
              -- An array, since the planner takes no join into the view.
              AND item_id = ANY(ARRAY(SELECT item_id FROM review_tasks t WHERE {which}))
              AND (NOT by_model OR (SELECT simulated FROM datasets WHERE id = %(dataset)s))
            GROUP BY 1, 2, 3, 4
        ), states AS (
            SELECT t.*, m.name AS metric, {HAS_WHAT_IT_NEEDS} AS complete, l.raters IS NOT NULL AS labelled,
                   ({_ME} = ANY(l.raters)) IS TRUE AS mine,
                   (SELECT max(s.id) {_SKIPS} AND {_STEPPER} = {_ME}) AS my_skip,
                   -- Whoever skipped an item does not keep it from the others.
                   r.expired_at IS NULL AND t.reviewers > coalesce(cardinality(l.raters), 0) + (
                       SELECT count(*) FROM review_claims c
                       WHERE c.task_id = t.id AND {_HOLDER} <> {_ME} AND ({_HOLDER} = ANY(l.raters)) IS NOT TRUE
                         AND c.since > now() - interval '{HOLD_MINUTES} minutes'
                         AND NOT EXISTS (SELECT {_SKIPS} AND {_STEPPER} = {_HOLDER})) AS wanted
            FROM review_tasks t
            JOIN definitions m ON m.id = t.metric_id AND NOT m.archived
            JOIN versions v ON (v.definition_id, v.version) = (m.id, m.version)
            JOIN revisions r ON r.item_id = t.item_id AND r.latest
            LEFT JOIN labels l ON (l.item_id, l.metric_id, l.lane, l.metric_schema_version)
                                = (t.item_id, t.metric_id, t.lane, v.schema_version)
            WHERE {which} AND (r.expired_at IS NULL OR l.raters IS NOT NULL)
        )
    """


class NewTask(TypedDict):
    dataset_id: int
    item_id: int
    metric_id: int
    lane: Lane
    draw_id: int | None  # the audit draw that chose it
    chance: float | None  # with which it was drawn
    reviewers: int


def add(tasks: Sequence[NewTask]) -> int:
    """Add tasks, in the order in which they will be offered. Gives how many were new."""
    columns = "dataset_id, item_id, metric_id, lane, draw_id, chance, reviewers"
    return db.run(
        f"""
        INSERT INTO review_tasks ({columns})
        SELECT {columns} FROM json_populate_recordset(null::review_tasks, %(rows)s) AS t
        WHERE (SELECT expired_at FROM revisions WHERE item_id = t.item_id AND latest) IS NULL
        ON CONFLICT DO NOTHING
        """,
        rows=db.as_json(tasks),
    )


def claim_next(dataset_id: int, metric_id: int, lane: Lane, rater: str, *, with_skipped: bool) -> ReviewTask | None:
    """Hold the task that this reviewer took last, else the first that needs another reviewer.

    Tasks whose labels were outdated come after the new ones, and the reviewer's own skips last, the oldest first.
    """
    with db.transaction():
        db.lock(f"review:{dataset_id}:{metric_id}:{lane}")
        found = db.objects(
            ReviewTask,
            f"""
            {_states(_LANE)}
            SELECT t.id, t.item_id, t.lane, t.chance, my_skip IS NOT NULL AS skipped FROM states t
            LEFT JOIN review_claims held ON held.task_id = t.id AND held.rater = %(rater)s
            WHERE complete AND wanted AND NOT mine AND (my_skip IS NULL OR held.since IS NOT NULL OR %(skipped)s)
            ORDER BY held.since DESC NULLS LAST, my_skip NULLS FIRST,
                     NOT labelled AND EXISTS (SELECT FROM review_steps WHERE task_id = t.id AND review_id IS NOT NULL),
                     t.id
            LIMIT 1
            """,
            dataset=dataset_id,
            metric=metric_id,
            lane=lane,
            rater=rater,
            skipped=with_skipped,
        )
        if found:
            hold(found[0].id, rater)
        return next(iter(found), None)


def hold(task_id: int, rater: str) -> None:
    sql = """
        INSERT INTO review_claims VALUES (%(task)s, %(rater)s, clock_timestamp())
        ON CONFLICT (task_id, rater) DO UPDATE SET since = excluded.since
    """
    db.run(sql, task=task_id, rater=rater)


def release(task_id: int, rater: str) -> None:
    db.run("DELETE FROM review_claims WHERE task_id = %(task)s AND rater = %(rater)s", task=task_id, rater=rater)


def add_skip(task_id: int, rater: str) -> None:
    people.add([rater])
    sql = "INSERT INTO review_steps (task_id, rater) SELECT id, %(rater)s FROM review_tasks WHERE id = %(task)s"
    db.run(sql, task=task_id, rater=rater)


def add_label(task_id: int, rater: str) -> None:
    """Make the label that this reviewer has just given the one that Undo takes back on this task."""
    db.run(
        f"""
        WITH earlier AS (
            DELETE FROM review_steps s WHERE task_id = %(task)s AND {_STEPPER} = {_ME} AND review_id IS NOT NULL)
        INSERT INTO review_steps (task_id, rater, review_id)
        SELECT t.id, h.rater, max(h.id) FROM review_tasks t JOIN human_reviews h USING (item_id, metric_id, lane)
        WHERE t.id = %(task)s AND h.rater = %(rater)s AND NOT h.settles GROUP BY t.id, h.rater
        """,
        task=task_id,
        rater=rater,
    )


def last_step(dataset_id: int, metric_id: int, lane: Lane, rater: str) -> ReviewStep | None:
    sql = f"""
        SELECT s.id, s.task_id, t.item_id, i.external_id AS item_name, s.review_id, h.value
        FROM review_tasks t JOIN review_steps s ON s.task_id = t.id JOIN items i ON i.id = t.item_id
        LEFT JOIN human_reviews h ON h.id = s.review_id
        WHERE {_LANE} AND {_STEPPER} = {_ME} ORDER BY s.id DESC LIMIT 1
    """
    return next(iter(db.objects(ReviewStep, sql, dataset=dataset_id, metric=metric_id, lane=lane, rater=rater)), None)


def remove_step(step_id: int) -> bool:
    """Delete a step. False if it was gone already."""
    return bool(db.run("DELETE FROM review_steps WHERE id = %(id)s", id=step_id))


def take_back(review_id: int, note: str = "") -> None:
    """Add the row that voids a label or settlement, on the revision and scale that it was given to.

    Nothing is added if a later row of the rater has taken its place, since that one would be voided instead.
    """
    same = "dataset_id, item_id, revision, metric_id, metric_version_id, metric_schema_version, rater, by_model"
    db.run(
        f"""
        INSERT INTO human_reviews ({same}, lane, chance, settles, conversation, note, rated_at)
        SELECT {same}, lane, chance, settles, conversation, %(note)s, greatest(clock_timestamp(), rated_at)
        FROM human_reviews h
        WHERE id = %(id)s AND NOT EXISTS (
            SELECT FROM human_reviews later
            JOIN revisions theirs ON (theirs.item_id, theirs.revision) = (later.item_id, later.revision)
            JOIN revisions own ON (own.item_id, own.revision) = (h.item_id, h.revision)
            WHERE (later.item_id, later.metric_id, later.metric_schema_version, later.lane, later.settles)
                = (h.item_id, h.metric_id, h.metric_schema_version, h.lane, h.settles)
              AND {people.labeller("later")} = {people.labeller("h")}
              AND (later.rated_at, later.id) > (h.rated_at, h.id)
              AND (theirs.input::jsonb, theirs.output, theirs.output_b)
                  IS NOT DISTINCT FROM (own.input::jsonb, own.output, own.output_b))
        """,
        id=review_id,
        note=note,
    )


def counts(dataset_id: int, rater: str = "") -> list[LaneCount]:
    return db.objects(
        LaneCount,
        f"""
        {_states("t.dataset_id = %(dataset)s")}
        SELECT metric, lane, count(*) AS tasks,
               count(*) FILTER (WHERE complete AND NOT labelled) AS owed,
               count(*) FILTER (WHERE NOT complete AND NOT labelled) AS incomplete,
               count(*) FILTER (WHERE complete AND wanted AND NOT mine AND my_skip IS NULL) AS open_to_me,
               count(*) FILTER (WHERE complete AND wanted AND NOT mine AND my_skip IS NOT NULL) AS skipped_by_me,
               count(*) FILTER (WHERE mine) AS mine
        FROM states GROUP BY metric_id, metric, lane ORDER BY metric_id, lane
        """,
        dataset=dataset_id,
        rater=rater,
    )


def metrics_by_dataset() -> dict[int, list[int]]:
    """Find the datasets that have tasks, each with the metrics of those, unless they are archived."""
    sql = """
        SELECT t.dataset_id, array_agg(DISTINCT t.metric_id) AS metric_ids FROM review_tasks t
        JOIN definitions m ON m.id = t.metric_id AND NOT m.archived GROUP BY 1
    """
    return {row.dataset_id: row.metric_ids for row in db.rows(sql)}


def queued(dataset_id: int, metric_id: int) -> set[int]:
    """Find the items that have a task in any lane."""
    sql = "SELECT item_id FROM review_tasks WHERE dataset_id = %(dataset)s AND metric_id = %(metric)s"
    return set(db.column(sql, dataset=dataset_id, metric=metric_id))


def unlabelled(dataset_id: int, metric_id: int, count: int) -> list[int]:
    """List the newest items that could be labelled on the metric, and have neither a person's label nor a task."""
    return db.column(
        f"""
        SELECT r.item_id FROM revisions r {METRIC_IN_USE}
        WHERE r.dataset_id = %(dataset)s AND r.latest AND r.expired_at IS NULL AND {HAS_WHAT_IT_NEEDS}
          AND NOT EXISTS (SELECT FROM standing_reviews
                          WHERE item_id = r.item_id AND dataset_id = %(dataset)s AND metric_id = %(metric)s
                            AND metric_schema_version = v.schema_version AND NOT by_model)
          AND NOT EXISTS (SELECT FROM review_tasks WHERE item_id = r.item_id AND metric_id = %(metric)s)
        ORDER BY r.created_at DESC, r.item_id DESC LIMIT %(count)s
        """,
        dataset=dataset_id,
        metric=metric_id,
        count=count,
    )
