"""`serve` and the local Postgres: starting, stopping, and being killed."""

import shutil
import signal
import socket
import sys
import threading

import httpx2
import psutil
import psycopg
import pytest
from filelock import FileLock

from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions, startup
from judgeforge_core.settings import APP_FOLDER, IS_ROOT
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs
from tests import build
from tests.processes import COMMAND, answers, free_port, until
from tests.services.scoring.checks import assert_whole, finished, kept, launch


def with_worker(server):
    """Once its worker has joined the cluster."""
    users = server.log.parent / "home" / "postgres-users"
    until(lambda: len(list(users.iterdir())) == 2, 120, "for the worker")
    return server


@pytest.mark.slow
def test_no_process_is_left_however_serve_ends_and_the_next_start_works(own_cluster, processes):
    for number in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        server = with_worker(processes.serve())
        assert len(own_cluster.processes()) > 3
        server.send_signal(number)
        if number == signal.SIGKILL:
            until(lambda: not own_cluster.processes(), about="for the worker and Postgres to follow")
        else:
            assert server.wait(60) == 0
            assert not own_cluster.pid_file.exists()
            until(lambda: not own_cluster.processes())
        assert "Traceback" not in server.log.read_text()


@pytest.mark.slow
def test_the_next_start_takes_over_the_postgres_of_a_killed_server_without_a_worker(own_cluster, processes):
    killed = processes.serve("--no-worker")
    postgres = own_cluster.server()
    killed.kill()
    killed.wait()
    server = processes.serve("--no-worker")
    assert own_cluster.server() == postgres
    server.terminate()
    until(lambda: not own_cluster.processes())


def test_a_backup_goes_from_the_local_postgres_to_an_external_one_and_back(own_cluster, new_database, configure, cli):
    def use(url):
        configure(DATABASE_URL=url)
        db.engine().dispose()

    use(None)
    startup.prepare()
    build.metric()
    build.items(5)
    build.ratings({"i0": True, "i1": False})
    before = kept()
    cli("backup", "local.zip")
    use(new_database(empty=True))
    cli("restore", "local.zip")
    assert kept() == before
    build.items(3, "later")
    after = kept()
    cli("backup", "external.zip")
    use(None)
    cli("restore", "external.zip", "--overwrite")
    assert own_cluster.server().is_running()
    assert kept() == after != before


def test_commands_share_the_cluster_and_the_last_one_stops_it(own_cluster, processes, tmp_path):
    tmp_path.chmod(0o700)  # closed to the user that root runs Postgres as
    worker = processes.start("worker")
    commands = [processes.start("list", "metrics") for _ in range(2)]
    assert [command.wait(120) for command in commands] == [0, 0]
    until(own_cluster.pid_file.exists)
    server = own_cluster.server()
    assert processes.start("list", "metrics").wait(120) == 0
    assert server.is_running()
    worker.terminate()
    worker.wait(60)
    assert not own_cluster.pid_file.exists()
    assert tmp_path.stat().st_mode & 0o777 == 0o700


@pytest.mark.skipif(not (IS_ROOT and shutil.which("setpriv")), reason="needs root and setpriv")
def test_root_in_a_container_finds_the_running_cluster(own_cluster, processes):
    startup.prepare()
    server = own_cluster.server()
    command = processes.start("list", "metrics", command=["setpriv", "--bounding-set=-sys_ptrace", *COMMAND])
    assert command.wait(120) == 0, command.log.read_text()
    assert own_cluster.server() == server


@pytest.mark.slow
def test_postgres_restarted_and_killed_in_mid_run_and_mid_ingest_loses_nothing(
    own_cluster, configure, provider, processes
):
    configure(INGEST_API_KEY="ingest-key")
    startup.prepare()
    build.metric()
    build.judge(provider, max_in_flight=8)
    definitions.save(Rubric.parse(name="only", metrics=["correct"]))
    monitors.save(Monitor(rubric="only", judge="model"))
    build.items(300)
    provider.latency = 0.05
    server = processes.serve()
    run, stop, statuses = launch(), threading.Event(), []

    def send():
        with httpx2.Client(headers={"X-API-Key": "ingest-key"}, trust_env=False, timeout=120) as client:
            while not stop.wait(0.03):
                item = {"id": f"t{len(statuses)}", "input": f"Traffic {len(statuses)}", "output": "Yes."}
                statuses.append(client.post(f"{server.url}/api/ingest", json=item).status_code)

    def judging_goes_on():
        before = len(provider.asked), statuses.count(202)
        until(lambda: len(provider.asked) > before[0] + 30 and statuses.count(202) > before[1] + 5, 120)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        for number in (signal.SIGINT, signal.SIGKILL):  # Postgres's fast shutdown, and its death
            judging_goes_on()
            postgres = own_cluster.server()
            family = [postgres, *postgres.children()]
            port = int(own_cluster.pid_file.read_text().splitlines()[3])
            with FileLock(own_cluster.home / "postgres.lock"):  # keeps it down for the moment
                postgres.send_signal(number)
                until(lambda: not any(alive(each) for each in family))  # noqa: B023
                if number == signal.SIGKILL:  # it must come back on another port
                    squatter = socket.create_server(("127.0.0.1", port))
        with squatter:
            until(lambda: answers(server.url))
        judging_goes_on()
    finally:
        stop.set()
        sender.join()
    assert set(statuses) <= {202, 503}
    until(lambda: not db.value("SELECT count(*) FROM run_items WHERE state <> 'done'"), 120)
    assert finished(run).ok == 300
    judged = {score["item_id"] for score in build.scores("live") if score["status"] == "ok"}
    assert judged >= {f"t{n}" for n, status in enumerate(statuses) if status == 202}
    assert_whole()
    assert_whole("live")
    assert "Traceback" not in server.log.read_text()


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_streamlit_run_serves_with_a_worker_and_outlasts_an_outage(cluster, database, provider, processes):
    build.metric()
    build.judge(provider)
    build.items(10)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = ("--server.port", port, "--server.address", "127.0.0.1", "--server.headless", "true")
    server = processes.start(
        "run", APP_FOLDER / "streamlit_app.py", *options, command=[sys.executable, "-m", "streamlit"]
    )
    until(lambda: answers(url) and jobs.heartbeats(), 120)
    name = database.rpartition("/")[2]
    item = {"json": {"input": "q", "output": "a"}, "headers": {"X-API-Key": "ingest-key"}, "trust_env": False}
    with psycopg.connect(f"{cluster}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        assert httpx2.get(f"{url}/api/health", trust_env=False).status_code == 503
        assert httpx2.post(f"{url}/api/ingest", **item).status_code == 503
        until(lambda: "Waiting for the database" in server.log.read_text())
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert httpx2.post(f"{url}/api/ingest", **item).status_code == 202
    assert finished(launch()).ok == 10
    assert_whole()
    (worker,) = psutil.Process(server.pid).children()
    server.terminate()
    until(lambda: not alive(worker))


def test_an_unreachable_database_is_refused_without_its_password(cli, configure):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url in (f"postgres://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/name", "me:hunter2 name"):
            configure(DATABASE_URL=url)
            db.engine().dispose()
            error = cli("list", "datasets", status=2)["error"]
            assert "database" in error.lower()
            assert "hunter2" not in error


def test_a_taken_port_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert not cli("serve", "--port", taken.getsockname()[1], status=2, text=True)
