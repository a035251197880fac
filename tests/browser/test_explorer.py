import pytest
from playwright.sync_api import expect

from tests import build

ANSWER = "**Pay** $5 and $10 :smile: ![x](http://elsewhere.invalid/x.png) <b>now</b>"


@pytest.mark.slow
def test_a_heading_sorts_all_pages_and_an_item_returns_to_its_place(app):
    build.metric("grade", "numeric", min=0, max=100)
    build.items([{"id": f"i{n}", "input": "Un café?", "output": ANSWER} for n in range(25)])
    build.ratings([n * 7 % 25 for n in range(25)], metric="grade", rater="judge", rater_kind="judge")
    names = app.main.locator("tbody a")
    app.open("explorer", q="cafe").press("2").follow("grade").sees("Worst grade first", "Pay $5 and $10 :smile:")
    expect(names.first).to_have_text("i0")
    app.follow("grade").sees("Best grade first").press("2")
    expect(names).to_have_text(["i22", "i4", "i11", "i18", "i0"])

    address = app.page.url
    app.follow("i4").sees("Pay $5 and $10 :smile:", "(http://elsewhere.invalid/x.png) <b>now</b>")
    expect(app.main.locator(".answer strong")).to_have_text("Pay")
    app.press("Back to the list")
    expect(names.first).to_have_text("i22")
    assert app.page.url == address
    app.follow("i4").sees("Score history").page.go_back()
    expect(names.first).to_have_text("i22")
    app.follow("i4").main.get_by_text("Raw text").click()
    app.sees(ANSWER)
    assert app.strangers == []
