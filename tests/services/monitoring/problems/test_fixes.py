"""What becomes of a fix, from stored scores."""

from datetime import UTC, datetime, time, timedelta

import pytest

from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import alerts, drift
from judgeforge_core.services.monitoring.problems import board, fixes, standings, tracked_metric, tracking
from judgeforge_core.services.monitoring.problems.sentences.fixes import caveat, outcome
from judgeforge_core.settings import today, zone
from judgeforge_core.store import items, scores
from tests import build
from tests.services.monitoring import noticing
from tests.services.scoring.checks import everything


def day(ago):
    return today() - timedelta(days=ago)


class Bot:
    """A tracked problem whose judge's scores are stored directly."""

    def __init__(self):
        self.dataset, self.sent = datasets.ensure("bot", "live"), 0
        made = board.create(self.dataset, Description(name="Rude", definition="It is rude."), "analyst")
        self.id = tracking.track(self.dataset, made, "analyst", "model").id

    @property
    def problem(self):
        return board.get(self.dataset, self.id)

    def answer(self, ago, percent, n=100, *, hour=12, errors=0, **more):
        at = datetime.combine(day(ago), time(hour), zone()).isoformat()
        names = [f"i{self.sent + place}" for place in range(n)]
        self.sent += n
        build.send(*({"id": i, "input": i, "output": "-", "created_at": at} | more for i in names), dataset="bot")
        plan, stored = tracked_metric.watch_of(self.dataset, self.problem).plan, items.by_name(self.dataset.id, names)
        said = [Verdict("ok", place < percent * n / 100) for place in range(n - errors)]
        said += [Verdict.failed("timeout", "No reply.")] * errors
        by = (plan.metrics[0], plan.judges[0], "AB")
        scores.add([scores.record(stored[i], *by, v, pending_trigger="run") for i, v in zip(names, said, strict=True)])

    def ship(self, ago, hour=0):
        fixes.ship(self.problem, "analyst", "New prompt", datetime.combine(day(ago), time(hour)))

    def look(self, until=None):
        fixes.settle(self.dataset)
        (result,) = fixes.results(self.dataset, until)
        return result


@pytest.fixture
def bot(database, provider):
    build.judge(provider)
    return Bot()


def titles():
    return [each.title for each in reversed(alerts.recent())]


def test_a_fix_is_found_then_its_return_with_one_alert_each_and_none_from_drift(bot):
    for ago in range(23, 9, -1):
        bot.answer(ago, 17)
    bot.ship(9)
    assert (bot.look().verdict, bot.problem.status) == ("too early", "fix shipped")
    for ago in range(9, 4, -1):
        bot.answer(ago, 2)
    assert (outcome(bot.look()), bot.problem.status) == ("Fixed: 17% to 2%", "fixed")
    noticing.notice_drift()
    for ago in range(4, 0, -1):
        bot.answer(ago, 40)
    noticing.notice_incidents()
    assert (bot.look().verdict, bot.problem.status) == ("back again", "back again")
    noticing.notice_drift()
    assert (bot.look(day(5)).verdict, fixes.results(bot.dataset, day(10))) == ("fixed", [])
    assert titles() == ["bot: the problem 'Rude' is fixed", "bot: the problem 'Rude' is back again"]
    assert alerts.recent()[0].link.endswith(f"/problems?dataset=bot&problem={bot.id}")
    history = drift.History(bot.dataset)
    assert [(m.day, m.text) for m in history.markers.of(history.series[0])] == [(day(9), "Fix for Rude: New prompt")]
    fixes.ship(bot.problem, "analyst")
    assert (bot.look().verdict, bot.problem.status) == ("too early", "fix shipped")
    fixes.take_back(bot.problem, "analyst")
    assert bot.problem.status == "back again"


def test_one_days_traffic_is_parted_by_the_time_of_shipping(bot):
    bot.answer(1, 17, 500, hour=9)
    bot.ship(1, hour=10)
    bot.answer(1, 2, 200, hour=11, errors=4)
    result = bot.look()
    assert (outcome(result), result.after.n, result.after.errors) == ("Fixed: 17% to 2%", 196, 4)
    size = standings.of_problem(bot.dataset, bot.problem).size
    assert (size.share, size.answers, size.side_of_fix) == (result.after.share, 200, "since")
    bot.answer(1, 20, 300, hour=13)
    assert bot.look().verdict == "back again"
    fixes.correct(bot.problem, "analyst", when=datetime.combine(day(1), time(12)))
    assert bot.problem.status == "fix shipped"


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ({"percent": 17, "n": 400}, "No change: 17% before, 17% since"),
        ({"percent": 50}, "Worse: 17% to 50%"),
        ({"percent": 0, "n": 400, "errors": 200}, "Not measured: the judge gave no verdict on too many answers"),
        ({"percent": 0, "n": 200, "metadata": {"session_id": "one"}}, "Too early: about 1 more day"),
    ],
)
def test_what_is_no_fix(bot, after, said):
    bot.answer(1, 17, 500, hour=9)
    bot.ship(1, hour=10)
    bot.answer(1, hour=11, **after)
    told = ["bot: the problem 'Rude' got worse after its fix"] if said.startswith("Worse") else []
    assert (outcome(bot.look()), bot.problem.status, titles()) == (said, "fix shipped", told)


def test_scores_under_another_definition_are_not_compared(bot):
    bot.answer(20, 17, 300)
    bot.ship(19)
    assert outcome(bot.look()) == "Too early: no new answers are coming in"
    board.edit(bot.problem, bot.problem.description.changed(definition="It swears."), "analyst")
    bot.answer(18, 0, 300)
    assert (bot.look().verdict, bot.look().reason) == ("not measured", "no before")


def test_stored_scores_decide_a_fix_that_is_marked_after_tracking_stopped(bot):
    bot.answer(2, 17, 400, hour=9)
    bot.answer(2, 2, 300, hour=11)
    tracking.untrack(bot.problem, "analyst")
    bot.ship(2, hour=10)
    assert (outcome(bot.look()), "unseen" in caveat(bot.look())) == ("Fixed: 17% to 2%", True)
    assert bot.problem.status == "fixed"
    bot.ship(1)
    assert "track the problem" in outcome(bot.look())


def test_a_bad_time_or_a_double_click_ships_nothing(bot):
    with pytest.raises(ConflictError, match="no fix"):
        fixes.take_back(bot.problem, "analyst")
    with pytest.raises(InputError, match="future"):
        fixes.ship(bot.problem, "analyst", when=datetime.now(UTC) + timedelta(hours=1))
    bot.ship(3)
    bot.ship(3)
    with pytest.raises(InputError, match="later time"):
        bot.ship(4)
    fixes.take_back(bot.problem, "analyst")
    assert (bot.problem.status, fixes.results(bot.dataset)) == ("open", [])


def test_a_fix_that_its_first_hours_flattered_is_told_as_small(bot):
    bot.answer(1, 50, 500, hour=9)
    bot.ship(1, hour=10)
    bot.answer(1, 20, 200, hour=11)
    assert bot.look().verdict == "fixed"
    bot.answer(1, 34, 1000, hour=12)
    assert (outcome(bot.look()), bot.problem.status) == ("A little better, but not fixed: 50% to 32%", "fix shipped")


def test_a_problems_size_leaves_out_scores_under_an_earlier_definition(bot):
    bot.answer(2, 50)
    board.edit(bot.problem, bot.problem.description.changed(definition="It swears."), "analyst")
    bot.answer(1, 10)
    size = standings.of_problem(bot.dataset, bot.problem).size
    assert (size.share, size.n) == (0.1, 100)


def test_a_deleted_items_text_leaves_the_tracked_metric_and_the_fix(bot):
    build.send({"id": "own", "input": "Where is order QX7731?", "output": "-"}, dataset="bot")
    board.edit(bot.problem, bot.problem.description.changed(definition="It is rude, as to QX7731."), "analyst")
    fixes.ship(bot.problem, "analyst", "After QX7731")
    bot.look()
    erasing.erase_item(explorer.item(bot.dataset, "own"))
    assert not [name for name, rows in everything().items() if "qx7731" in str(rows).lower()]
