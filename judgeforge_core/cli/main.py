"""The `judgeforge` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import typer
from typer.core import TyperGroup

from judgeforge_core.cli import (
    BEGAN,
    activity,
    analysis,
    cascades,
    data,
    judging,
    problems,
    releases,
    replacing,
    serving,
    team,
    trying,
)
from judgeforge_core.cli.common import print_json_error

# With hundreds of calls in flight, the default of 700 has Python search the SDKs' objects for garbage all the time.
GARBAGE_THRESHOLD = 50_000


class _Commands(TyperGroup):
    """Under `--json`, a usage error is JSON on stdout too. Parsing has failed then, so the flag is looked for here."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["as_json"] = "--json" in takewhile(lambda argument: argument != "--", args)
        with _usage_errors(as_json=ctx.meta["as_json"]):
            return super().parse_args(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """List a command with its whole first paragraph, which Typer would cut in mid-sentence."""
        if command := super().get_command(ctx, cmd_name):
            command.short_help = " ".join((command.help or "").partition("\n\n")[0].split())
        return command

    def invoke(self, ctx: Any) -> Any:
        with _usage_errors(as_json=ctx.meta["as_json"]):
            return super().invoke(ctx)


@contextmanager
def _usage_errors(*, as_json: bool) -> Iterator[None]:
    try:
        yield
    except typer.TyperException as error:
        if isinstance(error, typer.BadParameter):
            _reword(error)
        if as_json:
            print_json_error(error.format_message())
        raise


def _reword(error: typer.BadParameter) -> None:
    """Replace the validator's text, which Typer passes on."""
    from pydantic import ValidationError

    from judgeforge_core.domain.errors import describe

    if isinstance(error.__cause__, ValidationError):
        is_date = "%Y-%m-%d" in error.message
        error.message = "must be a date, such as 2026-03-31" if is_date else describe(error.__cause__)


app = typer.Typer(
    cls=_Commands,
    name="judgeforge",
    help="A lab and monitor for LLM judges and juries. Exits with 1 when a check fails, and 2 on a wrong input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _group in (serving, data, judging, trying, replacing, analysis, cascades, releases, problems, team, activity):
    app.add_typer(_group.commands)


def main() -> None:
    # Exports are UTF-8 with their own line ends, whatever the console's code page.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    gc.set_threshold(GARBAGE_THRESHOLD)
    app(prog_name="judgeforge", obj=BEGAN)
