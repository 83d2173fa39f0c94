"""What tokens cost at list rates."""

from collections.abc import Mapping
from typing import NamedTuple

from review_loop.core.models.interface import TokenUsage


class Price(NamedTuple):
    """Dollars for a million tokens. Those that are left out cost the same as `input`."""

    input: float
    output: float
    cached: float | None = None
    cache_written: float | None = None


def cost_of(model: str | None, usage: TokenUsage | None, own: Mapping[str, Price]) -> float | None:
    """None if it is not known."""
    if model is None or usage is None:
        return None
    plain = max(0, usage.input - usage.cached - usage.cache_written)
    if price := own.get(model):
        rates = (price.input if rate is None else rate for rate in price)
        return sum(tokens * rate for tokens, rate in zip((plain, *usage[1:]), rates, strict=True)) / 1e6
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=plain + usage.cached + usage.cache_written,
        output_tokens=usage.output,
        cache_read_tokens=usage.cached,
        cache_write_tokens=usage.cache_written,
    )
    try:
        return float(genai_prices.calc_price(counted, model).total_price)
    except LookupError:
        return None
