"""The MCP server, on stdio. Tools import the core when they are first called, so the handshake waits for nothing."""

import asyncio
import logging
import os
import signal
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp_types import CallToolResult, InputRequiredResult
from pydantic import ValidationError

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import describe
from judgeforge_core.mcp import lab_tools, rewrite_tools
from judgeforge_core.mcp.calling import as_error

WIND_UP_SECONDS = 0.5  # a client kills a server about two seconds after it asked it to end


class _Server(MCPServer):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Word a wrong argument plainly. The SDK gives the validator's text, with the whole value in it."""
        # judge-mcp's own tools have always ignored what they do not know.
        for tool in await self.list_tools() if name.startswith("lab_") else ():
            known = tool.input_schema.get("properties", {})
            if tool.name == name and (unknown := [each[:60] for each in arguments if each not in known]):
                return as_error({"error": f"{unknown[0]}: not a known argument. There are: {', '.join(known)}."})
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error, UnexpectedToolError) or not isinstance(error.__cause__, ValidationError):
                raise
            with doors.entered("api"):
                return as_error({"error": describe(error.__cause__)})


def create() -> MCPServer:
    server = _Server(
        "judge-mcp",
        title="JudgeForge",
        instructions="Score texts with an LLM judge, test judges against labelled sets, and read how a bot's quality "
        "moves. A result with the key `error` says what to fix. Tools that ask a model cost money, within limits "
        "that only the user may raise. Report figures with their n and interval.",
        log_level=None,
    )
    rewrite_tools.add_to(server)
    lab_tools.add_to(server)
    return server


def serve() -> None:
    logging.basicConfig(level=logging.WARNING)  # to stderr: stdout carries only the protocol
    # Not asyncio.run: after a signal that would wait for the SDK's read of stdin, which cannot be cancelled.
    asyncio.new_event_loop().run_until_complete(_until_ended())


def main() -> None:
    """`judge-mcp`. A client starts it in any project's folder, and that project's `.env` is not meant for it."""
    os.environ.setdefault("JUDGEFORGE_ENV_FILE", os.devnull)
    serve()


async def _until_ended() -> None:
    """Clients close stdin or send a signal. Either way runs are cancelled, and a normal exit stops Postgres."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(ended.set))
    serving = asyncio.create_task(create().run_stdio_async())
    serving.add_done_callback(lambda _: ended.set())
    await ended.wait()
    if left := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in left:
            task.cancel()
        await asyncio.wait(left, timeout=WIND_UP_SECONDS)
    if serving.done() and not serving.cancelled():
        serving.result()
