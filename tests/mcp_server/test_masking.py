"""A client can hand what a tool gave it to a judge, by way of a dataset that is not masked."""

from judgeforge_core.domain.problems import Description
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problems import board
from tests import build
from tests.services.data.test_masking import MAIL, leaks, masked, planted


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
