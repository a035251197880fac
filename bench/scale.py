"""Pages, ingest, import and memory at size: `python -m bench.scale [ITEMS] [--home FOLDER]`.

Measures a tenth of ITEMS, then ITEMS. With --home the seeded data is kept there, and used again by the next run.
"""

import argparse
import asyncio
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import aiohttp
import psutil
from playwright.async_api import Browser, Page, async_playwright

from bench import rig, seed

PAGES = {
    "Overview": "?",
    "Overview, 90 days of a segment": "?days=90&where=topic%3Dbilling",
    "Explorer": "explorer?",
    "Explorer, a common word": "explorer?q=order",
    "Explorer, a rare word": f"explorer?q={seed.RARE_WORD}",
    "Explorer, word and metadata": "explorer?q=w900x&where=topic%3Dbilling",
    "Explorer, one user": "explorer?where=user%3Du77",
    "Explorer, worst first": "explorer?metric=useful&sort=worst",
    "Explorer, failed": "explorer?status=failed",
    "Explorer, one item": "explorer?item=n5",
    "Drift": "drift?",
    "Weekly review": "weekly?",
    "Queue": "queue?",
    "Queue, searching calls": "queue?view=Calls&q=nowhere",
    "Score a file": "score?",
    "Golden runs": "runs?",
    "Review": "review?as=bench",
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
        all("[data-testid=stVegaLiteChart]").every(chart => chart.querySelector("svg, canvas"));
    while (!drawn()) {
        if (Date.now() > end) throw new Error(`${location} was not drawn`);
        await new Promise(resolve => setTimeout(resolve, 20));
    }
}"""


def measure(count: int) -> dict[str, Any]:
    from judgeforge_core.services import datasets, lab, startup

    startup.prepare()
    kept = Path("seeded.json")
    with rig.stub() as stub:
        lab.apply_file(seed.LAB.format(url=stub).encode())
        if not kept.exists():
            assert not datasets.size(datasets.get(seed.DATASET), 1), "remove the half-seeded home"
            imported = seed.import_items(count)
            seed.judge_and_audit(count)
            kept.write_text(json.dumps(imported))
        found: dict[str, Any] = dict(zip(("import", "import_mb"), json.loads(kept.read_text()), strict=True))
        found["export_s"], found["export_mb"] = seed.measured(
            [*rig.JUDGEFORGE, "export", "items", "--dataset", seed.DATASET]
        )
        with rig.server() as (url, process):
            found |= asyncio.run(_served(url, psutil.Process(process.pid)))
    return found


async def _served(url: str, web: psutil.Process) -> dict[str, Any]:
    peaks = {"web_mb": 0.0, "worker_mb": 0.0}

    async def watch_memory() -> None:
        while True:
            for name, processes in (("web_mb", [web]), ("worker_mb", web.children())):
                peaks[name] = max([peaks[name], *(process.memory_info().rss / 2**20 for process in processes)])
            await asyncio.sleep(0.5)

    watcher = asyncio.create_task(watch_memory())
    async with async_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = await playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        page = await browser.new_page()
        pages = {
            name: statistics.median([await _drawn(page, url, path) for _ in range(4)][1:])
            for name, path in PAGES.items()
        }
        await page.close()
        together = await _ten_analysts(browser, url)
    found = {"pages": pages, "together": together}
    found["singles"] = await _ingest(url, requests=3000, size=1, clients=16)
    found["batches"] = await _ingest(url, requests=100, size=500, clients=2)
    await asyncio.sleep(10)  # the worker now has a backlog of tens of thousands
    watcher.cancel()
    return found | peaks


async def _drawn(page: Page, url: str, path: str) -> float:
    """From asking for the address until the page's script has finished and its charts stand, with the app's own files cached."""
    started = time.perf_counter()
    await page.goto(f"{url}/{path}&dataset={seed.DATASET}")
    await page.evaluate(DRAWN, "")
    seconds = time.perf_counter() - started
    assert not await page.locator("[data-testid=stAlertContentError]").count(), path
    return seconds


async def _ten_analysts(browser: Browser, url: str) -> list[float]:
    """Ten open browsers each go to another page through the navigation, read for 2 to 8 s, and go on."""

    async def analyst(page: Page, chance: random.Random) -> list[float]:
        times = []
        for title in chance.sample(["Overview", "Explorer", "Drift", "Weekly review", "Queue", "Monitors"], 6):
            started = time.perf_counter()
            await page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
            await page.evaluate(DRAWN, title)
            times.append(time.perf_counter() - started)
            await asyncio.sleep(chance.uniform(2, 8))
        return times

    pages = [await browser.new_page() for _ in range(10)]
    for page in pages:
        await _drawn(page, url, "faq?")
    every = await asyncio.gather(*(analyst(page, random.Random(n)) for n, page in enumerate(pages)))
    return sorted(seconds for times in every for seconds in times)


async def _ingest(url: str, requests: int, size: int, clients: int) -> float:
    """Items a second into the monitored dataset, while the worker judges them."""
    chance, first = random.Random(3), time.time_ns() // 1000
    batches = [
        [seed.item(first + r * size + n, chance) | {"dataset": seed.DATASET} for n in range(size)]
        for r in range(requests)
    ]
    bodies = iter([json.dumps({"items": batch} if size > 1 else batch[0]) for batch in batches])

    async def client(session: aiohttp.ClientSession) -> None:
        for body in bodies:
            async with session.post(f"{url}/api/ingest", data=body) as response:
                assert (await response.json())["accepted"] == size

    async with aiohttp.ClientSession(headers={"X-API-Key": rig.KEY}) as session:
        started = time.perf_counter()
        await asyncio.gather(*(client(session) for _ in range(clients)))
        return requests * size / (time.perf_counter() - started)


def _in_own_process(count: int, home: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "bench.scale", str(count), "--home", str(home / str(count)), "--one"]
    found: dict[str, Any] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return found


def main(count: int, home: Path) -> None:
    small, large = (_in_own_process(size, home) for size in (count // 10, count))
    for name, seconds in large["pages"].items():
        before = small["pages"][name]
        rig.report(
            name, f"{before:.2f} s, then {seconds:.2f} s", "under 2 s; at most double", seconds < min(2, 2 * before)
        )
    slowest, typical = large["together"][-1], statistics.median(large["together"])
    rig.report("Ten analysts at once", f"median {typical:.1f} s, slowest {slowest:.1f} s", "under 4 s", slowest < 4)
    for key, what, target in (
        ("batches", "Ingest, batches of 500", 3000),
        ("singles", "Ingest, single requests", 300),
        ("import", "File import", 5000),
    ):
        rig.report(what, f"{small[key]:,.0f}/s, then {large[key]:,.0f}/s", f"{target:,}/s", large[key] >= target)
    for key, what in (("web_mb", "Web"), ("worker_mb", "Worker"), ("import_mb", "Import"), ("export_mb", "Export")):
        rig.report(
            f"{what}, peak memory", f"{small[key]:.0f} MB, then {large[key]:.0f} MB", "under 600 MB", large[key] < 600
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--home", type=lambda path: Path(path).absolute())
    parser.add_argument("--one", action="store_true", help="measure this size alone, and print JSON")
    options = parser.parse_args()
    if options.one:
        with rig.own_postgres(options.home):
            print(json.dumps(measure(options.items)))
    else:
        with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder:
            main(options.items, options.home or Path(folder))
