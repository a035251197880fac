import pytest
from playwright.sync_api import expect

from judgeforge_core.services.setup import accounts
from judgeforge_core.store.postgres import db
from tests.roles import lab

PASSWORD = "a long password"


@pytest.mark.slow
def test_a_labeller_labels_a_viewer_looks_and_an_analyst_exports(database, provider, processes, visit):
    lab.fill(provider)
    server = processes.serve("--no-worker")

    def signed_in(role):
        accounts.add(role, role, PASSWORD)
        person = visit(server)
        person.page.goto(f"{server.url}/login")
        person.page.get_by_label("Name").fill(role)
        person.page.get_by_label("Password").fill(PASSWORD)
        person.page.keyboard.press("Enter")
        expect(person.page.get_by_text(f"Signed in as {role}")).to_be_visible()
        return person

    labeller = signed_in("labeller")
    labeller.sees("To label 0")
    labeller.press("Pass")
    labeller.sees("You have labelled 1")
    expect(labeller.page.get_by_role("link", name="Explorer")).to_have_count(0)
    labeller.turn_to("explorer", dataset="live", item="t1")
    labeller.sees("Your role does not include the Explorer page.")
    assert lab.PLANTED not in labeller.page.content()

    viewer = signed_in("viewer")
    viewer.turn_to("problems", dataset="live", problem=2)
    viewer.sees(f"It is {lab.PLANTED}.")
    expect(viewer.page.get_by_role("button", name="Dismiss")).to_have_count(0)
    viewer.turn_to("releases", a_set="golden", b_set="next")
    viewer.download("Download as Markdown")
    viewer.is_free_of_errors()

    accounts.set_role("viewer", "analyst")
    expect(viewer.page.get_by_text("Signed in as viewer, analyst")).to_be_visible()
    analyst = viewer.settle()
    analyst.turn_to("data", dataset="live", view="Datasets")
    exports = "SELECT actor, action, subject FROM activity WHERE kind = 'export' ORDER BY id"
    analyst.sees("Export live")
    comparison = ("viewer", "Exported a comparison", "golden, next")
    assert db.rows(exports) == [comparison]
    analyst.download("Items")
    assert db.rows(exports) == [comparison, ("viewer", "Exported the items", "live")]
