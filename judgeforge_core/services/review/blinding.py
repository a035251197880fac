"""Keep judges' verdicts from a reviewer, where they came back as an item's metadata."""

import re

from judgeforge_core.domain.messages import Json

# The columns that a scored sheet adds.
_ADDED = re.compile(r"(?P<subject>.+) (?P<kind>score|explanation|label|total|verdict)(?P<run> \(run \d+\))?")


def without_verdicts(metadata: Json) -> Json:
    """Leave out a scored sheet's columns. A column of the user's own, such as `credit score`, stays."""
    return {key: value for key, value in metadata.items() if not _is_verdict(key, metadata)}


def _is_verdict(key: str, metadata: Json) -> bool:
    found = _ADDED.fullmatch(key)
    if not found:
        return False
    subject, run = found["subject"], found["run"] or ""
    if found["kind"] in ("total", "verdict"):
        return subject == "rubric"
    # An empty cell leaves no key, so either sign of the sheet will do.
    return f"{subject} explanation{run}" in metadata or f"rubric verdict{run}" in metadata
