import pytest

import judgeforge
from tests import build

CODE = {"dataset": "bot", "metrics": ["correctness"], "judge": "code-contains"}


def questions(count):
    return [{"id": f"{n:03}", "input": f"Question {n}", "reference": "yes"} for n in range(count)]


@pytest.fixture
def lab(database):
    with judgeforge.connect() as connected:
        yield connected


@pytest.fixture
def model(database, provider):
    """The options for a judge that asks the stand-in."""
    build.metric()
    build.judge(provider)
    return {"dataset": "bot", "metrics": ["correct"], "judge": "model"}
