import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.visitor import Visitor

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def chromium():
    program = os.environ.get("JUDGEFORGE_CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not program:
        pytest.skip("no browser: put chromium on PATH, or name one in JUDGEFORGE_CHROMIUM")
    # For one module only: Playwright's event loop would be in the way of tests that run their own.
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, tmp_path):
    """`visit(server)` gives a browser of its own. None may ask another origin for anything, or meet a crash."""
    visitors = []

    def arrive(server):
        visitors.append(Visitor(chromium.new_context(viewport={"width": 1280, "height": 1400}), server))
        return visitors[-1]

    yield arrive
    for number, visitor in enumerate(visitors):
        visitor.page.screenshot(path=tmp_path / f"browser-{number}.png")
        visitor.page.context.close()
    for visitor in visitors:
        assert visitor.strangers == []
        assert "Traceback" not in visitor.server.log.read_text()


@pytest.fixture
def server(chromium, database, processes):
    return processes.serve()


@pytest.fixture
def app(server, visit):
    return visit(server)
