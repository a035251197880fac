"""Rounds of discovery: what they find, what they spend, and how they end."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from starlette.testclient import TestClient
from typer.testing import CliRunner

from judgeforge_core.api import app as api
from judgeforge_core.cli.main import app
from judgeforge_core.domain.discovery import Allowance
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Description
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import feedback, ingest
from judgeforge_core.services.data.erasing import erase_dataset
from judgeforge_core.services.monitoring import alerts, attention, weekly
from judgeforge_core.services.monitoring.problems import (
    board,
    discovery,
    evidence,
    notes,
    round_calls,
    round_schedule,
    round_work,
    standings,
)
from judgeforge_core.services.monitoring.problems.sentences import discovery as sentences
from judgeforge_core.store import erasing, samples
from judgeforge_core.store.postgres import db
from tests import build
from tests.processes import until
from tests.provider import HANG, NO_QUOTA, Http
from tests.services.monitoring.problems.scripted import Fault, Scripted, is_proposing, is_sorting

PERIOD = Fault("Invented return period", "It names a return period that no policy has.", "90 days")
RUDE = Fault("Rude tone", "It talks down to the customer.", "Obviously")
MODEL = Scripted(PERIOD, RUDE)
MONDAY = date(2026, 3, 2)


def output(n):
    """A tenth have the one fault, and a fifth the other."""
    return f"{'Obviously. ' if n % 5 == 1 else ''}You have {90 if n % 10 == 0 else 30} days."


def make_bot(size, name="bot"):
    rows = [
        {"id": f"i{n}", "input": f"Question {n}", "output": output(n), "created_at": f"{MONDAY}T12:00:00Z"}
        for n in range(size)
    ]
    made = build.items(rows, name)
    passes = [n % 10 != 0 and n % 5 != 1 for n in range(size)]
    build.ratings(passes, name, "correctness", rater="earlier", rater_kind="judge")
    return made


@pytest.fixture(autouse=True)
def model(database, provider, monkeypatch):
    monkeypatch.setattr(round_calls, "WAITS", (0, 0, 0))
    provider.answer = MODEL
    return build.judge(provider, max_in_flight=16, input_price=1, output_price=1)


@pytest.fixture
def bot():
    return make_bot(20)


def carry_out(started):
    round_work.carry_out(started.id, started.turn)
    return discovery.get(started.id)


def run_round(bot, **limits):
    return carry_out(discovery.start(bot, Allowance(judge="model", **limits), "", in_worker=False))


def shares(bot):
    return {each.problem.name: each.size and round(each.size.share, 2) for each in standings.of_dataset(bot)}


def discover(cli, *more, **options):
    return cli("problems", "--dataset", "bot", "--discover-with", "model", *more, **options)


def test_the_command_says_the_cost_and_gives_shares_of_all_answers(provider):
    make_bot(400)
    arguments = ["problems", "--dataset", "bot", "--discover-with", "model", "--max-calls", "60", "--json"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    found = {each["name"]: each for each in json.loads(result.stdout)["problems"]}
    assert "58 model calls; about $" in result.stderr
    assert len(provider.asked) == db.value("SELECT count(*) FROM calls WHERE purpose = 'discovery'") == 58
    assert db.value("SELECT count(DISTINCT item_id) FROM calls") == 57
    # Half of the sample has a fault, but only 30% of the answers.
    assert sum(each["share"] for each in found.values()) == pytest.approx(0.3)
    for fault, truth in ((PERIOD, 0.1), (RUDE, 0.2)):
        low, high = found[fault.name]["interval"]
        assert low < truth < high
        assert found[fault.name]["definition"] == fault.definition
        assert all(fault.keyword in output(int(name[1:])) for name in found[fault.name]["items"])


def agree_to_anything(asked):
    return dict.fromkeys(asked.names, True) if is_sorting(asked) else "I like turtles."


def examples(bot):
    return {each.problem.name: len(each.members) for each in standings.of_dataset(bot)}


def test_a_doubted_round_counts_only_when_kept_and_a_discarded_one_nowhere(bot, cli, provider):
    good = run_round(bot)
    true = ({RUDE.name: 0.2, PERIOD.name: 0.1}, {RUDE.name: 4, PERIOD.name: 2})
    provider.answer = agree_to_anything
    bad = discover(cli)
    assert bad["doubted"] and "in doubt" in bad["summary"] and "The shares are from another round." in bad["summary"]
    assert (shares(bot), examples(bot)) == true
    with TestClient(api.create(), headers={"X-API-Key": "admin-key"}) as client:
        kept = client.post(f"/api/discovery/rounds/{bad['id']}/keep").json()
        assert [(each["share"], len(each["items"])) for each in kept["problems"]] == [(1, 20)] * 2
        assert {each.before for each in standings.of_dataset(bot)} == {None}  # the same days are no trend
        assert client.post(f"/api/discovery/rounds/{bad['id']}/discard").json()["discarded"]
        assert (shares(bot), examples(bot)) == true
        discovery.discard(good)
        assert (set(shares(bot).values()), set(examples(bot).values())) == ({None}, {0})
        alone = client.post(f"/api/discovery/rounds/{bad['id']}/restore").json()
    assert [(each["share"], each["remark"]) for each in alone["problems"]] == [(1, "In doubt.")] * 2
    assert all("in doubt" in each["summary"] for each in cli("problems", "--dataset", bot.name)["problems"])
    assert not any(
        each["firm"] or "%" in each["stands_on"] for each in cli("problems", "--dataset", bot.name)["problems"]
    )
    assert attention.of_bot(bot, Period.week_of(MONDAY), []).line.endswith(
        "2 problems are open, and the model's round that measured them is in doubt."
    )
    (found,) = cli("report", "--week", MONDAY, "--dataset", bot.name)["bots"]
    assert all(
        found[line].startswith("A model's round of finding problems is in doubt") for line in ("headline", "state")
    )
    (decision,) = found["decisions"]
    assert decision["text"].startswith("Keep or discard the round")
    assert decision["link"]["parameters"] == {"dataset": bot.name, "view": "How it fails"}
    discovery.restore(good)
    assert (shares(bot), examples(bot)) == true


def test_one_problem_in_every_answer_is_not_doubted(bot, provider):
    provider.answer = Scripted(RUDE, everywhere := Fault("No greeting", "It does not greet.", "You have"))
    assert not run_round(bot).is_doubted
    assert shares(bot) == {everywhere.name: 1, RUDE.name: 0.2}


def test_a_small_round_gives_examples_but_changes_no_earlier_share_and_says_so(cli, provider):
    run_round(bot := make_bot(30))
    provider.answer = Scripted(Fault(RUDE.name, RUDE.definition, "You have"))
    found = discover(cli, "--max-calls", 5)
    assert "The shares are from another round: it takes 30" in found["summary"]
    assert shares(bot) == {RUDE.name: 0.2, PERIOD.name: 0.1}
    latest = {row.item_pk for row in samples.drawn([discovery.latest(bot).sample_id])}
    rude, period = ([member.item_pk for member in each.members] for each in standings.of_dataset(bot))
    assert set(rude[: len(latest)]) == latest and not latest & set(period)


def test_only_samples_of_mostly_other_days_make_a_trend():
    bot = make_bot(30)
    problem = board.create(bot, Description(name="Rude"), "")
    _, chosen = evidence.population(bot, None, 30)
    periods = [Period.ending(MONDAY + timedelta(days=later), 28) for later in (0, 0, 25, 26, 27, -60)]
    for period in periods[-1:] + periods[:-1]:
        sample = evidence.draw(bot, period, chosen, 30)
        samples.cover(sample, [problem.id])
        samples.set_state(sample, [row.item_pk for row in samples.drawn([sample])], "done")
    (found,) = standings.of_dataset(bot)
    assert [point.day for point in found.trend] == [periods[each].last for each in (5, 1, 4)]
    assert (found.before.period, found.before.sample_id) == (periods[1], sample - 3)


def test_the_words_hold_for_any_name_error_and_price(bot, provider):
    build.judge(provider, "down")
    provider.answer = lambda asked: Http(503, {"error": {"message": "gone"}}) if provider.asked[2:] else MODEL(asked)
    ended = carry_out(discovery.start(bot, Allowance(judge="down"), "", in_worker=False))
    assert "HTTP 503: gone. 'down' read 6 complaints" in sentences.outcome(ended)
    assert sentences.spend(ended).endswith("calls, cost unknown.")


def test_a_later_round_adds_nothing_that_is_known_renamed_or_dismissed(bot, provider):
    assert len(run_round(bot).added) == 2
    period = board.get(bot, PERIOD.name)
    board.edit(period, period.description.changed(name="Wrong deadline"), "")
    board.dismiss(board.get(bot, RUDE.name), "")
    provider.asked.clear()
    provider.answer = Scripted(PERIOD, Fault("RUDE-tone!", "In other words.", RUDE.keyword))
    assert run_round(bot).added == []
    assert RUDE.name in provider.asked[0].user and RUDE.name not in provider.asked[1].system
    assert shares(bot)["Wrong deadline"] == 0.1


def test_nothing_is_asked_without_evidence_or_of_a_judge_that_is_no_model(cli, provider):
    build.items(5, "bot")
    assert "write notes" in discover(cli, status=2)["error"]
    make_bot(5, "other")
    for judge, kind in (("code-contains", "code judge"), ("earlier", "recorded judge")):
        assert kind in cli("problems", "--dataset", "other", "--discover-with", judge, status=2)["error"]
    assert "--max-calls" in discover(cli, "--max-calls", 0, status=2)["error"]
    assert not provider.asked


def test_evidence_is_bounded_and_has_every_source(bot):
    long = build.items([{"id": f"i{n}", "input": "返品" * 900, "output": "はい" * 900} for n in range(20, 120)], "bot")
    thumbs = [
        SentFeedback(dataset="bot", item_id=f"i{n}", value=False, comment=f"{n} 違う" * 99) for n in range(20, 120)
    ]
    feedback.receive([(each, None) for each in thumbs])
    notes.write(explorer.item(bot, "i2"), "Too short #curt", "")
    cases = evidence.gather(long)
    assert [case.source for case in cases[:3]] == ["note", "judge", "user"]
    assert sum(len((case.remark + case.question + case.answer).encode()) for case in cases) <= evidence.MOST_BYTES


def test_the_sample_is_of_the_last_28_days_unless_they_have_too_few(bot):
    build.items([{"id": "old", "input": "Q", "output": "A", "created_at": "2025-12-01T12:00:00Z"}], "bot")
    build.items([{"id": "stray", "input": "Q", "output": "A", "created_at": "2199-01-01T12:00:00Z"}], "bot")
    period, chosen = evidence.population(bot, None, 10)
    assert (period, chosen.count()) == (Period.ending(MONDAY, 28), 20)
    assert evidence.population(bot, None, 100)[1].count() == 22


def test_an_unusable_proposal_is_said_and_known_problems_are_still_sorted(bot, cli, provider):
    provider.answer = lambda asked: "I like turtles." if is_proposing(asked) else MODEL(asked)
    assert "no usable list" in discover(cli, status=2)["error"]
    assert len(provider.asked) == 2
    board.create(bot, Description(name=RUDE.name), "")
    found = discover(cli)
    assert (found["proposal"], found["problems"][0]["share"]) == ("unusable", pytest.approx(0.2))


def test_a_prompt_that_is_too_long_is_asked_again_with_fewer_cases(bot, provider):
    provider.script(Http(400, {"error": {"message": "Too long.", "code": "context_length_exceeded"}}))
    assert (run_round(bot).cases, provider.asked[0].user.count("<case ")) == (3, 6)


def test_an_unreadable_reply_or_an_item_that_always_errs_is_left_out(bot, provider):
    odd = {"Question 2": "Hmm.", "Question 3": Http(500)}
    provider.answer = lambda asked: odd.get(asked.part("input")) or MODEL(asked)
    ended = run_round(bot)
    assert (ended.ending, ended.done, ended.left_out) == ("finished", 18, 2)
    assert shares(bot) == {RUDE.name: 0.2, PERIOD.name: 0.1}


def test_a_model_that_gives_no_verdicts_does_not_use_up_the_calls(provider):
    provider.answer = lambda asked: "Hmm." if is_sorting(asked) else MODEL(asked)
    ended = run_round(bot := make_bot(100))
    assert (ended.ending, set(shares(bot).values())) == ("unreadable", {None})
    assert ended.calls < 30


@pytest.mark.parametrize("trouble", [Http(503), NO_QUOTA])
def test_trouble_with_the_provider_stops_the_round_and_the_same_command_continues_it(bot, cli, provider, trouble):
    provider.answer = lambda asked: trouble if len(provider.asked) > 5 else MODEL(asked)
    assert "The same command continues it" in discover(cli, status=2)["error"]
    stopped = discovery.latest(bot)
    assert (stopped.done, stopped.left_out) == (4, 0)
    provider.answer = MODEL
    provider.asked.clear()
    found = discover(cli)
    assert (found["id"], found["sorted"], len(provider.asked)) == (stopped.id, 20, 16)


def test_the_limit_holds_for_retries_and_for_requests_that_the_client_repeats(provider):
    bot = make_bot(100)
    provider.answer = lambda asked: Http(500) if len(provider.asked) % 3 == 0 else MODEL(asked)
    assert (run_round(bot, max_calls=20).ending, len(provider.asked)) == ("limit", 20)
    provider.asked.clear()
    refusal = Http(400, {"error": {"message": "Unsupported value: 'temperature'.", "param": "temperature"}})
    provider.answer = lambda asked: refusal if "temperature" in asked.body else MODEL(asked)
    ended = run_round(bot, max_calls=20)
    assert ended.done and ended.calls == len(provider.asked) <= 20


def test_the_limit_in_dollars_holds_when_calls_cost_more_than_expected(provider):
    provider.usage = (9000, 1000)  # a cent
    ended = run_round(make_bot(100), max_cost=0.1)
    assert (ended.ending, ended.cost <= 0.1) == ("limit", True)


def test_what_is_deleted_edited_or_merged_during_a_call_does_no_harm(bot, provider):
    def meddle(asked):
        if asked.part("input") == "Question 2":
            with db.transaction():
                erasing.items([explorer.item(bot, "i2").id])
        if asked.part("input") == "Question 3":
            ingest.edit(bot, "i3", output="Obviously.")
        if len(provider.asked) == 2:
            board.merge(board.get(bot, PERIOD.name), board.get(bot, RUDE.name), "")
        return MODEL(asked)

    provider.answer = meddle
    ended = run_round(bot)
    assert (ended.ending, ended.done, ended.left_out) == ("finished", 18, 1)
    assert shares(bot) == {RUDE.name: 0.3}
    board.unmerge(board.merged_into(board.get(bot, RUDE.name))[0], "")
    assert shares(bot) == {RUDE.name: 0.2, PERIOD.name: 0.1}


def test_a_dataset_that_is_deleted_in_mid_round_leaves_nothing(bot, provider):
    def delete(asked):
        erase_dataset(bot)
        return MODEL(asked)

    provider.answer = delete
    started = discovery.start(bot, Allowance(judge="model"), "", in_worker=False)
    round_work.carry_out(started.id, started.turn)
    assert [db.value(f"SELECT count(*) FROM {table}") for table in ("discovery_rounds", "problems", "calls")] == [0] * 3


def test_a_providers_error_that_quotes_an_item_is_not_kept_with_the_round(bot, provider):
    provider.answer = lambda asked: Http(500, {"error": {"message": "Cannot read 'Question 0'."}})
    detail = run_round(bot).detail
    assert "HTTP 500" in detail and "Question 0" not in detail


def test_many_problems_are_sorted_in_one_call_for_each_answer(bot, provider):
    for number in range(40):
        board.create(bot, Description(name=f"Another {number}"), "")
    assert run_round(bot).calls == 21
    assert {name: share for name, share in shares(bot).items() if share} == {RUDE.name: 0.2, PERIOD.name: 0.1}


def test_two_people_start_one_round(bot):
    def start(_):
        try:
            return discovery.start(bot, Allowance(judge="model"), "", in_worker=True).id
        except ConflictError:
            return None

    with ThreadPoolExecutor() as pool:
        assert len(list(filter(None, pool.map(start, range(4))))) == 1


def test_a_round_whose_worker_is_killed_can_be_continued(bot, provider, processes):
    provider.answer = lambda asked: HANG if len(provider.asked) > 5 else MODEL(asked)
    started = discovery.start(bot, Allowance(judge="model"), "", in_worker=True)
    worker = processes.start("worker")
    until(lambda: provider.in_flight == 16)
    assert not discovery.get(started.id).ending
    worker.kill()
    assert until(lambda: discovery.get(started.id).ending) == "interrupted"
    provider.answer = MODEL
    ended = carry_out(discovery.resume(started, in_worker=False))
    assert (ended.ending, ended.done, ended.calls) == ("finished", 20, len(provider.asked))


def test_the_api_starts_stops_continues_and_schedules(bot, provider):
    async def stop_at_the_second(asked):
        if len(provider.asked) == 2:
            await asyncio.to_thread(client.post, "/api/discovery/rounds/1/stop")
        return MODEL(asked)

    provider.answer = stop_at_the_second
    with TestClient(api.create(), headers={"X-API-Key": "admin-key"}) as client:
        wanted = {"params": {"dataset": "bot"}, "json": {"judge": "model"}}
        assert client.post("/api/discovery/estimate", **wanted).json()["calls"] == 21
        assert [client.post("/api/discovery/rounds", **wanted).status_code for _ in range(2)] == [202, 409]
        carry_out(discovery.get(1))
        (stopped,) = client.get("/api/discovery/rounds?dataset=bot").json()["data"]
        assert (stopped["state"], stopped["sorted"]) == ("stopped", 4)
        assert client.post("/api/discovery/rounds/1/continue").json()["state"] == "running"
        carry_out(discovery.get(1))
        assert client.get("/api/discovery/rounds/1").json()["problems"][0]["share"] == pytest.approx(0.2)
        assert client.put("/api/discovery/schedule", **wanted).json()["weekly"]["max_calls"] == 200
        assert client.delete("/api/discovery/schedule?dataset=bot").json() == {"weekly": None}


def test_weekly_rounds_run_once_when_switched_on_and_alert_when_they_cannot(bot, provider, monkeypatch):
    def upkeep_twice(monday):
        monkeypatch.setattr(weekly, "last_full_week", lambda: Period.week_of(monday))
        for _ in range(2):
            round_schedule.start_due()
            for each in discovery.recent(bot, 5):
                carry_out(each)
        return [each.week for each in discovery.recent(bot, 5)], [each.body for each in alerts.recent()]

    later = MONDAY + timedelta(weeks=3)
    build.items([{"id": "later", "input": "Q", "output": "A", "created_at": f"{later}T12:00:00Z"}], "bot")
    assert upkeep_twice(MONDAY) == ([], [])
    round_schedule.switch_on(bot, Allowance(judge="model", max_calls=50, max_cost=1))
    assert upkeep_twice(MONDAY) == ([MONDAY], [])
    assert [(each.period, each.populations) for each in samples.every(bot.id)] == [(Period.week_of(MONDAY), [6, 14])]
    assert upkeep_twice(MONDAY + timedelta(weeks=1))[1] == ["'bot' has no answers in that week to sort."]
    provider.answer = lambda asked: NO_QUOTA
    weeks, bodies = upkeep_twice(later)
    assert (weeks, len(bodies)) == ([later, MONDAY], 2) and bodies[0] == sentences.BROKE_OFF


def test_a_schedule_is_refused_for_simulated_data_and_for_dollars_without_a_price(bot, provider):
    with pytest.raises(InputError, match="simulated"):
        round_schedule.switch_on(datasets.ensure("demo", "live", simulated=True), Allowance(judge="model"))
    build.judge(provider, "unpriced")
    with pytest.raises(InputError, match="price"):
        round_schedule.switch_on(bot, Allowance(judge="unpriced", max_cost=1))
