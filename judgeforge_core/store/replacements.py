"""Replacements of a monitor's judge, and the traffic that their samples are drawn from."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from judgeforge_core.domain.authors import present_author
from judgeforge_core.domain.bridges import Bridge
from judgeforge_core.domain.replacements import MOST_ITEMS, Replacement, State
from judgeforge_core.domain.runs import Plan
from judgeforge_core.store.calls import PaidCall
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer
from judgeforge_core.store.selection import Chosen

# Recent traffic is that of so many days, or so many items if that is more.
RECENT_DAYS, RECENT_ITEMS = 14, 2000
LONGEST_CONVERSATION = 100  # a session id that has more turns names something else
_BRIDGES = TypeAdapter(list[Bridge])


class Drawable(NamedTuple):
    revision_id: int
    item_pk: int
    created_at: datetime
    lot: str  # which the turns of a conversation share


class Party(NamedTuple):
    """A judge or jury that a monitor was switched from or to."""

    monitor_id: int
    kind: str
    name: str


def add(monitor_id: int, old: Plan, new_id: int, run_id: int, drawn_until: datetime) -> int:
    sql = """
        INSERT INTO replacements (monitor_id, old_id, new_id, old_pins, run_id, drawn_until, author)
        VALUES (%(monitor)s, %(old)s, %(new)s, %(pins)s, %(run)s, %(until)s, %(author)s) RETURNING id
    """
    about = {"monitor": monitor_id, "old": old.deciders[0].id, "new": new_id, "pins": db.as_json(old.pins())}
    return int(db.value(sql, run=run_id, until=drawn_until, author=present_author(), **about))


def by_id(replacement_id: int) -> Replacement | None:
    return next(iter(db.objects(_read, "SELECT * FROM replacements WHERE id = %(id)s", id=replacement_id)), None)


def of_monitor(monitor_id: int) -> list[Replacement]:
    """List a monitor's replacements, the one that changed last first."""
    sql = "SELECT * FROM replacements WHERE monitor_id = %(id)s ORDER BY changed_at DESC, id DESC"
    return db.objects(_read, sql, id=monitor_id)


def _read(bridges: object, **columns: Any) -> Replacement:
    return Replacement(bridges=_BRIDGES.validate_python(bridges), **columns)


def set_golden(replacement_id: int, golden_id: int | None, run_ids: list[int]) -> None:
    sql = "UPDATE replacements SET golden_id = %(golden)s, golden_run_ids = %(runs)s WHERE id = %(id)s"
    db.run(sql, id=replacement_id, golden=golden_id, runs=run_ids)


def set_state(replacement_id: int, state: State, bridges: Sequence[Bridge]) -> None:
    sql = """
        UPDATE replacements SET state = %(state)s, bridges = %(bridges)s, backfill_run_id = NULL,
                                changed_at = clock_timestamp(), author = %(author)s
        WHERE id = %(id)s
    """
    stored = db.as_json([asdict(bridge) for bridge in bridges])
    db.run(sql, id=replacement_id, state=state, bridges=stored, author=present_author())


def set_backfill(replacement_id: int, run_id: int) -> None:
    db.run("UPDATE replacements SET backfill_run_id = %(run)s WHERE id = %(id)s", id=replacement_id, run=run_id)


def parties() -> list[Party]:
    sql = """
        SELECT DISTINCT r.monitor_id, d.kind, d.name FROM replacements r
        JOIN definitions d ON d.id IN (r.old_id, r.new_id) WHERE r.state <> 'tried' ORDER BY 1, 2, 3
    """
    return db.named_rows(Party, sql)


def not_judged_before(chosen: Chosen, monitor_id: int, rater_id: int) -> Chosen:
    """Narrow to the items without a score by a judge that the monitor was switched from or to, other than this one."""
    sql = """
        SELECT DISTINCT party FROM replacements, unnest(ARRAY[old_id, new_id]) AS party
        WHERE monitor_id = %(monitor)s AND state <> 'tried' AND party <> %(rater)s
    """
    if not (earlier := db.column(sql, monitor=monitor_id, rater=rater_id)):
        return chosen
    scored = """
        SELECT FROM scores s WHERE s.item_id = r.item_id AND s.revision = r.revision AND s.counts
           AND s.judge_id = ANY(%(earlier_raters)s) OFFSET 0
    """
    return chosen.narrowed(f"NOT EXISTS ({scored})", earlier_raters=earlier)


def drawable(chosen: Chosen, versions: Sequence[tuple[int, int]], until: datetime | None) -> list[Drawable]:
    """List the recent items with a value from one of these metric and judge versions, in a random order.

    The order follows from the items' own names, so every candidate meets the same sample.
    """
    sql = f"""
        WITH newest AS (
            SELECT r.id, r.item_id, r.session, r.created_at FROM revisions r
            WHERE {chosen.where} AND r.created_at <= coalesce(%(drawn_until)s::timestamptz, 'infinity') AND EXISTS (
                SELECT FROM scores s
                WHERE s.item_id = r.item_id AND {has_answer("s.revision")} AND s.counts AND s.status = 'ok'
                  AND s.metric_version_id || ':' || s.judge_version_id = ANY(%(versions)s) OFFSET 0)
            ORDER BY r.created_at DESC, r.item_id DESC LIMIT {MOST_ITEMS}
        ), placed AS (
            SELECT n.*,
                   md5(CASE WHEN count(n.session) OVER (PARTITION BY n.session) BETWEEN 1 AND {LONGEST_CONVERSATION}
                            THEN n.session::text ELSE i.external_id END) AS lot,
                   rank() OVER (ORDER BY n.created_at DESC) <= {RECENT_ITEMS}
                       OR n.created_at > max(n.created_at) OVER () - interval '{RECENT_DAYS} days' AS is_recent
            FROM newest n JOIN items i ON i.id = n.item_id
        )
        SELECT id AS revision_id, item_id AS item_pk, created_at, lot FROM (
            SELECT *, bool_or(is_recent) OVER (PARTITION BY lot) AS is_drawable FROM placed) AS whole
        WHERE is_drawable ORDER BY lot, created_at
    """
    pairs = [f"{metric}:{judge}" for metric, judge in versions]
    return db.named_rows(Drawable, sql, versions=pairs, drawn_until=until, **chosen.values)


def sample(run_id: int) -> dict[int, int]:
    """Give the revisions in a run, by item."""
    sql = "SELECT item_id, max(revision_id) FROM run_items WHERE run_id = %(run)s GROUP BY 1"
    return {row[0]: row[1] for row in db.rows(sql, run=run_id)}


def calls_behind(score_ids: list[int]) -> list[PaidCall]:
    """List the calls behind these scores, a jury's members included. An imported score gives one of nulls."""
    sql = """
        WITH behind AS (
            SELECT given.call_id, given.fingerprint FROM scores s
            JOIN definitions d ON d.id = s.judge_id
            JOIN scores given ON (given.item_id, given.revision, given.metric_id) = (s.item_id, s.revision, s.metric_id)
             AND (given.id = s.id OR (d.kind = 'jury' AND given.run_id = s.run_id))
            WHERE s.id = ANY(%(ids)s)
        )
        SELECT judge_id, model, input_tokens, output_tokens, cached_tokens, cost FROM calls
        WHERE id IN (SELECT call_id FROM behind) AND (error IS NULL OR finish_reason IS NOT NULL)
        UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL FROM behind WHERE fingerprint IS NOT NULL
    """
    return db.named_rows(PaidCall, sql, ids=score_ids)
