from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import Actor
from judgeforge_core.services import access
from judgeforge_core.store.postgres import db
from tests import build


def test_the_admin_key_ties_names_and_reads_the_log(api):
    build.metric()
    build.items(1)
    build.ratings([True], rater="anna/k")
    db.run("INSERT INTO accounts (name, name_key, role) VALUES ('anna', 'anna', 'analyst')")
    api("PUT /reviewers/tie", {"account": "ana"}, status=404, name="anna/k")
    api("PUT /reviewers/tie", {"account": "anna"}, status=204, name="anna/k")
    assert api("GET /reviewers")["data"] == [
        {"name": "anna/k", "account": "anna", "tied": True, "pseudonym": "Reviewer 1", "labels": 1, "notes": 0}
    ]
    assert api("GET /reviews", dataset="golden")["data"][0]["rater"] == "anna"
    api("DELETE /reviewers/tie", status=204, name="anna/k")
    assert api("GET /reviews", dataset="golden")["data"][0]["rater"] == "anna/k"

    with acting_as(Actor(name="anna", role="analyst", door="page")):
        access.log("export", "Exported items", "golden")
    (entry,) = api("GET /activity", person="anna", kind="export")["data"]
    assert (entry["person"], entry["action"], entry["subject"]) == ("anna", "Exported items", "golden")
    api("GET /activity", status=422, since="2026-02-01", until="2026-01-01")
