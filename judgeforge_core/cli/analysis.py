"""Commands that read what has been judged."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from judgeforge_core.cli.common import (
    Against,
    AnyJudge,
    AnyMetric,
    AsJson,
    DatasetName,
    MetricName,
    SplitName,
    Where,
    selection,
    show,
    table,
    working,
)

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.scorecards import Scorecard

commands = typer.Typer()


@commands.command()
def agreement(
    dataset: DatasetName,
    metric: MetricName,
    against: Against = None,
    split: SplitName = None,
    where: Where = None,
    lane: Annotated[Literal["curated", "audit", "disputed"] | None, typer.Option(help="Only its labels.")] = None,
    as_json: AsJson = False,
) -> None:
    """How far each judge agrees with people: accuracy, kappa and confusion matrix."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.errors import InputError
        from judgeforge_core.domain.metrics import Metric
        from judgeforge_core.schemas.agreement import AgreementResult
        from judgeforge_core.services.analysis import agreement, load_ratings
        from judgeforge_core.services.catalog import datasets, lookup

        lanes = (lane,) if lane else load_ratings.USUAL_LANES
        measured = agreement.measure(
            datasets.get(dataset), lookup.stored(Metric, metric), selection(split, where), against, lanes
        )
        if not (against or measured.ratings.labellers):
            raise InputError(
                wording.sentences(
                    f"No item here has a human label for '{metric}'. Import some, or name a judge with --against.",
                    agreement.disputed_note(measured.ratings),
                )
            )
        lines = [line for card in measured.cards for line in _card_lines(card)]
        lines = lines or ["No judge has scored the labelled items yet."]
        lines += filter(None, [agreement.disputed_note(measured.ratings)])
        if people := measured.people:
            alpha = wording.figure(people.alpha.value, people.alpha.interval, 4)
            lines += [f"Between people: alpha {alpha}, n {people.alpha.n:,}", *filter(None, [people.warning])]
        show(as_json, AgreementResult.from_agreement(measured), *lines)


@commands.command()
def jury(
    dataset: DatasetName,
    metric: MetricName,
    judge: Annotated[list[str] | None, typer.Option(metavar="J", help="The members; all judges by default.")] = None,
    against: Against = None,
    split: SplitName = None,
    where: Where = None,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Save the recommended option as this jury.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let --save change a jury of that name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Whether a jury beats the best single judge, by cross-validation on the stored scores."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.errors import InputError
        from judgeforge_core.domain.metrics import Metric
        from judgeforge_core.schemas.juries import JuryResult, SavedJuryResult
        from judgeforge_core.services.analysis import jury_choice, jury_members
        from judgeforge_core.services.catalog import datasets, lookup

        choice = jury_choice.compare(
            datasets.get(dataset),
            lookup.stored(Metric, metric),
            selection(split, where),
            judge or (),
            against,
        )
        options = {name: getattr(choice.options, name) for name in ("best_single", "vote", "calibrated")}
        rows = [
            [name, wording.figure(o.kappa.value, o.kappa.interval, 3), o.kappa.n, o.no_verdict]
            for name, o in options.items()
        ]
        worth = wording.figure(choice.votes.value, choice.votes.interval, 1)
        votes = f"Effective votes: {worth} from {wording.count(len(choice.members), 'judge')}."
        document = JuryResult.from_choice(choice)
        remarks = [wording.basis(choice.basis), *jury_members.notes(choice.missing), document.warning]
        if save is not None:
            if not choice.options.recommended_option:
                raise InputError(choice.conclusion)
            saved = jury_choice.save(choice, choice.options.recommended_option, save, overwrite=replace)
            document = SavedJuryResult(**dict(document), saved=saved.name)
            remarks.append(f"Saved as the jury {saved.name}.")
        show(
            as_json,
            document,
            choice.conclusion,
            table(["option", "kappa (95%)", "n", "no verdict"], rows),
            votes,
            *filter(None, remarks),
        )


@commands.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    dataset: DatasetName,
    metric: MetricName,
    against: Against = None,
    split: SplitName = None,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """Is judge B more often right than A, on the same items? NAME@3 is a version, NAME@label a variant."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.metrics import Metric
        from judgeforge_core.services.analysis import comparison
        from judgeforge_core.services.analysis.comparison_summary import summarise
        from judgeforge_core.services.catalog import datasets, lookup

        result = comparison.compare(
            datasets.get(dataset), lookup.stored(Metric, metric), a, b, selection(split, where), against
        )
        show(as_json, summarise(result), result.conclusion, wording.basis(result.quoted.basis))


@commands.command()
def estimate(
    dataset: DatasetName,
    metric: AnyMetric = None,
    judge: AnyJudge = None,
    precision: Annotated[float, typer.Option(min=0.001, max=0.5, help="The wanted ±, as a share of the scale.")] = 0.05,
    as_json: AsJson = False,
) -> None:
    """What people would have said of all the traffic, from the audit labels."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.schemas.corrected import CorrectedRates
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.review import corrected

        found = corrected.estimate_rates(datasets.get(dataset), metric=metric, judge=judge)
        lines = [
            f"{each.metric.name} by {each.series.rater.name}: {each.sentence} {each.advice(precision)}\n"
            f"  {wording.basis(each.basis)}"
            for each in found
        ]
        show(as_json, CorrectedRates.from_corrected(found, precision), *lines or ["Nothing has been scored here."])


@commands.command()
def confirm_meaning(
    metric: MetricName,
    version: Annotated[
        int | None, typer.Option(metavar="N", help="The earlier version; by default the last with another wording.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the confirmation back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Confirm that a reworded metric means the same, so that its earlier audit labels correct the rate again."""
    with working(as_json):
        from judgeforge_core.domain.metrics import Metric
        from judgeforge_core.services.catalog import meanings
        from judgeforge_core.services.catalog.lookup import Catalog

        outcome = meanings.set_same(Catalog().get(Metric, metric), version, same=not undo)
        show(as_json, outcome, outcome.sentence)


@commands.command()
def drift(
    dataset: DatasetName,
    anchors: Annotated[str | None, typer.Option(metavar="DATASET", help="The monitor's by default.")] = None,
    metric: AnyMetric = None,
    judge: AnyJudge = None,
    as_json: AsJson = False,
) -> None:
    """Lasting changes in the scores over the whole history, each with its cause."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.schemas.drift import DriftResult
        from judgeforge_core.services.analysis import stretches
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.monitoring import drift

        survey = drift.survey(datasets.get(dataset), metric, judge, datasets.get(anchors) if anchors else None)
        lines = [*map(str, survey.stalls), *(rise.what for rise in survey.rises)]
        lines += [each.sentence for each in survey.failing_users]
        for watch in survey.watches:
            said = survey.told_under(watch)
            said += map(watch.hidden_sentence, watch.hidden_judge_changes)
            said = said or [f"{watch.calm} {watch.sensitivity()}"]
            said += [each.sentence for each in watch.loud_users]
            unbridged = [each for each in watch.switches if not each.step]
            said += [stretches.describe(unbridged), watch.bridging, wording.basis(watch.basis)]
            lines += [f"{watch.metric.name} by {watch.series.rater.name}:", *(f"  {line}" for line in said if line)]
        show(as_json, DriftResult.from_survey(survey), *lines or ["Nothing has been scored here."])


@commands.command()
def report(
    week: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Any day of it; last week by default.")
    ] = None,
    dataset: Annotated[str | None, typer.Option(metavar="D", help="One bot; all by default.")] = None,
    file_format: Annotated[
        Literal["markdown", "html"] | None,
        typer.Option("--format", help="By the file's ending, else markdown."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE")] = None,
    as_json: AsJson = False,
) -> None:
    """The weekly quality review, as Markdown or as one HTML file."""
    with working(as_json):
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.monitoring import weekly

        made = weekly.of_week(
            week.date() if week else weekly.last_full_week().first,
            datasets.get(dataset) if dataset else None,
        )
        html = file_format == "html" or (not file_format and output and output.suffix.lower() in (".html", ".htm"))
        text = weekly.as_document(made, "html" if html else "markdown")
        if output:
            output.write_text(text, encoding="utf-8")
        show(as_json, made, f"Wrote {output}." if output else text)


def _card_lines(card: "Scorecard") -> list[str]:
    from judgeforge_core import wording

    def headline(of: "Scorecard") -> str:
        figure = of.headline if of.labels or not of.alpha else of.alpha
        kind = "quadratic kappa" if of.quadratic_kappa else "kappa" if of.labels else "alpha"
        return f"{kind} {wording.figure(figure.value, figure.interval, 4)}, n {of.n:,}, {of.failed:,} failed"

    lines = [f"{card.name}: {card.conclusion}", f"  {headline(card)}", f"  {wording.basis(card.basis)}"]
    if card.position:
        same, first = wording.rate(card.position.position_agreement), wording.rate(card.position.first_shown_rate)
        lines += [f"  position agreement {same}; picks the first shown {first}"]
    if 0 < len(card.labels) <= 11:
        places = range(len(card.labels))
        rows = [[f"  {card.labels[row]}", *(card.cell_text(row, column) for column in places)] for row in places]
        lines += [table(["  reference \\ rater", *card.labels], rows)]
        if note := card.matrix_note():
            lines.append(f"  {note}")
    return [*lines, ""]
