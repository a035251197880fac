"""What is said about a try."""

from collections.abc import Sequence

from judgeforge_core import wording
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.tries import State, Try, TryRequest

BROKE = "Something went wrong in JudgeForge. The log has the details."
NO_QUESTIONS_LEFT = "Its questions were deleted."


def description(source: str, request: TryRequest) -> str:
    how = f"the bot at {request.answerer}" if request.bot else f"{request.answerer} under a system prompt"
    return f"The questions of '{source}', answered by {how}."


def standing(of: Try, state: State, waiting_for: Sequence[str]) -> str:
    answered = f"{of.answered:,} of {wording.count(of.questions, 'question')} answered."
    failed = f"{of.failed:,} got no answer, which counts against this version." if of.failed else ""
    if state == "stopped":
        why = f"Stopped, which is no verdict on this version. {of.detail}".rstrip(". ") + "."
        return wording.sentences(why, answered, "Continue once it is mended.")
    if state == "finished" and not of.baseline_run_id:
        failed = wording.sentences(failed, "There is no earlier version to compare with.")
    waiting = f"Waiting for {' '.join(waiting_for)}" if waiting_for else ""
    return wording.sentences(f"{state.capitalize()}: {answered}", failed, waiting)


def expected_cost(request: TryRequest, answering: CostEstimate, judging: CostEstimate) -> str:
    return f"{answering_cost(request, answering)} Judging: {wording.expected_cost(judging)}"


def answering_cost(request: TryRequest, answering: CostEstimate) -> str:
    if request.bot:
        price = "whose own cost is unknown"
    elif answering.unpriced:
        price = "at an unknown price (set it on the judge)"
    else:
        price = f"for about {wording.cost(answering)}"
    return f"Answering: {wording.count(answering.calls, 'call')} to {request.model or 'your bot'}, {price}."
