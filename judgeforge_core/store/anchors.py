"""The items that are judged again each day, and their verdicts."""

from datetime import date
from typing import NamedTuple

from judgeforge_core.domain.metrics import Value
from judgeforge_core.store.postgres import db

MOST_ANCHORS = 1000


class AnchorCandidate(NamedTuple):
    item_id: int
    id: int  # of its latest revision


class AnchorVerdict(NamedTuple):
    anchor: int  # stands for the item in one revision
    day: date  # on which it was judged
    value: Value
    asked_with: str  # stands for the versions of the metric and the judge, and the run


def anchor_candidates(dataset_id: int, count: int, *, first: bool) -> list[AnchorCandidate]:
    """Pick a stream's first items, or a spread over a golden set, which may be sorted by label or topic."""
    order = "r.created_at, r.item_id" if first else "hashint8(r.item_id)"
    # An anchor never expires, so text that is about to must not become one.
    sql = """
        SELECT r.item_id, r.id FROM revisions r
        WHERE r.dataset_id = %(id)s AND r.latest AND r.output IS NOT NULL AND r.expired_at IS NULL
          AND r.created_at > coalesce((SELECT now() - make_interval(days => keep_days, hours => -1) FROM datasets
                                       WHERE id = %(id)s AND kind <> 'golden'), '-infinity')
    """
    return db.named_rows(AnchorCandidate, f"{sql} ORDER BY {order} LIMIT %(count)s", id=dataset_id, count=count)


def frozen_anchors(monitor_id: int, dataset_id: int) -> dict[int, int]:
    """Give the frozen revision of each of a monitor's anchors, by item."""
    sql = """
        SELECT a.item_id, a.revision_id FROM anchors a JOIN items i ON i.id = a.item_id
        WHERE a.monitor_id = %(monitor)s AND i.dataset_id = %(dataset)s ORDER BY 1
    """
    return {row.item_id: row.revision_id for row in db.rows(sql, monitor=monitor_id, dataset=dataset_id)}


def freeze_anchors(monitor_id: int, revisions: dict[int, int]) -> None:
    db.run(
        """
        INSERT INTO anchors SELECT %(monitor)s, * FROM unnest(%(items)s::bigint[], %(revisions)s::bigint[])
        ON CONFLICT DO NOTHING
        """,
        monitor=monitor_id,
        items=list(revisions),
        revisions=list(revisions.values()),
    )


def anchor_verdicts(
    dataset_id: int, metric_id: int, schema_version: int, judge_id: int, *, only_checks: bool
) -> list[AnchorVerdict]:
    """List the anchors' values that were asked for afresh, the oldest first."""
    checked = "SELECT item_id FROM anchors JOIN items ON items.id = item_id WHERE dataset_id = %(dataset)s"
    whole = f"SELECT id FROM items WHERE dataset_id = %(dataset)s ORDER BY id LIMIT {MOST_ANCHORS}"
    any_verdict = "coalesce(runs.purpose, '') NOT IN ('probe', 'experiment', 'trial')"
    purposes = "runs.purpose = 'anchor'" if only_checks else any_verdict
    return db.named_rows(
        AnchorVerdict,
        f"""
        SELECT s.item_id * 1000000 + s.revision AS anchor, (s.scored_at AT TIME ZONE %(zone)s)::date AS day, s.value,
               concat_ws(' ', s.metric_version_id, s.judge_version_id, s.run_id) AS asked_with
        FROM scores s LEFT JOIN runs ON runs.id = s.run_id
        WHERE s.item_id = ANY(ARRAY({checked if only_checks else whole})) AND s.judge_id = %(judge)s
          AND s.metric_id = %(metric)s AND s.metric_schema_version = %(schema)s AND s.status = 'ok' AND NOT s.reused
          AND s.ordering = 'AB' AND {purposes}
        ORDER BY s.scored_at
        """,
        dataset=dataset_id,
        metric=metric_id,
        schema=schema_version,
        judge=judge_id,
        zone=db.zone_name(),
    )


def paid_for_on(item_ids: list[int], day: date) -> set[int]:
    """Find those of the items that arrived on this day, were judged on it, or still wait for their judge."""
    sql = """
        SELECT id FROM unnest(%(items)s::bigint[]) AS wanted (id)
        WHERE EXISTS (SELECT FROM revisions WHERE item_id = wanted.id
                        AND (received_at AT TIME ZONE %(zone)s)::date = %(day)s OFFSET 0)
           OR EXISTS (SELECT FROM scores WHERE item_id = wanted.id AND counts AND run_id IS NOT NULL
                        AND (scored_at AT TIME ZONE %(zone)s)::date = %(day)s OFFSET 0)
           OR EXISTS (SELECT FROM run_items w JOIN runs ON runs.id = w.run_id
                      WHERE w.item_id = wanted.id AND w.state || '' IN ('pending', 'leased', 'waiting')
                        AND runs.purpose = 'monitor' OFFSET 0)
    """
    return set(db.column(sql, items=item_ids, day=day, zone=db.zone_name()))


def last_arrival(dataset_id: int) -> date | None:
    """Give the day on which the item with the newest answer was received."""
    sql = """
        SELECT (received_at AT TIME ZONE %(zone)s)::date FROM revisions
        WHERE dataset_id = %(dataset)s AND latest ORDER BY created_at DESC LIMIT 1
    """
    return next(iter(db.column(sql, dataset=dataset_id, zone=db.zone_name())), None)
