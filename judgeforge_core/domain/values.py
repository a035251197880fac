"""Read a value as a person typed it or a judge wrote it. One reader serves both."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from judgeforge_core.domain.metrics import MAX_END, Metric, Value
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.domain.verdicts import Verdict

CLAMP_SHARE = 1 / 8
_TRUE = {"true", "yes", "y", "t", "1", "1.0", "1,0", "ja", "wahr", "oui", "vrai", "sí", "verdadero"}
_FALSE = {"false", "no", "n", "f", "0", "0.0", "0,0", "nein", "falsch", "non", "faux", "falso"}
_GOOD = {"pass", "passed", "correct", "good", "ok", "✓", "✔", "✅", "👍"}
_BAD = {"fail", "failed", "incorrect", "wrong", "bad", "✗", "✘", "❌", "👎"}
_PAIRWISE = {"a": "A", "b": "B", "tie": "tie", "draw": "tie", "equal": "tie"}
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
_FRACTION = re.compile(rf"({_NUMBER})(?:\s*(?:/|out of)\s*({_NUMBER}))?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MOST_VALUES = 1_000  # different ones that are looked at
_MOST_CATEGORIES = 12
_LONGEST_CATEGORY = 40


@dataclass(frozen=True)
class Scale:
    """How a column of labels is written. Only pass and fail say which end is the good one."""

    kind: Literal["pass or fail", "yes or no", "numeric", "categorical", "pairwise"]
    low: int = 0
    high: int = 1
    step: float | None = None
    categories: tuple[str, ...] = ()


def read_value(metric: Metric, raw: object, explanation: str = "") -> Verdict:
    """Give an `ok` verdict with a value of the metric's type, or a failure that says what was expected."""
    value = _typed(metric, raw)
    if value is None:
        return Verdict.failed("invalid_value", f"'{shorten(clean(str(raw)), 60)}' is not {expected(metric)}.")
    if metric.type == "numeric" and not metric.min <= float(value) <= metric.max:
        nearest = min(max(float(value), metric.min), metric.max)
        if abs(float(value) - nearest) > (metric.max - metric.min) * CLAMP_SHARE + 1e-9:
            return Verdict.failed("invalid_value", f"{value:g} is not {expected(metric)}.")
        return Verdict("ok", nearest, clean(explanation), mark="clamped")
    return Verdict("ok", value, clean(explanation))


def expected(metric: Metric) -> str:
    """Say which values a metric takes."""
    if metric.type == "numeric":
        return f"a number from {metric.min:g} to {metric.max:g}"
    if metric.type == "boolean":
        return "pass or fail (yes or no, true or false, 1 or 0)"
    if metric.type == "text":
        return "text"
    return "one of " + ", ".join(map(str, metric.grades))


def scale_of(raws: Iterable[object]) -> Scale | None:
    """Find the narrowest scale that holds a column's values. Free text has none, nor has a column of one word."""
    written: dict[str, str] = {}
    for raw in raws:
        written.setdefault(_fold(str(raw)), str(raw).strip())
        if len(written) > _MOST_VALUES:
            break
    words = written.keys()
    if words <= _GOOD | _BAD:
        return Scale("pass or fail")
    if words <= _GOOD | _BAD | _TRUE | _FALSE:
        return Scale("yes or no")
    if words <= _PAIRWISE.keys():
        return Scale("pairwise")
    if all(_FRACTION.fullmatch(word) for word in words):
        numbers = [float(part.replace(",", ".")) for word in words for part in re.findall(_NUMBER, word)]
        return _numeric_scale(numbers)
    if 2 <= len(words) <= _MOST_CATEGORIES and max(map(len, written.values())) <= _LONGEST_CATEGORY:
        return Scale("categorical", categories=tuple(written.values()))
    return None


def _numeric_scale(numbers: list[float]) -> Scale | None:
    low, high = min(numbers), max(numbers)
    if not -MAX_END <= low <= high <= MAX_END:
        return None
    low, high = math.floor(low), math.ceil(high)
    steps = (step for step in (1, 0.5) if all((number / step).is_integer() for number in numbers))
    return Scale("numeric", low=low, high=high, step=next(steps, None))


def _typed(metric: Metric, raw: object) -> Value | None:
    if not isinstance(raw, str | int | float):
        return None
    if metric.type == "text":
        return clean(raw) if isinstance(raw, str) and raw.strip() else None
    word = _fold(str(raw))
    if metric.type == "numeric":
        return _number(metric, word)
    if metric.type == "pairwise":
        return _PAIRWISE.get(word)
    if metric.type == "categorical":
        words = [word, f"{raw:g}"] if isinstance(raw, float) else [word]
        return next((category for category in metric.categories if _fold(category) in words), None)
    if word in _TRUE or word in _FALSE:
        return word in _TRUE
    if word in _GOOD or word in _BAD:
        # On a metric such as "toxic", a pass means false.
        return (word in _GOOD) == metric.higher_is_better
    return None


def _fold(text: str) -> str:
    """Drop what cannot be seen, and differences of case, width and spacing."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\ufe0f", "")
        text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return " ".join(text.casefold().split())


def _number(metric: Metric, word: str) -> float | None:
    match = _FRACTION.fullmatch(word)
    if not match or (_THOUSANDS.fullmatch(word) and max(metric.max, -metric.min) >= 1000):
        return None
    number, out_of = (float(part.replace(",", ".")) if part else None for part in match.groups())
    if number is None or not math.isfinite(number) or out_of not in (None, metric.max):
        return None
    return number
