import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.stats.segments import breakdown, explaining_keys

rows = st.tuples(st.integers(1, 500), st.floats(0, 1)).map(lambda row: (row[0], round(row[0] * row[1])))
sides = st.dictionaries(st.sampled_from("abcde"), rows, min_size=1)


def keyed(rng, rate_of, n=2000):
    """Sums before and after for `topic`, for a key that follows it loosely, and for unrelated ones."""
    keys = {}
    for after in (False, True):
        topic = rng.integers(4, size=n)
        passed = rng.random(n) < rate_of(topic, after)
        values = {
            "topic": topic,
            "channel": np.where(rng.random(n) < 0.6, topic, rng.integers(4, size=n)),
            "language": rng.choice(3, n, p=[0.9, 0.09, 0.01]),
            "city": rng.integers(40, size=n),
            "user": rng.integers(3000, size=n),
            "week": rng.integers(3, size=n) + 3 * after,
        }
        for key, value in values.items():
            counts, sums = np.bincount(value), np.bincount(value, passed)
            keys.setdefault(key, []).append({str(i): (counts[i], sums[i]) for i in np.flatnonzero(counts)})
    return keys


def test_a_fall_within_one_segment_is_its_quality():
    parts = breakdown({"a": (500, 450), "b": (500, 450)}, {"a": (500, 450), "b": (500, 350)})
    assert (parts.change, parts.quality.value, parts.mix.value) == pytest.approx((-0.1, -0.1, 0))
    assert [(s.name, s.contribution.value) for s in parts.segments] == [("b", pytest.approx(-0.1)), ("a", 0)]


def test_more_of_a_hard_segment_is_mix():
    before, after = {"easy": (900, 810), "hard": (100, 50)}, {"easy": (600, 540), "hard": (400, 200)}
    (found,) = explaining_keys({"kind": (before, after)})
    assert (found.culprits, found.explained) == ((), pytest.approx(1))
    assert (found.breakdown.mix.value, found.breakdown.quality.value) == pytest.approx((-0.12, 0))
    assert found.breakdown.segments[0].name == "hard"


def test_a_new_segment_carries_its_own_fall():
    before, after = {"old": (1000, 850)}, {"old": (800, 680), "new": (200, 80)}
    (found,) = explaining_keys({"kind": (before, after)})
    new = found.breakdown.segments[0]
    assert (found.culprits, new.name, new.before) == (("new",), "new", None)
    assert new.mix.value == pytest.approx(-0.09)


def test_a_vanished_good_segment_is_mix():
    before, after = {"good": (500, 490), "poor": (500, 350)}, {"poor": (1000, 700)}
    (found,) = explaining_keys({"kind": (before, after)})
    assert (found.culprits, found.breakdown.mix.value) == ((), pytest.approx(-0.14))


def test_the_key_that_holds_the_fall_ranks_first():
    rng, alone = np.random.default_rng(1), []
    for _ in range(20):
        found = explaining_keys(keyed(rng, lambda topic, after: 0.85 - 0.4 * after * (topic == 2)))
        assert (found[0].key, found[0].culprits[0]) == ("topic", "2")
        assert {one.key for one in found} <= {"topic", "channel"}
        alone.append(len(found[0].culprits) == 1)
    assert np.mean(alone) >= 0.9


def test_an_even_fall_names_no_key():
    rng = np.random.default_rng(2)
    named = [bool(explaining_keys(keyed(rng, lambda _, after: 0.85 - 0.1 * after))) for _ in range(100)]
    assert np.mean(named) <= 0.02


def test_intervals_cover_the_true_parts():
    rng, shares, rates = np.random.default_rng(3), ([0.7, 0.3], [0.5, 0.5]), ([0.9, 0.7], [0.9, 0.5])

    def sums(n, passed):
        return dict(zip("ab", zip(n, passed, strict=True), strict=True))

    def parts(found):
        return found.mix, found.quality, found.segments[0].contribution

    truth = parts(
        breakdown(*(sums(s, np.multiply(s, r)) for s, r in zip(np.multiply(shares, 1000), rates, strict=True)))
    )
    covered = []
    for _ in range(400):
        counts = rng.multinomial(1000, shares)
        found = parts(breakdown(*(sums(n, rng.binomial(n, r)) for n, r in zip(counts, rates, strict=True))))
        covered.append([p.interval[0] <= t.value <= p.interval[1] for p, t in zip(found, truth, strict=True)])
    assert (np.mean(covered, axis=0) >= 0.92).all()


def test_squares_narrow_the_intervals_of_a_mean():
    loose = breakdown({"a": (100, 400)}, {"a": (100, 300)}, 1, 5)
    tight = breakdown({"a": (100, 400, 1610)}, {"a": (100, 300, 910)}, 1, 5)
    assert np.ptp(tight.quality.interval) < np.ptp(loose.quality.interval) / 3


def test_an_empty_side_gives_nothing():
    assert breakdown({}, {"a": (5, 3)}) is None
    assert explaining_keys({}) == explaining_keys({"key": ({}, {})}) == []


@given(sides, sides)
def test_contributions_add_up_to_the_change(before, after):
    parts = breakdown(before, after)
    means = [sum(k for _, k in side.values()) / sum(n for n, _ in side.values()) for side in (before, after)]
    assert sum(s.contribution.value for s in parts.segments) == pytest.approx(means[1] - means[0])
    assert parts.mix.value + parts.quality.value == pytest.approx(parts.change)
    assert all(0.3 <= one.explained <= 1 for one in explaining_keys({"key": (before, after)}))


def test_conversations_seldom_make_an_unrelated_key_explain_a_change():
    rng, named, named_as_items = np.random.default_rng(1), [], []

    def topics(rate):
        passed = rng.binomial(8, rng.beta(rate, 1 - rate, (5, 30))).sum(axis=1)
        return {f"topic {place}": (240, total) for place, total in enumerate(passed)}

    for _ in range(200):
        keys = {"topic": (topics(0.85), topics(0.7))}
        named.append(bool(explaining_keys(keys, effects=(4.5, 4.5))))
        named_as_items.append(bool(explaining_keys(keys)))
    assert np.mean(named) <= 0.02 < 0.1 <= np.mean(named_as_items)
