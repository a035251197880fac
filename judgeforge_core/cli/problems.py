"""The command that finds what is wrong with a bot. Each mode is a function of its own."""

from typing import Annotated

import typer

from judgeforge_core.cli.common import AsJson, DatasetName, working

commands = typer.Typer()


@commands.command()
def problems(
    dataset: DatasetName,
    metric: Annotated[
        str | None, typer.Option(metavar="M", help="Find the kinds of question that fail it more. No model is called.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="J", help="Whose scores; the monitor's, else the one with most, by default.")
    ] = None,
    discover_with: Annotated[
        str | None, typer.Option(metavar="J", help="Have this model name the problems, and sort a sample into them.")
    ] = None,
    max_calls: Annotated[
        int | None, typer.Option(metavar="N", help="The most calls that it may make, retries included; 200 by default.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """What is wrong with a bot: where it fails, and how."""
    with working(as_json):
        from judgeforge_core.domain.errors import InputError

        if discover_with and (metric or judge):
            raise InputError("--discover-with reads every metric, so it does not go with --metric or --judge.")
        if discover_with:
            from judgeforge_core.cli.discovery import discover

            discover(dataset, discover_with, max_calls, as_json)
        elif max_calls is not None:
            raise InputError("--max-calls goes with --discover-with.")
        elif metric:
            _weak_spots(dataset, metric, judge, as_json)
        else:
            raise InputError("Name a metric with --metric, or a model with --discover-with.")


def _weak_spots(dataset: str, metric: str, judge: str | None, as_json: bool) -> None:
    raise NotImplementedError
