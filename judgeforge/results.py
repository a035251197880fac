"""A run's result: its scores, the gate, and the comparison with an earlier one."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from judgeforge.client import Client
from judgeforge.errors import JudgeForgeError
from judgeforge.reports import Diff, Report, as_html, printable
from judgeforge.rows import as_json

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """One version of a bot, as one run judged it. Later evaluations do not change it."""

    def __init__(self, client: Client, status: Mapping[str, Any]) -> None:
        self._client, self._status = client, status
        self.run: int = status["run"]
        self.dataset: str = status["dataset"]
        self.url: str = status["url"]
        self._scores: pd.DataFrame | None = None

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each item and metric: item_id, metric, judge, status, value, explanation."""
        if self._scores is None or self._status["state"] != "finished":
            self._scores = score_frame(self._client.get(f"/runs/{self.run}/score-table"))
        return self._scores.copy()

    def check(
        self,
        threshold: float | None = None,
        baseline: Result | int | None = None,
        *,
        metric: str | None = None,
        judge: str | None = None,
        min_kappa: float | None = None,
        against: str | None = None,
        max_failed: float | None = None,
        max_under_floor: float | None = None,
    ) -> Report:
        """Apply the gate. Raises `AssertionError`, which names the checks that failed and the items that broke."""
        __tracebackhide__ = True
        limits = {
            "run": self.run,
            "threshold": threshold,
            "baseline": _number(baseline),
            "metric": metric,
            "judge": judge,
            "min_kappa": min_kappa,
            "against": against,
            "max_failed": max_failed,
            "max_under_floor": max_under_floor,
        }
        given = {name: each for name, each in limits.items() if each is not None}
        if gaps := [name for name, each in given.items() if isinstance(each, Real) and not math.isfinite(each)]:
            raise JudgeForgeError(f"{gaps[0]} must be a finite number.")  # JSON's null would switch its check off
        gate = self._client.post("/gate", as_json(given))
        if not gate["passed"]:
            raise AssertionError(printable(gate["report"]))
        return Report(gate, f"Run {self.run} passes.", gate["checks"], ("name", "metric", "passed", "detail"))

    def diff(self, baseline: Result | int) -> Diff:
        """Compare with an earlier version. A difference is this one's level minus the baseline's."""
        if not isinstance(baseline, Result | int):
            raise JudgeForgeError("baseline must be an earlier result, or its run's number.")
        return Diff(self._client.get("/diff", a=_number(baseline), b=self.run))

    def __repr__(self) -> str:
        return f"<{printable(self._summary())}>"

    def _repr_html_(self) -> str:
        levels = [
            f"{metric}: {level['value']:.2f} (n={level['n']:,})."
            for rater in self._client.get(f"/analytics/runs/{self.run}")["results"]
            for metric, level in rater["levels"].items()
            if level["value"] is not None
        ]
        return as_html(" ".join([f"{self._summary()}.", *levels]), self.scores, self.url)

    def _summary(self) -> str:
        status = self._status
        states = ("ok", "failed", "skipped", "pending", "cancelled")
        counts = ", ".join(f"{status[state]:,} {state}" for state in states if status[state])
        return f"Run {self.run} of '{self.dataset}', {status['title']}: {counts}"


def check(
    result: Result, threshold: float | None = None, baseline: Result | int | None = None, **limits: Any
) -> Report:
    """The same as `result.check(...)`."""
    __tracebackhide__ = True
    return result.check(threshold, baseline, **limits)


def score_frame(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    """Values stay as the judges gave them: True, 4 or "calm". A failure or a skip has None."""
    import pandas as pd

    kinds = {name: "object" if name == "value" else "str" for name in columns}
    return pd.DataFrame({name: pd.Series(cells, dtype=kinds[name]) for name, cells in columns.items()})


def _number(run: Result | int | None) -> int | None:
    return run.run if isinstance(run, Result) else run
