"""Alerts, one for each event, and where each was sent."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.store.postgres import db


@dataclass(frozen=True)
class Alert:
    id: int
    title: str
    body: str
    link: str
    sent_to: list[str]
    created_at: datetime
    dataset_id: int | None = None


def add(event: str, dataset_id: int | None, title: str, body: str, link: str) -> bool:
    """Store an event's alert. False if the event has had one."""
    sql = """
        INSERT INTO alerts (event, dataset_id, title, body, link)
        SELECT %(event)s, %(dataset)s, %(title)s, %(body)s, %(link)s
        WHERE NOT EXISTS (SELECT FROM alerts WHERE event = %(event)s) ON CONFLICT DO NOTHING
    """
    return bool(db.run(sql, event=event, dataset=dataset_id, title=title, body=body, link=link))


def end_event(event: str) -> None:
    """End an event, so that the same thing happening again is a new one. Its alert stays."""
    db.run("UPDATE alerts SET event = event || ':ended:' || id WHERE event = %(event)s", event=event)


def withdraw(event: str) -> None:
    """Remove an event's alert, unless an address has it already."""
    db.run("DELETE FROM alerts WHERE event = %(event)s AND cardinality(sent_to) = 0", event=event)


class Unsent(NamedTuple):
    event: str
    dataset_id: int


def unsent(pattern: str, since: datetime) -> list[Unsent]:
    """List the bots' alerts that no address has, of the events that are LIKE the pattern."""
    sql = """
        SELECT event, dataset_id FROM alerts
        WHERE event LIKE %(pattern)s AND cardinality(sent_to) = 0 AND created_at > %(since)s AND dataset_id IS NOT NULL
    """
    return db.named_rows(Unsent, sql, pattern=pattern, since=since)


def has_alert(events: list[str]) -> bool:
    return bool(db.value("SELECT count(*) FROM alerts WHERE event = ANY(%(events)s)", events=events))


def alerts(limit: int) -> list[Alert]:
    """List the alerts, the newest first."""
    sql = "SELECT id, title, body, link, sent_to, created_at, dataset_id FROM alerts ORDER BY id DESC LIMIT %(limit)s"
    return db.objects(Alert, sql, limit=limit)


def claim_delivery(alert_id: int, target: str) -> bool:
    """Mark an alert as sent to a target, and lock it. The caller rolls back if sending fails."""
    sql = "UPDATE alerts SET sent_to = sent_to || %(target)s::text WHERE id = %(id)s AND %(target)s <> ALL(sent_to)"
    return bool(db.run(sql, id=alert_id, target=target))
