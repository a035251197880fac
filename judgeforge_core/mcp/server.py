"""The MCP server, on stdio. Tools import the core when they are first called, so the handshake waits for nothing."""

import logging
import os
import signal
import sys

from mcp.server.mcpserver import MCPServer

from judgeforge_core.mcp import lab_tools, rewrite_tools


def create() -> MCPServer:
    server: MCPServer = MCPServer(
        "judge-mcp",
        title="JudgeForge",
        instructions="Score texts with an LLM judge, test judges against labelled sets, and read how a bot's quality "
        "moves. A result with the key `error` says what to fix. Report figures with their n and interval.",
        log_level=None,
    )
    rewrite_tools.add_to(server)
    lab_tools.add_to(server)
    return server


def serve() -> None:
    logging.basicConfig(level=logging.WARNING)  # to stderr: stdout carries only the protocol
    # Many clients end a server with SIGTERM, which by itself would leave the local Postgres running.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    create().run("stdio")


def main() -> None:
    """`judge-mcp`. A client starts it in any project's folder, and that project's `.env` is not meant for it."""
    os.environ.setdefault("JUDGEFORGE_ENV_FILE", os.devnull)
    serve()
