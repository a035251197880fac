"""How long `judgeforge --help` and a second `judgeforge serve` take: `python -m bench.starting`."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench import rig


def _help() -> float:
    started = time.perf_counter()
    subprocess.run([*rig.JUDGEFORGE, "--help"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def _serve() -> float:
    """Until `/api/health` answers, with the local Postgres started on the way."""
    started = time.perf_counter()
    with rig.server():
        return time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder:
        rig.use_home(Path(folder))
        seconds = statistics.median(_help() for _ in range(9))
        rig.report("`judgeforge --help`", f"{seconds:.2f} s")
        seconds = statistics.median([_serve() for _ in range(4)][1:])
        rig.report("A second start", f"{seconds:.1f} s")
        os.chdir(rig.ROOT)
