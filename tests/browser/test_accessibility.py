"""axe-core finds nothing serious on any view, in either theme."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.visitor import PAGES

pytestmark = pytest.mark.slow

UNFOLD = "document.querySelectorAll('details').forEach(fold => fold.open = true)"


def violations(app):
    app.page.mouse.move(0, 0)
    app.page.evaluate(UNFOLD)
    return [
        f"{app.page.url}: {found['id']}: {node['html'][:200]}"
        for found in Axe().run(app.page).response["violations"]
        if found["impact"] in ("serious", "critical")
        for node in found["nodes"]
    ]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_no_view_of_the_demo_has_a_serious_violation(chromium, database, processes, visit, theme):
    app = visit(processes.serve("--demo"))
    app.page.emulate_media(color_scheme=theme)
    found = []
    for page in PAGES:
        found += violations(app.turn_to(page))
        for words in app.page.locator(".st-key-url-view button").all_inner_texts()[1:]:
            found += violations(app.press(words))
    assert found == []
