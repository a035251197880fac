"""A client can hand what a tool gave it to a judge, by way of a dataset that is not masked."""

from datetime import timedelta

from judgeforge_core.domain.problems import Description
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.settings import today
from tests import build
from tests.services.data.test_masking import MAIL, leaks, masked, planted
from tests.services.monitoring.problems import simulated


def test_the_tools_quote_a_masked_dataset_with_placeholders(tools):
    bot = masked()
    build.metric()
    build.send(planted(input=f"{'x' * 288} {MAIL}"))
    build.ratings({f"0.{MAIL}": False}, "live", rater="earlier", rater_kind="judge", explanation=f"It names {MAIL}")
    problem = board.create(bot, Description.parse(name="Leak", definition=f"It names {MAIL}."), "ann")
    board.decide(problem, [explorer.item(bot, f"0.{MAIL}")], True, "ann")
    board.comment(problem, f"{'x' * 288} {MAIL}", "ann")
    for result in (
        tools("lab_worst_items", dataset="live", metric="correct"),
        tools("lab_problems", dataset="live"),
        tools("lab_problem", dataset="live", name="Leak"),
    ):
        assert "<EMAIL_1>" in str(result) and not leaks(result)


def test_an_excerpt_is_masked_before_it_is_cut(tools):
    masked()
    build.metric()
    then = str(today() - timedelta(weeks=1))
    build.send({"id": "i0", "input": f"{'x' * 288} {MAIL}", "output": f"{'x' * 488} {MAIL}", "created_at": then})
    build.ratings([False], "live", rater="earlier", rater_kind="judge", explanation=f"{'x' * 388} {MAIL}")
    [worst] = tools("lab_weekly_report")["bots"][0]["worst"]
    assert [worst[text][-9:] for text in ("input", "output", "explanation")] == ["<EMAIL_1>"] * 3


def test_a_weak_spot_is_not_named_by_a_part_of_a_personal_value(tools):
    masked("bot", kind="file")
    build.metric()
    simulated.bot(as_input=lambda text: f"{text:.<150} {MAIL}" if "erstatt" in text.lower() else text)
    result = tools("lab_weak_spots", dataset="bot", metric="correct")
    assert result["weak_spots"] and not leaks(result)
