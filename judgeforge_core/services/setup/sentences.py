"""Say what saving or applying did, what a judge still needs, and why nothing can be stored."""

import json
from collections.abc import Mapping, Sequence

from judgeforge_core.domain.errors import CannotStoreError, SetupError, UnavailableError
from judgeforge_core.domain.headers import unsendable

# Labels of versions that are only shown. Those that code acts on are in domain/version_labels.py.
JURY_RENEWED = "A member or the calibration changed"
METRIC_JOINED = "A new metric joined"


def refitted(metric: str) -> str:
    return f"Refitted to the new scale of {metric}"


def overwritten_edits(fields: Sequence[str]) -> str:
    return f"Overwrote the later edits of {', '.join(fields)}."


def kept_edits(fields: Sequence[str]) -> str:
    return f"Kept what was edited, promoted or switched since, where the file differs: {', '.join(fields)}."


def unseen_keys(keys: Sequence[str]) -> str:
    return f"No item has the key {', '.join(keys)} yet; keys match letter for letter."


def unlisted_monitor(title: str) -> str:
    return f"'{title}' is not in the file and keeps running; the Monitors page can remove it."


def replaced_monitor(title: str) -> str:
    return f"Replaces '{title}', and keeps its anchors and today's spend."


def earlier_values(values: Mapping[str, object]) -> str:
    shown = (f"{name} was {json.dumps(value, ensure_ascii=False)}" for name, value in values.items())
    return f"Before, {', '.join(shown)}."


def shared_call(other_metrics: Sequence[str]) -> str:
    if not other_metrics:
        return ""
    return f"In the default rubric it shares this call with {', '.join(other_metrics)}."


def needs_mcp_variables(base_url: str | None) -> str:
    return f"Set JUDGE_API_BASE={base_url}, and JUDGE_API_KEY if it needs one."


def unsendable_header(name: str, source: str) -> str:
    return f"Correct {'what you pasted' if source == 'pasted' else source}: {unsendable(name)}."


def cannot_store(error: SetupError) -> str:
    """Give a reason that names no host, user or path."""
    if isinstance(error, CannotStoreError):
        return str(error)
    if isinstance(error, UnavailableError):
        return "The database cannot be reached."
    return "The database refuses to store items. Check DATABASE_URL, and its user's rights."
