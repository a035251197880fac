"""How soon another worker finishes a run whose process dies or freezes: `python -m bench.recovery`."""

import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import rig

ITEMS = 1000
FAULT_AFTER = 400
RUN = ("run", "--dataset", "sums", "--metric", "correct", "--judge", "stub", "--fresh", "--json")


def main() -> None:
    from judgeforge_core.store.postgres import db

    with rig.stub() as url:
        rig.prepare_sums(url, ITEMS, in_flight=32)
        for what, command, fault in (
            ("`kill -9` of a worker", ("worker",), signal.SIGKILL),
            ("`kill -9` of `judgeforge run`", RUN, signal.SIGKILL),
            ("A worker frozen with SIGSTOP", ("worker",), signal.SIGSTOP),
        ):
            seconds, calls = _recover(url, command, fault)
            stored = db.value("SELECT count(*) FROM scores WHERE run_id = (SELECT max(id) FROM runs) AND status = 'ok'")
            assert stored == ITEMS
            rig.report(what, f"finished after {seconds:.0f} s, {calls - ITEMS} calls repeated")


def _recover(url: str, command: tuple[str, ...], fault: int) -> tuple[float, int]:
    """The seconds from the fault until the last score, and all calls. The other worker starts with the fault."""
    from judgeforge_core.store.postgres import db

    def calls() -> int:
        return len(rig.fetch(f"{url}/stats")["arrivals"])

    rig.fetch(f"{url}/reset", {"latency": 0.2})
    if command != RUN:
        subprocess.run([*rig.JUDGEFORGE, *RUN, "--detach"], check=True, stdout=subprocess.DEVNULL)
    with _process(*command) as victim:
        _until(lambda: calls() >= FAULT_AFTER)
        victim.send_signal(fault)
        struck = time.perf_counter()
        with _process("worker"):
            _until(lambda: not db.value("SELECT count(*) FROM run_items WHERE state <> 'done'"))
            return time.perf_counter() - struck, calls()


@contextmanager
def _process(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([*rig.JUDGEFORGE, *command], stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def _until(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not done():
        assert time.monotonic() < deadline, "no progress in five minutes"
        time.sleep(0.05)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder, rig.own_postgres(Path(folder)):
        main()
