"""A reverse proxy that ends TLS, as one stands before a team's server."""

import asyncio
import threading
from contextlib import contextmanager, suppress

from tests.network.company import HOST, _issue, _pipe


@contextmanager
def tls_proxy(port, folder):
    """Give the https address that leads to this port of loopback."""
    loop = asyncio.new_event_loop()

    async def relay(reader, writer):
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, OSError):
            lines = (await reader.readuntil(b"\r\n\r\n")).splitlines()[:-1]
            if b"Upgrade: websocket" not in lines:  # one request to a connection, so that each gets the headers
                lines = [line for line in lines if not line.startswith(b"Connection:")] + [b"Connection: close"]
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            far_writer.write(
                b"\r\n".join([*lines, b"X-Forwarded-Proto: https", b"X-Forwarded-For: 192.0.2.7", b"\r\n"])
            )
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))
        writer.close()

    async def stop():
        server.close()
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    certificate = _issue(folder / "authority.pem", folder / "server.pem")
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(relay, HOST, 0, ssl=certificate), loop).result()
    try:
        yield f"https://{HOST}:{server.sockets[0].getsockname()[1]}"
    finally:
        asyncio.run_coroutine_threadsafe(stop(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
