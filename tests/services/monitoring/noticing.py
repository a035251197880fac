"""Look for alerts in every bot, whether or not its upkeep is due."""

from judgeforge_core.services.monitoring import drift_alerts, overview


def notice_incidents():
    for bot in overview.bots():
        drift_alerts.notice_incidents(bot)


def notice_drift():
    for bot in overview.bots():
        drift_alerts.notice_drift(bot)
