import pytest

from tests import build

pytestmark = pytest.mark.slow

COMMENT = "![x](http://elsewhere.invalid/x.png) **too slow** <b>really</b>"


def test_the_overview_leads_to_thumbs_down_that_the_judge_passed(app):
    build.metric()
    build.send(*({"id": f"i{n}", "input": f"Question {n}", "output": "Yes", "session_id": "s"} for n in range(4)))
    build.ratings([True, False, True, True], "live", rater="model", rater_kind="judge")
    thumbs = {"i0": False, "i1": False, "i2": True, "lost": True}
    sent = [{"item_id": name, "value": value, "comment": f"{name}: {COMMENT}"} for name, value in thumbs.items()]
    answer = app.page.request.post(f"{app.server.url}/api/feedback", data=sent, headers={"X-API-Key": "ingest-key"})
    assert answer.status == 202
    app.open(dataset="live").sees(
        "33.3%", "n=3 from 1 user or conversation", "75% of 4 answers got a thumb.", "Feedback waits for 1 item"
    )
    app.sees("Thumbs down, but the judge passed it: 1.")
    app.follow("Those that the judge passed").sees("1 matching.", f"Comment: i0: {COMMENT}")
    assert "feedback=down_but_passed" in app.page.url
    app.choose("Feedback", "Thumbs up").sees("1 matching.", "Question 2")
    app.follow("i2").sees("end user: thumbs up", "The user's comment", COMMENT)
    app.turn_to("explorer", dataset="live", item="i3", show="conversation").sees("on turn 2", f"i1: {COMMENT}")
    app.turn_to("data", dataset="live", view="Datasets")
    assert app.download("Feedback").read_text("utf-8-sig").count(COMMENT) == 3
