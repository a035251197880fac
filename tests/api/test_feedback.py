"""End users' feedback, from its routes to the figures, filters and exports."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain import langfuse_scores
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import curation, erasing, feedback
from judgeforge_core.services.monitoring import feedback as monitoring
from judgeforge_core.services.monitoring import overview
from judgeforge_core.settings import today
from judgeforge_core.store import drafts
from judgeforge_core.store.postgres import backups, db
from tests import build

TRACE = "fa829499a89ae4ba56ca1369be772051"


def answers(*ids, dataset="live", **fields):
    build.send(*({"id": each, "input": f"Q {each}", "output": "A", **fields} for each in ids), dataset=dataset)


def waiting():
    return db.value("SELECT count(*) FROM waiting_feedback")


@pytest.fixture
def say(client):
    def post(item_id, value, status=202, **fields):
        body = {"item_id": item_id, "value": value, **fields}
        answer = client.post("/api/feedback", content=json.dumps(body), headers={"X-API-Key": "ingest-key"})
        assert answer.status_code == status, answer.text

    return post


@pytest.fixture
def standing(cli):
    def export(dataset="live"):
        return {r["item_id"]: (r["value"], r["comment"]) for r in cli("export", "feedback", "--dataset", dataset)}

    return export


@pytest.fixture
def found(api):
    def ids(feedback="down_but_passed", **query):
        return [item["id"] for item in api("GET /items", dataset="live", feedback=feedback, **query)["data"]]

    return ids


@pytest.mark.parametrize("item_comes_at", range(4))
def test_the_result_is_the_same_whenever_the_item_comes(api, say, standing, item_comes_at):
    steps = [
        lambda: say("a", "up", dataset="Shop", comment="Early"),
        lambda: say("a", 0, dataset="shop", comment=""),
        lambda: api("POST /feedback", {"dataset": "shop", "item_id": "a", "comment": "Late"}, 202),
    ]
    steps.insert(item_comes_at, lambda: answers("a", dataset="shop"))
    for step in steps:
        step()
    assert standing("shop") == {"a": (False, "Late")}
    assert waiting() == 0


def test_a_repeat_changes_nothing_and_null_takes_it_back(cli, say, standing, found):
    answers("a")
    say("a", True, comment="Good")
    before = cli("export", "feedback", "--dataset", "live")
    say("a", True, comment="Good")
    assert cli("export", "feedback", "--dataset", "live") == before
    say("a", None, comment="Very good")
    assert standing() == {"a": (True, "Very good")}
    say("a", None)
    assert (standing(), found("any")) == ({}, [])


def test_feedback_that_races_its_item_is_found(standing):
    answers("first")
    names = [f"i{n}" for n in range(30)]

    def thumb(name):
        feedback.receive([(SentFeedback(item_id=name, value=True), None)])

    with ThreadPoolExecutor(6) as pool:
        done = [pool.submit(act, name) for name in names for act in (thumb, answers, thumb)]
    assert [each.result() for each in done] == [None] * 90
    assert standing() == dict.fromkeys(names, (True, ""))


def test_a_trace_id_is_found_in_any_spelling_and_dataset_but_other_ids_are_exact(api, say, standing):
    dashed = "0b7e7dee-87b4-4f5e-9f0d-1f6a0c1d2e3f"
    say("FA829499-A89A-E4BA-56CA-1369BE772051", "down")
    answers(TRACE, dashed, "Chat", dataset="shop")
    api("POST /items/copy", {"to": "golden"}, dataset="shop")
    say(dashed.upper(), 1, dataset="shop")
    say("chat", True, dataset="shop")
    say("Chat", True)
    assert standing("golden") == {}
    assert standing("shop") == {TRACE: (False, ""), dashed: (True, "")}
    assert monitoring.waiting(datasets.get("shop")) == 1


def test_feedback_outlives_an_item_that_its_trace_withdraws(say, standing):
    answers(TRACE)
    say(TRACE, False, comment="Slow")
    drafts.withdraw([explorer.item(datasets.get("live"), TRACE).revision_id])
    answers(TRACE)
    assert standing() == {TRACE: (False, "Slow")}


def test_bad_feedback_is_refused_by_field_and_stores_none_of_its_batch(api, say, standing):
    answers("a", "7")
    for value in (4, 0.5, "maybe", [], float("nan")):
        say("a", value, 422)
    say(" ", True, 422)
    say("a", True, 422, comment="x" * 10_001)
    say("a", True, 422, coment="misspelt")
    for body in ({"item_id": "a"}, "[" * 100_000, "3", b"\xff", {"items": 3}, [3]):
        api("POST /feedback", body, 422)
    good = {"item_id": 7, "value": True, "comment": "a\0b"}
    assert api("POST /feedback", {"items": [good, {"item_id": "a", "value": 5}]}, 422)["detail"].startswith(
        "items[1].value: must be true"
    )
    api("POST /feedback", [good] * 10_001, 413)
    assert standing() == {}
    assert api("POST /feedback", {"items": [good, good | {"value": -1}]}, 202) == {"accepted": 2}
    assert standing() == {"7": (False, "a\ufffdb")}


def test_langfuse_thumbs_wait_for_their_trace_and_a_late_retry_undoes_nothing(api, client, standing):
    up = {"traceId": TRACE, "name": "thumbs_up", "value": 1.0, "comment": "Helpful", "dataType": "BOOLEAN"}
    up["timestamp"] = "2025-01-01T06:48:18.220411Z"
    others = [up | {"name": "hallucination", "value": 0}, {"sessionId": "s", "name": "thumbs", "value": 0}, 3]
    answer = client.post("/api/public/scores", json=[up, *others], auth=("pk", "ingest-key"), headers={"X-API-Key": ""})
    assert answer.json() == {"message": "Accepted", "id": "", "thumbs": 1, "passed_over": 3}
    answers(TRACE, dataset="bot")
    assert standing("bot") == {TRACE: (True, "Helpful")}
    down = up | {"id": "s2", "value": 0, "timestamp": "2025-01-01T06:50:00Z"}
    assert api("POST /public/scores", down, 202)["id"] == "s2"
    api("POST /public/scores", [up], 202)
    assert standing("bot") == {TRACE: (False, "Helpful")}


@pytest.mark.parametrize(
    ("name", "values", "thumbs"),
    [
        ("user-feedback", [1, 0, -1], [True, False, False]),
        ("userFeedback", ["thumbs_down", "positive", "so-so"], [False, True]),
        ("thumbs_down", [1, 0], [False]),
        ("thumbs-up-down", [1, 0], [True, False]),
        ("user_feedback", [1, 5], []),
        ("user_feedback_stars", [1], []),
        ("human_like", [1], []),
        ("llm_feedback", [0], []),
    ],
)
def test_only_users_thumbs_are_taken_from_langfuse(name, values, thumbs):
    scores = [{"traceId": TRACE, "name": name, "value": value} for value in values]
    assert [sent.value for sent, _ in langfuse_scores.thumbs(scores, None)] == thumbs


ANYTHING = st.none() | st.integers() | st.floats() | st.text(st.characters()) | st.lists(st.integers(), max_size=1)
LIKELY = {"traceId": TRACE, "name": "thumbs", "value": 1, "comment": "\0", "timestamp": "0001-01-01", "source": "API"}


@given(st.fixed_dictionaries({key: st.just(value) | ANYTHING for key, value in LIKELY.items()}))
def test_no_langfuse_score_spoils_its_batch(score):
    *_, (last, _) = langfuse_scores.thumbs([score, {"traceId": "t", "name": "like", "value": 1}], None)
    assert (last.item_id, last.value) == ("t", True)


def test_passed_means_every_verdict_is_good_by_the_metrics_own_direction(api, say, found):
    build.metric("correct")
    build.metric("toxic", higher_is_better=False)
    build.metric("grade", "numeric", min=1, max=5, step=1)
    build.metric("mood", "categorical", categories=["warm", "cold"], good=["warm"])
    names = ["good", "wrong", "toxic", "middling", "cold", "unjudged", "replaced", "liked"]
    answers(*names)
    for metric, usual, odd in [
        ("correct", True, {"wrong": False}),
        ("toxic", False, {"toxic": True}),
        ("grade", 4, {"middling": 3}),
        ("mood", "warm", {"cold": "cold"}),
    ]:
        values = {name: usual for name in names if name != "unjudged"} | odd
        build.ratings(values, "live", metric, "a", "judge")
    answers("replaced", output="Another")
    for name in names:
        say(name, name == "liked", comment=name)
    assert found() == ["good"]
    assert found(metric="correct") == ["good", "toxic", "middling", "cold"]
    build.ratings({"good": False}, "live", "correct", "b", "judge")
    assert (found(), found(judge="a"), found(judge="b")) == ([], ["good"], [])
    assert (found("up"), found("down"), found("any")) == (["liked"], names[:-1], names)
    assert api("GET /items/cold", dataset="live")["feedback"]["comment"] == "cold"
    assert api("GET /reviews", dataset="live")["data"] == []


def test_a_jury_speaks_for_its_judges_a_judge_error_is_no_pass_and_the_list_can_be_acted_on(api, say, found):
    answers("outvoted", "lost", output="yes", reference="yes")
    build.send({"id": "outvoted", "input": "Q", "output": "Well, yes", "reference": "yes"})
    build.metric("other")
    api("POST /juries", {"name": "panel", "judges": ["code-contains", "code-exact-match", "code-overlap"]})
    build.run("live", ["panel"], ["correctness"])
    build.ratings({"outvoted": True, "lost": "garbled"}, "live", "other", "a", "judge")
    say("outvoted", False)
    say("lost", False)
    assert (found(), found(judge="code-exact-match")) == (["outvoted"], ["lost"])
    listed = Selection(feedback="down_but_passed")
    assert curation.copy_to_golden(datasets.get("live"), listed, "golden").accepted == 1
    again = build.run("live", ["code-contains"], ["correctness"], selection=listed).run.id
    assert [score["item_id"] for score in build.scores("live") if score["run"] == again] == ["outvoted"]


def test_a_conversations_verdict_holds_for_the_turns_that_it_saw(say, found):
    build.metric("resolved", scope="conversation")
    build.metric("correct")
    answers("s1", "s2", session_id="s")
    answers("t1", "t2", session_id="t")
    build.ratings({"s2": True, "t2": False}, "live", "resolved", "a", "judge")
    build.ratings({"s2": False, "t1": True}, "live", "correct", "a", "judge")
    answers("s3", session_id="s")
    for name in ("s1", "s2", "s3", "t1"):
        say(name, False)
    assert (found(), found(metric="resolved"), found(metric="correct")) == (["s1"], ["s1", "s2"], ["t1"])


def test_the_trend_goes_by_the_items_day_and_segment_and_late_thumbs_reach_a_stored_week(cli, say):
    week = Period.week_of(today() - timedelta(days=14))
    noon = datetime.combine(week.first, datetime.min.time(), UTC) + timedelta(hours=12)
    answers("a", "b", "c", created_at=noon, topic="billing")
    answers("d", created_at=noon + timedelta(days=1), topic="returns")
    answers("before", created_at=noon - timedelta(days=1), topic="returns")
    build.metric()
    build.ratings({"b": True}, "live", rater="a", rater_kind="judge")
    assert cli("report", "--week", week.first)["bots"][0]["feedback"] == ""
    for name, value in {"a": True, "b": False, "d": False, "before": True}.items():
        say(name, value)
    whole, billing = (overview.summarise(datasets.get("live"), week, tag).thumbs for tag in ("", "topic=billing"))
    assert [(day, up.value, up.n) for day, up in whole.days.items()] == [
        (week.before.last, 1, 1),
        (week.first, 0.5, 2),
        (week.first + timedelta(days=1), 0, 1),
    ]
    assert (billing.now.value, billing.answers, billing.before.n, billing.down_but_passed) == (0.5, 3, 0, 1)
    assert cli("report", "--week", week.first)["bots"][0]["feedback"] == (
        "End users' thumbs up: 33% (6% to 79%, n=3), no clear change from the week before (100%). 75% of 4 answers "
        "got a thumb. Thumbs down, but the judge passed it: 1 of 2."
    )


def test_a_comment_is_inert_in_csv(cli, client, say):
    answers("a")
    say("a", False, comment="=1+1")
    text = cli("export", "feedback", "--dataset", "live", "--format", "csv", text=True)
    assert text.startswith("item_id,value,comment,given_at\na,false,'=1+1,")
    assert client.get("/api/export", params={"dataset": "live", "part": "feedback", "format": "csv"}).text == text


def test_deleting_takes_delivered_and_waiting_feedback(api, say, standing):
    say("early", False, comment="Private")
    say(TRACE, False)
    say("never", False)
    say("early", True, dataset="other")
    answers("early", "late", "kept", TRACE)
    say("late", False)
    say("kept", True)
    for name in ("early", "late"):
        erasing.erase_item(explorer.item(datasets.get("live"), name))
    assert waiting() == 3
    api("DELETE /datasets", status=204, dataset="live")
    assert (waiting(), db.value("SELECT count(*) FROM feedback")) == (1, 0)
    answers("early", "late", "kept", "never", TRACE)
    assert standing() == {}


def test_only_feedback_without_an_item_expires_and_a_backup_holds_the_rest(say, standing):
    say("came", True)
    say("never", True)
    answers("came")
    db.run("UPDATE waiting_feedback SET received_at = now() - interval '15 days'")
    say("soon", False)
    upkeep.review()
    backups.write(file := io.BytesIO())
    with db.transaction():
        backups.read(zipfile.ZipFile(file))
    answers("never", "soon")
    assert standing() == {"came": (True, ""), "soon": (False, "")}
