"""Say why a judge is held, why an item has no value, and how a calibrated jury or a cascade decided."""

from collections.abc import Sequence

from judgeforge_core import wording
from judgeforge_core.domain.cascades import Escalation
from judgeforge_core.judging.replies import CallError

NO_CALIBRATION = "No calibration has been learnt yet."
WITHDRAWN = "It was not sent, since an item in it was erased, expired or masked while it waited."
UNSTORABLE_RESULT = "The result holds a value that cannot be stored."


def held_for(error: CallError) -> str:
    what = "The provider keeps turning calls away." if error.action == "slow_down" else "Every call fails."
    return f"{what} {error.without_item}"


def of_earlier_version(version: int | None, error: CallError) -> str:
    kept = (
        f"This run or pinned monitor keeps version {version} of the judge, which was edited since." if version else ""
    )
    return wording.sentences(kept, error.message)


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


def decided_cheaply(votes: str, last: str, confidence: float, reason: str) -> str:
    sure = wording.percent(min(confidence, 0.99))
    return wording.sentences(f"Decided without {last}, {sure} sure of its verdict from: {votes}.", reason)


def why_escalated(escalation: Escalation | None, *, is_certified: bool, was_sure: bool) -> str:
    if not is_certified:
        return "since the cascade has no certificate"
    if not was_sure:
        return "since the cheaper judges left it in doubt"
    return "as a random check" if escalation == "check" else "which was asked for another reason than this metric"


def decided_by_last(last: str, cause: str, reason: str) -> str:
    return wording.sentences(f"Decided by {last}, {cause}.", reason)


def refuted(last: str, bound: float, doubted: int) -> str:
    found = f"Random checks found it differing from {last} on more than the certified {wording.percent(bound, 1)}."
    again = f"{wording.count(doubted, 'recent answer')} that it had decided without {last} went to {last} after all."
    return wording.sentences(found, again if doubted else None)
