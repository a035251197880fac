"""What a call costs. An unknown price is None, never zero."""

import math
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.providers.presets import PRESETS

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


def cost_of(
    judge: Judge,
    model: str | None,
    input_tokens: int,
    output_tokens: int,
    cached_tokens: int = 0,
    cache_write_tokens: int = 0,
) -> float | None:
    """US dollars. `model` is the name in the reply; `input_tokens` includes both kinds of cached tokens."""
    if judge.input_price is not None and judge.output_price is not None:
        return (input_tokens * judge.input_price + output_tokens * judge.output_price) / 1e6
    if not judge.makes_calls:
        return 0.0
    # The address decides, so that a local model under a famous name does not get that model's price.
    address = "azure" if judge.provider == "azure" else judge.base_url or PRESETS[judge.provider].base_url
    if not address or address.startswith("http://") or judge.provider == "webhook":
        return None
    listed = _listed(address, model or judge.model) or _listed(address, judge.model)
    if listed is None:
        return None
    # The library's own sum validates its whole price table each time, which is too slow for every call.
    prices = listed.get_prices(datetime.now(UTC))
    fresh, output = _rate(prices.input_mtok, input_tokens), _rate(prices.output_mtok, input_tokens)
    if fresh is None or output is None:
        return None
    total, left = output_tokens * output, input_tokens
    for count, price in (
        (cached_tokens, prices.cache_read_mtok),
        (cache_write_tokens, prices.cache_write_mtok),
    ):
        if (rate := _rate(price, input_tokens)) is not None:
            total += min(count, left) * rate
            left -= min(count, left)
    return (total + left * fresh) / 1e6 + (_rate(prices.requests_kcount, input_tokens) or 0) / 1e3


def estimate_tokens(text: str) -> int:
    """A typical count, for cost estimates: four characters to a token, and one token for a CJK character."""
    return math.ceil(len(text) / 4 + (len(text.encode(errors="replace")) - len(text)) * 3 / 8)


@lru_cache(maxsize=256)
def _listed(address: str, model: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    provider, url = ("azure", None) if address == "azure" else (None, address)
    try:
        return get_snapshot().find_provider_model(model.removeprefix("models/"), None, provider, url)[1]
    except LookupError:
        return None


def _rate(price: Any, input_tokens: int) -> float | None:
    """A tier's price applies to all the tokens of a call whose input passes the tier's start."""
    if price is None:
        return None
    if hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if input_tokens > tier.start), price.base)
    return float(price)
