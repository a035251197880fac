"""A certificate keeps its bound, also with groups, and the watch tells a kept bound from a broken one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.stats import cascade, certificate_watch
from judgeforge_core.stats.cascade import Cases


def cases(seed, groups, size=1, passing=0.0):
    """The items of a group are copies, which is the worst that groups can do."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=groups)
    final = (2.5 * signal + passing + rng.logistic(size=groups) > 0).astype(np.int64)
    spread = np.repeat(np.arange(groups), size)
    return Cases(signal[None, spread, None], 1, np.ones((1, len(spread)), dtype=bool), final[None, spread], spread)


@pytest.mark.parametrize("size", [1, 6])
def test_the_bound_is_seldom_broken_on_new_items(size):
    new = cases(0, 20_000)
    outcomes = [cascade.apply(cascade.certify(cases(seed, 400, size), 0.05), new) for seed in range(1, 61)]
    assert np.mean([cascade.differs(each.grades, new.final).mean() > 0.05 for each in outcomes]) <= 0.1
    assert np.mean([each.escalated.mean() for each in outcomes]) < 0.6


def test_where_nearly_all_pass_a_cascade_cannot_certify_passing_everything():
    rng = np.random.default_rng(1)
    final = (rng.random((1, 3000)) > 0.03).astype(np.int64)
    blind = Cases(rng.normal(size=(1, 3000, 1)), 1, np.ones((1, 3000), dtype=bool), final, np.arange(3000))
    assert cascade.held_out(blind, 0.05).escalated.mean() > 0.6


def test_an_item_without_a_cheap_verdict_escalates_and_one_verdict_alone_certifies_nothing():
    some = cases(1, 600)
    some.complete[0, ::2] = False
    assert cascade.held_out(some, 0.05).escalated[0, ::2].all()
    assert cascade.certify(cases(1, 600, passing=99), 0.05) is None


def test_few_items_are_told_how_many_more_would_spare_more():
    few = cases(2, 130)
    more = cascade.shortfall(few, cascade.certify(few, 0.05), 0.05)
    enough = cases(2, 130 + more.items)
    assert cascade.shortfall(enough, cascade.certify(enough, 0.05), 0.05) is None


def test_the_watch_keeps_a_sound_certificate_and_soon_ends_a_broken_one():
    rng = np.random.default_rng(3)

    def alarms(rate, checks):
        ends = [certificate_watch.after(0, rng.random(checks) < rate, 0.05) for _ in range(100)]
        return np.mean(np.array(ends) >= certificate_watch.ALARM)

    assert alarms(0.035, 1000) <= 0.03
    assert alarms(0.25, 80) >= 0.95


@given(st.lists(st.booleans(), max_size=60), st.integers(0, 60))
def test_checks_count_alike_however_they_are_batched(checks, cut):
    in_two = certificate_watch.after(certificate_watch.after(0, checks[:cut], 0.05), checks[cut:], 0.05)
    assert in_two == certificate_watch.after(0, checks, 0.05)


def test_only_a_clear_turn_in_agreement_cuts_the_earlier_rows():
    rng = np.random.default_rng(3)
    assert sum(certificate_watch.last_turn(rng.random(2000) < 0.85) > 0 for _ in range(100)) <= 3
    mended = np.concatenate([rng.random(500) < 0.65, rng.random(400) < 0.9])
    assert certificate_watch.last_turn(mended) == pytest.approx(500, abs=40)
