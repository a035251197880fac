"""Test a bot with `pytest examples/test_bot.py`. The judge needs no model."""

from pathlib import Path

import pytest

import judgeforge

HERE = Path(__file__).parent
FACTS = {
    "returns": "You have 30 days to send it back.",
    "closed": "We are closed on Sunday.",
    "express": "Express delivery is 12 euros.",
    "warranty": "The frame has a warranty of 5 years.",
    "invoice": "No, we take cards only.",
    "frame number": "It is under the bottom bracket.",
    "Iceland": "Yes, we do.",
    "rack": "It carries 25 kg.",
}
JUDGING = {"dataset": "shop-bot", "metrics": ["correct"], "judge": "words"}


async def bot(question):
    """Call your own bot here."""
    return next(fact for topic, fact in FACTS.items() if topic in question)


@pytest.fixture(scope="module")
def lab():
    with judgeforge.connect() as connected:
        connected.apply(HERE / "lab.yaml")
        yield connected


@pytest.fixture(scope="module")
def result(lab):
    return lab.evaluate(HERE / "answers.csv", task=bot, **JUDGING)


def test_nine_answers_in_ten_are_correct(result):
    result.check(threshold=0.9)


def test_it_is_no_worse_than_the_answers_on_file(lab, result):
    earlier = lab.evaluate(HERE / "answers.csv", **JUDGING)
    result.check(baseline=earlier)
