"""What every tool does around its own work."""

import asyncio
import functools
import importlib
import logging
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, ParamSpec

from mcp.server.mcpserver import Context
from mcp_types import ToolAnnotations

from judgeforge_core.domain.errors import SetupError, UserError

if TYPE_CHECKING:
    from judgeforge_core.domain.runs import Run
    from judgeforge_core.services.runs import Status

log = logging.getLogger(__name__)
P = ParamSpec("P")
Result = dict[str, Any]
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ASKS_A_MODEL = ToolAnnotations(read_only_hint=True, open_world_hint=True)
_preparing = threading.Lock()


class StoppedError(SetupError):
    def __init__(self, message: str, completed_items: int) -> None:
        super().__init__(message)
        self.completed_items = completed_items


def answering(tool: Callable[P, Awaitable[Result]]) -> Callable[P, Awaitable[Result]]:
    """Failures come back as an ordinary result with `error`, which is how judge-mcp's clients read them."""

    @functools.wraps(tool)
    async def guarded(*args: P.args, **kwargs: P.kwargs) -> Result:
        try:
            await asyncio.to_thread(_prepare)
            from judgeforge_core.services import documents, splits

            splits.enter_by("MCP")
            answer: Result = documents.jsonable(await tool(*args, **kwargs))
        except StoppedError as error:
            return {"error": str(error), "completed_items": error.completed_items}
        except UserError as error:
            return {"error": str(error)}
        except Exception as error:  # the client must get words, and the trace goes to the log
            log.exception("The tool %s failed", tool.__name__)
            return {
                "error": f"JudgeForge failed unexpectedly ({type(error).__name__}). The server's log has the details."
            }
        return answer

    return guarded


async def judged(start: Callable[[], "Run"], context: Context[Any, Any]) -> "Run":
    """Start a run and do its work, telling the client how far it is. A client that gives up leaves no work behind."""
    from judgeforge_core.services import results, runs
    from judgeforge_core.worker import foreground

    run = await asyncio.to_thread(start)
    told = -1

    async def tell(status: "Status") -> None:
        nonlocal told
        if status.progress.done > told:
            told = status.progress.done
            await context.report_progress(told, status.progress.total, f"{told} of {status.progress.total} verdicts")

    try:
        status = await foreground.work_on(run, tell)
    except asyncio.CancelledError:
        runs.cancel(run)
        raise
    await tell(status)
    if status.state != "finished":
        await asyncio.to_thread(runs.cancel, run)
        done = await asyncio.to_thread(results.of_run, run)
        raise StoppedError(" ".join(status.waiting_for) or "The run was cancelled.", len(done.items))
    return run


def _prepare() -> None:
    with _preparing:
        _prepare_once()


@functools.cache
def _prepare_once() -> None:
    from judgeforge_core.services import startup

    # A client's JUDGE_MODEL must not swap the judge that a monitor on the same data is using.
    startup.prepare(environment_judge=False)
    for module in ("services.rewrite_results", "services.rewrites", "worker.foreground"):
        importlib.import_module(f"judgeforge_core.{module}")  # here, off the event loop
