"""What the code judges share: what one found, before it is put on a metric's scale, and how JSON is compared."""

from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    passed: bool
    share: float  # from 0, the worst, to 1
    reason: str

    @classmethod
    def all_or_nothing(cls, passed: bool, reason: str) -> "Finding":
        return cls(passed=passed, share=float(passed), reason=reason)


def comparable(value: object) -> Hashable:
    """Give a key that is equal for equal JSON: 1 is 1.0, but neither true nor "1"."""
    if isinstance(value, dict):
        return frozenset((key, comparable(child)) for key, child in value.items())
    if isinstance(value, list):
        return tuple(map(comparable, value))
    return (isinstance(value, bool), value)
