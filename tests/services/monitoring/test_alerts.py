"""Alerts, through Apprise to a webhook on loopback."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from judgeforge_core.domain.errors import SetupError
from judgeforge_core.services import upkeep
from judgeforge_core.services.monitoring import alert_delivery, alerts, weekly
from judgeforge_core.settings import today
from judgeforge_core.store import alerts as alert_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_states
from tests import build
from tests.provider import Http
from tests.services.monitoring.monitored import monitor, work
from tests.services.monitoring.streams import add_ratings, rated, today_is, traffic

SITE = "https://quality.example.test"
BAD_KEY = Http(401, {"error": {"message": "Incorrect API key provided.", "code": "invalid_api_key"}})


class Inbox(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Receiver)
        self.url, self.received, self.refusing = f"json://127.0.0.1:{self.server_port}", [], set()

    def about(self, words):
        return [message for _, message in self.received if words in message["title"]]


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path not in self.server.refusing:
            self.server.received.append((self.path, message))
        self.send_response(500 if self.path in self.server.refusing else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def inbox(database, configure):
    with Inbox() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        configure(JUDGEFORGE_ALERT_URLS=f"{server.url}/hook", JUDGEFORGE_PUBLIC_URL=SITE)
        yield server
        server.shutdown()


def keep_up():
    for _ in range(2):
        upkeep.review()
        upkeep.sweep()


def answers(count, start=0):
    return [{"id": f"i{n}", "input": f"Question {n}", "output": "Answer"} for n in range(start, start + count)]


def falling_bot(provider, first):
    monitor(provider)
    items = traffic([20] * 19, first=first)
    build.items(items, "live")
    add_ratings(rated(items, lambda number, place: place < (18 if number < 14 else 6)), "live")


def test_a_change_is_told_once_with_its_link(inbox, provider):
    falling_bot(provider, today() - timedelta(days=19))
    keep_up()
    with today_is(today() + timedelta(days=1)):
        keep_up()
    (message,) = inbox.about("live: correct fell from 90.0% to 30.0%")
    assert f"{SITE}/drift?dataset=live&metric=correct&judge=recorded&change=20" in message["message"]


def test_an_old_change_in_imported_history_is_no_news(inbox, provider):
    falling_bot(provider, today() - timedelta(days=60))
    keep_up()
    assert inbox.received == []


def test_the_weekly_summary_goes_out_once_a_week(inbox, provider):
    week = weekly.last_full_week()
    falling_bot(provider, week.last - timedelta(days=18))
    keep_up()
    (message,) = inbox.about("Quality review")
    assert "correct fell" in message["message"]
    assert message["message"].endswith(f"{SITE}/weekly?week={week.first}")
    with today_is(today() + timedelta(days=7)):
        keep_up()
    assert "No answer was scored" in inbox.about("Quality review")[1]["message"]


def test_a_pause_is_told_once_however_often_it_is_tried_and_again_after_a_recovery(inbox, provider):
    judge = monitor(provider)
    for start, answer, told in ((0, BAD_KEY, 1), (1, BAD_KEY, 1), (2, True, 1), (3, BAD_KEY, 2)):
        provider.answer = lambda _, answer=answer: answer
        judge_states.resume(judge.id)
        build.send(*answers(1, start))
        work(judge)
        keep_up()
        assert len(inbox.about("The judge model is paused")) == told
    assert inbox.about("paused")[0]["message"].endswith(f"{SITE}/queue")


def test_a_judge_without_its_key_is_told_as_paused(inbox, provider):
    judge_states.update(monitor(provider).id, missing_key="It has no key.")
    keep_up()
    assert len(inbox.about("The judge model is paused")) == 1


def test_a_spent_budget_is_told_once_a_day(inbox, provider):
    judge = monitor(provider, daily_calls=2)
    build.send(*answers(5))
    for days in (0, 1):
        with today_is(today() + timedelta(days=days)):
            work(judge)
            keep_up()
        assert len(inbox.about("has spent today's budget")) == days + 1
    assert inbox.about("budget")[0]["message"].endswith(f"{SITE}/monitors?dataset=live")


def test_a_backlog_is_one_event_until_it_clears(inbox, provider):
    def wait_an_hour():
        db.run("UPDATE run_items SET queued_at = queued_at - interval '1 hour'")
        keep_up()
        return len(inbox.about("A backlog is growing in live"))

    judge = monitor(provider)
    build.send(*answers(25))
    keep_up()
    assert not inbox.about("backlog")
    assert [wait_an_hour(), wait_an_hour()] == [1, 1]
    work(judge)
    keep_up()
    build.send(*answers(25, 25))
    assert wait_an_hour() == 2
    assert inbox.about("backlog")[0]["message"].endswith(f"{SITE}/queue?dataset=live")


def test_an_address_that_fails_is_tried_again_and_the_others_are_not_told_twice(inbox, configure, caplog):
    configure(JUDGEFORGE_ALERT_URLS=f"nonsense://x {inbox.url}/secret-token,{inbox.url}/b")
    alert_store.add("event", None, "Title", "Body", SITE)
    inbox.refusing.add("/secret-token")
    alert_delivery.deliver()
    assert [path for path, _ in inbox.received] == ["/b"]
    inbox.refusing.clear()
    alert_delivery.deliver()
    alert_delivery.deliver()
    assert [path for path, _ in inbox.received] == ["/b", "/secret-token"]
    assert "JUDGEFORGE_ALERT_URLS" in caplog.text
    assert "secret-token" not in caplog.text + str(alerts.recent())


def test_a_broken_upkeep_step_does_not_silence_alerts(inbox, monkeypatch, caplog):
    monkeypatch.setitem(upkeep._SHARED_PARTS, "anchors", [lambda: 1 / 0])
    alert_store.add("event", None, "Title", "Body", SITE)
    upkeep.sweep()
    assert len(inbox.received) == 1
    assert "ZeroDivisionError" in caplog.text


def test_a_test_message_arrives_or_says_what_to_set(inbox, configure):
    assert alert_delivery.send_test() == len(inbox.received) == 1
    configure(JUDGEFORGE_ALERT_URLS=None)
    with pytest.raises(SetupError, match="JUDGEFORGE_ALERT_URLS"):
        alert_delivery.send_test()
