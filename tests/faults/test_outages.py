"""A real worker outlasts a refused connection, a hang and a run of 503s, with no new item and no click."""

import socket

import pytest

from judgeforge_core.domain.runs import Progress
from judgeforge_core.services.runs import budgets, queue
from judgeforge_core.services.setup import connections
from tests import build
from tests.processes import until
from tests.provider import HANG, Http, StandIn
from tests.services.runs.live import send, values, watch
from tests.services.scoring.checks import finished, launch


def held_for(words):
    def reasons():
        return " ".join(state.paused_reason or "" for state in connections.states().values())

    until(lambda: words in reasons(), about=f"for a hold that says '{words}'")


@pytest.mark.slow
def test_every_item_of_a_monitor_and_a_golden_run_is_scored_after_each_kind_of_outage(database, processes):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    provider = StandIn(lambda asked: HANG, port=port)
    provider.url = f"http://127.0.0.1:{port}/v1"
    build.judge(provider, timeout=1, max_in_flight=4)
    monitor = watch(daily_calls=40)
    build.items(30)
    send(30, output="Live")
    run, worker = launch(), processes.start("worker")

    held_for("connection")
    assert budgets.spent(monitor).calls <= 1  # a probe is charged while it is under way
    with provider:
        held_for("No reply came")
        provider.answer = lambda asked: Http(503, "Down for maintenance")
        held_for("Down for maintenance")
        assert (values(), [each.items for each in queue.waiting()]) == ({}, [30, 30])
        provider.answer = lambda asked: True
        assert finished(run) == Progress(ok=30)
        until(lambda: list(values().values()) == [True] * 30, about="for the monitor's scores")
    assert 30 <= budgets.spent(monitor).calls <= 33  # the probes that hung may have been billed
    assert worker.log.read_text() == ""
