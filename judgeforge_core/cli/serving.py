"""Commands that keep running."""

from typing import Annotated

import typer

from judgeforge_core.cli.common import AsJson, show, working
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import SYSTEM

commands = typer.Typer()


@commands.command()
def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Load the simulated story of a support agent first.")] = False,
    host: Annotated[str, typer.Option(metavar="H", help="Any other than loopback needs a sign-in.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(metavar="P", min=0, max=65535, help="WEB_PORT, or 8080.")] = None,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave judging to `judgeforge worker`.")] = False,
) -> None:
    """Serve the pages and the API, with a worker. Ctrl-C stops it all."""
    import os

    if port:
        os.environ["WEB_PORT"] = str(port)  # for the links that the worker writes
    with working(database=False):
        from judgeforge_core.services.setup import startup
        from judgeforge_core.settings import settings
        from judgeforge_core.web import server

        with acting_as(SYSTEM):
            listener = server.listen(host, settings().web_port if port is None else port)
            startup.prepare()
            if demo:
                from judgeforge_core.services.demo import demo as demo_data

                demo_data.load()
        server.serve(listener, with_worker=not no_worker)


@commands.command()
def worker(with_server: Annotated[bool, typer.Option("--with-server", hidden=True)] = False) -> None:
    """Judge what is queued, and run the schedules. Start any number, on any hosts."""
    with working():
        from judgeforge_core.worker import process

        with acting_as(SYSTEM):
            process.work(until_stdin_closes=with_server)


@commands.command()
def status(as_json: AsJson = False) -> None:
    """Show the live workers, what waits, and the judges in trouble. Exits 1 with no worker, or if storing fails."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.schemas.runs import SystemState, read_queue
        from judgeforge_core.services.runs import sentences
        from judgeforge_core.services.setup import storage

        cannot_store = storage.trouble()
        queue = read_queue()
        workers, troubles = queue.workers, queue.judges
        show(
            as_json,
            SystemState(**dict(queue), cannot_store=cannot_store),
            *([cannot_store] if cannot_store else []),
            *([f"A worker reported {wording.age(beat)} ago." for beat in workers] or ["No worker is running."]),
            *(f"Run {w.run}: {w.items_wait} for {w.judge}. {w.reason or ''}" for w in queue.waiting),
            *(wording.sentences(each.reason, sentences.came_since(each.missed)) for each in queue.stopped),
            *(f"{each.judge}: {each.reason}" for each in troubles if each.reason),
            *(
                f"{each.judge} is not paused. Its last error, {wording.moment(each.last_error_at)}: {each.last_error}"
                for each in troubles
                if each.last_error_at and not each.reason
            ),
        )
    if cannot_store or not workers:
        raise typer.Exit(1)


@commands.command()
def keys(as_json: AsJson = False) -> None:
    """Print the API keys, which are generated once unless they are set."""
    with working(as_json, database=False):
        from judgeforge_core.schemas.keys import ApiKeys
        from judgeforge_core.settings import secret

        found = ApiKeys(INGEST_API_KEY=secret("ingest_api_key"), ADMIN_API_KEY=secret("admin_api_key"))
        show(as_json, found, *(f"{name}={key}" for name, key in found))


@commands.command()
def mcp() -> None:
    """Serve the lab to an MCP client on stdio. Also installed as judge-mcp."""
    from judgeforge_core.mcp import server

    server.serve()
