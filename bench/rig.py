"""What the benchmarks share: a JudgeForge of their own, and the processes around it."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
JUDGEFORGE = [sys.executable, "-m", "judgeforge_core"]
KEY = "bench-key"
SUMS_LAB = """
metrics: [{{name: correct, type: boolean, judge_instructions: The answer correctly answers the question.}}]
judges: [{{name: stub, provider: openai-compatible, base_url: "{url}/v1", model: stub, max_in_flight: {in_flight}}}]
"""


def use_home(home: Path) -> None:
    """For this process and those it starts. No real key, database or `.env` stays in reach."""
    outside = re.compile(
        r"(OPENAI|AZURE|ANTHROPIC|MISTRAL|GEMINI|JUDGE)_.*|DATABASE_URL|APP_PASSWORD|JUDGEFORGE_ALERT_URLS"
    )
    for name in [name for name in os.environ if outside.fullmatch(name)]:
        del os.environ[name]
    home.mkdir(parents=True, exist_ok=True)
    os.environ.update(JUDGEFORGE_HOME=str(home), ADMIN_API_KEY=KEY, PYTHONPATH=str(ROOT))
    os.chdir(home)


@contextmanager
def own_postgres(home: Path) -> Iterator[None]:
    """The local Postgres as users get it, held by a process that ends before the folder is removed."""
    use_home(home)
    hold = "from judgeforge_core.store.postgres import local_postgres as p; print(p.url(), flush=True); open(0).read()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        os.environ["DATABASE_URL"] = holder.stdout.readline().decode().strip()
        yield
    os.chdir(ROOT)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def fetch(url: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, data, 30) as response:
        return json.load(response)


@contextmanager
def running(command: list[str], ready: str) -> Iterator[subprocess.Popen[bytes]]:
    """A process, from when `ready` answers."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(urllib.error.URLError, ConnectionError):
                    fetch(ready)
                    break
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()


@contextmanager
def stub() -> Iterator[str]:
    port = free_port()
    with running([sys.executable, "-m", "bench.stub", str(port)], f"http://127.0.0.1:{port}/stats"):
        yield f"http://127.0.0.1:{port}"


def prepare_sums(stub_url: str, items: int, in_flight: int) -> None:
    """The dataset `sums` of short items, the pass/fail metric `correct`, and the judge `stub`."""
    from judgeforge_core.domain.items import Item
    from judgeforge_core.services.data import ingest
    from judgeforge_core.services.setup import lab_file, startup

    startup.prepare()
    lab_file.apply_file(SUMS_LAB.format(url=stub_url, in_flight=in_flight).encode())
    sums = (Item(input=f"What is {n} plus {n}?", output=f"It is {2 * n}.") for n in range(items))
    ingest.ingest([ingest.Incoming(item, "sums") for item in sums])


@contextmanager
def server(*options: str) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    with running([*JUDGEFORGE, "serve", "--port", str(port), *options], f"{url}/api/health") as process:
        yield url, process


def report(what: str, measured: str) -> None:
    """One row of a Markdown table."""
    print(f"| {what} | {measured} |", flush=True)
