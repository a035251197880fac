"""What every tool does around its own work."""

import asyncio
import functools
import importlib
import json
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ParamSpec

from mcp.server.mcpserver import Context
from mcp_types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel

from judgeforge_core.domain.accounts import MCP
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.errors import UserError
from judgeforge_core.mcp.fitting import Result, fits, fitted

if TYPE_CHECKING:
    from judgeforge_core.domain.masking.masker import Masker
    from judgeforge_core.domain.runs import Run
    from judgeforge_core.services.runs.runs import Status

log = logging.getLogger(__name__)
P = ParamSpec("P")
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Not read-only: it spends money, and clients run read-only tools without asking.
ASKS_A_MODEL = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=True
)
_preparing = threading.Lock()
_working: set[asyncio.Task["Status"]] = set()  # the loop holds its tasks only weakly


def answering(tool: Callable[P, Awaitable[Result]]) -> Callable[P, Awaitable[Result]]:
    """Failures come back as an ordinary result with `error`, which is how judge-mcp's clients read them."""

    @functools.wraps(tool)
    async def guarded(*args: P.args, **kwargs: P.kwargs) -> Result:
        try:
            await asyncio.to_thread(_prepare)
            from judgeforge_core.schemas.base import jsonable
            from judgeforge_core.services.catalog import splits

            splits.enter_by("MCP")
            with acting_as(MCP):
                answer: Result = jsonable(await tool(*args, **kwargs))
        except UserError as error:
            return {"error": str(error)}
        except Exception as error:  # the client must get words, and the trace goes to the log
            log.exception("The tool %s failed", tool.__name__)
            return {
                "error": f"JudgeForge failed unexpectedly ({type(error).__name__}). The server's log has the details."
            }
        return answer

    return guarded


def flagging_errors(tool: Callable[P, Awaitable[Result]]) -> Callable[P, Awaitable[Result | CallToolResult]]:
    """As `answering`, but the result always fits, and one with `error` is a tool error of the protocol too."""
    answered = answering(tool)

    @functools.wraps(tool)
    async def flagged(*args: P.args, **kwargs: P.kwargs) -> Result | CallToolResult:
        answer = await answered(*args, **kwargs)
        if not fits(answer):
            from judgeforge_core.services import links

            answer = await asyncio.to_thread(fitted, answer, answer.get("url") or links.url(""))
        return as_error(answer) if "error" in answer else answer

    return flagged


def as_error(answer: Result) -> CallToolResult:
    text = TextContent(type="text", text=json.dumps(answer, ensure_ascii=False))
    return CallToolResult(content=[text], structured_content=answer, is_error=True)


@contextmanager
def quoting(dataset: str | None) -> Iterator["Masker"]:
    """Give the masker for a result that quotes a dataset, or any of them, and have excerpts masked before their cut.

    The client is a model, and may pass the result on to another.
    """
    from judgeforge_core.domain.masking.masker import Masker
    from judgeforge_core.services.catalog import datasets, excerpts, masking

    quoted = [datasets.get(dataset)] if dataset else datasets.listing()
    masker = Masker(masking.of(*(each.id for each in quoted)))
    with excerpts.masked_by(masker):
        yield masker


async def run_and_read(
    start: Callable[[], "Run"], read: Callable[["Run"], BaseModel], context: Context[Any, Any]
) -> Result:
    """Do a run's work and give its result. judge-mcp sent no schema, so a server that refuses one is asked without."""
    from judgeforge_core.schemas import rewrite_results
    from judgeforge_core.services.lab import rewrite_judges

    status = await _judged(start, context)
    if refusing := await asyncio.to_thread(rewrite_judges.refusing, status):
        await asyncio.to_thread(rewrite_judges.set_output_mode, refusing, "prompt")
        status = await _judged(start, context, done_before=status.progress.done + 1)
        if await asyncio.to_thread(rewrite_judges.refusing, status, "prompt"):
            await asyncio.to_thread(rewrite_judges.set_output_mode, refusing, "schema")  # that was not the cause
    document, link = await asyncio.to_thread(rewrite_results.outcome, status, read)
    return document.model_dump() | link.model_dump()


async def _judged(start: Callable[[], "Run"], context: Context[Any, Any], done_before: int = 0) -> "Status":
    """Tells the client how far the run is. One that stands still, or that the client gives up on, is cancelled."""
    from judgeforge_core.services.runs import runs
    from judgeforge_core.worker import foreground

    run = await asyncio.to_thread(start)
    told = -1

    async def tell(status: "Status") -> None:
        nonlocal told
        done, total = status.progress.done, status.progress.total
        if done > told:  # the protocol wants progress to rise
            told = done
            await context.report_progress(done_before + done, done_before + total, f"{done} of {total} verdicts")

    # A task of its own: the SDK cancels again at every await, which would cut the hand-back of the judge short.
    work = asyncio.create_task(foreground.work_on(run, tell, outage_wait=0))
    _working.add(work)
    work.add_done_callback(_working.discard)
    try:
        status = await asyncio.shield(work)
    except asyncio.CancelledError:
        runs.cancel(run)
        work.cancel()
        raise
    await tell(status)
    if status.active:
        await asyncio.to_thread(runs.cancel, run)
    return status


def _prepare() -> None:
    with _preparing:
        _prepare_once()


@functools.cache
def _prepare_once() -> None:
    from judgeforge_core.services.setup import startup

    # A client's JUDGE_MODEL must not swap the judge that a monitor on the same data is using.
    startup.prepare(environment_judge=False)
    for module in ("schemas.rewrite_results", "services.lab.rewrites", "worker.foreground"):
        importlib.import_module(f"judgeforge_core.{module}")  # here, off the event loop
