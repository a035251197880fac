"""`judgeforge try`: put a dataset's questions to a model or a bot, and judge the answers."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judgeforge_core.cli.common import AsJson, printable, refuse_both, show, working
from judgeforge_core.cli.judging import complete

if TYPE_CHECKING:
    from judgeforge_core.domain.tries import Try

commands = typer.Typer()
KeyByStdin = Annotated[bool, typer.Option("--key-stdin", help="Read the bot's key from stdin, and remember it.")]
Detach = Annotated[bool, typer.Option("--detach", help="Leave the work to the workers.")]
_OPTIONS = {"system_prompt": "--prompt or --prompt-file", "model": "--model", "bot": "--bot", "limit": "--limit"}
_BOT_OPTIONS = {
    "address": "--bot",
    "format": "--bot-format",
    "model": "--bot-model",
    "timeout": "--timeout",
    "max_in_flight": "--max-in-flight",
    "max_per_minute": "--max-per-minute",
}


@commands.command("try")
def try_prompt(
    dataset: Annotated[str, typer.Option(metavar="D", help="Whose questions are asked.")],
    judge: Annotated[str, typer.Option(metavar="J", help="The judge or jury of the answers.")],
    metric: Annotated[list[str] | None, typer.Option(metavar="M", help="May be given several times.")] = None,
    rubric: Annotated[str | None, typer.Option(metavar="R")] = None,
    model: Annotated[str | None, typer.Option(metavar="J", help="A model judge, whose connection answers.")] = None,
    prompt: Annotated[str, typer.Option(metavar="TEXT", help="The model's system prompt.")] = "",
    prompt_file: Annotated[Path | None, typer.Option(metavar="FILE", help="Holds the system prompt.")] = None,
    bot: Annotated[str | None, typer.Option(metavar="URL", help="The bot's own address.")] = None,
    bot_format: Annotated[str | None, typer.Option(metavar="F", help="chat (the default) or plain.")] = None,
    bot_model: Annotated[str | None, typer.Option(metavar="NAME", help="Sent in the chat format.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", help="For one answer of the bot.")] = None,
    max_in_flight: Annotated[int | None, typer.Option(metavar="N", help="Of calls to the bot.")] = None,
    max_per_minute: Annotated[int | None, typer.Option(metavar="N", help="Of calls to the bot.")] = None,
    key_stdin: KeyByStdin = False,
    name: Annotated[str | None, typer.Option(metavar="D", help="The new version's dataset.")] = None,
    baseline: Annotated[str | None, typer.Option(metavar="D", help="The version to compare with.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="The first N questions.")] = None,
    detach: Detach = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only give the calls and cost.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a dataset's questions to a model under a system prompt, or to a bot, and judge the answers."""
    with working(as_json):
        from judgeforge_core.domain.errors import InputError, validated
        from judgeforge_core.domain.tries import Bot, TryRequest
        from judgeforge_core.schemas.tries import TryEstimate
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.lab.tries import bots, lifecycle, planning

        refuse_both(metric=metric, rubric=rubric)
        refuse_both(prompt=prompt, prompt_file=prompt_file)
        limits = {"timeout": timeout, "max_in_flight": max_in_flight, "max_per_minute": max_per_minute}
        options = {"address": bot, "format": bot_format, "model": bot_model, **limits}
        given = {field: value for field, value in options.items() if value is not None}
        if given and not bot:
            raise InputError("A bot's format, model and limits need --bot. A model has the limits of its judge.")
        known = bots.find(bot) if bot else None
        fields = {
            "name": name,
            "model": model,
            "system_prompt": _read(prompt_file) if prompt_file else prompt,
            "bot": validated(Bot, (known.bot.model_dump() if known else {}) | given, _BOT_OPTIONS) if bot else None,
            "judge": judge,
            "metrics": metric or (),
            "rubric": rubric,
            "baseline": baseline,
            "limit": limit,
        }
        source, request = datasets.get(dataset), validated(TryRequest, fields, _OPTIONS)
        estimate = TryEstimate.of(request, planning.expected_cost(source, request))
        if dry_run:
            return show(as_json, estimate, estimate.summary)
        print(printable(estimate.summary), file=sys.stderr)
        started = lifecycle.start(source, request, sys.stdin.read() if key_stdin else "", in_worker=detach)
        return _finish(started, detach, as_json)


@commands.command("continue-try")
def continue_try(
    number: Annotated[int, typer.Argument(metavar="TRY")],
    key_stdin: KeyByStdin = False,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Finish a try that stopped or was cancelled."""
    with working(as_json):
        from judgeforge_core.services.lab.tries import lifecycle

        key = sys.stdin.read() if key_stdin else ""
        _finish(lifecycle.resume(lifecycle.get(number), key, in_worker=detach), detach, as_json)


def _read(path: Path) -> str:
    from judgeforge_core.domain.errors import InputError

    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in UTF-8.") from None


def _finish(started: "Try", detach: bool, as_json: bool) -> None:
    from judgeforge_core.domain.errors import SetupError
    from judgeforge_core.schemas.tries import TryStatus
    from judgeforge_core.services.lab.tries import lifecycle

    again = f"Go on with: judgeforge continue-try {started.id}"
    if not detach:
        try:
            _answer(started)
            for status in lifecycle.standing(lifecycle.get(started.id)).runs:
                if status.active:
                    complete(status.run)
        except KeyboardInterrupt:
            lifecycle.cancel(started)
            print(f"The try is cancelled; its answers so far are kept. {again}", file=sys.stderr)
            raise
    now = TryStatus.of(lifecycle.get(started.id))
    if not detach and now.state != "finished":
        raise SetupError(f"{now.summary} {again}")
    compare = [f"Compare: judgeforge diff {now.baseline_run} {now.run}", now.link] if now.link else []
    show(as_json, now, f"Try {now.id}, '{now.name}'. {now.summary}", *compare)


def _answer(started: "Try") -> None:
    """Get the answers here, or wait for the process that is getting them."""
    from rich.console import Console
    from rich.progress import Progress

    from judgeforge_core.services.lab.tries import lifecycle, work

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Answering", total=started.waiting)
        while True:
            work.carry_out(started.id, report=lambda stored: bar.advance(task, stored), wake=False)
            if lifecycle.get(started.id).stage != "answering":
                return
            time.sleep(0.5)
