"""Audits that are drawn where the judge is least sure. All labels here are simulated."""

import numpy as np
import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import agreement
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.data import exports, imports
from judgeforge_core.services.review import corrected, drawing, labelling
from judgeforge_core.stats.kappa import kappa_of
from judgeforge_core.store import audits
from judgeforge_core.store.postgres import db
from tests import build

pytestmark = pytest.mark.usefixtures("database")
SIZE = 600


def is_unsure(n):
    """The second judge fails a fifth of the items. People pass half of those, and all the others."""
    return n % 5 == 0


def truth(n):
    return n % 10 != 0


def judged(name, size):
    dataset = build.items(size, name)
    build.ratings([n % 20 != 0 and n % 20 != 5 for n in range(size)], name, rater="first", rater_kind="judge")
    build.ratings([not is_unsure(n) for n in range(size)], name, rater="second", rater_kind="judge")
    return dataset


@pytest.fixture
def bot(database):
    build.metric()
    return judged("bot", SIZE)


def earlier_labels(count=200):
    judged("golden", count)
    build.ratings([truth(n) for n in range(count)])


def draw(bot, size=100, metrics=("correct",)):
    """Gives the chances by item number, in the order of the queue."""
    labelling.draw_audit(bot, [lookup.stored(Metric, name) for name in metrics], size, overlap=0)
    sql = "SELECT external_id, chance FROM review_tasks t JOIN items i ON i.id = item_id ORDER BY t.id"
    return {int(name[1:]): chance for name, chance in db.rows(sql)}


def label(numbers):
    build.ratings({f"i{n}": truth(n) for n in numbers}, "bot", lane="audit")


def estimate(dataset):
    (found,) = corrected.estimate_rates(dataset, metric="correct", judge="first")
    return found.estimate


def card(dataset):
    return next(c for c in agreement.measure(dataset, lookup.stored(Metric, "correct")).cards if c.name == "first")


def test_with_too_few_earlier_labels_the_draw_is_plain(bot):
    earlier_labels(40)
    chances = draw(bot)
    assert list(chances.values()) == pytest.approx([100 / SIZE] * 100)
    label(chances)
    assert not card(bot).weighted


def test_unsure_items_are_drawn_more_often_and_weigh_less_in_every_figure(bot):
    earlier_labels()
    chances = draw(bot)
    unsure = np.array([is_unsure(n) for n in chances])
    assert len(chances) == 100
    assert unsure.sum() > 35
    assert 0.25 < np.flatnonzero(unsure).mean() / 100 < 0.75  # spread over the queue
    label(chances)

    found = estimate(bot)
    assert found.interval[0] < 0.9 < found.interval[1]
    assert np.ptp(found.interval) < np.ptp(found.labels_interval)
    table = np.zeros((2, 2))
    for n, chance in chances.items():
        table[int(truth(n)), int(n % 20 not in (0, 5))] += 1 / chance
    scored = card(bot)
    assert found.labels_alone == pytest.approx(table[1].sum() / table.sum())
    assert (scored.kappa.value, scored.accuracy.value) == pytest.approx((kappa_of(table), table.trace() / table.sum()))
    assert scored.per_label[1].recall.value == pytest.approx(table[1, 1] / table[1].sum())
    assert (scored.n, np.sum(scored.confusion)) == (100, 100)


def test_a_seed_decides_the_draw_whichever_way_the_rows_lie(bot, monkeypatch):
    earlier_labels()

    def with_seed(seed):
        monkeypatch.setattr(drawing, "default_rng", lambda: np.random.default_rng(seed))
        db.run("DELETE FROM audit_draws")
        return list(draw(bot).items())

    first = with_seed(5)
    db.run("UPDATE current_scores SET status = status WHERE mod(item_id, 3) = 0")
    assert with_seed(5) == first != with_seed(6)


def test_an_export_of_such_an_audit_is_weighted_alike_where_it_is_imported(bot):
    earlier_labels()
    draw(bot, 60)
    desk = labelling.LabellingQueue(bot, lookup.stored(Metric, "correct"), "audit", "person")
    while held := desk.next():
        desk.label(*held, truth(int(held[1].name[1:])))
    copy = judged("copy", SIZE)
    imports.import_ratings(build.table(list(exports.records(bot, "reviews"))), "copy")
    assert estimate(copy).labels_alone == pytest.approx(estimate(bot).labels_alone)
    assert card(copy).kappa.value == pytest.approx(card(bot).kappa.value)


def test_several_draws_that_take_all_the_items_give_their_true_rate(bot):
    earlier_labels()
    label(draw(bot, 200))
    chances = draw(bot, SIZE)
    label(chances)
    assert len(chances) == SIZE
    assert estimate(bot).labels_alone == pytest.approx(0.9, abs=0.005)
    assert card(bot).accuracy.value == pytest.approx(0.9)


def test_much_traffic_is_drawn_from_a_sample_of_it_and_one_draw_serves_all_metrics(bot, monkeypatch):
    monkeypatch.setattr(drawing, "MOST_CANDIDATES", 300)
    earlier_labels()
    build.metric("grade", "numeric", min=1, max=5, step=1)
    build.ratings([1 + n % 5 for n in range(SIZE)], "bot", "grade", rater="first", rater_kind="judge")
    build.ratings([1 + n % 5 for n in range(60)], "bot", "grade")
    chances = draw(bot, 60, ("correct", "grade"))
    of_each = [audits.task_chances(bot.id, lookup.stored(Metric, name).id) for name in ("correct", "grade")]
    assert of_each[0] == of_each[1]
    assert sum(1 / chance for chance in chances.values()) == pytest.approx(SIZE, rel=0.25)
    build.ratings({f"i{n}": 1 + n % 5 for n in chances}, "bot", "grade", lane="audit")
    (found,) = corrected.estimate_rates(bot, metric="grade")
    assert found.estimate.corrected == pytest.approx(3, abs=0.3)


def test_predictions_are_not_used_once_the_items_that_they_were_of_are_deleted(bot):
    earlier_labels()
    label(draw(bot, 200))
    failing = "SELECT id FROM items WHERE dataset_id = %(id)s AND right(external_id, 1) = '0'"
    db.run(f"DELETE FROM current_scores WHERE item_id IN ({failing})", id=bot.id)
    db.run(f"DELETE FROM items WHERE id IN ({failing})", id=bot.id)
    found = estimate(bot)
    db.run("DELETE FROM audit_forecasts")
    assert found == estimate(bot)
