"""What a scored sheet says about its scores."""

from judgeforge_core.domain.rubrics import Weighing

ON_THE_LAST_TURN = "A conversation has its score in the row of its last turn."


def about(rater: str, run_id: int, weighing: Weighing) -> list[str]:
    return [
        f"Scored by {rater} in run {run_id}. Where a score is empty, the explanation says why.",
        f"The total runs from {weighing.low:g} to {weighing.high:g}. Partial: a metric did not apply or was not run.",
        "These are a judge's scores, not people's.",
    ]


def not_validated(metric: str) -> str:
    return f"Compare {metric} with human labels before you rely on it."


def not_judged(run_id: int) -> str:
    return f"Not judged in run {run_id}."


def changed_since(run_id: int) -> str:
    return f"Not judged: the item was changed after run {run_id}."
