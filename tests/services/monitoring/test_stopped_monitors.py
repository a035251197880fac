"""A monitor whose judge or rubric is archived queues nothing, so no backlog tells of it."""

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.monitoring import attention
from judgeforge_core.services.runs import monitors, unwatched
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import today
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.runs.live import panel, send, values, watch, work


def now():
    return attention.of_bot(datasets.get("live"), Period.ending(today(), 7), [])


@pytest.mark.parametrize(("kind", "name"), [(Judge, "model"), (Rubric, "one")])
def test_every_door_tells_of_it_and_it_catches_up_once_restored(provider, cli, kind, name):
    build.judge(provider)
    title = watch().spec.title
    send([0])
    work()
    assert definitions.stopped_by_archiving(lookup.stored(kind, name)) == [title]
    assert (now().steps, cli("status", status=1)["stopped"]) == ([], [])

    definitions.set_archived(kind, name, True)
    send([1])
    (stopped,) = cli("status", status=1)["stopped"]
    assert (stopped["dataset"], stopped["monitor"]) == ("live", title)
    assert f"'{name}' is archived" in stopped["reason"]
    assert stopped["reason"] in cli("status", status=1, text=True)
    assert (now().verdict, now().steps[0].text) == ("needs attention", stopped["reason"])
    (bot,) = cli("report", "--week", today())["bots"]
    assert bot["headline"].startswith(stopped["reason"])
    assert bot["state"].startswith("Some answers are not being judged.")
    assert "**Some answers are not being judged.** 1" in cli("report", "--week", today(), text=True)

    definitions.set_archived(kind, name, False)
    assert db.column("SELECT args ->> 'part' FROM procrastinate_jobs WHERE task_name = 'upkeep'") == ["monitors"]
    monitors.sweep()
    work()
    assert (values().keys(), now().steps) == ({"i0", "i1"}, [])


def test_a_monitor_that_is_switched_off_or_loses_one_of_two_metrics_is_not_stopped(database, provider):
    build.judge(provider)
    build.metric()
    polite = build.metric("polite")
    build.rubric("two", "correct", "polite")
    watch(rubric="two")
    assert definitions.stopped_by_archiving(polite) == []

    watch(rubric="two", enabled=False)
    definitions.set_archived(Judge, "model", True)
    assert unwatched.stopped_monitors() == []


def test_an_archived_jury_is_called_one(database, provider):
    panel(provider)
    watch(jury="panel")
    definitions.set_archived(Jury, "panel", True)
    (stopped,) = unwatched.stopped_monitors()
    assert stopped.reason.endswith("The jury 'panel' is archived. Restore it first.")


def test_status_names_a_bot_without_a_monitor(cli):
    send([0], "bot")
    build.items([{"id": "1", "input": "Hello", "output": "Hi"}], "a file")
    reason = "No monitor watches 'bot', so its items wait unjudged."
    assert cli("status", status=1)["stopped"] == [{"dataset": "bot", "monitor": None, "reason": reason}]
