"""Commands that say whether a version of a bot may ship."""

import os
from pathlib import Path
from typing import Annotated

import typer

from judgeforge_core.cli.common import Against, AnyJudge, AnyMetric, AsJson, show, working

commands = typer.Typer()
MarkdownFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write Markdown for a pull request.")]


@commands.command()
def diff(
    run_a: Annotated[int, typer.Argument(metavar="RUN_A")],
    run_b: Annotated[int, typer.Argument(metavar="RUN_B")],
    metric: AnyMetric = None,
    judge: AnyJudge = None,
    markdown: MarkdownFile = None,
    as_json: AsJson = False,
) -> None:
    """Is the bot of run B better than that of run A? Lists the answers that broke, and those that were fixed."""
    with working(as_json):
        from judgeforge_core.schemas.releases import DiffResult
        from judgeforge_core.services.analysis.releases.diff import of_releases
        from judgeforge_core.services.analysis.releases.release import Release
        from judgeforge_core.services.runs import runs

        a, b = Release.of_run(runs.get(run_a)), Release.of_run(runs.get(run_b))
        result = DiffResult.from_diff(of_releases(a, b, judge, metric))
        if markdown:
            _write(markdown, result.markdown)
        show(as_json, result, result.report)


@commands.command()
def gate(
    run: Annotated[int | None, typer.Option(metavar="N", help="The run to check.")] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="D", help="Check its latest run, or its imported scores.")
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="M", help="Else the rubric's total.")] = None,
    judge: AnyJudge = None,
    threshold: Annotated[float | None, typer.Option(help="The worst acceptable mean or rate, such as 0.9.")] = None,
    baseline: Annotated[int | None, typer.Option(metavar="RUN", help="Fail if measurably worse than it.")] = None,
    min_kappa: Annotated[float | None, typer.Option(min=-1, max=1, help="The judge's lowest acceptable kappa.")] = None,
    max_failed: Annotated[
        float, typer.Option(min=0, max=1, help="The share of verdicts that may fail, or outputs be missing.")
    ] = 0.05,
    max_under_floor: Annotated[
        float, typer.Option(min=0, max=1, help="The share of answers that may miss a floor that demands a pass.")
    ] = 0.05,
    against: Against = None,
    markdown: MarkdownFile = None,
    as_json: AsJson = False,
) -> None:
    """Exit 1 when a run is under a threshold, worse than a baseline, or its judge agrees too little with people."""
    with working(as_json):
        from judgeforge_core.domain.errors import InputError
        from judgeforge_core.schemas.releases import GateResult
        from judgeforge_core.services.analysis import ci_gate
        from judgeforge_core.services.analysis.gate_checks import Limits
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.runs import runs

        if (run is None) == (dataset is None):
            raise InputError("Give either --run or --dataset.")
        limits = Limits(
            threshold=threshold,
            baseline=None if baseline is None else runs.get(baseline),
            min_kappa=min_kappa,
            max_failed=max_failed,
            max_under_floor=max_under_floor,
        )
        outcome = ci_gate.check(
            runs.get(run or 0) if dataset is None else datasets.get(dataset), limits, metric, judge, against
        )
        result = GateResult.from_outcome(outcome)
        if markdown:
            _write(markdown, result.markdown)
        show(as_json, result, result.report)
    raise typer.Exit(0 if result.passed else 1)


def _write(path: Path, markdown: str) -> None:
    """A GitHub step's summary is shared by all of its commands, so it is added to. Any other file is replaced."""
    is_shared = str(path) == os.environ.get("GITHUB_STEP_SUMMARY")
    with path.open("a" if is_shared else "w", encoding="utf-8") as file:
        file.write(f"\n{markdown}" if file.tell() else markdown)
