"""`problems --discover-with`: a round of discovery in this process. Imported only when it is asked for."""

import sys
from datetime import UTC, datetime, timedelta

from rich.console import Console
from rich.progress import Progress

from judgeforge_core import wording
from judgeforge_core.cli.common import printable, show
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import DEFAULT_CALLS, Allowance, Round
from judgeforge_core.domain.errors import SetupError, validated
from judgeforge_core.schemas.discovery import DiscoveredProblem, read_discovery
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring.problems import discovery, round_work
from judgeforge_core.services.monitoring.problems.sentences import discovery as sentences
from judgeforge_core.services.setup import connections

CONTINUED_WITHIN = timedelta(days=1)


def discover(dataset: str, judge: str, max_calls: int | None, as_json: bool) -> None:
    found = datasets.get(dataset)
    fields = {"judge": judge, "max_calls": DEFAULT_CALLS if max_calls is None else max_calls}
    started = _begin(found, validated(Allowance, fields, {"judge": "--discover-with", "max_calls": "--max-calls"}))
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Finding problems", total=None)
        round_work.carry_out(
            started.id,
            started.turn,
            report=lambda now: bar.update(task, total=now.drawn, completed=now.drawn - now.waiting),
        )
    datasets.get(dataset)  # it may have been deleted meanwhile
    ended = discovery.get(started.id)
    if ended.has_failed:
        again = "The same command continues it." if _is_continued(ended) else ""
        raise SetupError(wording.sentences(sentences.outcome(ended), again))
    document = read_discovery(found, ended)
    show(as_json, document, document.summary, sentences.spend(ended), *map(_lines, document.problems))


def _begin(dataset: Dataset, allowed: Allowance) -> Round:
    """Say the cost. Then continue the round that broke off lately, or start a new one."""
    judge, last = discovery.model(allowed), discovery.latest(dataset)
    if problem := connections.connection(judge).problem:
        raise SetupError(problem)
    limit = sentences.at_most(allowed.max_calls)
    if last and last.judge == judge.name and _is_continued(last):
        cost = wording.expected_cost(discovery.cost_to_continue(last, allowed.max_calls))
        print(printable(f"Continuing round {last.id}: {cost} {limit}"), file=sys.stderr)
        return discovery.resume(last, in_worker=False, max_calls=allowed.max_calls)
    print(printable(f"{wording.expected_cost(discovery.expected_cost(dataset, allowed))} {limit}"), file=sys.stderr)
    return discovery.start(dataset, allowed, "", in_worker=False)


def _is_continued(of: Round) -> bool:
    is_recent = datetime.now(UTC) - of.started_at < CONTINUED_WITHIN
    return of.can_continue and of.ending in ("error", "interrupted") and is_recent and not of.week


def _lines(problem: DiscoveredProblem) -> str:
    size = f"{wording.percent(problem.share)} of answers ({wording.percents(problem.interval)}, n={problem.n:,})"
    if problem.remark:
        size = f"{size}. {problem.remark}"
    return (
        f"\n{problem.name}{' (new)' if problem.new else ''}: {'not measured' if problem.share is None else size}\n"
        f"  {problem.definition}\n  Examples: {', '.join(problem.items[:5]) or 'none'}"
    )
