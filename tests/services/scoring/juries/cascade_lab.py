"""Simulated traffic for a cascade: `large` is always right, and `small` guesses on the long quarter of the answers."""

import random

from judgeforge_core.domain.juries import Jury
from judgeforge_core.services.analysis import cascade_states
from judgeforge_core.services.runs import queue
from judgeforge_core.services.setup import definitions
from tests import build
from tests.services.runs.live import number, work


def is_good(n):
    return random.Random(n).random() < 0.6


def is_hard(n):
    return n % 4 == 0


def rows(numbers):
    return [{"id": f"i{n}", "input": f"Question {n}", "output": "Well, " * 60 * is_hard(n) + "yes"} for n in numbers]


def small_says(n):
    return random.Random(-n - 1).random() < 0.5 if is_hard(n) else is_good(n)


def as_usual(asked):
    return is_good(number(asked)) if asked.model == "large" else small_says(number(asked))


def set_up(provider, **large):
    build.metric()
    build.rubric("one", "correct")
    build.judge(provider, "small", input_price=1, output_price=0, max_in_flight=32)
    build.judge(provider, "large", input_price=20, output_price=0, **{"max_in_flight": 32} | large)
    provider.answer = as_usual
    return definitions.save(Jury.parse(name="thrifty", judges=["small", "large"], strategy="cascade")).stored


def with_stored_scores(size=400, dataset="live", first=100_000, small=small_says):
    """Both judges' verdicts on earlier items, imported, which is quicker than asking."""
    numbers = range(first, first + size)
    found = build.items(rows(numbers), dataset)
    for judge, says in (("small", small), ("large", is_good)):
        build.ratings({f"i{n}": says(n) for n in numbers}, dataset, rater=judge, rater_kind="judge")
    return found


def judge_traffic(numbers, dataset="live"):
    build.send(*rows(numbers), dataset=dataset)
    settle()


def settle():
    """Works until nothing that waits can go on."""
    before = None
    while before != (now := [(each.judge, each.calls) for each in queue.waiting()]):
        before = now
        work()


def calls(provider, model):
    return sum(asked.model == model for asked in provider.asked)


def state(monitor):
    return cascade_states.of_monitor(monitor)[0]
