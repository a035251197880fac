"""Real processes that race for a run, or die in the middle of it."""

import json
import signal
import time

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.runs import Progress
from judgeforge_core.services.analysis import certifying
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import connections, definitions, startup
from judgeforge_core.store.postgres import db, migrations
from judgeforge_core.store.queue import jobs
from tests import build
from tests.processes import until
from tests.provider import DROP, HANG, NO_QUOTA, Http, StandIn
from tests.services.runs.live import watch
from tests.services.scoring.checks import Barrier, assert_whole, finished, launch
from tests.services.scoring.juries import cascade_lab

RUN = ("run", "--dataset", "golden", "--metric", "correct", "--judge", "model", "--json")
IN_FLIGHT = 8


@pytest.fixture
def lab(database, provider):
    build.metric()
    build.judge(provider, max_in_flight=IN_FLIGHT)
    build.items(100)


def stored(count):
    until(lambda: db.value("SELECT count(*) FROM scores") == count, about="for the scores")


def test_after_kill_9_of_a_run_and_then_of_a_worker_only_the_calls_in_flight_are_repeated(lab, provider, processes):
    barrier = Barrier(provider, 30)
    command = processes.start(*RUN)
    barrier.wait(IN_FLIGHT)
    stored(30)
    command.kill()
    barrier.after = 60 + IN_FLIGHT
    worker = processes.start("worker")
    barrier.wait(IN_FLIGHT)
    stored(60)
    worker.kill()
    worker.wait()
    barrier.open()
    processes.start("worker")
    assert finished(runs.recent(None)[0]) == Progress(ok=100)
    assert len(provider.asked) == 100 + 2 * IN_FLIGHT
    assert_whole()


def test_a_command_finishes_its_run_although_postgres_is_killed(own_cluster, provider, processes):
    startup.prepare()
    build.metric()
    build.judge(provider, max_in_flight=IN_FLIGHT)
    build.items(100)
    barrier = Barrier(provider, 30)
    command = processes.start(*RUN)
    barrier.wait(IN_FLIGHT)
    stored(30)
    own_cluster.server().kill()
    barrier.open()
    assert command.wait(120) == 0, command.log.read_text()
    assert json.loads(command.log.read_text())["ok"] == 100
    assert_whole()


def test_a_worker_goes_on_with_the_work_of_a_backup_that_is_restored_under_it(lab, provider, processes, cli):
    barrier, run = Barrier(provider, 30), launch()
    worker = processes.start("worker")
    barrier.wait(IN_FLIGHT)
    cli("backup", "all.zip")
    cli("restore", "all.zip", "--overwrite")
    barrier.open()
    assert finished(run) == Progress(ok=100)
    assert worker.poll() is None
    assert_whole()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_command_cancels_its_run_and_keeps_the_calls_in_flight(lab, provider, processes, number):
    barrier = Barrier(provider, 30)
    command = processes.start(*RUN)
    barrier.wait(IN_FLIGHT)
    stored(30)
    provider.latency = 0.5
    command.send_signal(number)
    barrier.open()
    assert command.wait(60) == 130
    paid = len(provider.asked)
    assert paid < 100
    assert runs.status(runs.recent(None)[0]).progress == Progress(ok=paid, cancelled=100 - paid)
    assert "Traceback" not in command.log.read_text()


@pytest.mark.slow
def test_four_workers_keep_each_judges_limits_and_a_dead_provider_holds_up_no_other(lab, provider, processes, cli):
    workers = [processes.start("worker") for _ in range(4)]
    until(lambda: len(jobs.heartbeats()) == 4, 120)
    assert len(cli("status")["workers"]) == 4
    provider.latency = 0.02
    times = []
    with StandIn(lambda asked: HANG) as dead, StandIn(lambda asked: times.append(time.monotonic())) as paced:
        build.judge(dead, "dead", max_in_flight=64)
        build.judge(paced, "paced", max_in_flight=64, max_per_minute=1800)
        build.items(100, "other")
        hanging = launch("other", ["dead"])
        until(lambda: dead.in_flight == 64)
        started = time.monotonic()
        assert finished(launch(raters=["model", "paced"])) == Progress(ok=200)
        assert (len(provider.asked), len(paced.asked), dead.peak_in_flight) == (100, 100, 64)
        assert provider.peak_in_flight <= IN_FLIGHT
        assert all(at - started >= (n - 1) * 60 / 1800 for n, at in enumerate(times))
        assert_whole(per_item=2)
        runs.cancel(hanging)

    build.judge(provider, model="newer")
    assert finished(launch()) == Progress(ok=100)
    assert {asked.model for asked in provider.asked[100:]} == {"newer"}
    assert [worker.log.read_text() for worker in workers] == [""] * 4


@pytest.mark.slow
def test_a_worker_outlasts_a_troubled_provider_and_edits_in_mid_run(lab, provider, processes):
    build.judge(provider, max_in_flight=IN_FLIGHT, timeout=2)
    troubles = {
        "Answer 1": HANG,
        "Answer 2": DROP,
        "Answer 3": Http(200, "<html>Sign in</html>"),
        "Answer 4": Http(200, b"x" * 50_000_000),
    }
    provider.answer = lambda asked: troubles.get(asked.part("output"), len(provider.asked) < 50 or NO_QUOTA)
    run, worker = launch(), processes.start("worker")
    until(lambda: runs.status(run).state == "waiting", 120, "for the pause")
    assert "quota is spent" in runs.status(run).waiting_for[0]

    build.metric(type="numeric", min=1, max=5, judge_instructions="Something else.")
    definitions.set_archived(Judge, "model", True)
    provider.answer = lambda asked: troubles.get(asked.part("output"), True)
    connections.resume(run.plan.judges[0])
    assert finished(run) == Progress(ok=96, failed=4)
    assert {score["metric_schema_version"] for score in build.scores()} == {1}
    assert worker.poll() is None
    assert_whole()


def test_two_servers_migrate_an_empty_database_at_once(new_database, configure, processes):
    configure(DATABASE_URL=new_database(empty=True).replace("postgresql://", "postgres://"))
    db.engine().dispose()
    with db.transaction():
        db.lock("migrate")  # until both have found that there is work
        servers = [processes.start("serve", "--port", 0, "--no-worker") for _ in range(2)]
        waiting = """
            SELECT count(*) FROM pg_locks
            WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        """
        until(lambda: db.value(waiting) == 2, 120)
    until(lambda: all("JudgeForge is at" in s.log.read_text() or s.poll() is not None for s in servers), 120)
    assert [server.poll() for server in servers] == [None, None]
    assert migrations.applied() >= migrations.known().keys()
    assert db.value("SELECT max(version) FROM versions") == 1
    db.engine().dispose()


def test_two_workers_send_a_certified_cascades_last_judge_a_third_of_the_requests(database, provider, processes):
    cascade_lab.set_up(provider)
    cascade_lab.with_stored_scores()
    monitor = watch(jury="thrifty", rubric="one")
    certifying.renew()
    for _ in range(2):
        processes.start("worker")
    build.send(*cascade_lab.rows(range(300)))
    until(lambda: cascade_lab.state(monitor).use.decided == 300, about="for the cascade")
    assert cascade_lab.calls(provider, "small") == 300
    assert 50 < cascade_lab.calls(provider, "large") == cascade_lab.state(monitor).use.escalated <= 100
