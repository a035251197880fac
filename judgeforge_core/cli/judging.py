"""Commands that call judges."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from judgeforge_core.cli.common import (
    AsJson,
    DatasetName,
    MetricName,
    SplitName,
    Where,
    refuse_both,
    selection,
    show,
    table,
    working,
)
from judgeforge_core.domain.costs import Spend

if TYPE_CHECKING:
    from judgeforge_core.domain.runs import Run
    from judgeforge_core.services.lab.experiments import Experiment
    from judgeforge_core.services.runs.runs import Status

LOG_SECONDS = 30
commands = typer.Typer()
JudgeName = Annotated[str, typer.Option("--judge", metavar="J")]


@commands.command()
def run(
    dataset: DatasetName,
    metric: Annotated[list[str] | None, typer.Option(metavar="M", help="May be given several times.")] = None,
    rubric: Annotated[str | None, typer.Option(metavar="R")] = None,
    judge: Annotated[list[str] | None, typer.Option(metavar="J", help="May be given several times.")] = None,
    jury: Annotated[str | None, typer.Option(metavar="J")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, max=10**9, help="The first N items.")] = None,
    split: SplitName = None,
    where: Where = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not reuse stored verdicts.")] = False,
    detach: Annotated[bool, typer.Option("--detach", help="Leave the work to the workers.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only give the calls and cost.")] = False,
    as_json: AsJson = False,
) -> None:
    """Judge a dataset on a metric or rubric, with a judge or jury."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.errors import SetupError
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.catalog.lookup import Catalog
        from judgeforge_core.services.runs import costs, runs
        from judgeforge_core.services.setup import connections

        refuse_both(metric=metric, rubric=rubric)
        found, chosen = datasets.get(dataset), selection(split, where, limit)
        plan = Catalog().plan([*(judge or ()), *filter(None, [jury])], rubric=rubric, metrics=metric or ())
        if dry_run:
            estimate = costs.expected_cost(found, plan, chosen, fresh=fresh)
            return show(as_json, estimate, wording.expected_cost(estimate))
        problems = [connections.connection(each).problem for each in plan.judges]
        if all(problems) and not detach and not runs.workers_alive():
            raise SetupError(problems[0])
        started = runs.launch(found, plan, chosen, fresh=fresh, wake=detach)
        return _show_run(runs.status(started) if detach else _finished(started), as_json)


@commands.command()
def resume(run: Annotated[int, typer.Argument(metavar="RUN")], as_json: AsJson = False) -> None:
    """Finish a run that was cancelled, or that waits for its judge."""
    with working(as_json):
        from judgeforge_core.services.runs import runs

        found = runs.get(run)
        runs.resume(found)
        _show_run(_finished(runs.get(run)), as_json)


@commands.command()
def tune(
    dataset: DatasetName,
    metric: MetricName,
    judge: JudgeName,
    max_calls: Annotated[
        int, typer.Option(metavar="N", min=0, max=10**8, help="Of judge and proposer together.")
    ] = 600,
    proposer: Annotated[
        str | None, typer.Option(metavar="J", help="Who proposes; the judge itself by default.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Look for better instructions on the dev items. Ends with a proposal or no reliable gain; promotes nothing."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.errors import SetupError
        from judgeforge_core.services.lab import tuning

        tuning_id = tuning.request(_experiment(dataset, metric, judge), proposer or judge, max_calls, in_worker=False)
        outcome = tuning.carry_out(tuning_id, complete)
        if outcome.verdict == "stopped":
            raise SetupError(outcome.conclusion)
        cost = wording.cost(Spend(outcome.calls, outcome.unpriced, outcome.cost))
        tried = [each.conclusion for each in outcome.candidates if each.variant != outcome.proposal]
        show(
            as_json,
            outcome,
            outcome.conclusion,
            *tried,
            f"{outcome.calls:,} calls ({cost}), {outcome.failed:,} failed verdicts.",
            "The Prompt lab page has the variants.",
        )


@commands.command()
def health(
    dataset: DatasetName,
    metric: MetricName,
    judge: JudgeName,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=2000, help="Items; each is judged six times.")] = 100,
    as_json: AsJson = False,
) -> None:
    """Probe a judge for flips, and for bias by length, formatting, injection, position and authorship."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.errors import SetupError
        from judgeforge_core.schemas.checks import JudgeHealth
        from judgeforge_core.services.lab import health

        experiment = _experiment(dataset, metric, judge)
        passes = health.start(experiment, limit, wake=False)
        for each in passes.values():
            if waiting := complete(each).waiting_for:
                raise SetupError(" ".join(waiting))
        probes, failed = health.probes(experiment, passes)
        rows = [[p.name, p.finding, p.note or wording.figure(p.value, p.interval), p.n] for p in probes]
        document = JudgeHealth(probes=probes, failed=failed)
        show(
            as_json,
            document,
            table(["probe", "finding", "share (95%)", "n"], rows),
            f"{failed:,} verdicts failed.",
        )


def _experiment(dataset: str, metric: str, judge: str) -> "Experiment":
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.catalog.lookup import Catalog
    from judgeforge_core.services.lab.experiments import Experiment

    plan = Catalog().plan([judge], metrics=[metric])
    if plan.jury:
        from judgeforge_core.domain.errors import InputError

        raise InputError(f"'{judge}' is a jury. Name one of its members.")
    return Experiment(datasets.get(dataset), plan.judges[0], plan.metrics[0])


def _finished(started: "Run") -> "Status":
    from judgeforge_core.domain.errors import SetupError

    status = complete(started)
    if status.progress.pending:
        raise SetupError(
            f"{' '.join(status.waiting_for)} Run {started.id} has {status.progress.ok:,} verdicts, and "
            f"{status.progress.pending:,} wait. Once that is mended, a worker or `judgeforge resume {started.id}` "
            "does the rest."
        )
    return status


def _show_run(status: "Status", as_json: bool) -> None:
    from judgeforge_core import wording
    from judgeforge_core.schemas.runs import RunStatus

    document = RunStatus.from_status(status)
    states = ("ok", "failed", "skipped", "pending")
    rows = [[r.name, *(getattr(r.progress, s) for s in states), wording.cost(r.spend)] for r in status.raters]
    counts = table(["judge", *states, "cost"], rows)
    reasons = [*status.waiting_for, *(end.message for end in document.no_result)]
    savings = [f"{r.name}: {wording.saving(r.spend)}" for r in status.raters if r.spend.saved]
    show(as_json, document, f"Run {status.run.id}: {status.run.title}", counts, *savings, *reasons, document.url)


def complete(started: "Run") -> "Status":
    """With a progress bar on a terminal. Ctrl-C cancels the run, so that no worker spends on it later."""
    import asyncio
    import signal

    from rich.console import Console
    from rich.progress import Progress

    from judgeforge_core.services.runs import runs
    from judgeforge_core.settings import settings
    from judgeforge_core.worker import foreground

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(f"Run {started.id}", total=None)
        told: list[bool] = []
        logged_at = [time.monotonic()]

        async def report(status: "Status") -> None:
            bar.update(task, completed=status.progress.done, total=status.progress.total)
            if bar.disable and time.monotonic() - logged_at[0] > LOG_SECONDS:  # or a CI job would seem to hang
                logged_at[0] = time.monotonic()
                print(f"Run {started.id}: {status.progress.done:,} of {status.progress.total:,}.", file=sys.stderr)
            if status.held and not told:
                told.append(True)
                wait = settings().judgeforge_outage_wait
                print(f"Waiting up to {wait:g} s. {' '.join(status.waiting_for)}", file=sys.stderr)

        async def work() -> "Status":
            # SIGTERM then acts as Ctrl-C does: the calls in flight are still stored.
            loop, this = asyncio.get_running_loop(), asyncio.current_task()
            assert this
            before = signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(this.cancel))
            try:
                return await foreground.work_on(started, report)
            finally:
                signal.signal(signal.SIGTERM, before)

        try:
            return asyncio.run(work())
        except (KeyboardInterrupt, asyncio.CancelledError):
            runs.cancel(started)
            print(f"Run {started.id} is cancelled; its verdicts so far are kept.", file=sys.stderr)
            raise KeyboardInterrupt from None
