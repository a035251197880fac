"""A viewer can read the forms that they cannot change."""

import pytest
from playwright.sync_api import expect

from judgeforge_core.services.setup import accounts
from tests.roles import lab

PASSWORD = "a long password"
# Each text of a disabled field, with its contrast as WCAG defines it. A canvas lays the colours over each other.
CONTRASTS = """() => {
    const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const light = colours => {
        for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255)
            .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const fields = "[data-testid=stMain] .stElementContainer:has(input:disabled, textarea:disabled) *";
    return [...document.querySelectorAll(fields)].flatMap(each => {
        const own = [...each.childNodes].filter(node => node.nodeType === 3).map(node => node.data).join("").trim();
        const text = own || (each.matches("textarea, input:not([type=checkbox], [type=radio])") && each.value);
        if (!text || !each.checkVisibility()) return [];
        const behind = [];
        for (let at = each; at; at = at.parentElement) behind.unshift(getComputedStyle(at).backgroundColor);
        const [a, b] = [light(behind), light([...behind, getComputedStyle(each).webkitTextFillColor])];
        return [[text, Math.max(a / b, b / a)]];
    });
}"""


@pytest.mark.slow
def test_a_viewer_reads_definitions_at_full_contrast_in_light_and_dark(database, provider, processes, visit):
    lab.fill(provider)
    accounts.add("Vi", "viewer", PASSWORD)
    server = processes.serve("--no-worker")
    viewer = visit(server)
    viewer.page.goto(f"{server.url}/login")
    viewer.page.get_by_label("Name").fill("Vi")
    viewer.page.get_by_label("Password").fill(PASSWORD)
    viewer.page.keyboard.press("Enter")
    expect(viewer.page.get_by_text("Signed in as Vi")).to_be_visible()
    forms = [
        ("metrics", {"metric": "correctness"}),
        ("metrics", {"view": "Rubrics", "rubric": "default"}),
        ("judges", {"judge": "model"}),
        ("judges", {"view": "Juries", "jury": "panel"}),
    ]
    for scheme in ("light", "dark"):
        viewer.page.emulate_media(color_scheme=scheme)
        viewer.open("faq")
        for page, parameters in forms:
            viewer.turn_to(page, **parameters)
            found = viewer.page.evaluate(CONTRASTS)
            assert found, parameters
            assert [each for each in found if each[1] < 4.5] == [], (scheme, parameters)
