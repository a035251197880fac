import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.analysis.releases import changed_answers, diff, head_to_head
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets
from tests import build
from tests.provider import Value
from tests.services.lab.scripted import row, truth


def answers(version, sound):
    """Twenty shared inputs, and one that only this version has."""
    rows = [row(n, id=f"{version}-{n}", output="sound" if n in sound else "flawed") for n in range(20)]
    return [each | {"metadata": {"bot": version}} for each in (*rows, row(0, id=version, input=f"Only {version}"))]


@pytest.fixture(params=["datasets", "metadata"])
def arms(request, model):
    """The new version mends twelve answers and breaks one."""
    old, new = answers("old", range(6)), answers("new", range(1, 18))[::-1]
    if request.param == "datasets":
        return Release(build.items(old, "old")), Release(build.items(new, "new"))
    both = build.items(old + new, "both")
    return Release(both, ("bot=old",)), Release(both, ("bot=new",))


def score(arms, metric="correct"):
    for name in {arm.dataset.name for arm in arms}:
        build.run(name, metrics=[metric])


def prefer_sound(asked):
    first, second = ("sound" in asked.part(part) for part in ("output_a", "output_b"))
    return Value("tie" if first == second else "A" if first else "B")


def test_by_scores_answers_are_paired_by_their_input(model, arms):
    model.answer = truth
    assert diff.scorers_in_common(*arms) == {}
    score(arms)
    assert diff.scorers_in_common(*arms) == {"model": ["correct"]}
    found = diff.of_releases(*arms)
    [change] = found.changes
    assert (change.change.result.n, found.verdict, len(change.fixed)) == (20, "better", 12)
    assert change.moved.value == pytest.approx(11 / 20)
    [broken] = changed_answers.changed(found, "broken")
    assert (broken.before.name, broken.after.name) == ("old-0", "new-0")
    assert diff.of_releases(*arms[::-1]).verdict == "worse"


def test_where_lower_is_better_a_fall_is_a_gain(model, arms):
    build.metric("harm", "numeric", min=1, max=5, step=1, higher_is_better=False)
    model.answer = lambda asked: 1 if truth(asked) else 5
    score(arms, "harm")
    found = diff.of_releases(*arms)
    assert (found.verdict, found.changes[0].moved.value) == ("better", pytest.approx(-2.2))
    assert found.changes[0].levels == pytest.approx((3.8, 1.6))


def test_a_pairwise_judge_sees_each_pair_in_both_orders(model, arms):
    metric = build.metric("preference", "pairwise")
    model.answer = prefer_sound
    pairs = head_to_head.make_pairs(*arms)
    assert model.requests == [] and head_to_head.count(*arms, metric, "model") is None
    build.run(pairs.name, metrics=["preference"])
    result = head_to_head.count(*arms, metric, "model").result
    assert (result.n, result.wins, result.losses, result.verdict) == (20, 12, 1, "better")


def test_a_judge_that_picks_the_first_shown_finds_no_winner(model, arms):
    metric = build.metric("preference", "pairwise")
    model.answer = lambda asked: Value("A")
    build.run(head_to_head.make_pairs(*arms).name, metrics=["preference"])
    result = head_to_head.count(*arms, metric, "model").result
    assert (result.wins, result.losses, result.verdict) == (0, 0, "inconclusive")


def test_pairing_again_takes_the_newer_answer_in_place_of_the_older(model, arms):
    metric = build.metric("preference", "pairwise")
    model.answer = prefer_sound
    build.run(head_to_head.make_pairs(*arms).name, metrics=["preference"])
    build.items([row(0, id="later", output="flawed", metadata={"bot": "old"})], arms[0].dataset.name)
    pairs = head_to_head.make_pairs(*arms)
    build.run(pairs.name, metrics=["preference"])
    assert datasets.size(pairs) == 20
    assert head_to_head.count(*arms, metric, "model").losses == []


def test_versions_with_long_names_do_not_share_their_pairs(model):
    both = build.items(answers("old", []) + answers("new", []), "x" * 90)
    a, b = Release(both, ("bot=old",)), Release(both, ("bot=new",))
    assert head_to_head.make_pairs(a, b).id != head_to_head.make_pairs(b, a).id


def test_versions_without_a_shared_input_are_refused(model):
    arms = Release(build.items([row(1)], "old")), Release(build.items([row(2)], "new"))
    score(arms)
    with pytest.raises(InputError, match="share no input"):
        diff.of_releases(*arms)
    with pytest.raises(InputError, match="inputs in common"):
        head_to_head.make_pairs(*arms)
