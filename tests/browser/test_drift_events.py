import pytest

from tests.services.monitoring.test_events import day, traffic

pytestmark = pytest.mark.slow


def test_a_manager_reads_a_segments_fall_and_an_incident(app):
    def shop(number, place):
        return {"shop": "outlet" if place % 20 == 4 else "main", "bot": "v2" if number == 9 and place >= 30 else "v1"}

    def passes(number, place):
        is_broken = (number == 9 and 30 <= place < 70) or (number >= 16 and place % 20 == 4)
        return 0.05 if is_broken else 0.92

    traffic(passes, about=shop)
    app.open("drift", dataset="live").sees("In shop=outlet alone", "5% of the traffic", "Answers from after the fall")
    app.sees("Answers broke", "the traffic went from bot=v1 to bot=v2").follow("Open its chart").sees(
        "Answers from that time", "It was detected on", "All traffic, by day"
    )
    app.open("", dataset="live", days="30").sees("Got worse", "In shop=outlet alone", "Answers broke")
    app.open("drift", dataset="live", days="custom", **{"from": day(0), "to": day(7)}).sees("Nothing new showed")
