"""Personal data is planted in every field, and must reach no model, webhook or, under `store`, table."""

import json
from datetime import date

import pytest
from starlette.testclient import TestClient

from judgeforge_core.api import app as api
from judgeforge_core.domain.datasets import DatasetEntry
from judgeforge_core.domain.discovery import Allowance
from judgeforge_core.domain.errors import SetupError
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.tries import TryRequest
from judgeforge_core.judging import answering
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.analysis.releases import head_to_head
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import conversations, datasets, explorer, lookup, masking, segments
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import (
    curation,
    erasing,
    evaluations,
    feedback,
    ingest,
    masked_writes,
    traces,
    uploads,
)
from judgeforge_core.services.lab.tries import lifecycle, work
from judgeforge_core.services.monitoring import alert_delivery, anchors, drift, markers
from judgeforge_core.services.monitoring.markers import Markers
from judgeforge_core.services.monitoring.problems import board, discovery, fixes, notes, round_work
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import costs
from judgeforge_core.services.scoring import direct_calls, trials
from judgeforge_core.services.setup import definitions, lab_file, mask_setting, preview
from judgeforge_core.store import alerts as alert_store
from judgeforge_core.store import feedback as feedback_store
from judgeforge_core.store import item_batches, reviews
from judgeforge_core.store import masking as mask_store
from judgeforge_core.store import uploads as upload_store
from judgeforge_core.store.postgres import db
from judgeforge_core.traces.parts import Part, read_parts
from tests import build
from tests.domain.test_masking import PIXEL
from tests.provider import Http, Text, Value
from tests.services.monitoring import streams
from tests.services.monitoring.problems.scripted import Fault, Scripted, is_proposing, is_sorting
from tests.services.runs import live
from tests.services.scoring.checks import everything
from tests.traces import captured

MAIL, OTHER, CARD, OWN = "quokka@example.com", "quokka.two@example.com", 4111111111111111, "QUOKKA-77"
PATTERNS = [r"Q[A-Z]{5}-\d+"]


def planted(n=0, **more):
    said = f"{MAIL} {OWN} ({n})"
    turns = [("system", said), ("user", said), ("assistant", said), ("user", f"{said}?")]
    return {
        "id": f"{n}.{MAIL}",
        "input": [{"role": role, "content": text} for role, text in turns],
        "steps": [{"name": "pay", "arguments": {MAIL: CARD}, "result": json.dumps({"to": said}), "text": said}],
        "tools": [{"name": "pay", "description": said}],
        "output": f"Sent to {said}",
        "output_b": f"Not sent to {said}",
        "reference": said,
        "context": [said],
        "group": f"{n}.{MAIL}",
        "metadata": {"user_id": MAIL, "session_id": f"{n}.{MAIL}", MAIL: OWN},
    } | more


def leaks(given):
    text = str(given).lower()
    return any(marker in text for marker in ("quokka", b"quokka".hex(), str(CARD)))


def leaking_tables():
    return {name for name, rows in everything().items() if leaks(rows)}


def masked(name="live", mask="judge", kind="live"):
    mask_setting.change(datasets.ensure(name, kind), mask, PATTERNS)
    return datasets.get(name)


@pytest.fixture
def model(database, provider):
    build.metric(sees_all=True)
    build.judge(provider, max_in_flight=16)
    return provider


def sent(provider):
    """Takes the requests since the last look, of which there must be some, with placeholders and no marker."""
    asked = list(provider.asked)
    provider.asked.clear()
    assert any("EMAIL_1>" in str(each.body) for each in asked)
    assert not leaks([each.body for each in asked])
    return asked


def test_no_judge_gets_a_marker_and_every_view_shows_what_it_got(model):
    bot = masked()
    build.send(planted())
    example = {"item": planted(9), "value": True, "explanation": f"{MAIL} is right"}
    build.judge(model, examples={"correct": [example]})
    definitions.save(Judge.parse(name="hook", provider="webhook", base_url=model.webhook_url))
    definitions.save(Jury.parse(name="panel", judges=["model", "hook"]))
    build.metric("better", "pairwise")
    build.metric("whole", scope="conversation")
    build.run("live", ["model", "hook"], ["better", "whole"])
    assert len(sent(model)) == 6
    build.run("live", ["panel"])
    asked = next(each for each in sent(model) if each.model == "model")
    assert asked.part("reference") == "<EMAIL_1> <CUSTOM_1> (0)"

    judge, metric = lookup.stored(Judge, "model").spec, lookup.stored(Metric, "correct").spec
    stored = explorer.item(bot, f"0.{MAIL}")
    shown = preview.preview(judge, metric, stored.item, bot)
    assert (shown.system, shown.user) == (asked.system, asked.user)
    trials.try_out(judge, metric, [stored])
    assert sent(model)[0].user == asked.user
    plan = Catalog().plan(["model"], metrics=["correct"])
    assert costs.expected_cost(bot, plan).calls == 0

    mask_setting.change(bot, "off")
    assert costs.expected_cost(bot, plan).calls == 1
    raw = [explorer.raw_call(each) for each in db.column("SELECT id FROM calls")]
    assert (asked.system, asked.user) in [(each.system, each.user) for each in raw]
    assert not leaks(raw[0].user)


def test_an_anthropic_judge_gets_no_marker(model, configure):
    configure(JUDGE_CLAUDE_API_KEY="for-the-stand-in", JUDGE_CLAUDE_API_BASE=model.url)
    masked()
    build.send(planted())
    definitions.save(Judge.parse(name="claude", provider="anthropic", base_url=model.url, model="claude"))
    build.run("live", ["claude"])
    assert [each.model for each in sent(model)] == ["claude"]


def test_a_step_at_the_switch_is_not_put_down_to_the_bot(model):
    masked("bot", "off", "file")
    rows = streams.traffic([4] * 24)
    bot = build.items(rows, "bot")
    model.answer = lambda asked: int(asked.part("output").removeprefix("Answer ").split("-")[0]) < 14
    build.run("bot")
    db.run("INSERT INTO mask_changes VALUES (%(id)s, %(at)s, 'on')", id=bot.id, at=f"{streams.day(14)} 12:00Z")
    (finding,) = drift.survey(bot).watches[0].findings
    assert finding.cause == "definition"
    assert finding.what.endswith(": masking was switched.")


def test_a_code_judge_sees_the_real_text_and_an_image_is_not_sent(model):
    picture = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}]
    build.send({"id": "a", "input": [{"role": "user", "content": picture}], "output": MAIL})
    attached = [{"role": "user", "content": f"Read data:application/pdf;base64,{'JVBE' * 9}"}]
    build.send({"id": "b", "input": attached, "output": MAIL})
    definitions.save(Judge.parse(name="rule", provider="pattern", pattern="quokka@"))
    build.run("live", ["rule", "model"])
    scores = {each["rater"]: each for each in build.scores("live") if each["item_id"] == "a"}
    assert scores["rule"]["value"] is True
    assert "cannot be masked" in scores["model"]["explanation"]
    assert not model.asked


def test_an_example_is_masked_as_its_own_dataset_is(model):
    masked()
    build.judge(model, examples={"correct": [{"item": planted(), "value": True, "dataset": "live"}]})
    build.items([{"input": "I am ann@example.com", "output": "Yes"}])
    build.run()
    assert sent(model)[0].part("input") == "I am ann@example.com"


def test_the_tuner_and_the_health_check_send_no_marker(model, cli):
    masked("golden", kind="file")
    build.items([planted(n, id=f"i{n}", input=f"{'x' * 1190} {MAIL} {n}") for n in range(40)])
    build.ratings([n % 2 == 0 for n in range(40)], explanation=f"{'x' * 390} {MAIL}")
    model.answer = lambda asked: Value(True, f"{MAIL} is fine") if asked.names == ["correct"] else None
    cli("tune", "--dataset", "golden", "--metric", "correct", "--judge", "model")
    assert any(each.names == ["instructions", "anchors"] for each in sent(model))
    cli("health", "--dataset", "golden", "--metric", "correct", "--judge", "model")
    assert any("best possible score" in each.user for each in sent(model))


def test_discovery_sends_no_marker_from_notes_comments_or_explanations(model):
    bot = masked()
    build.send(*(planted(n, id=f"i{n}", input=f"{'x' * 150} {MAIL}") for n in range(6)))
    build.ratings([False], "live", rater="earlier", rater_kind="judge", explanation=f"It names {MAIL}")
    feedback.receive([(SentFeedback(item_id="i1", value=False, comment=f"I am {MAIL}"), None)])
    notes.write(explorer.item(bot, "i2"), f"#leak of {OWN}", "ann")
    notes.make_problem(bot, "leak", "Leak", f"It names {MAIL}.", "ann")
    model.answer = Scripted(Fault("Sends things", "It sends things.", "Sent"))
    started = discovery.start(bot, Allowance(judge="model"), "", in_worker=False)
    round_work.carry_out(started.id, started.turn)
    asked = sent(model)
    assert any(map(is_proposing, asked)) and any(map(is_sorting, asked))


@pytest.mark.parametrize("asks_a_bot", [False, True])
def test_a_try_sends_no_marker_and_its_answer_gets_the_values_back(model, asks_a_bot):
    bot = masked()
    build.send(planted())
    reply = Http(200, {"output": "To <EMAIL_1>"}) if asks_a_bot else Text("To <EMAIL_1>")
    model.answer = lambda asked: reply
    who = {"bot": {"address": model.webhook_url, "format": "plain"}} if asks_a_bot else {"model": "model"}
    who |= {} if asks_a_bot else {"system_prompt": "Help."}
    started = lifecycle.start(bot, TryRequest.parse(judge="model", metrics=["correct"], **who), "", in_worker=False)
    work.carry_out(started.id, wake=False)
    sent(model)
    assert [each.item.output for each in item_batches.every(started.dataset_id)] == [f"To {MAIL}"]
    assert datasets.by_id(started.dataset_id).mask_patterns == tuple(PATTERNS)


def test_a_caller_that_forgets_to_mask_makes_no_call(model):
    bot = masked()
    build.send(planted())
    prompt = answering.model_prompt("", explorer.item(bot, f"0.{MAIL}").item)
    with pytest.raises(SetupError, match="not masked"):
        direct_calls.ask(
            lookup.stored(Judge, "model").spec, [direct_calls.Question(prompt=prompt, dataset_id=bot.id)], "answer"
        )
    assert not model.asked


def test_copies_stay_masked_and_leave_the_other_items_of_a_set_alone(model):
    bot = masked()
    build.send(planted())
    build.ratings({f"0.{MAIL}": True}, "live")
    curation.copy_to_golden(bot, ALL, "new")
    assert (datasets.get("new").mask, explorer.item(datasets.get("new"), f"0.{MAIL}").item.reference[:6]) == (
        "judge",
        "quokka",
    )
    build.items([{"id": "own", "input": "I am ann@example.com", "output": "Yes"}])
    first, again = (curation.copy_to_golden(bot, ALL, "golden") for _ in range(2))
    assert (first.accepted, first.labels, again.accepted, datasets.get("golden").mask) == (1, 1, 0, "off")
    build.run()
    assert not leaks([each.body for each in model.asked])
    assert "I am ann@example.com" in [each.part("input") for each in model.asked]


def test_earlier_copies_follow_their_sources_switch_and_back(model):
    bot = masked(mask="off")
    build.send(planted())
    build.items([{"id": "own", "input": "I am ann@example.com", "output": "Yes"}])
    curation.copy_to_golden(bot, ALL, "first")
    curation.copy_to_golden(datasets.get("first"), ALL, "golden")
    golden, own = datasets.get("golden"), "I am ann@example.com"
    copy = explorer.item(golden, f"0.{MAIL}")
    masked()

    build.run()
    asked = sent(model)
    assert own in [each.part("input") for each in asked]
    assert costs.expected_cost(golden, Catalog().plan(["model"], metrics=["correct"])).calls == 0
    judge, metric = lookup.stored(Judge, "model").spec, lookup.stored(Metric, "correct").spec
    assert preview.preview(judge, metric, copy.item, golden).user in [each.user for each in asked]
    trials.try_out(judge, metric, [copy, explorer.item(golden, "own")])
    assert own in [each.part("input") for each in sent(model)]
    forgetful = direct_calls.Question(prompt=answering.model_prompt("", copy.item), item_pk=copy.id)
    with pytest.raises(SetupError, match="not masked"):
        direct_calls.ask(judge, [forgetful], "answer")
    model.answer = lambda asked: Text("Hello")
    request = TryRequest.parse(judge="model", metrics=["correct"], model="model", system_prompt="Help.")
    work.carry_out(lifecycle.start(golden, request, "", in_worker=False).id, wake=False)
    sent(model)
    assert masking.of(golden.id).is_on

    masked(mask="off")
    trials.try_out(judge, metric, [copy])
    assert leaks(model.asked[0].body) and not masking.of(golden.id).is_on
    assert [each.change for each in mask_store.switches(golden.id)] == ["on", "off"]


def test_a_copy_and_its_example_stay_masked_when_the_source_is_deleted(model):
    bot = masked(mask="off")
    build.send(planted())
    curation.copy_to_golden(bot, ALL, "golden")
    build.judge(model, examples={"correct": [{"item": planted(), "value": True, "dataset": "golden"}]})
    other = build.items(1, "other")
    build.run("other")
    model.asked.clear()
    masked()
    assert [each.change for each in mask_store.switches(other.id)] == ["on"]
    erasing.erase_dataset(bot)
    for name in ("golden", "other"):
        build.run(name)
        sent(model)


def test_pairs_of_two_versions_inherit(database):
    masked("a", kind="file")
    for name in "ab":
        build.items([planted(output=name)], name)
    pairs = head_to_head.make_pairs(*(Release(datasets.get(name)) for name in "ab"))
    assert (pairs.mask, pairs.mask_patterns) == ("judge", tuple(PATTERNS))


def test_anchors_from_an_unmasked_set_are_judged_as_the_traffic_is(database, provider):
    build.judge(provider)
    build.items([planted()])
    masked()
    live.watch(anchors="golden")
    assert anchors.check_today() == 1
    live.work()
    sent(provider)


def test_an_alert_quotes_no_marker(database, configure, monkeypatch):
    told = []
    configure(JUDGEFORGE_ALERT_URLS="json://127.0.0.1:9")
    monkeypatch.setattr(alert_delivery, "_send", lambda url, title, text: told.append(f"{title}\n{text}"))
    link = "https://quality.example.test/drift?dataset=live&segment=customer%3Dquokka%40example.com"
    alert_store.add("fall", masked().id, f"{OWN} fell", f"Mostly customer={MAIL}.", link)
    alert_store.add("week", None, "The week", f"live: {OWN}", link)
    alert_delivery.deliver()
    assert len(told) == 2 and not leaks(told)
    assert told[0] == "<CUSTOM_1> fell\nMostly customer=<EMAIL_1>.\nhttps://quality.example.test/drift?dataset=live"


def span(span_id, parent, **attributes):
    listed = [{"key": key.replace("__", "."), "value": {"stringValue": value}} for key, value in attributes.items()]
    one = {"traceId": "ab" * 16, "spanId": span_id * 16, "parentSpanId": parent * 16, "name": f"for {MAIL}"}
    one |= {"attributes": listed, "startTimeUnixNano": "1767225600000000000", "endTimeUnixNano": "1767225601000000000"}
    body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}).encode()
    sender = traces.Sender(dataset="live")
    traces.receive(traces.read_spans(body, sender, is_json=True), sender)


def test_under_store_no_table_has_a_marker_and_what_comes_again_is_known(model):
    bot, sheet = masked(mask="store"), masked("sheet", "store", "file")
    early = [SentFeedback(item_id=name, comment=f"I am {MAIL}") for name in (f"0.{MAIL}", "ab" * 16, f"never.{MAIL}")]
    feedback.receive([(each, None) for each in early])
    assert [build.send(planted(), planted(1)).accepted for _ in range(2)] == [2, 0]
    assert ingest.edit(bot, f"1.{MAIL}", reference=f"Ask {OTHER}")
    assert build.send(planted(1)).accepted == 0
    tool = {"openinference__span__kind": "TOOL", "tool__name": "find", "output__value": json.dumps([OTHER, MAIL])}
    span("2", "1", **tool)
    said = {"llm__input_messages__0__message__role": "user", "llm__input_messages__0__message__content": MAIL}
    said |= {"llm__output_messages__0__message__role": "assistant", "llm__output_messages__0__message__content": OTHER}
    span("3", "1", openinference__span__kind="LLM", **said)
    span("1", "", openinference__span__kind="AGENT", input__value=MAIL, output__value=OTHER, user__id=MAIL)
    rows = [planted(2), planted(3, id=None, card=CARD)]
    for _ in range(2):
        build.items(rows, "sheet")
    build.ratings({f"2.{MAIL}": True}, "sheet", explanation=MAIL)
    assert (
        datasets.size(sheet) == db.value("SELECT count(*) FROM revisions WHERE dataset_id = %(id)s", id=sheet.id) == 2
    )
    curation.copy_to_golden(bot, ALL, "golden")
    build.run("live")
    sent(model)
    model.answer = lambda asked: Http(200, {"output": f"Ask {OTHER}"})
    request = TryRequest.parse(
        judge="model", metrics=["correct"], bot={"address": model.webhook_url, "format": "plain"}
    )
    work.carry_out(lifecycle.start(sheet, request, "", in_worker=False).id, wake=False)
    assert len(model.asked) == 2
    plan = Catalog().plan(["model"], metrics=["correct"])
    evaluations.of_items(evaluations.Evaluation(dataset="sheet", plan=plan, wake=False), [Item.parse(planted(4))])

    traced = explorer.item(bot, "ab" * 16).item
    assert traced.question != traced.output and json.dumps([traced.output, traced.question]) in traced.steps_text
    assert {each.item.metadata["user_id"] for each in list(item_batches.every(bot.id))} == {
        masking.stored_forms(MAIL)[1]
    }
    feedback.expire()
    assert len(list(feedback_store.every(bot.id))) == 2
    assert leaking_tables() == set()


def test_under_store_no_table_has_what_the_team_types_or_a_header(model):
    sheet, said = masked("sheet", "store", "file"), f"Ask {MAIL} about {OWN}"
    build.items([{"id": "a", "input": "Hi", "output": "Hello", MAIL: "one", MAIL.upper(): "two"}], "sheet")
    upload = upload_store.latest(sheet.id)
    stored = explorer.item(sheet, "a")
    (row,) = upload_store.rows(upload.id)
    assert uploads.cells(upload, row, stored.item, stored.item) == ["a", "Hi", "Hello", "one", "two"]
    assert notes.replace(stored, said, "ann").text.startswith("Ask <EMAIL_")
    labelling.label(stored, lookup.stored(Metric, "correct"), "ann", True, said)
    problem = board.create(sheet, Description.parse(name=MAIL, definition=said), "ann")
    problem = board.edit(problem, Description.parse(name=OTHER, definition=f"{said}!", owner="bo@example.com"), "ann")
    board.comment(problem, said, "ann")
    fixes.ship(problem, "ann", said)
    fixes.correct(problem, "ann", f"{said}!")
    markers.add_release_note(sheet, date(2026, 1, 1), said)
    assert problem.owner == "bo@example.com"
    assert leaking_tables() == set()


def test_the_note_of_a_label_is_masked_in_a_copy_that_is_stored_masked(model):
    plain = build.items(1, "plain")
    labelling.label(explorer.item(plain, "i0"), lookup.stored(Metric, "correct"), "ann", True, f"Ask {MAIL}")
    golden = masked("golden", "store", "golden")
    curation.copy_to_golden(plain, ALL, "golden")
    assert [each.note[:11] for each in reviews.every(golden.id)] == ["Ask <EMAIL_"]


def test_a_personal_user_and_conversation_stay_one_across_the_switch_to_store(model):
    bot, ids = masked(), {"user_id": MAIL, "session_id": OTHER, "group": OWN, "a": 1}
    build.metric("whole", scope="conversation")
    first = {"id": "1", "input": "One", "output": "Yes"} | ids
    build.send(first, {"id": "other", "input": "Hi", "output": "No", "user_id": "bo"})
    build.run("live", metrics=["correct"])
    segments.declare(bot, DatasetEntry(name="live", segments=("user_id",)))
    segments.state(bot)
    masked(mask="store")
    assert build.send(first).duplicates == 1
    build.send({"id": "2", "input": "Two", "output": "Yes"} | ids)

    turns = [explorer.item(bot, name) for name in "12"]
    assert turns[0].item.metadata == turns[1].item.metadata and turns[0].item.group == turns[1].item.group
    for tag in (f"user_id={MAIL}", f"session_id={OTHER}"):
        assert set(explorer.find(bot, Selection(tags=(tag,))).ids) == {each.id for each in turns}
    assert conversations.turn_names(turns[1]) == ["1", "2"]
    assert len(segments.tags(bot)["user_id"]) == 2
    token = f"user_id={masking.stored_forms(MAIL)[1]}"
    assert db.value("SELECT sum(n) FROM rollups WHERE segment = %(token)s", token=token) == 1
    assert leaking_tables() == set()


def test_a_monitor_of_one_user_goes_on_under_store(database, provider):
    build.judge(provider)
    masked(mask="store")
    live.watch(where={"user_id": MAIL})
    build.send(*({"input": "Hi", "output": "Yes", "id": name[:2], "user_id": name} for name in (MAIL, "bo")))
    live.work()
    assert {each["item_id"] for each in build.scores("live")} == {"qu"}


def test_a_phone_number_as_a_user_id_has_one_pseudonym(database):
    bot = masked(mask="store")
    build.send({"input": "Hi", "user_id": 4155552671}, {"input": "Call (415) 555-2671", "user_id": "4155552671"})
    assert [each.item.metadata["user_id"] for each in item_batches.every(bot.id)] == masking.stored_forms("4155552671")[
        1:
    ] * 2


def test_a_conversation_that_spans_the_switch_to_store_has_one_numbering(model):
    build.metric("whole", scope="conversation")
    first = {"id": MAIL, "input": f"I am {MAIL}", "output": "Hello", "session_id": "s"}
    build.send(first)
    masked(mask="store")
    assert build.send(first).duplicates == 1
    build.send({"id": "2", "input": f"Write to {OTHER}", "output": f"From {MAIL}", "session_id": "s"})
    build.run("live", metrics=["whole"])
    (asked,) = sent(model)
    assert all(said in asked.user for said in ("I am <EMAIL_1>", "Write to <EMAIL_2>", "From <EMAIL_1>"))


def test_only_new_real_traffic_is_masked_by_default_and_off_survives_an_export(database):
    lab_file.apply_file(b"datasets: [{name: a, keep_days: 9}, {name: b, mask: judge}, {name: c}, {name: d, mask: off}]")
    for name in "ab":
        build.items(1, name)
    for name in "cde":
        live.send(1, name)
    datasets.ensure("f", "live", simulated=True)
    build.items(1, "g")
    assert [each.name for each in datasets.listing() if each.mask == "judge"] == ["b", "c", "e"]
    exported = lab_file.as_yaml()
    db.run("DELETE FROM datasets WHERE name = 'd'")
    lab_file.apply_file(exported.encode())
    assert datasets.get("d").mask == "off"


def test_the_api_sets_it_and_the_charts_mark_the_switch(model, cli):
    masked(mask="off")
    live.send(1)
    build.run("live")
    with TestClient(api.create(), headers={"X-API-Key": "admin-key"}) as http:
        put = lambda **body: http.put("/api/datasets/masking", params={"dataset": "live"}, json=body)  # noqa: E731
        assert put(mask="store", mask_patterns=["("]).status_code == 422
        assert put(mask="judge").json()["mask_patterns"] == PATTERNS
    assert "judge" in cli("list", "datasets", text=True)
    bot = datasets.get("live")
    every = levels.series(bot, levels.span(bot))
    (mark,) = Markers(bot, every, []).of(every[0])
    assert (mark.kind, mark.text[:23]) == ("masking", "Masking was switched on")


def test_masked_spans_of_every_stack_give_the_turn_that_the_real_ones_give():
    rule = Masking(patterns=(r"\b(?:Paris|Berlin|weather)\b",), key=b"k")
    for name in captured.NAMES:
        for spans in captured.traces(name):
            part = Part({str(place): span for place, span in enumerate(spans)})
            real, stored = (read_parts([each]).item for each in (part, masked_writes.part(rule, part)))
            assert stored == (real and Masker(rule, for_storage=True).item(real)), name
