"""The one error of this package."""

from typing import Any


class JudgeForgeError(Exception):
    """Something could not be done, and the message says what to fix. A failed check is an `AssertionError`."""


def expect(argument: str, value: object, kind: Any, in_words: str) -> None:
    """Refuse an argument of another type. Its value is not quoted, since it may be a key."""
    __tracebackhide__ = True
    if not isinstance(value, kind):
        raise JudgeForgeError(f"{argument} must be {in_words}, not {type(value).__name__}.")
