"""The command that certifies a cascade."""

from typing import Annotated

import typer

from judgeforge_core.cli.common import (
    Against,
    AsJson,
    DatasetName,
    MetricName,
    SplitName,
    Where,
    selection,
    show,
    working,
)

commands = typer.Typer()


@commands.command()
def cascade(
    dataset: DatasetName,
    metric: MetricName,
    final: Annotated[str, typer.Option(metavar="J", help="The judge with the final word.")],
    judge: Annotated[list[str] | None, typer.Option(metavar="J", help="The cheap members; chosen by default.")] = None,
    max_disagreement: Annotated[float, typer.Option(metavar="SHARE", help="The bound to certify.")] = 0.05,
    against: Against = None,
    split: SplitName = None,
    where: Where = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Save it, with its certificate, as this jury.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let --save change a jury of that name.")] = False,
    as_json: AsJson = False,
) -> None:
    """How much of an expensive judge's work cheaper ones can take over, from the stored scores."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.metrics import Metric
        from judgeforge_core.schemas.cascades import CascadeResult
        from judgeforge_core.services.analysis import cascade_study, certifying, jury_members
        from judgeforge_core.services.analysis.sentences import cascades as sentences
        from judgeforge_core.services.catalog import datasets, lookup

        study = cascade_study.study(
            datasets.get(dataset),
            lookup.stored(Metric, metric),
            final,
            judge or (),
            max_disagreement=max_disagreement,
            against=against,
            selection=selection(split, where),
        )
        saved = None if save is None else certifying.save(study, save, overwrite=replace).name
        lines = [
            study.conclusion,
            f"Asked first: {wording.listed(column.name for column in study.cheap)}.",
            sentences.evidence(study),
            sentences.agreement(study),
            wording.basis(study.basis),
            *jury_members.notes(study.missing),
            saved and f"Saved as the jury {saved}.",
        ]
        show(as_json, CascadeResult.from_study(study, saved), *filter(None, lines))
