"""`judgeforge replace-judge`: try a candidate in the place of a monitor's judge, switch to it, or undo that."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from judgeforge_core.cli.common import AsJson, printable, refuse_both, show, working
from judgeforge_core.cli.judging import complete
from judgeforge_core.cli.trying import Detach

if TYPE_CHECKING:
    from judgeforge_core.domain.costs import CostEstimate
    from judgeforge_core.domain.monitors import StoredMonitor
    from judgeforge_core.services.lab.replacing.trials import Trial

commands = typer.Typer()


@commands.command("replace-judge")
def replace_judge(
    dataset: Annotated[str | None, typer.Option(metavar="D", help="Whose only monitor it is.")] = None,
    monitor: Annotated[str | None, typer.Option(metavar="NAME", help="The monitor's name or title.")] = None,
    candidate: Annotated[str | None, typer.Option("--with", metavar="J", help="The candidate judge or jury.")] = None,
    golden: Annotated[str | None, typer.Option(metavar="D", help="By default the anchors' set, or the newest.")] = None,
    no_golden: Annotated[bool, typer.Option("--no-golden", help="Try it on the traffic alone.")] = False,
    items: Annotated[int | None, typer.Option(metavar="N", help="The sample's size; 300 by default.")] = None,
    switch: Annotated[Literal["bridge", "history"] | None, typer.Option(help="Switch to what was tried.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Move the monitor back.")] = False,
    detach: Detach = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only give the calls and cost.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try a candidate in the place of a monitor's judge, switch to it, or undo that. Else show the last trial."""
    with working(as_json):
        from judgeforge_core.domain.costs import CostEstimate
        from judgeforge_core.domain.errors import InputError, validated
        from judgeforge_core.domain.replacements import SAMPLE, TrialRequest
        from judgeforge_core.services.lab.replacing import switching, trying

        refuse_both(dataset=dataset, monitor=monitor)
        refuse_both(golden=golden, no_golden=no_golden)
        refuse_both(switch=switch, undo=undo)
        watching, tries = _monitor(dataset, monitor), candidate and not (switch or undo)
        if not tries and (golden or no_golden or items is not None):
            raise InputError("--golden, --no-golden and --items belong to a trial: give --with, and no other action.")
        if tries:
            fields = {"candidate": candidate, "golden": golden or not no_golden}
            size = SAMPLE if items is None else items
            wanted = validated(TrialRequest, fields | {"items": size}, {"candidate": "--with", "items": "--items"})
            if _only_cost(trying.cost(watching, wanted), dry_run, as_json):
                return None
            return _finish(trying.start(watching, wanted), not detach, as_json)
        trial = _trial(watching, candidate, undo=undo)
        if switch or undo:
            cost = switching.history_cost(trial) if switch == "history" else CostEstimate()
            if (dry_run or cost.items) and _only_cost(cost, dry_run, as_json):
                return None
            trial = switching.switch(trial, switch) if switch else switching.undo(trial)
        return _finish(trial, switch == "history" and not detach, as_json)


def _monitor(dataset: str | None, title: str | None) -> "StoredMonitor":
    from judgeforge_core.domain.errors import InputError
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.lab.replacing import trials
    from judgeforge_core.services.runs import monitors

    if title:
        return monitors.get(title)
    found = trials.replaceable(datasets.get(dataset) if dataset else None)
    if not found:
        raise InputError("There is no monitor here whose judge could be replaced.")
    if len(found) > 1:
        raise InputError(f"Name one with --monitor: {'; '.join(each.spec.title for each in found)}.")
    return found[0]


def _trial(monitor: "StoredMonitor", candidate: str | None, *, undo: bool) -> "Trial":
    from judgeforge_core.domain.errors import InputError
    from judgeforge_core.domain.text import name_key
    from judgeforge_core.services.lab.replacing import trials

    found = [
        trial
        for trial in trials.of_monitor(monitor)
        if not (candidate and name_key(candidate) != name_key(trial.new.name))
        and not (undo and trial.stored.state == "tried")
    ]
    if not found:
        raise InputError(
            "This monitor has no such switch to undo." if undo else "Try the candidate first, with --with."
        )
    return found[0]


def _only_cost(cost: "CostEstimate", dry_run: bool, as_json: bool) -> bool:
    """Give the cost, and tell whether that is all that was asked for."""
    from judgeforge_core.schemas.replacements import ReplacementEstimate

    estimate = ReplacementEstimate.of(cost)
    if dry_run:
        show(as_json, estimate, estimate.summary)
    else:
        print(printable(estimate.summary), file=sys.stderr)
    return dry_run


def _finish(trial: "Trial", works: bool, as_json: bool) -> None:
    from judgeforge_core.domain.errors import SetupError
    from judgeforge_core.schemas.replacements import ReplacementStatus
    from judgeforge_core.services.lab.replacing import trials
    from judgeforge_core.services.runs import runs

    mine = [trial.backfill] if trial.backfill else [] if trial.stored.state == "switched" else trial.runs
    if works:
        try:
            statuses = [complete(run) for run in mine]
        except KeyboardInterrupt:
            for run in mine:
                runs.cancel(run)
            raise
        if statuses and statuses[0].waiting_for:  # the later ones are on the golden set, which a switch can do without
            raise SetupError(f"{' '.join(statuses[0].waiting_for)} Mend that, and give this command again.")
    now = ReplacementStatus.of(trials.get(trial.id))
    if now.state == "undone":
        show(as_json, now, now.summary, now.link)
        return
    lines = [now.summary]
    for each in now.metrics:
        lines += ["", f"{each.metric}: {each.summary}", *([each.people.summary] if each.people else [])]
    show(as_json, now, *lines, "", now.saving.summary, now.link)
