import csv
import io

import httpx2
import pytest

from tests import build
from tests.browser.visitor import PAGES
from tests.provider import Value

TRAP = (
    "![x](http://127.0.0.1:9/a.png) <img src=http://127.0.0.1:9/b.png onerror=alert(1)> **b** [l](http://127.0.0.1:9)"
)
NAME = "--]![x](//127.0.0.1:9/c.png) <b>$n$</b>"


def send(server, **item):
    sent = httpx2.post(f"{server.url}/api/ingest", json=item, headers={"X-API-Key": "ingest-key"}, trust_env=False)
    assert (sent.status_code, sent.json()["accepted"]) == (202, 1)


@pytest.mark.slow
def test_a_score_arrives_and_its_history_shows_each_edit(app, server, provider):
    build.judge(provider)
    conversation = [{"role": "user", "content": "Do you ship to Norway?"}]
    send(server, id="chat-1", input=conversation, output="Yes, in 3 to 5 days.", reference="yes")
    app.open("explorer").follow("chat-1").sees("Do you ship to Norway?", "relevance by model: 5", "requires context")

    app.open("metrics", metric="relevance").type("Instructions for the judge", "Does it stay on the question?")
    app.sees("live: default by model (from its next item on)").press("Save").sees("Saved version 2 of relevance")
    app.open("explorer", item="chat-1").unfold("Edit the reference or context").type("Reference", "3 to 5 days")
    app.press("Save").sees("revision 2", "new reference", "prompt change")

    app.open("metrics", metric="relevance").type("Highest", "10").sees("This changes the scale")
    app.press("Save").sees("Saved version 3").unfold("Versions (3)").sees("+max: 10")
    app.open("explorer", item="chat-1", history="relevance").press("Judge again").press("Requeue")
    app.sees("relevance by model: 10", "asked for again", "new scale")

    chart = app.main.get_by_test_id("stVegaLiteChart")
    for label, colour in (("scale 2", "#e3cf00"), ("prompt changed", "#e69000")):
        chart.get_by_text(label).first.wait_for()
        assert chart.locator(f"line[stroke='{colour}']").count()
    history = [score for score in build.scores("live") if score["metric"] == "relevance"]
    assert [(s["pending_trigger"], s["metric_schema_version"]) for s in history] == [
        ("ingest", 1),
        ("gold_edit", 1),
        ("manual_requeue", 2),
    ]
    app.open().sees("10.00", "n=1")


@pytest.mark.slow
def test_items_that_came_first_wait_for_a_monitor_and_its_backfill(app, server, provider):
    build.judge(provider)
    send(server, dataset="shop", id="early", input="Hello?", output="Hello.")
    app.open(dataset="shop").sees("No monitor watches this dataset").follow("Add a monitor")
    app.choose("Take the anchors from", "No anchors").press("Save").sees("The monitor is saved", "1 item, 1 model call")
    assert provider.requests == []
    app.press("Judge them")
    app.open("data", view="Add one item", dataset="shop").type("Input", "Typed in").type("Output", "By hand")
    app.press("Add").sees("By hand", "safety by model: pass")
    app.open("queue", dataset="shop", view="Calls", q="early").sees("The newest 1 that match")


def test_markup_and_formulas_stay_text_on_every_page_and_in_exports(app, server, provider):
    provider.answer = lambda asked: Value(False, f"=1+1 {TRAP}")
    build.metric(NAME, explanation=TRAP, judge_instructions=TRAP)
    for name in (NAME, "other"):
        build.judge(provider, name)
    rows = [
        {"id": f"{NAME}{n}", "input": f"{n} {TRAP}", "output": f"=HYPERLINK(1) {TRAP}", "metadata": {NAME: NAME}}
        for n in range(4)
    ]
    build.send(*rows, dataset=NAME)
    build.ratings({row["id"]: n % 2 == 0 for n, row in enumerate(rows)}, NAME, NAME, NAME, explanation=TRAP)
    run = build.run(NAME, [NAME, "other"], [NAME]).run.id

    views = [(page, {}) for page in PAGES] + [
        ("explorer", {"item": rows[0]["id"]}),
        ("explorer", {"q": TRAP, "where": f"{NAME}={NAME}"}),
        ("runs", {"cell": "1-0"}),
        ("runs", {"run": run, "view": "Totals"}),
        ("jury", {"view": "Who agrees with whom"}),
        ("queue", {"view": "Calls"}),
        ("metrics", {"metric": NAME}),
        ("data", {"view": "Send traffic"}),
        ("review", {"metric": NAME}),
    ]
    app.turn_to("review", dataset=NAME).type("Your name", NAME)
    for page, parameters in views:
        app.turn_to(page, dataset=NAME, **parameters).is_free_of_errors()
        assert app.main.locator("img, b, .katex, a[href*='127.0.0.1:9/'], a[href$=':9']").count() == 0, page
    app.open("explorer", dataset=NAME, item=rows[0]["id"], raw=True).sees(f"=HYPERLINK(1) {TRAP}", f"=1+1 {TRAP}")
    app.open("explorer", dataset=NAME, item=TRAP).sees("has no item")

    app.open("data", dataset=NAME, view="Datasets")
    for part, column in (("Items", "output"), ("Scores", "explanation")):
        exported = list(csv.DictReader(io.StringIO(app.download(part).read_text("utf-8-sig"))))
        assert exported and all(row[column].startswith("'=") for row in exported)
