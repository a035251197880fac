"""A round of discovery, in words."""

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import Allowance, Round

VIEW = "How it fails"
_STRONGER = "Try a stronger model. Its replies are in the call log, on the Queue page."
# Without the reason, since a provider's error may quote an item, and alerts outlive items.
BROKE_OFF = "The round broke off. The Problems page says why, and can continue it."


def progress(of: Round) -> str:
    if not of.taken:
        return "Waiting to start."
    if not of.sample_id:
        return f"The model {of.judge} is reading the evidence."
    return f"Sorting answers into problems: {of.drawn - of.waiting:,} of {of.drawn:,}."


def outcome(of: Round) -> str:
    """Say how a round ended, and what it found."""
    if not of.ending:
        return progress(of)
    return wording.sentences(_ending(of), _proposal(of), _sorted(of))


def at_most(calls: int) -> str:
    return f"With retries, at most {wording.count(calls, 'call')}."


def schedule(allowed: Allowance) -> str:
    dollars = f" and {wording.money(allowed.max_cost)}" if allowed.max_cost else ""
    calls = wording.count(allowed.max_calls, "call")
    return f"Each week {allowed.judge} looks at the week before, within {calls}{dollars}."


def weekly_failed(dataset: Dataset) -> str:
    return f"The weekly search for problems of {dataset.name} could not run"


def _ending(of: Round) -> str:
    endings = {
        "finished": "",
        "stopped": "The round was stopped.",
        "limit": "The round reached its limit of calls or dollars.",
        "error": f"The round could not go on. {of.detail}",
        "interrupted": "The round was interrupted, since its process ended.",
        "no proposal": wording.sentences(
            f"The model {of.judge} gave no usable list of problems, so nothing was sorted.",
            "That says nothing about the bot.",
            of.detail or _STRONGER,
        ),
        "unreadable": f"The round gave up, since {of.judge} gave no verdict on one answer after another. {_STRONGER}",
    }
    return endings[of.ending or "finished"]


def _proposal(of: Round) -> str:
    if not of.proposal or of.ending == "no proposal":
        return ""
    if of.proposal == "unusable":
        return f"The model {of.judge} gave no usable list of new problems, so there may be more than the known ones."
    read = f"The model {of.judge} read {wording.count(of.cases, 'complaint')} and"
    if of.added:
        return f"{read} proposed {wording.count(len(of.added), 'new problem')}."
    return f"{read} named no problem beyond the known ones."


def _sorted(of: Round) -> str:
    if not of.sample_id:
        return "There was nothing to sort: no open problem, or no answer." if of.ending == "finished" else ""
    left_out = f"{of.left_out:,} got no verdict, and are left out." if of.left_out else ""
    of_all = f"{of.done:,} of " if of.done < of.drawn else ""
    return wording.sentences(f"It sorted {of_all}{wording.count(of.drawn, 'answer')}, drawn at random.", left_out)
