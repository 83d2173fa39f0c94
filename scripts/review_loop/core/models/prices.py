"""What tokens cost at list rates."""

from collections.abc import Mapping
from typing import NamedTuple

from review_loop.core.models.interface import TokenUsage


class Price(NamedTuple):
    """Dollars for a million tokens. A rate that is left out is the same as `input`."""

    input: float
    output: float
    cached: float | None = None
    cache_written: float | None = None


def cost_of(model: str | None, usage: TokenUsage | None, configured: Mapping[str, Price]) -> float | None:
    """Return the cost in dollars, or None if the usage or the model's price is unknown."""
    if model is None or usage is None:
        return None
    uncached = max(0, usage.input - usage.cached - usage.cache_written)
    if price := configured.get(model):
        cache_cost = usage.cached * (price.input if price.cached is None else price.cached)
        write_cost = usage.cache_written * (price.input if price.cache_written is None else price.cache_written)
        return (uncached * price.input + usage.output * price.output + cache_cost + write_cost) / 1e6
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=uncached + usage.cached + usage.cache_written,
        output_tokens=usage.output,
        cache_read_tokens=usage.cached,
        cache_write_tokens=usage.cache_written,
    )
    try:
        return float(genai_prices.calc_price(counts, model).total_price)
    except LookupError:
        return None
