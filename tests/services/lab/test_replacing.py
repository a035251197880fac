"""Replacing a monitor's judge, on the stand-in provider. The candidate `strict` fails every fourth answer."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.lab import LabFile
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.replacements import TrialRequest
from judgeforge_core.schemas.replacements import ReplacementStatus
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.lab.replacing import switching, trials, trying
from judgeforge_core.services.monitoring.problems import board, tracking
from judgeforge_core.services.runs import backfills, monitors, runs
from judgeforge_core.services.setup import connections, definitions, lab_file
from judgeforge_core.store import bridges, replacements
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.runs import live


def strictly(asked):
    return asked.model != "strict" or live.number(asked) % 4 != 0


@pytest.fixture
def monitor(database, provider):
    provider.answer = strictly
    build.judge(provider, **live.A_CENT)
    build.judge(provider, "strict", input_price=25, output_price=0)
    watching = live.watch()
    live.send(40)
    live.work()
    return watching


def tried(monitor, candidate="strict", **fields):
    trial = trying.start(monitor, TrialRequest(candidate=candidate, **fields))
    live.work()
    return trial


def steps(monitor):
    return [round(bridge.step.level.value, 3) for bridge in bridges.of_dataset(monitor.dataset_id)]


def test_the_command_tries_switches_undoes_and_switches_again(monitor, provider, cli):
    build.items([{"id": f"i{n}", "input": f"Gold {n}", "output": "a"} for n in range(12)], kind="golden")
    build.ratings([n % 4 != 0 for n in range(12)])
    build.run()
    before = len(provider.asked)
    assert cli("replace-judge", "--with", "strict", "--items", 32, "--dry-run")["calls"] == 32 + 12
    assert len(provider.asked) == before

    found = cli("replace-judge", "--with", "strict", "--items", 32)
    assert len(provider.asked) == before + 44
    (metric,) = found["metrics"]
    step = metric["step"]
    assert (found["state"], metric["n"], step["old"]) == ("tried", 32, 1)
    assert metric["agreement"]["value"] == step["new"] < 0.85
    assert (metric["people"]["old_accuracy"], metric["people"]["new_accuracy"]) == (0.75, 1)
    assert found["saving"]["share"] == pytest.approx(0.75)
    assert not db.value(
        "SELECT count(*) FROM rollups WHERE dataset_id = %(id)s AND judge_version_id = %(new)s",
        id=monitor.dataset_id,
        new=lookup.stored(Judge, "strict").version_id,
    )
    assert cli("replace-judge", "--with", "strict", "--items", 32) == found == cli("replace-judge")
    assert len(provider.asked) == before + 44

    assert cli("replace-judge", "--switch", "history", "--dry-run")["calls"] == 8
    backfill = cli("replace-judge", "--switch", "history", "--detach")["backfill_run"]
    assert cli("replace-judge", "--undo")["state"] == "undone"
    assert runs.status(runs.get(backfill)).state == "cancelled"
    assert [each.spec for each in monitors.listing()] == [monitor.spec]

    assert "History was judged again: 40 scores" in cli("replace-judge", "--switch", "history")["summary"]
    assert (len(provider.asked), len(live.values("strict"))) == (before + 52, 40)
    down = round(step["difference"], 3)
    assert steps(monitor) == [down, -down, down]
    assert cli("drift", "--dataset", "live")["switches"][-1]["step"]["interval"] == pytest.approx(step["interval"])
    assert db.column("SELECT actor FROM activity WHERE action = 'Replaced the judge model by strict'")[1:]


def test_two_people_switch_once_and_pins_and_waiting_items_follow(monitor):
    monitors.save(monitor.spec.changed(pinned=True), monitor)
    pinned = trials.monitor_now(monitor.id)
    live.edit(Metric, "correct", judge_instructions="Edited, which the pinned monitor does not see.")
    trial = tried(pinned)
    live.send([40])
    with ThreadPoolExecutor() as people:
        for pressed in [people.submit(copy_context().run, switching.switch, trial, "bridge") for _ in range(2)]:
            assert pressed.result().stored.state == "switched"
    live.work()
    (moved,) = monitors.listing()
    assert (moved.id, moved.spec.judge, steps(monitor)) == (monitor.id, "strict", [-0.25])
    assert moved.pins["metric_version_ids"] == pinned.pins["metric_version_ids"]
    assert (live.values("strict")["i40"], "i40" in live.values()) == (False, False)
    assert backfills.size(moved, 100) == 0
    assert switching.undo(trial).monitor.pins == pinned.pins


def test_an_edit_makes_the_trial_stale_but_a_new_price_does_not(monitor):
    trial = tried(monitor, items=2)
    live.edit(Judge, "strict", input_price=1)
    assert switching.obstacle(trial) is None
    assert ReplacementStatus.of(trial).saving.share == pytest.approx(0.99)
    for kind, name, field in (
        (Judge, "strict", "model"),
        (Judge, "model", "model"),
        (Metric, "correct", "explanation"),
    ):
        was = getattr(lookup.stored(kind, name).spec, field)
        live.edit(kind, name, **{field: "other"})
        with pytest.raises(ConflictError, match=f"{name} was edited"):
            switching.switch(trial, "bridge")
        live.edit(kind, name, **{field: was})
    assert "trend of correct restarts" in ReplacementStatus.of(trial).summary
    assert switching.switch(trial, "bridge").monitor.spec.judge == "strict"
    assert steps(monitor) == []


def test_a_cascade_without_a_certificate_is_not_just_called_dearer(monitor, cli):
    definitions.save(Jury(name="thrifty", judges=["strict", "model"], strategy="cascade"))
    assert "thrifty" in cli("replace-judge", "--with", "thrift", status=2)["error"]
    trial = tried(monitor, "thrifty", items=2)
    live.work()  # the last judge's turn
    saving = ReplacementStatus.of(trial).saving
    assert "had no certificate for correct, so it asked model about every answer" in saving.summary


def test_a_trial_waits_for_its_provider_and_leaves_judge_errors_out(monitor, provider):
    provider.answer = lambda asked: live.BAD_KEY
    trial = tried(monitor, items=35)
    assert ReplacementStatus.of(trial).state == "waiting"
    assert "no item has a verdict from both" in ReplacementStatus.of(trial).saving.summary
    with pytest.raises(ConflictError, match="The trial waits for strict"):
        switching.switch(trial, "bridge")
    runs.cancel(trial.run)
    with pytest.raises(ConflictError, match="no verdict"):
        switching.switch(trial, "bridge")

    provider.answer = lambda asked: "I cannot say." if live.number(asked) in (7, 8) else True
    assert tried(monitor, items=35).id == trial.id
    for _ in range(2):
        trying.judge_more(trial, 3, had=35)
    assert len(replacements.sample(trial.run.id)) == 38
    trying.judge_more(trial, 100)
    live.work()
    (metric,) = ReplacementStatus.of(trial).metrics
    assert (metric.n, metric.left_out.judge_error, metric.step.difference) == (38, 2, 0)


@pytest.mark.parametrize("applied_before", [True, False])
def test_lab_yaml_neither_undoes_a_switch_to_a_jury_nor_adds_a_monitor(monitor, provider, applied_before):
    lab = LabFile(monitors=(monitor.spec,))
    if applied_before:
        lab_file.apply(lab)
    live.panel(provider, ["model", "strict"])
    trial = tried(monitor, "panel", items=2)
    assert ReplacementStatus.of(trial).saving.share == pytest.approx(-0.25)
    switching.switch(trial, "bridge")
    for _ in range(2):
        (applied,) = lab_file.apply(lab)
        assert (applied.change, "jury" in applied.note) == ("unchanged", True)
        assert [each.spec.jury for each in monitors.listing()] == ["panel"]


def test_a_copy_has_the_key_but_no_price_and_judges_whole_conversations(database, provider):
    judge = build.judge(provider, **live.A_CENT)
    connections.set_key(judge, "secret")
    build.metric("tone", "categorical", categories=["kind", "rude"])
    build.metric("resolved", scope="conversation")
    build.metric("remark", "text")
    monitor = live.watch(rubric=build.rubric("mixed", "tone", "resolved", "remark"))
    for session in range(12):
        live.send(range(3 * session, 3 * session + 3), metadata={"session_id": f"s{session}"})
    live.work()
    assert connections.connection(trying.copy_with_model(judge, "next")).key == "secret"
    provider.answer = lambda asked: {"tone": "rude"}
    trial = tried(monitor, "next", items=31)
    found = ReplacementStatus.of(trial)
    tone, resolved, remark = found.metrics
    assert (found.items, found.saving.new, found.saving.share) == (33, None, None)
    assert {label: step.difference for label, step in tone.shares.items()} == {"kind": -1, "rude": 1}
    assert (resolved.restarts, remark.restarts) == (True, False)
    (bridge,) = switching.switch(trial, "bridge").stored.bridges
    assert (bridge.step.level, bridge.step.shares["rude"].value) == (None, 1)


def test_the_default_monitor_moves_with_its_anchors_and_its_tracked_problem(database, provider):
    judge = build.judge(provider)
    live.send(32)
    bot = datasets.get("live")
    tracking.track(bot, board.create(bot, Description(name="Rude", definition="It is rude."), "Ana"), "Ana")
    live.work()
    (default,) = monitors.listing()
    trying.copy_with_model(judge, "next")
    trial = switching.switch(tried(default, "next"), "bridge")
    live.send([32])
    (moved,) = monitors.listing()
    assert (moved.id, moved.spec, moved.tracked) == (default.id, default.spec.changed(judge="next"), default.tracked)
    assert lookup.stored(Metric, moved.tracked[0]).id in {bridge.metric_id for bridge in trial.stored.bridges}
