"""Through the real PgBouncer, and with the tables that version 0.1 left in `public` behind one."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import psycopg
import pytest

from judgeforge_core.domain.errors import SetupError
from judgeforge_core.services.data import backups
from judgeforge_core.services.setup import startup
from judgeforge_core.settings import IS_ROOT
from judgeforge_core.store.postgres import db, migrations, sessions
from judgeforge_core.store.queue.judge_lock import JudgeLock
from tests import build
from tests.processes import free_port, until
from tests.services.scoring.checks import assert_whole, finished, launch

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
BACKUP = Path(__file__).parents[1] / "released" / "schema-006.zip"


@pytest.fixture
def empty(new_database, configure):
    """An empty database, whose user finds `public` first, as one does who is not named judgeforge."""
    url = new_database(empty=True)
    directly(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET search_path = public")
    configure(DATABASE_URL=url, INGEST_API_KEY="ingest-key")
    db.engine().dispose()
    yield url
    db.engine().dispose()


@pytest.fixture
def pooler(empty, configure, tmp_path):
    """`pooler(*settings)` starts PgBouncer in front of that database, and points DATABASE_URL at it."""
    if not PGBOUNCER:
        pytest.skip("pgbouncer is not installed")
    started, server = [], urlsplit(empty)

    def start(*settings):
        port, log = free_port(), tmp_path / "pgbouncer.log"
        lines = [
            "[databases]",
            f"* = host=127.0.0.1 port={server.port} user={server.username} password={server.password}",
            "[pgbouncer]",
            *("listen_addr = 127.0.0.1", f"listen_port = {port}", "unix_socket_dir =", "auth_type = any"),
            *settings,
        ]
        (tmp_path / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        with log.open("w") as output:
            as_user = ["-u", "nobody"] if IS_ROOT else []
            started.append(subprocess.Popen([PGBOUNCER, *as_user, tmp_path / "pgbouncer.ini"], stderr=output))
        until(lambda: "process up" in log.read_text(), 20, "for PgBouncer")
        configure(DATABASE_URL=f"postgresql://{server.username}@127.0.0.1:{port}{server.path}")
        db.engine().dispose()

    yield start
    for process in started:
        process.kill()
        process.wait()


def directly(url, sql):
    with psycopg.connect(url, autocommit=True) as session:
        cursor = session.execute(sql)
        return [row[0] for row in cursor] if cursor.description else None


def in_schema(url, schema="public"):
    sql = f"""
        SELECT o.identity FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) AS o
        WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = to_regnamespace('{schema}') ORDER BY 1
    """
    return directly(url, sql)


def leave_in_public(url):
    """The released schema with one dataset, made by sessions whose `search_path` was dropped."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sessions, "_SETTINGS", "SET search_path = public")
        migrations.migrate(up_to="006_watching.sql", restoring=True)
    db.engine().dispose()
    directly(url, "INSERT INTO datasets (name, name_key, kind, hour_origin) VALUES ('kept', 'kept', 'live', now())")


@pytest.mark.parametrize("setting", ["", "ignore_startup_parameters = options"])
@pytest.mark.slow
def test_commands_serve_and_the_worker_work_in_session_mode(empty, pooler, provider, processes, setting):
    pooler(setting)
    assert processes.start("list", "metrics").wait(120) == 0
    assert (db.value("SHOW timezone"), db.value("SHOW jit")) == ("UTC", "off")
    build.metric()
    build.judge(provider)
    build.items(20)
    server = processes.serve()
    item = {"json": {"input": "q", "output": "a"}, "headers": {"X-API-Key": "ingest-key"}, "trust_env": False}
    assert httpx2.post(f"{server.url}/api/ingest", **item).status_code == 202
    assert finished(launch()).ok == 20
    assert_whole()
    listening = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"
    until(lambda: directly(empty, listening))
    assert in_schema(empty) == []
    assert "worker:" not in server.log.read_text()


def test_a_lease_holds_through_the_pooler_and_ends_with_its_release(pooler):
    pooler()
    held = JudgeLock.take(1)
    assert JudgeLock.take(1) is None
    held.release()
    until(lambda: JudgeLock.take(1)).release()


def test_idle_sessions_go_back_to_the_pooler(pooler):
    pooler()
    for _ in range(10):  # more in all than the pool may have open
        for connection in [db.engine().connect() for _ in range(12)]:
            connection.close()
    assert (db.engine().pool.checkedin(), db.engine().pool.checkedout()) == (sessions.IDLE_BEHIND_POOLER, 0)


def test_more_judges_than_the_pooler_has_connections_all_finish(pooler, provider, processes):
    pooler()
    startup.prepare()
    build.metric()
    names = [build.judge(provider, f"model{n}").name for n in range(25)]
    build.items(4)
    provider.latency = 0.5
    run = launch(raters=names)
    processes.start("worker")
    assert finished(run).ok == 100


@pytest.mark.parametrize(
    "settings",
    [["pool_mode = transaction"], ["pool_mode = statement"], ["pool_mode = transaction", "server_round_robin = 1"]],
)
def test_a_mode_that_shares_sessions_is_refused_before_anything_is_made(empty, pooler, settings):
    pooler(*settings)
    for _ in range(2):
        with pytest.raises(SetupError, match="pool_mode = session"):
            startup.prepare()
    assert in_schema(empty) == in_schema(empty, "judgeforge") == []


def test_tables_in_public_come_home_and_other_programs_keep_theirs(empty):
    directly(empty, "CREATE TABLE orders (id serial); CREATE TABLE uploads (id int); CREATE TYPE mood AS ENUM ('ok')")
    theirs = in_schema(empty)
    leave_in_public(empty)
    startup.prepare()
    assert in_schema(empty) == theirs
    assert build.send({"input": "q", "output": "a"}, dataset="kept").accepted == 1
    assert db.column("SELECT name FROM datasets") == ["kept"]


@pytest.mark.parametrize("columns", ["name text, applied_at timestamptz", "version integer"])
def test_another_programs_table_of_migrations_stays(empty, columns):
    directly(empty, f"CREATE TABLE migrations ({columns})")
    startup.prepare()
    assert in_schema(empty) == ["public.migrations"]


@pytest.mark.parametrize(("choice", "datasets"), [("SCHEMA judgeforge", ["kept"]), ("TABLE public.migrations", [])])
def test_with_tables_in_both_schemas_the_user_chooses(empty, choice, datasets):
    leave_in_public(empty)
    migrations.migrate(up_to="006_watching.sql", restoring=True)
    statement = f"ALTER {choice} RENAME TO judgeforge_unused"
    with pytest.raises(SetupError, match=statement):
        startup.prepare()
    directly(empty, statement)
    startup.prepare()
    assert db.column("SELECT name FROM datasets") == datasets


def test_a_restore_leaves_tables_in_public_alone(empty):
    leave_in_public(empty)
    strays = in_schema(empty)
    assert backups.restore(BACKUP)["items"]
    assert in_schema(empty) == strays
