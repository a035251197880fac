import psycopg
import pytest
from playwright.sync_api import expect

from tests.browser.visitor import PAGES, Visitor

VIEWS_WITHOUT_DATA = {
    "releases": ["Compare", "Try a prompt", "History"],
    "data": ["Import a file", "Send traffic", "Send traces", "Add one item", "Datasets", "Erase and back up"],
    "metrics": ["Metrics", "Rubrics", "lab.yaml"],
    "judges": ["Judges", "Juries"],
    "monitors": ["Monitors", "Replace a judge"],
    "team": ["Accounts", "API keys", "Activity", "Earlier names"],
    "queue": ["Waiting and failed", "Calls", "Alerts"],
}
VIEWS_OF_THE_DEMO = VIEWS_WITHOUT_DATA | {
    "problems": ["Problems", "Read", "Where it fails", "How it fails"],
    "lab": ["Experiments", "Tuner", "Health check"],
    "review": ["Label", "Agreement between people", "Promote"],
    "jury": ["What to use", "Who agrees with whom", "Items that split them", "Save with a cascade"],
}


def open_every_view(app):
    """Open each page and each of its views. Give the views by page."""
    found = {}
    for page in PAGES:
        app.turn_to(page).is_free_of_errors()
        if views := app.page.locator(".st-key-url-view button").all_inner_texts():
            found[page] = views
        for words in views[1:]:
            app.press(words).is_free_of_errors()
    return found


def test_every_page_of_an_empty_install_opens_and_the_first_leads_to_a_model(app):
    sidebar = app.open().page.get_by_test_id("stSidebar")
    expect(sidebar.get_by_role("link")).to_have_count(10)  # the set-up pages are folded
    assert open_every_view(app) == VIEWS_WITHOUT_DATA
    expect(sidebar.get_by_role("link")).to_have_count(len(PAGES))
    app.open().follow("Connect a model").sees("Provider", "API key")


@pytest.mark.slow
def test_a_page_says_that_the_database_is_away_and_comes_back_by_itself(app, cluster, database_name):
    app.open("metrics")
    with psycopg.connect(f"{cluster}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {database_name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [database_name])
        app.go_by_sidebar("Judges")
        expect(app.page.get_by_text("The database cannot be reached")).to_be_visible()
        admin.execute(f"ALTER DATABASE {database_name} ALLOW_CONNECTIONS true")
    expect(app.main.locator("h1")).to_have_text(["Judges"])
    app.settle().is_free_of_errors()


@pytest.mark.slow
def test_the_demo_brings_every_page_alive(chromium, database, processes, visit):
    app = visit(processes.serve("--demo"))
    assert open_every_view(app) == VIEWS_OF_THE_DEMO
    app.turn_to("runs").sees("the model-labelled reference", "of 480 answers")
    app.turn_to("lab").sees("'check the reference' is better than 'in use'")
    app.open("drift").sees("the product changed", "topic=billing")
    app.turn_to("weekly").sees("(simulated data)", "Needs a decision", "Can the judges be trusted?")
    assert "the product changed" in app.download("Download HTML").read_text()
    app.turn_to().sees("would say").follow("Worst answers").sees("✕ fail")
    app.press("Remove the demo").sees("The demo is removed.").is_free_of_errors()


@pytest.mark.slow
def test_the_login_guards_a_deep_link_survives_a_reload_and_ends_in_every_tab(chromium, database, processes, visit):
    app = visit(processes.serve("--no-worker", APP_PASSWORD="open sesame"))
    app.page.goto(f"{app.server.url}/metrics?metric=tone")
    for password in ("wrong", "open sesame"):
        assert app.received == []
        app.page.get_by_label("Password").fill(password)
        app.page.get_by_role("button", name="Sign in").click()
    app.sees("Categories")
    app.page.reload()
    app.sees("Categories")
    other_tab = Visitor(app.page.context, app.server).open("metrics", metric="tone").sees("Categories")
    app.page.get_by_role("link", name="Sign out").click()
    app.page.get_by_label("Password").wait_for()
    other_tab.page.get_by_label("Password").fill("open sesame")
    other_tab.page.get_by_role("button", name="Sign in").click()
    other_tab.sees("Categories")


@pytest.mark.slow
def test_the_api_reference_draws_without_the_internet(app):
    app.page.goto(f"{app.server.url}/docs")
    app.page.get_by_text("/api/ingest", exact=True).first.wait_for()
    assert app.strangers == []
