"""The one error of this package."""


class JudgeForgeError(Exception):
    """Something could not be done, and the message says what to fix. A failed check is an `AssertionError`."""
