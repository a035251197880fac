"""The `judgeforge` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import sys

import typer

from judgeforge_core.cli import analysis, data, judging, serving

app = typer.Typer(
    name="judgeforge",
    help="A lab and monitor for LLM judges and juries. Exits with 1 when a check fails, and 2 on a wrong input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _group in (serving, data, judging, analysis):
    app.add_typer(_group.commands)


def main() -> None:
    # Exports are UTF-8 with their own line ends, whatever the console's code page.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    # With hundreds of calls in flight, the default of 700 has Python search the SDKs' objects for garbage all the time.
    gc.set_threshold(50_000)
    app(prog_name="judgeforge")
