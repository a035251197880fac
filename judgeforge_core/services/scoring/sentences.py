"""Say why a judge is held, why an item has no value, and how a calibrated jury decided."""

from collections.abc import Sequence

from judgeforge_core.judging.replies import CallError

NO_CALIBRATION = "No calibration has been learnt yet."
WITHDRAWN = "It was not sent, since an item in it was erased, expired or masked while it waited."
UNSTORABLE_RESULT = "The result holds a value that cannot be stored."


def held_for(error: CallError) -> str:
    what = "The provider keeps turning calls away." if error.action == "slow_down" else "Every call fails."
    return f"{what} {error.without_item}"


def could_not_prepare(error: Exception) -> str:
    return f"JudgeForge could not prepare this item ({type(error).__name__})."


def failed_on_call(error: BaseException) -> str:
    return f"JudgeForge failed on this call ({type(error).__name__})."


def stale_calibration(changed_judges: Sequence[str], changed_metric: str | None) -> str:
    changed = [f"the judge {name}" for name in changed_judges]
    if changed_metric:
        changed.append(f"the metric {changed_metric}")
    return f"The calibration is stale: {' and '.join(changed)} changed after it was learnt."


def needs_calibration(problem: str | None) -> str:
    return f"{problem} Run the members on a golden set, and press Learn from on the Judges page."


def calibrated_verdict(version: int, votes: str) -> str:
    return f"Calibration {version} of: {votes}."
