"""A connection to JudgeForge, and what can be asked of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Real
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from judgeforge import progress, tasks
from judgeforge.client import Client
from judgeforge.errors import JudgeForgeError, expect
from judgeforge.reports import Report
from judgeforge.results import Result, score_frame
from judgeforge.rows import Rows, as_file, as_json, opened

if TYPE_CHECKING:
    import pandas as pd


def connect(url: str | None = None, key: str | None = None, *, outage_wait: float | None = None) -> Lab:
    """Open the command line's data, or a server with an analyst's or admin's key.

    `outage_wait` is how many seconds a run waits for a judge that does not answer.
    """
    __tracebackhide__ = True  # pytest would print the key among the arguments
    expect("url", url, str | None, "text")
    expect("key", key, str | None, "text")
    expect("outage_wait", outage_wait, Real | None, "a number of seconds")
    if url is not None:
        from judgeforge.remote import RemoteClient

        return Lab(RemoteClient(url, key, outage_wait))
    if key is not None:
        raise JudgeForgeError("A key needs the server's address: connect(url, key).")
    from judgeforge.local import LocalClient

    return Lab(LocalClient(outage_wait))


def evaluate(rows: Rows, *, dataset: str, judge: str, **options: Any) -> Result:
    """The same as `connect().evaluate(...)`."""
    return connect().evaluate(rows, dataset=dataset, judge=judge, **options)


class Lab:
    """What `connect` gives."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def evaluate(
        self,
        rows: Rows,
        *,
        dataset: str,
        judge: str,
        metrics: Sequence[str] | str | None = None,
        rubric: str | None = None,
        task: Callable[[Any], object] | None = None,
        concurrency: int = 8,
        columns: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        replace: bool = False,
        fresh: bool = False,
    ) -> Result:
        """Store the rows in a dataset, judge exactly those with a judge or jury, and wait for the result.

        `task` is called with each row's input, `concurrency` at a time, and its answer takes the place of the row's.
        `columns` gives a field's column, and `labels` a label column's metric. `replace` lets labelled answers be
        replaced, and `fresh` asks the judge even where a verdict is stored.
        """
        expect("task", task, Callable | None, "a function of a row's input")
        expect("metrics", metrics, Iterable | None, "a name or a list of names")
        expect("columns", columns, Mapping | None, 'a dict such as {"input": "question"}')
        expect("labels", labels, Mapping | None, 'a dict such as {"human": "correct"}')
        if not isinstance(concurrency, int) or concurrency < 1:
            raise JudgeForgeError("concurrency must be a whole number, 1 or more.")
        wanted = {
            "dataset": dataset,
            "judge": judge,
            "metric": [metrics] if isinstance(metrics, str) else list(metrics or ()),
            "rubric": rubric,
            "replace": replace,
        }
        judging = wanted | {"fresh": fresh, "wake": self._client.uses_workers}
        with as_file(rows) as (name, content):
            reading = {
                "filename": name,
                "map": _assignments(columns),
                "label": _assignments(labels),
                "sheet": sheet,
                "encoding": encoding,
            }
            self._client.need_judging()
            if task is None:
                return self._judged("/evaluations", content, judging | reading)
            questions = self._client.post("/evaluations/questions", content, **wanted | reading)["questions"]
        with progress.shown("Asking the bot") as on_progress:
            replies = tasks.ask_all(task, [question["input"] for question in questions], concurrency, on_progress)
        answers = [{"question": question, **reply} for question, reply in zip(questions, replies, strict=True)]
        return self._judged("/evaluations/answers", as_json({"answers": answers}), judging)

    def run(self, number: int) -> Result:
        """Get an earlier result by its run's number."""
        return Result(self._client, self._client.get(f"/runs/{number}"))

    def scores(self, dataset: str) -> pd.DataFrame:
        """The scores of the answers that the dataset has now, with the columns of `Result.scores`."""
        return score_frame(self._client.get("/score-table", dataset=dataset))

    def agreement(self, dataset: str, metric: str, *, against: str | None = None, split: str | None = None) -> Report:
        """How far each judge agrees with the labels, or with the rater `against`."""
        found = self._client.get("/analytics/agreement", dataset=dataset, metric=metric, against=against, split=split)
        summary = " ".join(filter(None, [*(rater["conclusion"] for rater in found["raters"]), found["warning"]]))
        columns = ("name", "kind", "n", "failed", "accuracy", "accuracy_interval", "kappa", "kappa_interval")
        return Report(found, summary or "No judge has scored the labelled items.", found["raters"], columns)

    def drift(
        self, dataset: str, metric: str | None = None, *, judge: str | None = None, anchors: str | None = None
    ) -> Report:
        """What happened to a bot's scores, with a row for each event."""
        found = self._client.get("/analytics/drift", dataset=dataset, metric=metric, judge=judge, anchors=anchors)
        if found["events"]:
            summary = found["events"][-1]["summary"]
        elif any(series["can_tell"] for series in found["series"]):
            summary = "No change was found."
        else:
            summary = "There are too few days of scores to tell a change."
        return Report(found, summary, found["events"], ("kind", "start", "detected", "metrics", "summary"))

    def apply(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Report:
        """Apply a lab.yaml, all or nothing. `overwrite` also undoes later edits."""
        expect("path", path, str | os.PathLike, "a file's path")
        with opened(path) as file:
            entries = self._client.post("/apply", file.read(), overwrite=overwrite)
        columns = ("kind", "name", "change", "note")
        return Report({"entries": entries}, f"Applied {os.fspath(path)}.", entries, columns)

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<JudgeForge at {self._client.place}>"

    def _judged(self, path: str, body: bytes | BinaryIO, query: Mapping[str, Any]) -> Result:
        """Start the run and wait for it. An interrupt cancels it, so that no worker spends on it later."""
        # On a thread, so that an interrupt cannot lose the number of a run that was started.
        with ThreadPoolExecutor(1) as thread, progress.shown("Judging") as on_progress:
            started = thread.submit(self._client.post, path, body, **query)
            try:
                number = started.result()["run"]
                status = self._client.wait_for(number, on_progress)
            except JudgeForgeError:
                raise
            except BaseException:
                if not started.exception():
                    self._client.post(f"/runs/{started.result()['run']}/cancel")
                raise
        if status["pending"] or status["cancelled"]:
            reason = " ".join(status["waiting_for"]).rstrip(".") or "It was cancelled"
            raise JudgeForgeError(
                f"Run {number} is not finished. {reason}. The answers are stored: `judgeforge resume {number}` judges "
                f"the rest, and lab.run({number}) gives the result."
            )
        return Result(self._client, status)


def _assignments(given: Mapping[str, str] | None) -> list[str]:
    return [f"{name}={value}" for name, value in (given or {}).items()]
