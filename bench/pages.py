"""How long pages take for one analyst, and for ten at once."""

import asyncio
import random
import shutil
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import aiohttp
from playwright.async_api import Page, async_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from bench import seed
from judgeforge_core.ui.common import reviewer_name

ANALYSTS = 10
TOUR = {
    "Overview": "",
    "Explorer": "explorer",
    "Drift": "drift",
    "Weekly review": "weekly",
    "Queue": "queue",
    "Monitors": "monitors",
}
PAGES = {
    "Overview": "?",
    "Overview, 90 days of a segment": "?days=90&where=topic%3Dbilling",
    "Problems": "problems?",
    "Problems, reading": "problems?view=Read",
    "Problems, where it fails": "problems?view=Where+it+fails",
    "Problems, how it fails": "problems?view=How+it+fails",
    "Explorer": "explorer?",
    "Explorer, a common word": "explorer?q=order",
    "Explorer, a rare word": f"explorer?q={seed.RARE_WORD}",
    "Explorer, word and metadata": "explorer?q=w900x&where=topic%3Dbilling",
    "Explorer, one user": "explorer?where=user%3Du77",
    "Explorer, worst first": "explorer?metric=useful&sort=worst",
    "Explorer, best first": "explorer?by=resolved&sort=best",
    "Explorer, by category": "explorer?by=mood&sort=worst",
    "Explorer, oldest first": "explorer?sort=oldest",
    "Explorer, a common word by score": "explorer?q=order&by=clear&sort=best",
    "Explorer, a rare word by score": f"explorer?q={seed.RARE_WORD}&by=useful&sort=worst",
    "Explorer, a segment by score": "explorer?where=topic%3Dbilling&by=useful&sort=worst",
    "Explorer, failed": "explorer?status=failed",
    "Explorer, one item": "explorer?item=n5",
    "Drift": "drift?",
    "Releases": "releases?",
    "Releases, history": "releases?view=History",
    "Weekly review": "weekly?",
    "Queue": "queue?",
    "Queue, searching calls": "queue?view=Calls&q=nowhere",
    "Score a file": "score?",
    "Score a file, a run of all items": "score?run=1",
    "Golden runs": "runs?",
    "Golden runs, a run of all items": "runs?run=1",
    "Golden runs, its totals": "runs?run=1&view=Totals",
    "Review": "review?",
    "Jury comparison": "jury?",
    "Prompt lab": "lab?",
    "Data": "data?view=Datasets",
    "Metrics": "metrics?",
    "Judges": "judges?",
    "Monitors": "monitors?",
    "FAQ": "faq?",
}
# Playwright's own waiting looks only every half second.
DRAWN = """async title => {
    const all = selector => [...document.querySelectorAll(selector)], end = Date.now() + 60_000;
    const drawn = () =>
        all("[data-test-script-state=notRunning] h1").some(heading => heading.textContent.includes(title)) &&
        !all("[data-testid=stSkeleton]").length &&
        all("[data-testid^=stBidiComponent]").every(component => component.querySelector("table")) &&
        all("[data-testid=stVegaLiteChart]").every(chart => chart.querySelector("svg, canvas"));
    while (!drawn()) {
        if (Date.now() > end) throw new Error(`${location} was not drawn`);
        await new Promise(resolve => setTimeout(resolve, 20));
    }
}"""


async def measure(url: str) -> dict[str, Any]:
    """The analysts come twice: as ten browsers, which take the server's cores, and as their connections alone."""
    async with async_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = await playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        page = await browser.new_page()
        await page.context.add_cookies([{"name": reviewer_name.COOKIE, "value": "bench", "url": url}])
        alone = {
            name: statistics.median([await opened(page, url, path) for _ in range(4)][1:])
            for name, path in PAGES.items()
        }
        await page.close()
        tabs = [await browser.new_page() for _ in range(ANALYSTS)]
        for tab in tabs:
            for path in ("drift?", "explorer?", "faq?"):
                await opened(tab, url, path)
        first = await _together([partial(_click, tab) for tab in tabs])
        for tab in tabs:
            await _click(tab, "Judges")  # or a tour that starts where it ended would find its page drawn
        again = await _together([partial(_click, tab) for tab in tabs])
    async with aiohttp.ClientSession() as session:
        stream = f"{url}/_stcore/stream"
        sockets = [await session.ws_connect(stream, protocols=["streamlit"], origin=url) for _ in range(ANALYSTS)]
        connections = await _together([partial(ask, socket) for socket in sockets])
    return {"pages": alone, "browsers_first": first, "browsers_again": again, "connections": connections}


async def opened(page: Page, url: str, path: str) -> float:
    """From asking for the address until the script has finished and the charts stand, with the app's files cached."""
    started = time.perf_counter()
    await page.goto(f"{url}/{path}&dataset={seed.DATASET}")
    await page.evaluate(DRAWN, "")
    seconds = time.perf_counter() - started
    assert not await page.locator("[data-testid=stAlertContentError]").count(), path
    return seconds


async def _click(page: Page, title: str) -> None:
    await page.get_by_test_id("stSidebar").locator("a", has_text=title).dispatch_event("click")  # also if folded
    await page.evaluate(DRAWN, title)


async def ask(socket: aiohttp.ClientWebSocketResponse, title: str, dataset: str = seed.DATASET) -> None:
    request = BackMsg(rerun_script={"page_name": TOUR[title], "query_string": f"dataset={dataset}"})
    await socket.send_bytes(request.SerializeToString())
    headings = []
    while (message := ForwardMsg.FromString(await socket.receive_bytes())).WhichOneof("type") != "script_finished":
        headings.append(message.delta.new_element.heading.body)
    assert title in headings


async def _together(analysts: Sequence[Callable[[str], Awaitable[None]]]) -> list[float]:
    """All start in the same instant. Each goes to a page, reads it for 2 to 8 s, and goes on to the next."""

    async def tour(go_to: Callable[[str], Awaitable[None]], chance: random.Random) -> list[float]:
        times = []
        for title in chance.sample(list(TOUR), len(TOUR)):
            started = time.perf_counter()
            await go_to(title)
            times.append(time.perf_counter() - started)
            await asyncio.sleep(chance.uniform(2, 8))
        return times

    every = await asyncio.gather(*(tour(go_to, random.Random(n)) for n, go_to in enumerate(analysts)))
    return sorted(seconds for times in every for seconds in times)
