"""An outage holds the judge and costs nothing. Items that always fail hold nothing."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.runs import Progress
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.monitoring import alerts
from judgeforge_core.services.runs import budgets, queue, runs
from judgeforge_core.services.scoring import tasks, trials
from judgeforge_core.services.setup import connections
from judgeforge_core.settings import zone
from judgeforge_core.store import calls
from judgeforge_core.store.postgres import db
from judgeforge_core.worker import drain
from tests import build
from tests.processes import until
from tests.provider import HANG, Http, StandIn, Text
from tests.services.runs.live import edit, send, values, watch, work
from tests.services.scoring.checks import assert_whole, launch

pytestmark = pytest.mark.usefixtures("lab")
DOWN = Http(503, {"error": {"message": "Service unavailable."}})
BROKEN = Http(500, {"error": {"message": "Something broke."}})
ODD = Http(400, {"error": {"message": "A reason that nobody has seen yet."}})


@pytest.fixture(autouse=True)
def _in_a_hurry(monkeypatch, configure):
    monkeypatch.setattr(tasks, "FIRST_RETRY_SECONDS", 0.02)
    configure(JUDGEFORGE_OUTAGE_WAIT=0)


def reason():
    return next((state.paused_reason for state in connections.states().values()), None)


def probe_now():
    db.run("UPDATE judge_states SET probe_at = now() WHERE probe_at IS NOT NULL")


def drained():
    """Works until nothing waits or the judge is held."""
    probe_now()
    while True:
        work("model")
        if reason() or not queue.waiting():
            return


@pytest.mark.parametrize("answer", [DOWN, BROKEN, ODD, HANG], ids=["503", "500", "400", "hang"])
@pytest.mark.parametrize("in_flight", [1, 16])
def test_an_outage_holds_the_judge_and_every_item_is_scored_after_it(provider, monkeypatch, answer, in_flight):
    # Longer than a claim takes, or the first items would use up their attempts before others are tried.
    monkeypatch.setattr(tasks, "FIRST_RETRY_SECONDS", 0.5)
    build.judge(provider, timeout=0.2 if answer is HANG else 60, max_in_flight=in_flight)
    monitor = watch()
    provider.answer = lambda asked: answer
    send(40)
    drained()
    (waiting,) = queue.waiting()
    assert (waiting.items, values()) == (40, {})
    assert "goes on by itself" in waiting.reason
    assert budgets.spent(monitor).calls == (len(provider.asked) if answer is HANG else 0)

    asked = len(provider.asked)
    drained()
    assert len(provider.asked) == asked + 1
    alerts.notice_operations()
    assert [alert.body for alert in alerts.recent()] == [waiting.reason]

    provider.answer = lambda asked: True
    drained()
    assert (list(values().values()), reason()) == ([True] * 40, None)
    assert budgets.spent(monitor).calls == (len(provider.asked) if answer is HANG else 40)


@pytest.mark.parametrize("answer", [DOWN, BROKEN, ODD])
def test_items_that_come_one_at_a_time_lose_nothing_either(provider, answer):
    watch()
    send([0])
    drained()
    provider.answer = lambda asked: answer
    for number in range(1, 7):
        send([number])
        drained()
    provider.answer = lambda asked: True
    drained()
    assert list(values().values()) == [True] * 7


@pytest.mark.parametrize("answer", [DOWN, BROKEN, ODD])
@pytest.mark.parametrize("bad", [range(7), range(3, 10), [9]], ids=["the first", "the last", "one"])
@pytest.mark.parametrize("in_flight", [1, 16])
def test_items_that_always_fail_hold_no_healthy_judge(provider, configure, answer, bad, in_flight):
    build.judge(provider, max_in_flight=in_flight)
    provider.answer = lambda asked: answer if int(asked.part("input").split()[-1]) in bad else True
    assert build.run().progress == Progress(ok=10 - len(bad), failed=len(bad))
    assert reason() is None
    assert_whole()


@pytest.mark.parametrize(
    "answer", ["No verdict.", Text('{"expl', "length"), Http(400, {"error": {"code": "content_filter"}})]
)
def test_replies_that_cannot_be_used_never_hold_it(provider, answer):
    provider.answer = lambda asked: answer
    assert (build.run().progress, len(provider.asked)) == (Progress(failed=10), 10)


def test_the_command_gives_up_with_the_reason_and_can_be_resumed(provider, cli):
    provider.answer = lambda asked: DOWN
    error = cli("run", "--dataset", "golden", "--metric", "correct", "--judge", "model", status=2)["error"]
    assert "Service unavailable" in error and "judgeforge resume 1" in error
    provider.answer = lambda asked: True
    assert cli("resume", 1)["ok"] == 10


def test_the_command_waits_for_the_providers_return(provider, configure):
    configure(JUDGEFORGE_OUTAGE_WAIT=60)
    build.judge(provider, max_in_flight=1)
    provider.answer = lambda asked: len(provider.asked) > 7 or DOWN
    assert build.run().progress == Progress(ok=10)


@pytest.mark.parametrize("answered", [0, 3])
def test_a_mended_address_reaches_the_waiting_run(provider, answered):
    provider.answer = lambda asked: len(provider.asked) <= answered or DOWN
    run = build.run().run
    asked = len(provider.asked)
    with StandIn() as mended:
        edit(Judge, "model", base_url=mended.url)
        status = build.complete(runs.get(run.id))
    assert (status.progress, len(provider.asked), len(mended.asked)) == (Progress(ok=10), asked, 10 - answered)
    assert status.run.plan.judges[0].version == (1 if answered else 2)


def test_it_reaches_retry_too_but_not_a_run_of_the_earlier_version(provider):
    provider.answer = lambda asked: "No verdict."
    run = build.run().run
    with StandIn() as mended:
        edit(Judge, "model", base_url=mended.url)
        runs.retry_failures(run)
        assert build.complete(run).progress == Progress(ok=10)
        assert build.run(raters=["model@1"], fresh=True).progress == Progress(failed=10)


def test_a_test_and_a_try_out_keep_the_judges_limits_beside_a_run_and_are_logged(provider):
    judge = build.judge(provider, max_in_flight=1, max_per_minute=600, input_price=100, output_price=0).spec
    times, begun = [], threading.Event()
    provider.latency, provider.answer = 0.05, lambda asked: times.append(time.monotonic()) or begun.set()
    golden, run = datasets.get("golden"), launch()
    with ThreadPoolExecutor() as pool:
        working = pool.submit(build.complete, run)
        begun.wait(30)
        trials.test(judge)
        trials.try_out(judge, lookup.stored(Metric, "correct").spec, [explorer.item(golden, f"i{n}") for n in range(3)])
    assert (working.result().progress, provider.peak_in_flight) == (Progress(ok=10), 1)
    assert times[-1] - times[0] >= 12 * 0.1
    log = [(call.purpose, call.item_id) for call in queue.call_log(golden) if call.purpose]
    assert sorted(log) == [("test", None), ("try-out", "i0"), ("try-out", "i1"), ("try-out", "i2")]
    assert calls.spend_between(golden.id, *ALWAYS.bounds(zone())).calls == 13


def test_a_test_of_an_unsaved_judge_is_logged_under_its_name(provider):
    trials.test(Judge(name="new", provider="openai-compatible", base_url=provider.url, model="m"))
    (call,) = queue.call_log(datasets.get("golden"))
    assert (call.judge, explorer.raw_call(call.id).call.reply) == ("new", call.reply)


def test_an_item_that_is_always_turned_away_ends_although_its_retries_are_far_apart(provider, monkeypatch):
    monkeypatch.setattr(tasks, "FIRST_RETRY_SECONDS", 0.1)
    watch()
    provider.answer = lambda asked: DOWN if asked.part("output") == "Answer 3" else True
    send(8)
    drained()
    assert (list(values().values()).count(None), len(values()), reason()) == (1, 8, None)
    assert len(provider.asked) <= 7 + 6 + 1


def test_an_outage_holds_a_run_of_an_earlier_version_too(provider):
    provider.answer = lambda asked: len(provider.asked) <= 3 or DOWN
    run = build.run().run
    edit(Judge, "model", max_tokens=99)
    assert build.complete(run).progress == Progress(ok=3, pending=7)


def test_a_run_without_a_verdict_takes_a_paused_judges_mended_model(provider):
    provider.answer = lambda asked: asked.model == "right" or DOWN
    run = build.run().run
    edit(Judge, "model", model="right")
    assert build.complete(runs.get(run.id)).progress == Progress(ok=10)


def test_a_probe_that_hangs_does_not_hide_the_providers_return(provider, monkeypatch):
    monkeypatch.setattr(drain, "HUNG_SECONDS", 0.2)
    build.judge(provider, timeout=3, max_in_flight=4)
    watch()
    provider.answer = lambda asked: DOWN
    send(10)
    drained()
    answered_beside = []
    provider.script(HANG)
    provider.answer = lambda asked: answered_beside.append(provider.in_flight) or True
    drained()
    assert (answered_beside[0], list(values().values())) == (2, [True] * 10)


def test_calls_that_hang_at_the_old_address_move_to_the_mended_one(provider, monkeypatch):
    monkeypatch.setattr(drain, "STOP_SECONDS", 0.2)
    build.judge(provider, max_in_flight=2)
    provider.answer = lambda asked: len(provider.asked) == 1 or HANG
    run = launch()
    with ThreadPoolExecutor() as pool, StandIn() as mended:
        working = pool.submit(build.complete, run)
        until(lambda: runs.status(run).progress.ok and len(provider.asked) == 3)
        edit(Judge, "model", base_url=mended.url)
        assert (working.result().progress, len(provider.asked)) == (Progress(ok=10), 3)


def test_a_long_retry_after_holds_at_once_and_a_hold_ends_when_nothing_waits(provider):
    provider.answer = lambda asked: Http(429, "Later", {"Retry-After": "600"})
    status = build.run()
    assert status.held and "turning calls away" in reason()
    runs.cancel(status.run)
    upkeep.sweep()
    assert reason() is None


def test_the_tuner_concludes_nothing_from_an_outage(provider, cli):
    build.items(60)
    build.ratings([True, False] * 30)
    provider.answer = lambda asked: len(provider.asked) <= 3 or DOWN
    tuned = cli("tune", "--dataset", "golden", "--metric", "correct", "--judge", "model", status=2)
    assert "Service unavailable" in tuned["error"]
