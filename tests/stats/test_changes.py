import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import simulations as sim
from judgeforge_core.domain.errors import InputError
from judgeforge_core.stats.changes import category_changes, mean_changes, rate_changes

DAYS = sim.DAYS
histories = st.lists(st.tuples(st.integers(0, 400), st.floats(0, 1), st.integers(1, 15)), max_size=12)


def counts_of(history):
    n = np.array([n for n, _, days in history for _ in range(days)], dtype=int)
    rate = np.array([rate for _, rate, days in history for _ in range(days)])
    return np.arange(len(n)), n, np.random.default_rng(0).binomial(n, rate)


def exact(rate, n=100):
    return rate_changes(np.arange(len(rate)), np.full(len(rate), n), np.round(np.asarray(rate) * n))


@pytest.mark.parametrize("name", sim.STEADY)
def test_steady_streams_seldom_raise_an_alarm(name):
    assert np.mean(sim.false_alarms(sim.seeded(name), name, 100)) <= (0.1 if "wobble" in name else 0.06)


def test_a_busy_good_day_after_a_fall_does_not_move_its_start():
    rng, moved = np.random.default_rng(1), 0
    n, rate = np.array([30] * 22 + [180]), np.array([0.93] * 16 + [0.69] * 6 + [0.96])
    for _ in range(200):
        changes = rate_changes(np.arange(23), n, rng.binomial(n, rate)).changes
        moved += any(abs(each.start - 16) > 1 for each in changes[:1])
    assert moved <= 3


def test_a_fall_of_ten_points_is_found_within_five_days():
    assert np.mean(sim.detections(np.random.default_rng(1), 400)) >= 0.85


def test_a_lasting_change_is_one_change_with_its_levels():
    (change,) = exact(sim.step(40)).changes
    assert (change.start, change.before.n, change.after.n) == (40, 4000, 5000)
    assert 42 <= change.detected <= 44
    assert (change.before.value, change.after.value) == pytest.approx((0.85, 0.75))
    assert change.after.interval[0] < 0.75 < change.after.interval[1] < change.before.interval[0]


def test_a_recovery_ten_days_on_is_a_second_change():
    fall, recovery = exact([0.85] * 40 + [0.75] * 10 + [0.85] * 40).changes
    assert (fall.start, recovery.start) == (40, 50)
    assert fall.after == recovery.before


@pytest.mark.parametrize("bad_days", [1, 2])
@pytest.mark.parametrize("n", [100, 100_000])
def test_a_short_outage_is_no_change(bad_days, n):
    assert not exact([0.85] * 40 + [0.1] * bad_days + [0.85] * 40, n).changes


def test_a_bad_day_does_not_hide_a_later_fall():
    (change,) = exact([0.85] * 30 + [0.1] + [0.85] * 9 + [0.75] * 20).changes
    assert (change.start, change.detected <= 44) == (40, True)


def test_a_change_too_small_to_matter_is_not_reported_at_any_volume():
    assert not exact(sim.step(40, after=0.835), 1_000_000).changes


def test_a_change_is_found_after_years_of_history():
    assert [change.start for change in exact([0.85] * 1000 + [0.7] * 300 + [0.9] * 9).changes] == [1000, 1300]


def test_days_keep_their_numbers_in_any_order_and_over_gaps():
    days = (739_000 + 2 * DAYS)[::-1]
    (change,) = rate_changes(days, [100] * 90, (100 * sim.step(40))[::-1]).changes
    assert change.start == 739_080


def test_a_mean_is_reported_on_its_own_scale():
    chances = np.where(DAYS[:, None] < 50, [0.05, 0.1, 0.2, 0.35, 0.3], [0.1, 0.2, 0.2, 0.3, 0.2])
    (change,) = sim.grades(np.random.default_rng(2), chances).changes
    assert abs(change.start - 50) <= 1
    assert (change.before.value, change.after.value) == pytest.approx((3.75, 3.3), abs=0.06)


@pytest.mark.parametrize(("before", "after"), [(4, 3), (5, 4), (1, 5), (4, 3.8)])
def test_a_constant_that_moves_is_one_change(before, after):
    value = sim.step(40, before, after)
    (change,) = mean_changes(DAYS, [30] * 90, 30 * value, 30 * value**2, 1, 5).changes
    assert (change.start, change.shift) == (40, pytest.approx(after - before))


def test_a_shift_between_categories_is_one_change_that_names_the_mover():
    chances = np.where(DAYS[:, None] < 50, [0.6, 0.3, 0.09, 0.01], [0.5, 0.26, 0.09, 0.15])
    drift = sim.categories(np.random.default_rng(3), chances)
    assert [(change.start, change.category) for change in drift.changes] == [(50, "rude")]
    assert drift.shares["friendly"].changes[0].shift == pytest.approx(-0.1, abs=0.03)


@pytest.mark.parametrize(("rate", "n", "wobble"), [(0.85, 100, 0), (0.99, 25, 0), (0.85, 10_000, 0.03)])
def test_the_band_holds_most_ordinary_days(rate, n, wobble):
    rng = np.random.default_rng(4)
    days = [day for _ in range(20) for day in sim.traffic(rng, rate, n, wobble).days]
    assert 0.93 <= np.mean([day.band[0] <= day.value <= day.band[1] for day in days]) < 1


def test_no_items_give_nothing():
    assert rate_changes([], [], []) == rate_changes([1], [0], [0])
    assert rate_changes([], [], []).wobble is None
    assert category_changes([], [], ["a", "b"]).changes == ()


@pytest.mark.parametrize(("days", "n"), [([1, 1], [5, 5]), ([1, 2], [5]), ([1, 2], [5, np.nan])])
def test_malformed_days_are_refused(days, n):
    with pytest.raises(InputError):
        rate_changes(days, n, [1, 1])


@given(histories, st.integers(0, 100))
def test_later_days_never_move_a_detection(history, today):
    days, n, passed = counts_of(history)
    so_far = rate_changes(days[:today], n[:today], passed[:today]).changes
    in_the_end = rate_changes(days, n, passed).changes
    assert [c.detected for c in so_far] == [c.detected for c in in_the_end if c.detected < today]


@given(histories)
def test_levels_are_ordered_and_share_out_all_items(history):
    days, n, passed = counts_of(history)
    for drift in (
        rate_changes(days, n, passed),
        mean_changes(days, n, n + 3 * passed, n + 15 * passed, 1, 5),
    ):
        assert sum(day.n for day in drift.days) == n.sum()
        assert all(day.band[0] - 1e-9 <= day.expected <= day.band[1] + 1e-9 for day in drift.days)
        assert all(c.before.last < c.start <= c.detected <= c.after.last for c in drift.changes)
        if drift.changes and not any(c.gradual for c in drift.changes):
            assert drift.changes[0].before.n + sum(c.after.n for c in drift.changes) == n.sum()


@given(histories)
def test_counting_failures_finds_the_same_changes(history):
    days, n, passed = counts_of(history)
    mirrored = rate_changes(days, n, n - passed, higher_is_better=False)
    assert [c.detected for c in mirrored.changes] == [c.detected for c in rate_changes(days, n, passed).changes]
