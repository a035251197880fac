"""What model calls are expected to cost, and what they did cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CostEstimate:
    """`cost` covers the calls whose price is known; the other `unpriced` ones are not free.

    It counts on no saving from prompt caching. `guessed` calls are priced with a guess at the reply's length.
    """

    items: int = 0
    calls: int = 0
    reused: int = 0
    unpriced: int = 0
    cost: float = 0.0
    guessed: int = 0
    is_ceiling: bool = False  # a cascade's last judge is counted for every item

    def __add__(self, other: "CostEstimate") -> "CostEstimate":
        return CostEstimate(
            items=max(self.items, other.items),
            calls=self.calls + other.calls,
            reused=self.reused + other.reused,
            unpriced=self.unpriced + other.unpriced,
            cost=self.cost + other.cost,
            guessed=self.guessed + other.guessed,
            is_ceiling=self.is_ceiling or other.is_ceiling,
        )

    def times(self, factor: int) -> "CostEstimate":
        return sum([self] * factor, CostEstimate())


@dataclass(frozen=True)
class Spend:
    """`cost` covers the calls whose price is known; the others are `unpriced`, not free."""

    calls: int = 0
    unpriced: int = 0
    cost: float = 0.0
    median_latency_ms: float | None = None
    saved: float = 0.0  # by prompt caching, net of the surcharge for writing; `cost` is what remained to pay
