"""Show how far the work is, in a terminal or a notebook."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from judgeforge.client import OnProgress

REDRAW_SECONDS = 0.1
WIDTH = 20


@contextmanager
def shown(title: str) -> Iterator[OnProgress]:
    """Draw one line, and clear it at the end. Under pytest or a pipe, draw nothing."""
    draw, drawn_at = _canvas(), 0.0

    def update(done: int, total: int) -> None:
        nonlocal drawn_at
        if total and time.monotonic() - drawn_at > REDRAW_SECONDS:
            drawn_at = time.monotonic()
            draw(f"{title} [{'#' * (WIDTH * done // total):.<{WIDTH}}] {done:,} of {total:,}")

    draw(title)
    try:
        yield update
    finally:
        draw("")


def _canvas() -> Callable[[str], None]:
    """Rich would need ipywidgets in a notebook, so the line is plain text."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        handle = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)
        return lambda line: handle.update({"text/plain": line}, raw=True)
    if sys.stderr and sys.stderr.isatty() and "PYTEST_CURRENT_TEST" not in os.environ:
        return lambda line: print(f"\r{line:<60}\r", end="", file=sys.stderr, flush=True)
    return lambda line: None
