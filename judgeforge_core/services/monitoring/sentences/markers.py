"""The texts of the marks on a drift chart."""

from collections.abc import Iterable

from judgeforge_core.domain.text import shorten

MASKING_SWITCHED = {
    "on": "Masking was switched on, so the judge sees placeholders for personal data",
    "off": "Masking was switched off, so the judge sees personal data",
    "patterns": "The mask patterns changed, and so did what the judge sees",
}


def calibration_learnt(version: int) -> str:
    return f"Calibration {version} was learnt"


def scale_changed(metric: str, version: int | None) -> str:
    return f"The scale of {metric} changed (version {version})"


def edited(kind: str, name: str, version: int | None, label: str = "") -> str:
    why = f": {label}" if label else ""
    return f"The {kind} {name} was edited (version {version}{why})"


def model_switched(judge: str, model: str) -> str:
    return f"{judge} was switched to {model}"


def new_model_replied(judge: str, model: str) -> str:
    return f"Replies to {judge} began to name the model {shorten(model, 60)}"


def regrouped(metrics: Iterable[str]) -> str:
    return f"Its prompt gained or lost {', '.join(sorted(metrics))}"


def conversations_reformed() -> str:
    return "An upgrade changed how the judge is shown conversations"


def fix_shipped(problem: str, note: str) -> str:
    return f"Fix for {problem}: {note}" if note else f"Fix for {problem}"


def certificate(cascade: str, *, is_given: bool) -> str:
    return f"The cascade {cascade} {'was certified' if is_given else 'lost its certificate'}"


def cascade_astray(cascade: str) -> str:
    return f"The cascade {cascade} began to differ from its last judge"
