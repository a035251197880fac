"""A round of discovery, in words."""

from collections.abc import Sequence

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import Allowance, Round
from judgeforge_core.domain.problems import ENOUGH, Size

VIEW = "How it fails"
_BROKE = "The round could not go on."
_STRONGER = "Try a stronger model. Its replies are in the call log, on the Queue page."
_DOUBT = (
    "This round is in doubt: nearly every answer got two or more problems, as from a model that agrees to anything. "
    "It replaces no other round's share unless you keep it, on the Problems page."
)
# Without the reason, since a provider's error may quote an item, and alerts outlive items.
BROKE_OFF = "The round broke off. The Problems page says why, and can continue it."


def progress(of: Round) -> str:
    if not of.taken:
        return "Waiting to start."
    if not of.sample_id:
        return f"'{of.judge}' is reading the evidence."
    return f"Sorting answers into problems: {of.drawn - of.waiting:,} of {of.drawn:,}."


def outcome(of: Round) -> str:
    """Say how a round ended, and what it found."""
    if not of.ending:
        return progress(of)
    if of.is_discarded:
        return "This round is discarded: its shares and examples count nowhere."
    return wording.sentences(_ending(of), _proposal(of), _sorted(of), _DOUBT if of.is_doubted else "")


def other_shares(of: Round, sizes: Sequence[Size | None]) -> str:
    """Say so if shares that are shown with a round come from another."""
    others = [size for size in sizes if size and size.source == "model" and size.sample_id != of.sample_id]
    if not others:
        return ""
    which = "The shares are" if len(others) == len(list(filter(None, sizes))) else "Some shares are"
    is_small = 0 < of.done < ENOUGH and not (of.is_doubted or of.is_discarded)
    why = f": it takes {ENOUGH} sorted answers to replace them" if is_small else ""
    return f"{which} from another round{why}."


def source(of: Round, size: Size | None) -> str:
    """Say what a reader must know of a share that is shown with a round."""
    if not size:
        return ""
    sources = {"model": "From another round.", "judge": "From its tracked metric.", "people": "From what people read."}
    is_its_own = size.source == "model" and size.sample_id == of.sample_id
    return wording.sentences("" if is_its_own else sources[size.source], "In doubt." if size.is_doubted else "")


def spend(of: Round) -> str:
    if of.unpriced and not of.cost:  # the other calls failed, and were free
        return f"{wording.count(of.calls, 'model call')}, cost unknown."
    return wording.spend(of.spend)


def in_brief(of: Round) -> str:
    state = "Discarded." if of.is_discarded else "In doubt." if of.is_doubted else ""
    sorted_ = f"'{of.judge}' sorted {wording.count(of.done, 'answer')}."
    return wording.sentences(f"{wording.moment(of.started_at)}. {sorted_}", state)


def at_most(calls: int) -> str:
    return f"With retries, at most {wording.count(calls, 'call')}."


def schedule(allowed: Allowance) -> str:
    dollars = f" and {wording.money(allowed.max_cost)}" if allowed.max_cost else ""
    calls = wording.count(allowed.max_calls, "call")
    return f"Each week {allowed.judge} looks at the week before, within {calls}{dollars}."


def weekly_failed(dataset: Dataset) -> str:
    return f"The weekly search for problems of {dataset.name} could not run"


def _closed(error: str) -> str:
    """End a provider's words with a full stop, so that they do not run into the next sentence."""
    error = error.strip()
    return f"{error}." if error and error[-1] not in ".!?" else error


def _ending(of: Round) -> str:
    endings = {
        "finished": "",
        "stopped": "The round was stopped.",
        "limit": "The round reached its limit of calls or dollars.",
        "error": f"The round with '{of.judge}' could not go on: {_closed(of.detail)}" if of.detail else _BROKE,
        "interrupted": "The round was interrupted, since its process ended.",
        "no proposal": wording.sentences(
            f"'{of.judge}' gave no usable list of problems, so nothing was sorted.",
            "That says nothing about the bot.",
            _closed(of.detail) or _STRONGER,
        ),
        "unreadable": f"The round gave up, since '{of.judge}' gave no verdict on one answer after another. {_STRONGER}",
    }
    return endings[of.ending or "finished"]


def _proposal(of: Round) -> str:
    if not of.proposal or of.ending == "no proposal":
        return ""
    if of.proposal == "unusable":
        return f"'{of.judge}' gave no usable list of new problems, so there may be more than the known ones."
    read = f"'{of.judge}' read {wording.count(of.cases, 'complaint')} and"
    if of.added:
        return f"{read} proposed {wording.count(len(of.added), 'new problem')}."
    return f"{read} named no problem beyond the known ones."


def _sorted(of: Round) -> str:
    if not of.sample_id:
        return "There was nothing to sort: no open problem, or no answer." if of.ending == "finished" else ""
    left_out = f"{of.left_out:,} got no verdict, and are left out." if of.left_out else ""
    of_all = f"{of.done:,} of " if of.done < of.drawn else ""
    return wording.sentences(f"It sorted {of_all}{wording.count(of.drawn, 'answer')}, drawn at random.", left_out)
