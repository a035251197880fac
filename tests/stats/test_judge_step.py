import numpy as np

from judgeforge_core.stats.judge_step import judge_step


def test_the_interval_covers_the_step_when_a_conversations_turns_move_together():
    rng, units = np.random.default_rng(5), np.arange(300) // 5
    covered = 0
    for _ in range(100):
        hardness = rng.random(60)[units]
        low, high = judge_step(hardness < 0.94, hardness < 0.81, 0, 1, units).interval
        covered += low <= -0.13 <= high
    assert covered >= 93


def test_a_sample_without_differences_leaves_room_for_some():
    step = judge_step(np.ones(50), np.ones(50), 0, 1, np.arange(50))
    assert step.interval[0] < -0.05 < 0.05 < step.interval[1]
    assert step.error > 0.02
    assert step.more_needed > 100


def test_the_items_that_it_asks_for_pin_the_step():
    def measured(n):
        return judge_step(np.ones(n), np.arange(n) % 10 > 0, 0, 1, np.arange(n))

    assert measured(300 + measured(300).more_needed).more_needed == 0


def test_too_few_items_or_users_give_no_step():
    assert judge_step(np.ones(40), [np.nan] * 11 + [0] * 29, 0, 1, np.arange(40)) is None
    assert judge_step(np.ones(90), np.zeros(90), 0, 1, np.arange(90) % 9) is None
