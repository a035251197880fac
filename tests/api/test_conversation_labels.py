from judgeforge_core.services.data import exports
from tests import build


def test_a_conversations_label_lands_on_its_last_turn(api):
    build.metric("resolved", scope="conversation")
    dataset = build.items([{"id": name, "input": name, "output": "A", "session_id": "s"} for name in ("one", "two")])
    label = {"item_id": "one", "metric": "resolved", "rater": "Ana", "value": True}
    api("POST /reviews", label, status=201, dataset="golden")
    assert [each["item_id"] for each in exports.records(dataset, "reviews")] == ["two"]
