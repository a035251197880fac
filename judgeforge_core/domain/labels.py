"""Which of an item's labels say what is right."""

from collections.abc import Iterable

from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.text import name_key

# A rater of this name holds the final label, which is derived from the others'.
FINAL_RATER = "gold"
# Opens the note of a row that voids a settlement. A name and a full stop follow.
TAKEN_BACK_BY = "Taken back by "


def deciding_labels(labels: Iterable[Review]) -> list[Review]:
    """Pick the labels of one item that make its reference.

    A settlement goes before all others, people before models, and the final rater before the rest of its kind.
    A settlement without a label to settle decides nothing.
    """
    in_order = sorted(labels, key=lambda label: (label.rated_at, label.id))
    latest = list({label.rater: label for label in in_order if not label.settles}.values())
    settlements = [label for label in in_order if label.settles]
    if latest and settlements:
        return settlements[-1:]
    trusted = [label for label in latest if not label.by_model] or latest
    return [label for label in trusted if is_final(label.rater)] or trusted


def is_final(rater: str) -> bool:
    return name_key(rater) == FINAL_RATER
