"""A cascade spares its last judge only under a certificate, and never at the cost of a wrong figure."""

import pytest

from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import cascade_study, certifying
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.monitoring import alerts, drift
from judgeforge_core.services.runs import budgets, queue, runs
from judgeforge_core.services.setup import connections, lab_file
from judgeforge_core.store import certificates
from tests import build
from tests.provider import Text
from tests.services.runs.live import BAD_KEY, backlog, edit, number, values, watch
from tests.services.scoring.juries import cascade_lab as lab
from tests.services.scoring.juries.cascade_lab import calls, is_good, is_hard, judge_traffic, state


@pytest.fixture
def thrifty(database, provider):
    return lab.set_up(provider)


@pytest.fixture
def certified(thrifty):
    """A monitor whose cascade has certified itself."""
    lab.with_stored_scores()
    monitor = watch(jury="thrifty", rubric="one")
    certifying.renew()
    assert state(monitor).state == "certified", state(monitor).sentence
    return monitor


def own_scores(rater="thrifty", dataset="live"):
    return {s["item_id"]: s for s in build.scores(dataset) if s["rater"] == rater and s["run"]}


def test_without_a_certificate_everything_escalates_and_the_last_judge_decides(thrifty, provider):
    monitor = watch(jury="thrifty", rubric="one")
    judge_traffic(range(12))
    assert (calls(provider, "small"), calls(provider, "large")) == (12, 12)
    assert values("thrifty") == values("large") == {f"i{n}": is_good(n) for n in range(12)}
    assert {score["decided_by"] for score in own_scores().values()} == {"large"}
    assert "large is asked about every answer" in state(monitor).sentence


def test_a_cascade_that_has_stopped_saving_says_so_before_what_it_promised(certified):
    judge_traffic(range(0, 160, 4))  # all of them hard
    said = state(certified).sentence
    assert said.index("about 40 of 40 answers") < said.index("unlike those that it learnt") < said.index("As certified")


def test_a_certificate_spares_the_last_judge_whose_own_figures_get_only_the_random_checks(certified, provider):
    judge_traffic(range(120))
    scores, use = own_scores(), state(certified).use
    by_large = {name for name, score in scores.items() if score["decided_by"] == "large"}
    assert len(scores) == use.decided == 120
    assert 15 < len(by_large) == calls(provider, "large") == use.escalated < 45
    assert all(scores[f"i{n}"]["value"] == is_good(n) for n in range(120) if not is_hard(n))
    assert sum(score["current"] for score in own_scores("large").values()) == use.checked < 15
    assert state(certified).saving == pytest.approx(1 - 1 / 20 - use.escalated / 120, abs=0.02)
    assert "Decided without large" in scores[min(scores.keys() - by_large)]["explanation"]


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit(Judge, "small", model="smaller"),
        lambda: edit(Metric, "correct", judge_instructions="Stricter."),
        lambda: edit(Jury, "thrifty", max_disagreement=0.02),
    ],
    ids=["member", "metric", "bound"],
)
def test_an_edit_ends_the_certificate_and_is_announced_once(certified, provider, change):
    change()
    judge_traffic(range(10))
    assert (state(certified).state, calls(provider, "large")) == ("lapsed", 10)
    alerts.notice_operations()
    alerts.notice_operations()
    assert [alert.title for alert in alerts.recent()] == ["The cascade thrifty has lost its certificate on live"]


def test_metrics_that_share_a_call_promise_no_saving_of_their_own(certified):
    build.metric("polite")
    build.rubric("two", "correct", "polite")
    sentence = state(watch(jury="thrifty", rubric="two", name="both")).sentence
    assert "shares a call with polite" in sentence and "saves" not in sentence


def test_a_new_price_keeps_the_certificate_and_an_undone_edit_brings_it_back(certified):
    edit(Judge, "large", input_price=30)
    assert state(certified).state == "certified"
    edit(Judge, "small", model="smaller")
    edit(Judge, "small", model="small")
    assert state(certified).state == "certified"


def test_a_cheap_member_that_silently_worsens_loses_the_certificate_for_good(certified, provider):
    provider.answer = lambda asked: is_good(number(asked)) == (asked.model == "large")
    sent = 0
    while state(certified).state == "certified" and sent < 600:
        judge_traffic(range(sent, sent := sent + 60))
    assert state(certified).state == "withdrawn"
    assert "Random checks found it differing" in state(certified).sentence
    assert "went to large after all" in state(certified).sentence
    now = {s["item_id"]: s["value"] for s in build.scores("live") if s["rater"] == "thrifty" and s["current"]}
    assert now == {f"i{n}": is_good(n) for n in range(sent)}
    (watched,) = [each for each in drift.survey(datasets.get("live")).watches if each.series.rater.name == "thrifty"]
    assert {marker.kind for marker in watched.markers} == {"cascade"}
    before = calls(provider, "large")
    judge_traffic(range(1000, 1010))
    assert calls(provider, "large") == before + 10
    # The scores from when it was still good certify nothing.
    assert not certifying.certify(
        lookup.stored(Jury, "thrifty"), datasets.get("live"), lookup.stored(Metric, "correct")
    ).rule
    assert state(certified).state == "withdrawn"

    # Nor do those from while it stayed broken spoil the next certificate.
    lab.with_stored_scores(300, first=200_000, small=lambda n: True)
    certifying.renew()
    assert state(certified).state == "withdrawn"
    lab.with_stored_scores(500, first=300_000)
    certifying.renew()
    assert (
        certificates.history(lookup.stored(Jury, "thrifty").id, lookup.stored(Metric, "correct").id)[-1].escalated
        < 0.35
    )


def test_a_paused_cheap_member_is_passed_over(certified, provider):
    provider.answer = lambda asked: BAD_KEY if asked.model == "small" else lab.as_usual(asked)
    judge_traffic(range(8))
    assert {name: score["value"] for name, score in own_scores().items()} == {f"i{n}": is_good(n) for n in range(8)}
    assert state(certified).needs_attention and "While small cannot work" in state(certified).sentence


def test_the_easy_items_wait_while_the_last_judge_is_paused(certified, provider):
    provider.answer = lambda asked: BAD_KEY if asked.model == "large" else lab.as_usual(asked)
    for sent in (range(0, 16, 4), range(1, 4)):  # the hard ones, and then easy ones, before the outage is known
        build.send(*lab.rows(sent))
        lab.work("small")
    lab.settle()
    judge_traffic(range(20, 32))
    assert own_scores() == {}
    assert backlog() == 12 + sum(each.items for each in queue.waiting() if each.judge == "large") > 12
    assert "waits for its last judge, large" in queue.monitor_problem(certified)
    provider.answer = lab.as_usual
    connections.resume(lookup.stored(Judge, "large"))
    lab.settle()
    assert len(own_scores()) == 19


def test_the_last_judges_failure_is_the_cascades_and_can_be_retried(certified, provider):
    provider.answer = lambda asked: Text("Hm.") if asked.model == "large" else lab.as_usual(asked)
    judge_traffic(range(12))
    (failed,) = queue.failures(datasets.get("live"))
    assert (failed.judge, failed.failure, failed.n) == ("large", "unreadable", calls(provider, "large"))
    provider.answer = lab.as_usual
    assert queue.retry(datasets.get("live"), "large", "unreadable") == failed.n
    lab.settle()
    assert queue.failures(datasets.get("live")) == []


@pytest.mark.parametrize("has_certificate", [True, False])
def test_the_budget_is_used_up_and_leaves_no_hard_item_undecided(thrifty, provider, has_certificate):
    if has_certificate:
        lab.with_stored_scores()
    monitor = watch(jury="thrifty", rubric="one", daily_calls=40)
    certifying.renew()
    judge_traffic(range(60))
    assert 39 <= len(provider.asked) <= 40 and budgets.spent(monitor).exhausted
    assert len(own_scores()) == calls(provider, "small") >= (26 if has_certificate else 20)


def test_a_free_cheap_member_does_not_run_ahead_of_the_budget(thrifty, provider):
    edit(Jury, "thrifty", judges=["code-contains", "large"])
    watch(jury="thrifty", rubric="one", daily_calls=5)
    build.send(*(row | {"reference": "yes"} for row in lab.rows(range(30))))
    lab.settle()
    assert len(own_scores()) == len(own_scores("code-contains")) == 5


def test_a_run_borrows_the_certificate_and_survives_being_cancelled(certified, provider):
    golden = build.items(lab.rows(range(40)))
    run = runs.launch(golden, lookup.Catalog().plan(["thrifty"], metrics=["correct"]))
    lab.work("small")
    runs.cancel(run)
    assert runs.status(run).state == "cancelled"
    runs.resume(run)
    status = build.complete(run)
    assert (status.state, status.progress.ok) == ("finished", 40)
    assert calls(provider, "large") < 30
    assert [rater.name for rater in run.plan.scorers] == ["thrifty", "small"]


def test_the_command_reports_on_stored_scores_and_saves_over_another_jury_only_when_told(thrifty, cli):
    lab.with_stored_scores(dataset="golden")
    build.ratings({f"i{n}": is_good(n) for n in range(100_000, 100_400)})
    command = ("cascade", "--dataset", "golden", "--metric", "correct", "--final", "large")
    found = cli(*command, "--save", "thrifty")
    assert (found["certified"], found["judges"], found["n"], found["final_kappa"]) == (True, ["small", "large"], 400, 1)
    assert 0.15 < found["escalated"] < 0.3 and found["disagreement"] <= 0.05 and found["kappa"] > 0.9
    assert "another jury" in cli(*command, "--save", "thrifty", "--max-disagreement", 0.1, status=2)["error"]
    assert "among those chosen" in cli(*command, "--where", "nope=1", status=2)["error"]
    assert "above 0" in cli(*command, "--max-disagreement", 5, status=2)["error"]
    assert state(watch(jury="thrifty", rubric="one")).sentence.startswith("correct: certified on golden")


def test_too_few_items_certify_nothing_and_say_how_many_more_it_takes(thrifty):
    study = cascade_study.study(lab.with_stored_scores(60), lookup.stored(Metric, "correct"), "large")
    assert (study.rule, study.escalated.value, study.disagreement.value) == (None, 1, 0)
    assert "at least 40 more answers" in study.conclusion
    with pytest.raises(ConflictError):
        certifying.save(study, edit(Jury, "thrifty", strategy=None).name)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("judges: [large], strategy: cascade", "needs a cheap judge"),
        ("judges: [small, large], strategy: cascade, quorum: 1", "no quorum"),
        ("judges: [small, large], strategies: {correct: cascade}", "strategy: cascade"),
        ("judges: [small, large], max_disagreement: 0.1", "is for a jury with"),
    ],
)
def test_a_cascade_that_cannot_work_is_refused(thrifty, fields, message):
    with pytest.raises(InputError, match=message):
        lab_file.apply_file(f"juries: [{{name: other, {fields}}}]".encode())


def test_on_nq301_under_45_percent_escalate_and_kappa_holds(database, cli, reference_data):
    folder, metric = "nq301-passfail", "correct"
    build.metric(metric)
    cli("import", reference_data / folder / "items.jsonl", "--dataset", "nq")
    cli("import-ratings", reference_data / folder / "ratings.jsonl", "--dataset", "nq")
    found = cli("cascade", "--dataset", "nq", "--metric", metric, "--final", "gpt-4", "--against", "gold")
    assert found["certified"] and found["escalated"] <= 0.45 and found["disagreement"] <= 0.05
    assert found["final_kappa"] == pytest.approx(0.6949, abs=1e-4)
    assert found["kappa"] >= found["final_kappa"] - 0.02
