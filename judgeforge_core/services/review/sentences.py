"""A corrected rate, and what would sharpen it, in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from judgeforge_core import wording

if TYPE_CHECKING:
    from judgeforge_core.services.review.corrected import Corrected

# With more of the traffic unknown than this, the sentence gives a range and no single figure.
MOST_UNKNOWN = 0.05
_WORTH_A_WORD = 0.01


def corrected_rate(found: "Corrected") -> str:
    if not found.audit:
        needed = f"No corrected figure yet: label at least {found.more_labels()} more audit items."
        return wording.sentences(needed, _rewording(found))
    estimate, labels = found.audit.estimate, f"from {found.audited:,} audit labels"
    between = wording.range_on_scale(found.metric, estimate.interval)
    figure = f"{wording.on_scale(found.metric, estimate.corrected)} ({between}, {labels})"
    if found.audit.unknown > MOST_UNKNOWN:
        figure = f"anything from {between} ({labels})"
    days = f" over the audited days ({found.covers})" if found.covers else ""
    judge = f"where the judge says {wording.on_scale(found.metric, found.raw.value)}{days}."
    who = found.basis.labels or ""
    return wording.sentences(
        f"{who[:1].upper()}{who[1:]} would say {figure} {judge}", _unknown(found), _rewording(found)
    )


def advice(found: "Corrected", half_width: float) -> str:
    """Say what it takes to know the rate to ± this share of the scale."""
    if not found.audit:
        return ""
    wanted = wording.shift(found.metric, half_width * (found.metric.max - found.metric.min)).replace("+", "±")
    more = found.more_labels(half_width)
    if more is None and found.audit.unknown >= _WORTH_A_WORD:
        return f"To reach {wanted}, draw again on the Review page and label every item."
    if more is None:
        return f"There is too little traffic to reach {wanted}."
    return f"About {more:,} more labels would give {wanted}." if more else f"That is within {wanted}."


def labellers(by_model: Sequence[bool], *, simulated: bool) -> str:
    """Name who gave the audit labels. `by_model` has one entry for each item."""
    if not any(by_model):
        return "people"
    if simulated:
        return "the simulated reviewers"
    return "the model-labelled audit" if all(by_model) else "the partly model-labelled audit"


def _unknown(found: "Corrected") -> str:
    if not found.audit:
        return ""
    shares = {
        "were skipped in the audit or replaced after it": found.audit.skipped,
        "have a judge error and no label": found.audit.errors,
        "were scored after the audit was drawn": found.audit.late,
    }
    parts = [f"{wording.percent(share)} {what}" for what, share in shares.items() if share >= _WORTH_A_WORD]
    unit = wording.unit(found.metric)
    return f"Of the {unit}s, {wording.listed(parts)}, which widens the range." if parts else ""


def _rewording(found: "Corrected") -> str:
    if not found.reworded:
        return ""
    return (
        f"{found.metric.name} was reworded, so its earlier audit labels on {wording.count(found.reworded, 'item')} "
        "are left out until someone confirms, on the Metrics page, that the meaning is the same."
    )
