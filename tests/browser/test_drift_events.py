from tests.services.monitoring.test_events import TOPICS, day, traffic


def test_a_manager_reads_an_incident_and_a_segments_fall(app):
    def passes(number, place):
        if number == 19 and 30 <= place < 70:
            return 0.05
        return 0.1 if 12 <= number <= 14 and place % TOPICS == 4 else 0.92

    traffic(passes)
    app.open("drift", dataset="live").sees("broke", "All traffic, by day")
    app.page.screenshot(path="/tmp/d-inc.png", full_page=True)
    app.follow("topic=t4").sees("10% of the traffic", "It was over after", "Answers from after the fall")
    app.page.screenshot(path="/tmp/d-seg.png", full_page=True)
    app.open("drift", dataset="live", days="custom", **{"from": day(0), "to": day(8)}).sees("Nothing new showed")
