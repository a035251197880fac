from tests import build


def test_a_problem_is_made_edited_split_merged_and_copied(api, cli):
    build.items(6, "bot")
    made = api("POST /problems", {"name": "Rude", "definition": "It is rude."}, status=201, dataset="bot", author="ops")
    assert (made["status"], made["share"], made["history"][0]["author"]) == ("open", None, "ops")
    api("POST /problems", {"name": "rude"}, status=409, dataset="bot")
    at = f"/problems/{made['id']}"

    assert api(f"POST {at}/examples", {"items": ["i0", "i1", "i2"]})["items"] == ["i2", "i1", "i0"]
    api(f"POST {at}/examples", {"items": ["i3", "missing"]}, status=404)
    curt = api(f"POST {at}/split", {"name": "Curt", "items": ["i2"]}, status=201)
    assert (curt["items"], api(f"GET {at}")["items"]) == (["i2"], ["i1", "i0"])
    merged = api(f"POST /problems/{curt['id']}/merge", into=made["id"])
    assert (merged["name"], merged["merged"], len(merged["items"])) == ("Rude", [{"id": curt["id"], "name": "Curt"}], 3)
    assert api(f"POST {at}/examples/copy")["accepted"] == 3
    assert api(f"DELETE /problems/{curt['id']}/merge")["name"] == "Curt"

    comment = api(f"POST {at}/comments", {"text": "Since Monday."}, status=201)["history"][-1]
    assert api(f"DELETE {at}/comments/{comment['id']}")["history"][-1]["kind"] != "comment"
    changed = api(f"PATCH {at}", {"owner": "support team", "status": "dismissed"})
    assert (changed["owner"], changed["status"], changed["definition"]) == ("support team", "dismissed", "It is rude.")
    assert [each["name"] for each in api("GET /problems", dataset="bot")["problems"]] == ["Rude", "Curt"]
    assert cli("problems", "--dataset", "bot") == api("GET /problems", dataset="bot")
    assert "Rude (dismissed, support team)" in cli("problems", "--dataset", "bot", text=True)
    api("GET /problems/999", status=404)
