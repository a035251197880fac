"""Send the stored alerts to the addresses in JUDGEFORGE_ALERT_URLS, once to each."""

import hashlib
import logging
import re
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlencode

from judgeforge_core.domain.errors import InputError, SetupError
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access, links
from judgeforge_core.services.catalog import masking
from judgeforge_core.services.monitoring import alert_failures
from judgeforge_core.services.monitoring.problems import fixes
from judgeforge_core.settings import settings
from judgeforge_core.store import alerts as alert_store
from judgeforge_core.store.alerts import Alert
from judgeforge_core.store.postgres import db

log = logging.getLogger(__name__)
DELIVER_WITHIN = timedelta(days=1)
PART_CHARACTERS = 1900  # a webhook may lead to a chat whose limit Apprise cannot know
MARGIN = 30  # for a part's number, and what a service puts between title and text
# An address that hangs must not hold up the upkeep. After this many failures and seconds, it waits for the next round.
GIVE_UP_FAILURES = 3
GIVE_UP_SECONDS = 20


def targets() -> list[str]:
    return [url for url in re.split(r"\s+|,(?=\s*\w+://)", settings().judgeforge_alert_urls) if url]


def deliver() -> None:
    """Send what each address still lacks. An alert that fails is tried again for a day, and holds back no other."""
    if targets():
        fixes.withdraw_outdated_alerts(datetime.now(UTC) - DELIVER_WITHIN)
    for url in targets():
        started, failures = time.monotonic(), 0
        for alert in reversed(alert_store.alerts(100)):
            if _target(url) in alert.sent_to or datetime.now(UTC) - alert.created_at >= DELIVER_WITHIN:
                continue
            if not _deliver_alert(url, _masked(alert)):
                failures += 1
            if failures >= GIVE_UP_FAILURES and time.monotonic() - started > GIVE_UP_SECONDS:
                break
        if failures:
            log.warning(_problem(url))


def reached(alert: Alert) -> int:
    """Count the addresses that have the whole alert. The receipt of a part is the address's, a colon and a number."""
    return sum(":" not in receipt for receipt in alert.sent_to)


@access.needs("edit")
def send_test() -> int:
    if not targets():
        raise SetupError("Set JUDGEFORGE_ALERT_URLS to one or more Apprise addresses, and start JudgeForge again.")
    for url in targets():
        _send(url, "JudgeForge can reach you", f"Alerts will arrive here.\n{links.url('queue')}")
    return len(targets())


def _masked(alert: Alert) -> Alert:
    """One of no single dataset, such as the weekly review's, may quote any of them."""
    masker = Masker(masking.of(alert.dataset_id) if alert.dataset_id else masking.strictest(masking.every().values()))
    address, _, query = alert.link.partition("?")
    pairs = parse_qsl(query)
    try:
        title, body = masker.value([alert.title, alert.body])
        kept = [(name, value) for name, value in pairs if masker.value(value) == value]
    except InputError as error:
        return replace(alert, title="An alert could not be masked", body=str(error), link=address)
    return replace(alert, title=title, body=body, link=alert.link if kept == pairs else f"{address}?{urlencode(kept)}")


def _deliver_alert(url: str, alert: Alert) -> bool:
    """Send an alert whole, or in parts if it is too long for the service or is long and refused.

    Each part is recorded as it is sent. Apprise's own splitting would repeat the first ones whenever a later one fails.
    """
    import apprise

    if (service := apprise.Apprise.instantiate(url)) is None:
        return False
    target, text = _target(url), f"{alert.body}\n{alert.link}"
    length = len(alert.title) + len(text) + MARGIN
    part_length = min(service.body_maxlen, PART_CHARACTERS)
    # An address with `overflow=` has its own rule for long texts.
    if length <= part_length or service.overflow_mode != apprise.OverflowMode.UPSTREAM:
        return _send_once(url, alert, target, alert.title, text)
    begun = f"{target}:1" in alert.sent_to
    if length <= service.body_maxlen and not begun and _send_once(url, alert, target, alert.title, text):
        return True
    title = shorten(alert.title, min(part_length // 3, 200))
    parts = _split(text, part_length - len(title) - MARGIN)
    for number, part in enumerate(parts, start=1):
        if not _send_once(url, alert, f"{target}:{number}", f"{title} ({number}/{len(parts)})", part):
            return False
    alert_store.claim_delivery(alert.id, target)
    return True


def _split(text: str, length: int) -> list[str]:
    """Cut a text into parts of at most `length`: between lines where it can, else between words."""
    length = max(length, 1)
    pieces = re.findall(rf"(?s).{{1,{length}}}(?:\n|\Z)|.{{1,{length}}} |.{{{length}}}", text)
    return [piece.strip() for piece in pieces if piece.strip()]


def _send_once(url: str, alert: Alert, receipt: str, title: str, text: str) -> bool:
    """Send a message unless the alert already has its receipt. False if the address did not take it."""
    try:
        with db.transaction():
            if alert_store.claim_delivery(alert.id, receipt):
                _send(url, title, text)
    except SetupError:
        return False
    return True


def _send(url: str, title: str, text: str) -> None:
    import apprise

    notifier = apprise.Apprise()
    with alert_failures.explained() as reasons:
        sent = notifier.add(url) and notifier.notify(text, title, body_format=apprise.NotifyFormat.TEXT)
    if not sent:
        raise SetupError(_problem(url, *reasons[:1]))


def _target(url: str) -> str:
    """Name an address without storing it, since it holds a token."""
    return hashlib.sha256(url.encode()).hexdigest()[:16]


def _problem(url: str, advice: str = "Check it.") -> str:
    return f"Could not notify the {url.partition('://')[0][:12]} address in JUDGEFORGE_ALERT_URLS. {advice}"
