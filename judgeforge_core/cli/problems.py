"""The command that finds what is wrong with a bot. Each mode is a function of its own."""

from typing import Annotated

import typer

from judgeforge_core.cli.common import AsJson, DatasetName, show, working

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
    """List a bot's problems, or find out where and how it fails."""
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
        elif judge:
            raise InputError("--judge goes with --metric.")
        else:
            _listing(dataset, as_json)


def _listing(dataset: str, as_json: bool) -> None:
    from judgeforge_core import wording
    from judgeforge_core.schemas.problems import ProblemList
    from judgeforge_core.services.catalog import datasets

    listed = ProblemList.from_dataset(datasets.get(dataset))
    lines = [listed.headline]
    for each in listed.problems:
        about = wording.sentences(each.summary, each.stands_on, f"{each.fix.outcome}." if each.fix else "")
        lines += ["", f"{each.name} ({each.status}, {each.owner or 'no owner'})", f"  {about}"]
    show(as_json, listed, *lines)


def _weak_spots(dataset: str, metric: str, judge: str | None, as_json: bool) -> None:
    from judgeforge_core import wording
    from judgeforge_core.schemas.weak_spots import WeakSpotsResult
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.monitoring.problems import weak_spots
    from judgeforge_core.services.monitoring.problems.sentences import weak_spots as sentences

    found = weak_spots.find(datasets.get(dataset), metric, judge)
    lines = [sentences.summary(found)]
    for spot in found.spots:
        lines += ["", sentences.headline(spot), f"  {sentences.extent(found, spot)}"]
        lines += [f"  {item_id}: {question}" for item_id, question in weak_spots.examples(spot).items()]
    if found.repeats:
        lines += ["", sentences.REPEATS, *(f"  {each.item}: {sentences.repeat(each)}" for each in found.repeats)]
    if found.basis:
        lines += ["", wording.sentences(wording.basis(found.basis), sentences.choices(found))]
    show(as_json, WeakSpotsResult.from_survey(found), *lines)
