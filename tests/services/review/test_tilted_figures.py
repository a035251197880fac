"""Figures from a tilted audit are the population's. All labels are simulated.

The 100 hard items of 500 are all labelled, and one in four of the easy ones. Those come in runs of four alike, so
the weighted sample is exactly the population.
"""

import numpy as np
import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.analysis import agreement, comparison, jury_choice
from judgeforge_core.services.catalog import lookup
from tests import build

pytestmark = pytest.mark.usefixtures("database")
HARD, EASY = range(100), range(100, 500)
# Who is wrong on which items. Over all of them `steady` is right on 88%, and `clever` on 78%.
WRONG = {
    "steady": set(range(60)),
    "clever": {*range(10), *range(100, 200)},
    "third": {*range(50), *range(200, 300)},
}


def truth(n):
    return n // 4 % 2 == 0


def dataset(name, *, tilted, people=("person",)):
    made = build.items(500, name)
    for judge, wrong in WRONG.items():
        build.ratings([truth(n) != (n in wrong) for n in range(500)], name, rater=judge, rater_kind="judge")
    for person in people:
        if tilted:
            build.ratings({f"i{n}": truth(n) for n in HARD}, name, rater=person, lane="audit", chance=1)
            build.ratings({f"i{n}": truth(n) for n in EASY[::4]}, name, rater=person, lane="audit", chance=0.25)
        else:
            build.ratings([truth(n) for n in range(500)], name, rater=person)
    return made, lookup.stored(Metric, "correct")


@pytest.fixture
def both(database):
    build.metric()
    return dataset("audited", tilted=True), dataset("whole", tilted=False)


def test_the_matrix_keeps_its_counts_and_shows_the_populations_shares(both, cli):
    audited, whole = (cli("agreement", "--dataset", each.name, "--metric", "correct")["raters"][0] for each, _ in both)
    assert np.sum(audited["confusion"]) == 200
    assert np.array(audited["weighted_confusion"]) == pytest.approx(np.array(whole["confusion"]) / 500)
    assert "weighted_confusion" not in whole
    cell = f"{whole['confusion'][0][0] / 500:.1%} ({audited['confusion'][0][0]})"
    assert cell in cli("agreement", "--dataset", "audited", "--metric", "correct", text=True)


def test_a_judge_that_only_wins_on_the_items_drawn_most_is_not_called_better(both):
    audited, whole = (comparison.compare(*each, "steady", "clever") for each in both)
    assert (len(audited.fixed), len(audited.broken)) == (50, 25)
    assert audited.accuracy.difference == pytest.approx(whole.accuracy.difference)
    assert (audited.accuracy.verdict, whole.accuracy.verdict) == ("worse", "worse")
    assert "weighted" in audited.conclusion and "weighted" not in whole.conclusion


def test_the_best_judge_and_the_effective_votes_are_the_populations(both):
    audited, whole = (jury_choice.compare(*each, ALL, (), None) for each in both)
    assert audited.names(audited.options.best_single) == whole.names(whole.options.best_single) == ["steady"]
    assert audited.votes.value == pytest.approx(whole.votes.value)


def test_the_alt_test_counts_the_populations_wins():
    build.metric()
    ratings = agreement.measure(*dataset("audited", tilted=True, people=("ana", "ben", "cem"))).ratings
    result = agreement.could_replace_a_person(ratings, ratings.column("steady"), "expert")
    assert [contest.judge_wins.value for contest in result.contests] == pytest.approx([0.88] * 3)
    assert result.passed  # it loses on 30% of the labelled items, but on 12% of all
