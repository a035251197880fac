"""A monitor whose judge or rubric is archived queues nothing, so no backlog tells of it."""

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.monitoring import attention
from judgeforge_core.services.runs import conversations, monitors, queue, runs, unwatched
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import today
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.runs.live import backlog, edit, panel, send, values, watch, work


def now():
    return attention.of_bot(datasets.get("live"), Period.ending(today(), 7), [])


@pytest.mark.parametrize(("kind", "name"), [(Judge, "model"), (Rubric, "one")])
def test_every_door_tells_of_it_and_it_catches_up_once_restored(provider, cli, kind, name):
    build.judge(provider)
    title = watch().spec.title
    send([0])
    work()
    assert definitions.archive_unless_it_stops(lookup.stored(kind, name)) == [title]
    assert (now().steps, cli("status", status=1)["stopped"]) == ([], [])

    definitions.set_archived(kind, name, True)
    send([1])
    (stopped,) = cli("status", status=1)["stopped"]
    assert (stopped["dataset"], stopped["monitor"]) == ("live", title)
    assert f"'{name}' is archived" in stopped["reason"]
    assert f"{stopped['reason']} 1 item came since" in cli("status", status=1, text=True)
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
    assert definitions.archive_unless_it_stops(polite) == []
    assert lookup.stored(Metric, "polite").archived

    watch(rubric="two", enabled=False)
    definitions.set_archived(Judge, "model", True)
    assert unwatched.stopped_monitors() == []


@pytest.mark.parametrize(("kind", "name"), [(Judge, "model"), (Rubric, "one"), (Metric, "correct")])
def test_the_calls_that_wait_go_on_waiting_while_it_is_stopped(database, provider, kind, name):
    build.judge(provider)
    watch()
    send(3)
    definitions.set_archived(kind, name, True)
    work()
    (waiting,) = queue.waiting()
    assert (provider.asked, waiting.items) == ([], 3) and "is archived" in waiting.reason
    send([3, 4])
    assert backlog() == 5
    definitions.set_archived(kind, name, False)
    monitors.sweep()
    assert backlog() == 5
    work()
    assert len(values()) == 5


def test_the_calls_that_wait_leave_out_an_archived_metric_and_follow_another_rubric(database, provider):
    build.judge(provider)
    build.rubric("two", build.metric().name, build.metric("polite").name)
    watch(name="bot", rubric="two")
    send([0])
    definitions.set_archived(Metric, "polite", True)
    work()
    send([1])
    definitions.set_archived(Rubric, "two", True)
    watch(name="bot", rubric=build.rubric("other", build.metric("brief").name))
    work()
    assert [asked.names for asked in provider.asked] == [["correct"], ["brief"]]


@pytest.mark.parametrize("by_saving", [False, True])
def test_the_calls_that_wait_take_a_restored_metric_in_again(database, provider, by_saving):
    build.judge(provider)
    polite = build.metric("polite")
    watch(rubric=build.rubric("two", build.metric().name, "polite"))
    send([0])
    definitions.set_archived(Metric, "polite", True)
    send([1])
    definitions.save(polite.spec) if by_saving else definitions.set_archived(Metric, "polite", False)
    work()
    assert [asked.names for asked in provider.asked] == [["correct", "polite"]] * 2


def test_a_new_judge_takes_over_a_waiting_conversation_and_not_its_judged_turn(database, provider):
    build.judge(provider)
    build.judge(provider, "other")
    both = build.rubric("both", build.metric().name, build.metric("resolved", scope="conversation").name)
    watch(name="bot", rubric=both, quiet_minutes=0)
    send(2, session_id="chat")
    work()
    conversations.queue_quiet()
    watch(name="bot", rubric=both, quiet_minutes=0, judge="other")
    work()
    assert [(asked.model, asked.names) for asked in provider.asked[2:]] == [("other", ["resolved"])]


def test_runs_under_way_are_named_and_an_item_in_two_of_them_waits_once(database, provider):
    judge, other = build.judge(provider), build.judge(provider, "other")
    build.metric()
    dataset, plan = build.items(3), lookup.Catalog().plan(["model"], metrics=["correct"])
    started = [runs.launch(dataset, plan, wake=False).id for _ in range(2)]
    assert (queue.runs_going_on_with(judge.id), queue.runs_going_on_with(other.id)) == (started, [])
    assert backlog("golden") == 3


def test_a_run_is_not_retried_by_an_archived_judge(database, provider):
    build.judge(provider)
    build.metric()
    build.items(2)
    provider.script("No idea.")
    run = build.run().run
    definitions.set_archived(Judge, "model", True)
    with pytest.raises(InputError, match="'model' is archived"):
        runs.retry_failures(run)
    assert runs.status(run).progress.failed == 1


def test_a_spent_budget_is_not_blamed_on_the_judge(database, provider):
    build.judge(provider)
    watch(daily_calls=1)
    send(3)
    work()
    steps = attention.of_bot(datasets.get("live"), Period.ending(today(), 7), queue.waiting()).steps
    assert [step.link.page for step in steps] == ["monitors"] and "budget is spent" in steps[0].text


def test_leave_to_stop_one_monitor_is_none_to_stop_a_later_one(database, provider):
    judge = build.judge(provider)
    first = watch().spec.title
    accepted = definitions.archive_unless_it_stops(judge)
    second = watch(dataset="other").spec.title
    assert definitions.archive_unless_it_stops(judge, accepted=accepted) == [first, second]
    assert not lookup.stored(Judge, "model").archived
    assert definitions.archive_unless_it_stops(judge, accepted=[first, second]) == []
    assert lookup.stored(Judge, "model").archived


def test_a_pinned_monitor_stops_for_the_members_that_it_calls_and_for_no_other(database, provider):
    build.judge(provider, "d")
    panel(provider)
    title = watch(jury="panel", pinned=True).spec.title
    edit(Jury, "panel", judges=["a", "b", "d"])
    assert definitions.archive_unless_it_stops(lookup.stored(Judge, "d")) == []
    assert definitions.archive_unless_it_stops(lookup.stored(Judge, "c")) == [title]

    definitions.set_archived(Judge, "c", True)
    send(1)
    work()
    assert provider.asked == []
    definitions.set_archived(Judge, "c", False)
    monitors.sweep()
    work()
    assert sorted(asked.model for asked in provider.asked) == ["a", "b", "c"]


def test_a_pinned_monitor_leaves_out_an_archived_metric_and_stops_without_any(database, provider):
    build.judge(provider)
    build.rubric("two", build.metric().name, build.metric("polite").name)
    title = watch(rubric="two", pinned=True).spec.title
    definitions.set_archived(Metric, "polite", True)
    send(1)
    work()
    assert [asked.names for asked in provider.asked] == [["correct"]]
    assert definitions.archive_unless_it_stops(lookup.stored(Metric, "correct")) == [title]


def test_scores_that_are_hidden_since_their_metric_is_archived_are_not_called_missing(provider, cli):
    build.judge(provider)
    watch()
    send(3)
    work()
    before = now().news
    definitions.set_archived(Metric, "correct", True)
    hidden = "The only scores are on correct, which is archived and so not shown."
    (bot,) = cli("report", "--week", today())["bots"]
    assert hidden in now().news and hidden in bot["headline"]
    assert not any("sends traffic" in step for step in bot["next_steps"])
    definitions.set_archived(Metric, "correct", False)
    assert now().news == before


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
    assert cli("status", status=1)["stopped"] == [{"dataset": "bot", "monitor": None, "reason": reason, "missed": 0}]
