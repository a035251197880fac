"""Whatever the data, a lab tool's result fits a model's context, and says what it left out."""

import json
from datetime import date, timedelta

from judgeforge_core.mcp.fitting import fitted
from judgeforge_core.settings import today
from tests import build

LONG = "長い答え " * 16_000


def size(result):
    return len(json.dumps(result))


def test_long_items_keep_their_keys_and_the_score_that_was_asked_for(tools):
    turns = [{"role": role, "content": f"{n} {'x' * 300}"} for n in range(100) for role in ("assistant", "user")]
    metadata = {f"key{n}": {"deep": ["y" * 100] * 3} for n in range(100)}
    build.items([{"id": f"i{n}", "input": turns, "output": LONG, "metadata": metadata} for n in range(12)])
    for name in ("a", "b", "c", "correct"):
        build.metric(name)
        build.ratings([False] * 12, metric=name, rater="earlier", rater_kind="judge", explanation="z" * 3000)
    result = tools("lab_worst_items", dataset="golden", metric="correct", limit=50)
    assert size(result) < 20_000
    assert result["omitted"]["rows"]["items"] == {"shown": len(result["items"]), "of": 12}
    assert result["url"].endswith("/explorer?dataset=golden&metric=correct&sort=worst")
    first = result["items"][0]
    assert (first["scores"][0]["metric"], first["scores"][0]["value"], first["revision"]) == ("correct", False, 1)
    assert first["input"][-1]["content"].startswith("99 ") and first["output"].endswith("[80,000 characters in all]")


def test_a_long_list_still_names_every_row(tools):
    for n in range(40):
        build.metric(f"m{n}", judge_instructions="Check it. " * 300)
    result = tools("lab_list", what="metrics")
    assert size(result) < 20_000 and "m39" in result["names"].splitlines()
    assert result["omitted"]["rows"]["metrics"]["of"] == len(result["names"].splitlines())


def test_the_weekly_report_of_many_bots_keeps_its_summary(tools):
    build.metric()
    for bot in (f"bot{n}" for n in range(6)):
        then = str(today() - timedelta(weeks=1))
        build.send(
            *({"id": f"i{n}", "input": "Hi", "output": LONG[:900], "created_at": then} for n in range(5)), dataset=bot
        )
        build.ratings([False] * 5, bot, rater="earlier", rater_kind="judge")
    result = tools("lab_weekly_report")
    assert size(result) < 20_000 and result["omitted"]["rows"]
    assert all(f"bot{n}" in result["summary"] for n in range(6))
    assert result["bots"][0]["metrics"][0]["this_week_level"]["n"] == 5


def test_the_newest_events_stay_and_no_interval_or_matrix_is_cut_in_part():
    card = {"interval": [0.1, 0.2], "labels": list(map(str, range(200))), "confusion": [[0] * 200] * 200}
    events = [{"start": date(2026, 1, 1) + timedelta(n), "summary": "s" * 200} | card for n in range(300)]
    cut = fitted({"n": 7, "events": events}, "link")
    assert size(cut) < 20_000 and (cut["n"], cut["url"]) == (7, "link")
    last = cut["events"][-1]
    assert (last["start"], last["interval"], last["confusion"]) == ("2026-10-27", [0.1, 0.2], [])


def test_a_wrong_argument_is_named_plainly_and_not_repeated(tools):
    result = tools("lab_worst_items", dataset=[LONG], limit=51)
    assert result == {"error": "dataset: must be text; metric: is missing; limit: must be at most 50"}
    assert size(tools("lab_problem", dataset=LONG, name=LONG)) < 20_000


def test_a_scorecard_of_many_metrics_and_judges_keeps_every_level(tools):
    metrics = [build.metric(f"m{n}", requires_reference=True).name for n in range(15)]
    build.items([{"id": f"i{n}", "input": "Hi", "output": "a", "reference": "ab"[n]} for n in range(2)])
    for name in metrics:
        build.ratings([True, False], metric=name)
    run = build.run(raters=["code-contains", "code-exact-match"], metrics=metrics).run
    result = tools("lab_run_scorecard", run=run.id)
    assert size(result) < 20_000 and result["omitted"]["rows"]["agreement"]["of"] == 15
    assert [list(each["levels"]) for each in result["results"]] == [metrics] * 2
