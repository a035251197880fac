"""A draw for one metric must not change what another metric's draw stands for. All labels are simulated."""

import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.review import corrected, labelling
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring.streams import day
from tests.services.review.test_active_draw import SIZE, earlier_labels, is_unsure, judged

pytestmark = pytest.mark.usefixtures("database")


def draw(bot, size, *names, **more):
    return labelling.draw_audit(bot, [lookup.stored(Metric, name) for name in names], size, overlap=0, **more)


def drawn(metric):
    sql = "SELECT external_id FROM review_tasks JOIN items i ON i.id = item_id WHERE metric_id = %(metric)s"
    return [int(name[1:]) for name in db.column(sql, metric=lookup.stored(Metric, metric).id)]


def estimate(bot):
    (found,) = corrected.estimate_rates(bot, metric="polite")
    return found.estimate


def test_a_draw_for_two_metrics_reaches_the_items_that_only_one_of_them_has_audited():
    build.metric()
    build.metric("polite")
    bot = judged("bot", SIZE)
    build.ratings([True] * SIZE, "bot", "polite", rater="first", rater_kind="judge")
    earlier_labels()
    draw(bot, 200, "correct")  # takes most of the unsure items, which are the impolite ones
    draw(bot, 300, "correct", "polite", once_key="monday")
    assert draw(bot, 300, "correct", "polite", once_key="monday") == 0
    build.ratings({f"i{n}": not is_unsure(n) for n in drawn("polite")}, "bot", "polite", lane="audit")
    assert estimate(bot).corrected == pytest.approx(0.8, abs=0.04)
    assert (len(drawn("correct")), len(drawn("polite"))) == (500, 300)


def test_another_metrics_audit_of_one_week_does_not_lighten_that_week():
    rows = [{"id": f"i{n}", "input": "Q", "output": f"A {n}", "created_at": day(7 * (n // 100))} for n in range(200)]
    bot = build.items(rows, "bot")
    for name in ("correct", "polite"):
        build.metric(name)
        build.ratings([True] * 200, "bot", name, rater="first", rater_kind="judge")
    weeks = [Period.week_of(day(number)) for number in (0, 7)]
    draw(bot, 90, "correct", period=weeks[0])
    for week in weeks:
        draw(bot, 30, "polite", period=week)
    build.ratings({f"i{n}": n < 100 for n in drawn("polite")}, "bot", "polite", lane="audit")
    assert estimate(bot).corrected == pytest.approx(0.5)
