"""Store one alert for each event in a bot's scores, whichever detector saw it first."""

import hashlib
from datetime import date, timedelta

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.whose import alert_subject
from judgeforge_core.services import links
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring import drift, events, failing_users, incidents, overview, troubles
from judgeforge_core.services.monitoring.events import Event, Sign
from judgeforge_core.services.monitoring.failing_users import FailingUser
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.services.monitoring.loud_users import LoudUser
from judgeforge_core.services.monitoring.problems import fixes
from judgeforge_core.services.monitoring.sentences import alerts as sentences
from judgeforge_core.settings import today, zone
from judgeforge_core.stats.changes import Change
from judgeforge_core.store import alerts as alert_store
from judgeforge_core.store import fixes as fix_store

NEWS_DAYS = 7
RETURN_DAYS = 28  # that it may take to find a problem back


def notice_incidents(dataset: Dataset) -> None:
    """Announce a collapse at once. It reads little, and runs each minute."""
    lately = Period(today() - timedelta(days=1), today() + timedelta(days=1))  # a sender's clock may be ahead
    if dataset.simulated or not overview.is_bot(dataset):
        return
    found = troubles.incidents_in(dataset, lately)
    # Only the whole history tells whether it is part of an event that is known already. That is asked once.
    known = [] if all(_is_announced(dataset, each) for each in found) else drift.History(dataset).events
    for event in found:
        address = (event.lead.series.key, events.address(event.lead))
        whole = (each for each in known if address in {(s.series.key, events.address(s)) for s in each.signs})
        if not _is_announced(dataset, event):
            _announce(dataset, next(whole, event))
        _keep_incidents(dataset, event)


def notice_drift(dataset: Dataset) -> None:
    """Announce a change once its day is over: half a day can show one that the whole does not."""
    news = Period.ending(today() - timedelta(days=1), NEWS_DAYS)
    if dataset.simulated or not overview.is_bot(dataset):
        return
    history = drift.History(dataset, news_from=news.first)
    for event in history.events:
        if any(events.detected_on(sign) in news for sign in event.signs):
            _announce(dataset, event)
            _keep_incidents(dataset, event)
    for watch in history.reported:
        for loud in watch.loud_users:
            if loud.first <= news.last and loud.last >= news.first:
                _announce_user(dataset, loud, *sentences.one_users_trouble(loud))
        for move in watch.hidden_judge_changes:
            keys = _change_keys(dataset, watch.series, move)
            if date.fromordinal(move.detected) in news and not alert_store.has_alert(keys):
                title = sentences.of_bot(dataset.name, sentences.judge_changed(watch.series.title))
                link = _link(dataset, watch.series)
                alert_store.add(keys[0], dataset.id, title, watch.hidden_sentence(move), link)
    for failing in failing_users.find(dataset, history.traffic.current_scores, news):
        if failing.is_alone:
            _announce_user(dataset, failing, *sentences.one_users_failures(failing))
    for rise in history.rises:
        keys = _around(f"rise:{dataset.id}:{rise.kind}:{rise.judge}", rise.start.toordinal(), 2)
        if rise.detected >= news.first and not alert_store.has_alert(keys):
            title, link = sentences.of_bot(dataset.name, rise.what), links.url("drift", dataset=dataset.name)
            alert_store.add(keys[0], dataset.id, title, rise.consequence, link)


def _is_announced(dataset: Dataset, event: Event) -> bool:
    if any(isinstance(sign, Incident) and sign.is_announced for sign in event.signs):
        return True
    return alert_store.has_alert([key for sign in event.signs for key in _keys(dataset, sign)])


def _keep_incidents(dataset: Dataset, event: Event) -> None:
    for sign in event.signs:
        if isinstance(sign, Incident) and not sign.is_announced:
            incidents.keep_announced(dataset, sign)


def _announce_user(dataset: Dataset, found: LoudUser | FailingUser, title: str, body: str) -> None:
    """Store one alert for a user's trouble in all metrics. It holds no id, since alerts outlive items."""
    subject = alert_subject(dataset.id, found.field, found.user)
    days = range(found.first.toordinal() - NEWS_DAYS, found.last.toordinal() + 1)
    if not alert_store.has_alert([f"{subject}:{day}" for day in days]):
        key = f"{subject}:{found.first.toordinal()}"
        link = _link(dataset, found.series) if found.series else links.url("drift", dataset=dataset.name)
        alert_store.add(key, dataset.id, sentences.of_bot(dataset.name, title), body, link)


def _announce(dataset: Dataset, event: Event) -> None:
    """Store the event's alert, unless one of its signs has had one."""
    news = event.signs
    if event.fall_at_fix:  # the fix's own alert stands for all that got better with it
        news = tuple(sign for sign in news if isinstance(sign, Incident) or sign.is_worse is not False)
    if not news or _is_announced(dataset, event) or _is_a_return(dataset, event):
        return
    event = Event(news)
    lead = event.lead
    link = _link(dataset, lead.series, events.address(lead))
    key = _key_of_harm(dataset, event) or _keys(dataset, lead)[0]
    alert_store.add(key, dataset.id, sentences.of_bot(dataset.name, event.what), lead.evidence, link)


def _key_of_harm(dataset: Dataset, event: Event) -> str | None:
    """A problem's rise at its fix shares one alert with the verdict "Worse", whichever of them shows first."""
    keys = [
        fixes.harm_event(dataset, metric_id, start - timedelta(days=later))
        for metric_id, start in _worsenings(event)
        for later in range(-1, events.SAME_METRIC_DAYS + 1)
    ]
    for fix in fix_store.shipped(dataset.id):
        key = fixes.harm_event(dataset, fix.metric_id, fix.shipped_at.astimezone(zone()).date())
        if fix.status == "fix shipped" and key in keys:
            fixes.settle(dataset, afresh=True)  # the verdict's words say more
            return key
    return next((key for key in keys if alert_store.has_alert([key])), None)


def _worsenings(event: Event) -> list[tuple[int, date]]:
    """List the metrics that got worse in it, each with the day."""
    return [
        (sign.series.metric.id, events.first_day(sign))
        for sign in event.signs
        if isinstance(sign, Incident) or sign.is_worse
    ]


def _is_a_return(dataset: Dataset, event: Event) -> bool:
    """Tell whether a problem came back in it, which has an alert of its own."""
    starts = _worsenings(event)
    if any(fix.status == "fixed" and fix.metric_id in dict(starts) for fix in fix_store.shipped(dataset.id)):
        fixes.settle(dataset, afresh=True)  # or that alert would follow this one by a few minutes
    return any(
        fix.back_on and -events.SAME_METRIC_DAYS <= (fix.back_on - start).days <= RETURN_DAYS
        for fix in fix_store.shipped(dataset.id)
        for metric_id, start in starts
        if fix.metric_id == metric_id and (fix.shipped_at.date() - start).days <= events.SAME_METRIC_DAYS
    )


def _keys(dataset: Dataset, sign: Sign) -> list[str]:
    """List the key of a sign's alert, and then those that it may have had: late scores move its dates a little."""
    if isinstance(sign, Incident):
        start, end = (int(each.timestamp()) // 3600 for each in (sign.start, sign.end or sign.detected))
        return [f"incident:{dataset.id}:{hour}" for hour in (start, start - 1, *range(start + 1, end + 1))]
    if sign.within:
        # A digest, since a segment's value is an item's text, which must go with its items.
        segment = _digest(sign.within.segment)
        return _around(f"segment:{dataset.id}:{sign.series.metric.id}:{segment}", sign.change.start, NEWS_DAYS)
    return _change_keys(dataset, sign.series, sign.change)


def _change_keys(dataset: Dataset, series: Series, change: Change) -> list[str]:
    """It may have been announced under a judge that has been replaced since."""
    subjects = (f"drift:{dataset.id}:{series.metric.id}:{each}:{change.shift > 0}" for each in series.rater_ids)
    return [key for subject in subjects for key in _around(subject, change.detected, NEWS_DAYS)]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _around(subject: str, day: int, reach: int) -> list[str]:
    return [f"{subject}:{day + step}" for step in sorted(range(-reach, reach + 1), key=abs)]


def _link(dataset: Dataset, series: Series, change: str | None = None) -> str:
    return links.url("drift", dataset=dataset.name, metric=series.metric.name, judge=series.rater.name, change=change)
