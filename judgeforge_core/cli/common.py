"""Options, output and error handling that the commands share."""

import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from judgeforge_core.domain.selection import Selection

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else, on stdout.")]
DatasetName = Annotated[str, typer.Option("--dataset", metavar="D")]
MetricName = Annotated[str, typer.Option("--metric", metavar="M")]
AnyMetric = Annotated[str | None, typer.Option("--metric", metavar="M", help="Only this metric.")]
AnyJudge = Annotated[str | None, typer.Option("--judge", metavar="J", help="Only this judge or jury.")]
SplitName = Annotated[str | None, typer.Option("--split", metavar="S", help="Only the dev or the test items.")]
Where = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only items with this metadata.")]
Against = Annotated[
    str | None,
    typer.Option(metavar="RATER", help="The reference; the humans' majority or median by default."),
]


@contextmanager
def working(as_json: bool = False, *, database: bool = True) -> Iterator[None]:
    """Get the database ready, and turn a user's error into its message and exit status 2."""
    from judgeforge_core.domain.accounts import COMMAND_LINE
    from judgeforge_core.domain.acting import acting_as
    from judgeforge_core.domain.errors import UserError

    # As an exception, so that calls in flight are stored and the local Postgres is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if database:
            from judgeforge_core.services.catalog import splits
            from judgeforge_core.services.setup import startup

            startup.prepare()
            splits.enter_by("command line")
        with acting_as(COMMAND_LINE):
            yield
    except BrokenPipeError:
        raise
    except (UserError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        if as_json:
            print_json_error(message)
        print(f"Error: {printable(message)}", file=sys.stderr)
        raise typer.Exit(2) from None


def print_json_error(message: str) -> None:
    print(json.dumps({"error": message}))


def show(as_json: bool, document: object, *lines: str) -> None:
    from judgeforge_core.schemas.base import jsonable

    print(json.dumps(jsonable(document), ensure_ascii=False) if as_json else printable("\n".join(lines)))


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)).rstrip() for row in cells)


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def refuse_both(**options: object) -> None:
    """Refuse two options, named as their parameters are, that exclude each other."""
    from judgeforge_core.domain.errors import InputError

    if all(options.values()):
        first, second = (name.replace("_", "-") for name in options)
        raise InputError(f"Give either --{first} or --{second}.")


def selection(split: str | None, where: list[str] | None, limit: int | None = None) -> "Selection":
    from judgeforge_core.domain.errors import validated
    from judgeforge_core.domain.items import Item, parse_filter
    from judgeforge_core.domain.selection import Selection

    side = validated(Item, {"input": "-", "split": split}, {"split": "--split"}).split
    return Selection(split=side, tags=tuple(map(parse_filter, where or ())), limit=limit)
