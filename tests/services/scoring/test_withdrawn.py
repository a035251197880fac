"""An item that is erased, expired or masked while it waits in a worker is not sent, and no echo of it is kept."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from judgeforge_core.domain.quotes import without_echo
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import expiring, user_data
from judgeforge_core.services.scoring import lease
from judgeforge_core.services.setup import connections, expiry_setting, mask_setting
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_states
from tests import build
from tests.processes import until
from tests.provider import Http
from tests.services.runs.live import watch, work

SECRET = "greta@example.com"


@pytest.fixture
def waiting(database, provider):
    build.judge(provider, max_in_flight=1)
    watch()
    mask_setting.change(datasets.get("live"), "off")
    row = {"output": "Noted.", "created_at": "2026-03-16T12:00:00Z", "metadata": {"user_id": "u-greta"}}
    build.send(*(row | {"id": f"i{n}", "input": f"Greta Lindqvist of Storgatan {n} is {SECRET}"} for n in range(30)))


def expire():
    expiry_setting.change(datasets.get("live"), 30)
    expiring.expire_due()


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize(
    "withdraw",
    [lambda: user_data.erase(["user_id=u-greta"]), expire, lambda: mask_setting.change(datasets.get("live"), "judge")],
    ids=["erased", "expired", "masked"],
)
def test_claimed_items_behind_a_slow_call_are_not_sent_as_they_were(provider, monkeypatch, withdraw):
    may_answer, looks = threading.Event(), []
    screen = lease.Lease.mark_withdrawn
    monkeypatch.setattr(lease, "REFRESH_SECONDS", 0)
    monkeypatch.setattr(lease.Lease, "mark_withdrawn", lambda *given: looks.append(screen(*given)))

    async def slowly(asked):
        await asyncio.to_thread(may_answer.wait, 60)

    provider.answer = slowly
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work, "model")
        until(lambda: provider.asked)
        withdraw()
        before = len(looks)
        until(lambda: len(looks) > before + 1)
        may_answer.set()
        working.result()
    assert sum(SECRET in asked.user for asked in provider.asked) == 1


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize("status", [401, 503])
def test_the_reason_of_a_pause_does_not_repeat_the_item(provider, status):
    provider.answer = lambda asked: Http(status, {"error": {"message": f"No way for: {asked.part('input')}"}})
    work("model")
    (reason,) = (each.paused_reason for each in connections.states().values())
    assert f"HTTP {status}: Its words repeat an item" in reason
    assert not any(word in reason for word in ("Greta", "Storgatan", "greta"))


def test_expiry_keeps_the_reason_of_a_pause_that_shares_only_our_own_words_with_an_item(database, provider):
    judge = build.judge(provider)
    reason = "Every call fails. The provider failed. HTTP 503: down"
    judge_states.update(judge.id, paused_reason=reason, paused_at=datetime.now(UTC))
    old = {"id": "a", "input": "Why do I get HTTP 503?", "output": "Wait.", "created_at": "2026-03-16T12:00:00Z"}
    build.items([old], "live")
    expire()
    assert expiry_setting.state(datasets.get("live")).expired == 1
    assert db.value("SELECT paused_reason FROM judge_states") == reason


@pytest.mark.parametrize("asked", ["Søren Bjørnstad\nLeukämie seit März", "i have hiv", f"write to {SECRET}"])
@pytest.mark.parametrize("echo", [json.dumps, ascii, lambda text: text[:15]])
def test_an_echo_is_found_escaped_or_cut_and_other_words_stay(asked, echo):
    assert without_echo(f"Refused. HTTP 401: Bad input {echo(asked)}", asked).startswith("Refused. HTTP 401: Its words")
    assert without_echo("Refused. HTTP 401: Incorrect API key.", asked) == "Refused. HTTP 401: Incorrect API key."
