"""Monitors, and what each has spent today."""

from dataclasses import dataclass
from datetime import date

from judgeforge_core.domain.monitors import Monitor, Origin, StoredMonitor
from judgeforge_core.domain.runs import Pins
from judgeforge_core.domain.text import name_key
from judgeforge_core.store.conversations import CONVERSATION_VERSIONS, IS_LAST_TURN
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen, tag_as_stored

SETTLE_SECONDS = 120
_TRACKED = """
    ARRAY(SELECT d.name FROM problem_metrics t JOIN definitions d ON d.id = t.metric_id
          WHERE t.monitor_id = monitors.id ORDER BY d.id)
"""
# A monitor draws whole conversations from its first conversation metric on, for good. Its runs tell when that was.
# What came earlier stays drawn item by item, unless it never drew in that way.
_BY_CONVERSATION_SINCE = """
    SELECT CASE
        WHEN NOT (%(whole_sessions)s OR coalesce(bool_or(is_whole), false)) THEN 'infinity'
        WHEN (array_agg(is_whole ORDER BY id))[1] IS NOT FALSE THEN '-infinity'
        ELSE coalesce(min(created_at) FILTER (WHERE is_whole), now()) END
    FROM (SELECT id, created_at, EXISTS (
              SELECT FROM versions v WHERE v.id = ANY(runs.metric_version_ids) AND v.spec ->> 'scope' = 'conversation'
          ) AS is_whole
          FROM runs WHERE dataset_id = %(drawn_from)s AND monitor_id = %(drawing_monitor)s AND purpose = 'monitor'
    ) AS own
"""
_ARRIVED = """
    CASE r.revision WHEN 1 THEN r.received_at
    ELSE (SELECT min(own.received_at) FROM revisions own WHERE own.item_id = r.item_id) END
"""
_LOT = f"""
    CASE WHEN r.session IS NOT NULL AND {_ARRIVED} >= ({_BY_CONVERSATION_SINCE})
         THEN uuid_hash_extended(r.session, 1) ELSE hashint8extended(r.item_id, 1) END
"""


@dataclass(frozen=True)
class DaySpend:
    calls: int  # made, or claimed and under way
    settled: int
    cost: float  # of the settled ones
    price: float  # of a call lately; 0 when none has had one

    @property
    def committed(self) -> float:
        return self.cost + (self.calls - self.settled) * self.price


_SCORED = """
    FROM scores s WHERE s.item_id = r.item_id AND s.revision = r.revision AND s.counts
      AND s.judge_id = %(rater)s AND s.metric_id = ANY(%(metrics)s)
"""
_HAS_SCORE = """
    EXISTS (SELECT FROM scores s WHERE s.item_id = r.item_id AND s.revision = r.revision
              AND s.judge_id = %(scored_by)s AND s.metric_id = ANY(%(scored_on)s) AND s.counts OFFSET 0)
"""
# Its conversation has changed since, and the monitor is not about to judge that again.
_HAS_STALE_VERDICT = f"""
    CASE WHEN r.session IS NOT NULL AND %(metrics)s::bigint[] && ARRAY(
        SELECT definition_id FROM versions WHERE id = ANY({CONVERSATION_VERSIONS}))
    THEN {IS_LAST_TURN}
        AND EXISTS (SELECT {_SCORED} AND s.metric_version_id = ANY({CONVERSATION_VERSIONS}) AND NOT EXISTS (
            SELECT FROM current_scores c
            WHERE (c.item_id, c.metric_id, c.judge_id) = (s.item_id, s.metric_id, s.judge_id) OFFSET 0) OFFSET 0)
        AND NOT EXISTS (SELECT FROM open_conversations o WHERE (o.monitor_id, o.session) = (%(by_monitor)s, r.session))
    ELSE false END
"""


def every(dataset_id: int | None = None) -> list[StoredMonitor]:
    where = "WHERE dataset_id = %(dataset)s" if dataset_id is not None else ""
    sql = f"""
        SELECT id, dataset_id, origin, spec, pins, swept_to, created_at, began_as_default, {_TRACKED} AS tracked
        FROM monitors {where} ORDER BY id
    """
    return [
        StoredMonitor(
            r.id,
            r.dataset_id,
            r.origin,
            Monitor.model_validate(r.spec),
            r.pins,
            r.swept_to,
            r.created_at,
            r.began_as_default,
            tuple(r.tracked),
        )
        for r in db.rows(sql, dataset=dataset_id)
    ]


def take_over_tracked(dataset_id: int, spec: Monitor, metrics: list[str]) -> None:
    """Have this monitor judge the tracked problems of one that it replaces."""
    sql = """
        UPDATE problem_metrics SET monitor_id = (
            SELECT id FROM monitors WHERE name_key = %(key)s AND dataset_id = %(dataset)s)
        WHERE metric_id IN (SELECT id FROM definitions WHERE kind = 'metric' AND name = ANY(%(metrics)s))
    """
    db.run(sql, key=name_key(spec.title), dataset=dataset_id, metrics=metrics)


def add(spec: Monitor, dataset_id: int, origin: Origin, pins: Pins | None = None) -> None:
    db.run(
        """
        INSERT INTO monitors (name_key, dataset_id, origin, spec, pins, began_as_default, swept_to)
        VALUES (%(key)s, %(dataset)s, %(origin)s, %(spec)s, %(pins)s, %(default)s,
                (SELECT coalesce(max(id), 0) FROM revisions))
        ON CONFLICT DO NOTHING
        """,
        dataset=dataset_id,
        origin=origin,
        default=origin == "default",
        **_values(spec, pins),
    )


def change(monitor_id: int, spec: Monitor, origin: Origin, pins: Pins | None) -> None:
    """Store a monitor's new terms. What came before is not swept up under them; it waits for a backfill."""
    db.run(
        """
        UPDATE monitors SET name_key = %(key)s, origin = %(origin)s, spec = %(spec)s, pins = %(pins)s,
                            swept_to = (SELECT coalesce(max(id), 0) FROM revisions)
        WHERE id = %(id)s
        """,
        id=monitor_id,
        origin=origin,
        **_values(spec, pins),
    )


def set_anchors(monitor_id: int, anchors: str | None) -> None:
    sql = "UPDATE monitors SET spec = jsonb_set(spec::jsonb, '{anchors}', %(anchors)s::jsonb) WHERE id = %(id)s"
    db.run(sql, id=monitor_id, anchors=db.as_json(anchors))


def set_pins(monitor_id: int, pins: Pins) -> None:
    db.run("UPDATE monitors SET pins = %(pins)s WHERE id = %(id)s", id=monitor_id, pins=db.as_json(pins))


def remove(monitor_id: int) -> None:
    """Delete a monitor, and cancel its queued work, which no budget would hold back. Its scores stay."""
    db.run("UPDATE runs SET cancelled = true WHERE monitor_id = %(id)s", id=monitor_id)
    db.run(
        """
        UPDATE run_items SET state = 'cancelled'
        WHERE state IN ('pending', 'waiting') AND run_id IN (SELECT id FROM runs WHERE monitor_id = %(id)s)
        """,
        id=monitor_id,
    )
    db.run("DELETE FROM monitors WHERE id = %(id)s", id=monitor_id)


def watched(chosen: Chosen, monitor: StoredMonitor, *, whole_sessions: bool) -> Chosen:
    """Narrow to the items that pass its filter and fall in its sample. An item is in the sample for good, or out.

    `whole_sessions` says that its plan now has a conversation metric.
    """
    chosen = filtered(chosen, monitor)
    if monitor.spec.sample < 1:
        chosen = chosen.narrowed(
            f"({_LOT} & 1048575) < %(sample)s * 1048576",
            sample=monitor.spec.sample,
            drawing_monitor=monitor.id,
            drawn_from=monitor.dataset_id,
            whole_sessions=whole_sessions,
        )
    return chosen


def filtered(chosen: Chosen, monitor: StoredMonitor) -> Chosen:
    if not monitor.spec.where:
        return chosen
    return chosen.narrowed("r.tags @> %(monitor_tags)s::text[]", monitor_tags=_stored_tags(monitor))


def kept_out_by(chosen: Chosen, monitor: StoredMonitor) -> Chosen:
    """Narrow to the items that do not pass its filter. One choice may be narrowed so for several monitors."""
    name = f"tags_of_{monitor.id}"
    return chosen.narrowed(f"NOT r.tags @> %({name})s::text[]", **{name: _stored_tags(monitor)})


def _stored_tags(monitor: StoredMonitor) -> list[str]:
    return [tag_as_stored(monitor.dataset_id, tag) for tag in monitor.spec.tags]


def count_unwatched(chosen: Chosen, monitor: StoredMonitor, *, whole_sessions: bool) -> tuple[int, int]:
    """Count the items that its filter keeps out, and those that pass it but are not in its sample."""
    passing = filtered(Chosen("true"), monitor)
    taken = watched(Chosen("true"), monitor, whole_sessions=whole_sessions)
    sql = f"""
        SELECT count(*) FILTER (WHERE ({passing.where}) IS NOT TRUE), count(*) FILTER (WHERE {passing.where})
        FROM revisions r WHERE {chosen.where} AND ({taken.where}) IS NOT TRUE
    """
    by_filter, by_sample = db.rows(sql, **chosen.values, **taken.values)[0]
    return by_filter, by_sample


def unqueued(chosen: Chosen, monitor_id: int, rater_id: int, metric_ids: list[int]) -> Chosen:
    """Narrow to the items on which the rater has no work for these metrics, and no score or a stale one."""
    return chosen.narrowed(
        f"""
        NOT EXISTS (SELECT FROM run_items w JOIN runs ON runs.id = w.run_id
                    WHERE w.item_id = r.item_id AND w.revision_id = r.id AND w.judge_id = %(rater)s
                      AND w.state IN ('pending', 'leased', 'waiting')
                      AND runs.purpose IN ('monitor', 'golden', 'requeue')
                      AND w.metric_version_ids && ARRAY(SELECT id FROM versions WHERE definition_id = ANY(%(metrics)s))
                    OFFSET 0)
        AND (NOT EXISTS (SELECT {_SCORED} OFFSET 0) OR {_HAS_STALE_VERDICT})
        """,
        by_monitor=monitor_id,
        rater=rater_id,
        metrics=metric_ids,
    )


def scored(chosen: Chosen, rater_id: int, metric_ids: list[int]) -> Chosen:
    """Narrow to the items on which the rater has a score for any of these metrics."""
    return chosen.narrowed(_HAS_SCORE, scored_by=rater_id, scored_on=metric_ids)


def unscored(chosen: Chosen, rater_id: int, metric_ids: list[int]) -> Chosen:
    return chosen.narrowed(f"NOT {_HAS_SCORE}", scored_by=rater_id, scored_on=metric_ids)


def missed(chosen: Chosen, monitor: StoredMonitor) -> Chosen:
    """Narrow to the items that came as traffic since its mark, and that it never queued."""
    return chosen.narrowed(
        """
        r.monitored AND r.id > %(mark)s AND NOT EXISTS (
            SELECT FROM run_items w JOIN runs ON runs.id = w.run_id
            WHERE w.item_id = r.item_id AND w.revision_id = r.id AND runs.monitor_id = %(monitor)s OFFSET 0)
        """,
        mark=monitor.swept_to,
        monitor=monitor.id,
    )


def advance(monitor: StoredMonitor) -> None:
    """Move its mark up to the revisions that are too old for a slow request to still commit below them."""
    db.run(
        """
        UPDATE monitors SET swept_to = greatest(swept_to, (
            SELECT id FROM revisions WHERE id > %(mark)s AND received_at < now() - make_interval(secs => %(settle)s)
            ORDER BY id DESC LIMIT 1))
        WHERE id = %(id)s
        """,
        id=monitor.id,
        mark=monitor.swept_to,
        settle=SETTLE_SECONDS,
    )


def with_calls_on(day: date) -> set[int]:
    return set(db.column("SELECT monitor_id FROM monitor_spend WHERE day = %(day)s AND calls > 0", day=day))


def spend(monitor_id: int, day: date) -> dict[int, DaySpend]:
    """Give a day's spend, by judge. Failed calls cost nothing, so the day's average would understate the price."""
    found = db.rows(
        """
        SELECT s.judge_id, s.calls, s.settled, s.cost, greatest(s.cost / greatest(s.settled, 1), (
            SELECT sum(t.cost) / nullif(sum(t.calls - t.unpriced), 0) FROM call_totals t
            WHERE t.dataset_id = m.dataset_id AND t.judge_id = s.judge_id AND t.hour > now() - interval '2 hours'))
        FROM monitor_spend s JOIN monitors m ON m.id = s.monitor_id WHERE m.id = %(id)s AND s.day = %(day)s
        """,
        id=monitor_id,
        day=day,
    )
    return {judge_id: DaySpend(*figures) for judge_id, *figures in found}


def charge(monitor_id: int, day: date, judge_id: int, calls: int, settled: int = 0, cost: float = 0) -> None:
    db.run(
        """
        INSERT INTO monitor_spend AS s SELECT id, %(day)s, %(judge)s, %(calls)s, %(settled)s, %(cost)s
        FROM monitors WHERE id = %(id)s
        ON CONFLICT (monitor_id, day, judge_id) DO UPDATE
        SET calls = s.calls + excluded.calls, settled = s.settled + excluded.settled, cost = s.cost + excluded.cost
        """,
        id=monitor_id,
        day=day,
        judge=judge_id,
        calls=calls,
        settled=settled,
        cost=cost,
    )


def write_off(judge_id: int) -> None:
    """Count the calls that a dead worker had claimed as made, at the day's average price."""
    db.run(
        """
        UPDATE monitor_spend SET cost = cost + (calls - settled) * cost / greatest(settled, 1), settled = calls
        WHERE judge_id = %(judge)s AND calls > settled
        """,
        judge=judge_id,
    )


def _values(spec: Monitor, pins: Pins | None) -> dict[str, str | None]:
    return {"key": name_key(spec.title), "spec": spec.model_dump_json(), "pins": db.as_json(pins) if pins else None}
