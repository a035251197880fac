"""Conversations for tests."""

from datetime import UTC, datetime, timedelta

from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import overview
from judgeforge_core.services.runs import conversations
from judgeforge_core.store import conversations as conversation_store
from tests import build
from tests.services.runs.live import work

LONG_AGO = datetime.now(UTC) - timedelta(hours=3)


def set_up(provider, monkeypatch):
    """Two metrics, two rubrics, and a judge that fails whatever is angry."""
    monkeypatch.setattr(conversation_store, "SETTLE_SECONDS", 0)
    build.metric("resolved", scope="conversation")
    build.metric()
    build.rubric("whole", "resolved")
    build.rubric("both", "resolved", "correct")
    provider.answer = lambda asked: "angry" not in asked.user
    return build.judge(provider)


def turn(session, number, text="", *, at=LONG_AGO, **more):
    name = f"{session}{number}"
    texts = {"input": f"Ask {name}. {text}", "output": f"Reply {name}."}
    return {"id": name, "session_id": session, "created_at": at + timedelta(seconds=number)} | texts | more


def judge_the_quiet():
    conversations.queue_quiet()
    work()


def current(dataset="live", rater="model"):
    found = (s for s in build.scores(dataset) if s["current"] and (s["metric"], s["rater"]) == ("resolved", rater))
    return {score["item_id"]: score["value"] for score in found}


def basis(dataset="live"):
    (state,) = (
        s for s in overview.summarise(datasets.get(dataset), ALWAYS).metrics if s.series.metric.name == "resolved"
    )
    return state.basis
