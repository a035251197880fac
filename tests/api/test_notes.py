from tests import build


def test_notes_are_written_found_exported_and_deleted(api, client, cli):
    build.metric()
    build.items(3, "bot")
    build.ratings([False], "bot", rater="judge", rater_kind="judge", explanation="It is rude.")
    written = {"item_id": "i1", "text": "=1+1 #Rude", "author": "ops"}
    assert api("POST /notes", written, status=201, dataset="bot")["tags"] == ["rude"]
    api("POST /notes", {"item_id": "i2", "text": "Slow"}, status=201, dataset="bot")
    api("POST /notes", written | {"text": " "}, status=422, dataset="bot")
    api("POST /notes", written | {"item_id": "missing"}, status=404, dataset="bot")

    def listed(**query):
        return [each["item_id"] for each in api("GET /notes", dataset="bot", **query)["data"]]

    assert (listed(), listed(tag="#RUDE"), listed(item_id="i2"), listed(after=1)) == (
        ["i2", "i1"],
        ["i1"],
        ["i2"],
        ["i1"],
    )
    assert [item["matches"] for item in api("GET /items", dataset="bot", q="rude")["data"]] == [
        [{"source": "explanations", "by": "judge", "metric": "correct", "text": "It is rude."}],
        [{"source": "notes", "by": "ops", "metric": None, "text": "=1+1 #Rude"}],
    ]
    assert api("GET /items", dataset="bot", q="rude", q_in="texts")["data"] == []
    assert (
        api("GET /items", dataset="bot", q="rudé")["data"] == api("GET /items", dataset="bot", q="rude")["data"] != []
    )
    assert [row["text"] for row in cli("export", "notes", "--dataset", "bot")] == ["=1+1 #Rude", "Slow"]
    assert "i1,'=1+1 #Rude," in client.get("/api/export?dataset=bot&part=notes&format=csv").text
    api("DELETE /notes", status=404, dataset="bot", item_id="i1")
    api("DELETE /notes", status=204, dataset="bot", item_id="i1", author="ops")
    assert listed() == ["i2"]
