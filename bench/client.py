"""The Python client's import, a small evaluation, and 100,000 scores as a DataFrame: `python -m bench.client`."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import judgeforge
from bench import rig

ITEMS, METRICS = 20_000, [f"m{number}" for number in range(5)]
_IMPORT = "import time; t = time.perf_counter(); import judgeforge; print(time.perf_counter() - t)"


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _rows(count: int) -> list[dict[str, str]]:
    return [{"input": f"What is {n} plus {n}?", "output": str(2 * n), "reference": str(2 * n)} for n in range(count)]


def _measure(lab: judgeforge.Lab, where: str, run: int) -> None:
    judging = {"dataset": where, "metrics": METRICS[:1], "judge": "code-contains"}
    seconds = statistics.median(_seconds(lambda: lab.evaluate(_rows(20), task=str, **judging)) for _ in range(3))
    rig.report(f"`evaluate` of 20 rows, {where}", f"{seconds:.1f} s")
    for name, load in {"result.scores": lambda: lab.run(run).scores, "lab.scores": lambda: lab.scores("big")}.items():
        started = time.perf_counter()
        assert len(load()) == ITEMS * len(METRICS)
        seconds = time.perf_counter() - started
        rig.report(f"100,000 scores by `{name}`, {where}", f"{seconds:.1f} s")


if __name__ == "__main__":
    seconds = statistics.median(float(subprocess.check_output([sys.executable, "-c", _IMPORT])) for _ in range(5))
    rig.report("`import judgeforge`", f"{seconds:.2f} s")
    with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder, rig.own_postgres(Path(folder)):
        rig.report("The first `connect()`, on an empty database", f"{_seconds(judgeforge.connect):.1f} s")
        local = judgeforge.connect()
        Path("lab.yaml").write_text("metrics:\n" + "".join(f"  - {{name: {m}, type: boolean}}\n" for m in METRICS))
        local.apply("lab.yaml")
        big = local.evaluate(_rows(ITEMS), dataset="big", metrics=METRICS, judge="code-contains")
        _measure(local, "in process", big.run)
        with rig.server() as (url, _):
            _measure(judgeforge.connect(url, rig.KEY), "from a server", big.run)
