"""Every test that needs a database gets its own, cloned from a template in one real local Postgres."""

import gc
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import psycopg
import pytest
from hypothesis import HealthCheck, settings

from tests.processes import Processes
from tests.provider import StandIn

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# No test may find a real key, database or provider address.
_OUTSIDE = re.compile(
    r"(OPENAI|AZURE_OPENAI|ANTHROPIC|CLAUDE|MISTRAL|GEMINI|GOOGLE_API|OLLAMA|LMSTUDIO|JUDGE)_.*"
    r"|AZURE_.*|OIDC_.*|(?i:(https?|all|no)_proxy)"
    r"|DATABASE_URL|APP_PASSWORD|SESSION_SECRET|(INGEST|ADMIN)_API_KEY|WEB_PORT"
    r"|JUDGEFORGE_(?!REFERENCE_DATA|PG_BIN|CHROMIUM).*"
)
for _name in [name for name in os.environ if _OUTSIDE.fullmatch(name)]:
    del os.environ[_name]

# The tests fill every core already, and a numeric library's idle threads would spin beside them.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

# A shell's background job ignores Ctrl-C, and so would every process that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Copying a database there takes a quarter of the time.
_MEMORY = Path("/dev/shm")

# Holds the cluster until its stdin closes, however the tests end.
_HOLD_CLUSTER = """
import sys
from judgeforge_core.store.postgres import local_postgres
print(local_postgres.url(), flush=True)
sys.stdin.read()
"""


def pytest_collection_finish():
    """Spare the garbage collector the imported modules, and run it as seldom as the command does."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("JUDGEFORGE_REFERENCE_DATA")
    if not folder:
        pytest.skip("JUDGEFORGE_REFERENCE_DATA does not name the folder of the public sets")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def cluster():
    """The address of a Postgres with a migrated database `template`. Its zone is not UTC, on purpose."""
    has_room = _MEMORY.is_dir() and shutil.disk_usage(_MEMORY).free > 4 * 2**30
    home = tempfile.mkdtemp(prefix="judgeforge-tests-", dir=_MEMORY if has_room else None)
    env = os.environ | {"JUDGEFORGE_HOME": home}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _HOLD_CLUSTER], env=env, cwd=home, **pipes) as holder:
        url = holder.stdout.readline().strip().removesuffix("/postgres")
        with psycopg.connect(f"{url}/postgres", autocommit=True) as admin:
            for setting in ("fsync", "full_page_writes", "autovacuum"):
                admin.execute(f"ALTER SYSTEM SET {setting} = off")
            admin.execute("ALTER SYSTEM SET timezone = 'Asia/Kathmandu'")
            admin.execute("SELECT pg_reload_conf()")
            admin.execute("CREATE DATABASE template")
        first_start = [sys.executable, "-m", "judgeforge_core", "list", "datasets"]
        subprocess.run(
            first_start, env=env | {"DATABASE_URL": f"{url}/template"}, cwd=home, check=True, stdout=subprocess.DEVNULL
        )
        yield url
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """`configure(NAME=value)` sets variables for this process and those it starts. No `.env` is in reach."""
    from judgeforge_core import settings as product_settings

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.delenv(name, raising=False) if value is None else monkeypatch.setenv(name, str(value))
        product_settings.settings.cache_clear()

    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):  # also takes back what a command sets
        set_variables(JUDGEFORGE_HOME=tmp_path / "home", JUDGEFORGE_TIMEZONE="UTC")
        yield set_variables
    product_settings.settings.cache_clear()


@pytest.fixture
def new_database(cluster):
    """Makes a database, seeded unless `empty`, and gives its address."""
    made = []

    def make(name=None, *, empty=False):
        made.append(name or f"test_{uuid.uuid4().hex}")
        with psycopg.connect(f"{cluster}/postgres", autocommit=True) as admin:
            template = "template0" if empty else "template"
            admin.execute(f"CREATE DATABASE {made[-1]} TEMPLATE {template} STRATEGY file_copy")
        return f"{cluster}/{made[-1]}"

    yield make
    with psycopg.connect(f"{cluster}/postgres", autocommit=True) as admin:
        for name in made:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database_name():
    """None for one that is used only once."""


@pytest.fixture
def database(new_database, database_name, configure, monkeypatch):
    """Services and commands now work on a fresh, seeded database. Audits in this process draw alike in every run."""
    from numpy.random import default_rng

    from judgeforge_core.store.postgres import db

    rng = default_rng(1)
    monkeypatch.setattr("judgeforge_core.services.review.drawing.default_rng", lambda: rng)
    url = new_database(database_name)
    configure(DATABASE_URL=url, INGEST_API_KEY="ingest-key", ADMIN_API_KEY="admin-key")
    db.engine().dispose()
    yield url
    db.engine().dispose()


@pytest.fixture
def provider():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def living_worker(monkeypatch):
    """A worker seems to be there, while the test does its work step by step."""
    monkeypatch.setattr("judgeforge_core.store.queue.jobs.heartbeats", lambda: {1: datetime.now(UTC)})


@pytest.fixture
def cli(database):
    """`cli("agreement", ...)` runs the command in this process with --json, and gives the document."""
    from typer.testing import CliRunner

    from judgeforge_core.cli.main import app

    def run(*arguments, status=0, text=False):
        result = CliRunner().invoke(app, [*map(str, arguments), *["--json"] * (not text)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout if text else json.loads(result.stdout)

    return run


@pytest.fixture
def processes(configure, tmp_path):
    """Starts real `judgeforge` processes, and ends them after the test. Ask for `database` before this."""
    with Processes(tmp_path) as started:
        yield started
